"""The data scanner of Poolwan and Smanchat: each column's type, scale and formats, and their counts."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import BaseModel

from rowcast.messages import Sentence
from rowcast.tables.cells import is_placeholder, key
from rowcast.tables.columns import Column
from rowcast.tables.parsing.numbers import spelled_number
from rowcast.tables.parsing.ordinals import MONTH_NUMBERS, WEEKDAY_NUMBERS
from rowcast.tables.table import Table

PROFILE_KEYS = (
    *("integer", "float", "string", "boolean", "nominal", "interval", "ratio", "binary", "day_of_month"),
    *("day_of_week", "day_str", "month", "month_str", "gender", "hour24", "hour12", "minute", "year", "quarter"),
)
BOOLEANS = dict.fromkeys(("0", "false", "f"), 0) | dict.fromkeys(("1", "true", "t"), 1)
GENDERS = dict.fromkeys(("female", "f", "woman"), 0) | dict.fromkeys(("male", "m", "man"), 1)
_WORD_FORMATS = {"day_str": WEEKDAY_NUMBERS, "month_str": MONTH_NUMBERS, "gender": GENDERS}
_INTEGER_FORMATS = {
    "day_of_month": (1, 31),
    "day_of_week": (1, 7),
    "month": (1, 12),
    "hour24": (0, 23),
    "hour12": (0, 11),
    "minute": (0, 59),
    "year": (1800, 2100),
    "quarter": (1, 4),
}


class ColumnScan(BaseModel):
    name: str
    type: Literal["boolean", "integer", "float", "string"]
    scale: Literal["nominal", "interval", "ratio"]
    formats: list[str]
    kind: str | None = None  # What training would read it as.


class Scan(BaseModel):
    rows: int
    sampled_rows: int
    profile: dict[str, int]
    columns: list[ColumnScan]
    warnings: list[Sentence] = []


KindOf = Callable[[str, Column], str]


def sample_size(rows: int) -> int:
    """Rows to scan: 1000 ln N, so a million rows cost 13,816."""
    return rows if rows < 2 else min(rows, math.ceil(1000 * math.log(rows)))


def scan_table(table: Table, kind_of: KindOf | None = None) -> Scan:
    sample = table
    if sample_size(table.rows) < table.rows:
        rows = np.random.default_rng(0).choice(table.rows, sample_size(table.rows), replace=False)
        sample = table.take(np.sort(rows))
    return scan_sample(sample, table.rows, kind_of)


def scan_sample(sample: Table, rows: int, kind_of: KindOf | None = None) -> Scan:
    """The scan of a table of so many rows."""
    columns = list(map(_scan_column, sample.names, sample.columns))
    for scanned, column in zip(columns, sample.columns, strict=True):
        scanned.kind = kind_of(scanned.name, column) if kind_of else None
    counts = Counter(trait for column in columns for trait in (column.type, column.scale, *column.formats))
    profile = {name: counts[name] for name in PROFILE_KEYS}
    return Scan(rows=rows, sampled_rows=sample.rows, profile=profile, columns=columns, warnings=sample.origin.warnings)


def _scan_column(name: str, column: Column) -> ColumnScan:
    values = _numbers(column)
    if values is None or not len(values):
        words = {key(cell) for cell in column.coded().values} - {""}
        formats = ["binary"] * (len(words) == 2)
        formats += [format_ for format_, known in _WORD_FORMATS.items() if words and words <= known.keys()]
        is_boolean = words and words <= BOOLEANS.keys()
        return ColumnScan(name=name, type="boolean" if is_boolean else "string", scale="nominal", formats=formats)
    formats = ["binary"] * (len(values) == 2)
    low, high = values[0], values[-1]
    whole = bool(np.all(values == np.floor(values)))
    if whole:
        formats += [format_ for format_, (least, most) in _INTEGER_FORMATS.items() if least <= low and high <= most]
        if low >= 0 and high <= 1:
            return ColumnScan(name=name, type="boolean", scale="nominal", formats=formats)
    scale: Literal["interval", "ratio"] = "interval" if low < 0 else "ratio"
    return ColumnScan(name=name, type="integer" if whole else "float", scale=scale, formats=formats)


def _numbers(column: Column) -> np.ndarray | None:
    """The different numbers in order, or None if a cell holds anything but a number or a placeholder."""
    bulk = column.plain_numbers()
    if bulk and (bulk.rest is None or not len(bulk.rest)):
        values = bulk.values
    else:
        found = []
        for cell in column.coded().values:
            if spelled := spelled_number(cell):
                found.append(spelled.value("."))
            elif not is_placeholder(cell):
                return None
        values = np.array(found)
    return np.unique(values[~np.isnan(values)])
