"""Columns held by pyarrow, which large files need: a million different strings are too slow as Python objects."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rowcast import limits
from rowcast.tables.cells import to_cell, written
from rowcast.tables.columns import Bulk, Coded, Column, Instants, Integers, Numeric, code_type

_PROBE_ROWS = 1000
_CHUNKS = 4  # For a block. With pyarrow's own size, a wide table's columns would come in a hundred pieces each.
_NO_VALUE = pa.array(["NA", "N/A", "n/a", "NULL", "null", "None", "?", "-", "#N/A"])


@dataclass(frozen=True, slots=True)
class ArrowText:
    """Text, with null for blank."""

    strings: pa.ChunkedArray

    @classmethod
    def joined(cls, parts: Sequence[Column]) -> "ArrowText":
        chunks = []
        for part in parts:
            if isinstance(part, ArrowText):
                chunks.extend(part.strings.chunks)
            else:
                coded = part.coded()
                chunks.append(pa.array([written(cell) or None for cell in coded.values], pa.string()).take(coded.codes))
        return cls(pa.chunked_array(chunks, pa.string()))

    def __len__(self) -> int:
        return len(self.strings)

    def take(self, rows: Integers) -> "ArrowText":
        # Arrow's own take first copies all chunks into one, which costs far more than a small sample does.
        if not len(rows) or np.any(rows[1:] < rows[:-1]):
            return ArrowText(self.strings.take(rows))
        starts = np.cumsum([0, *map(len, self.strings.chunks)])
        parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        chunks = zip(self.strings.chunks, parts, starts, strict=False)
        return ArrowText(pa.chunked_array([chunk.take(part - start) for chunk, part, start in chunks], pa.string()))

    def coded(self) -> Coded:
        encoded = self.strings.dictionary_encode(null_encoding="encode").combine_chunks()
        values = [value or "" for value in encoded.dictionary.to_pylist()]
        return Coded(values, encoded.indices.to_numpy().astype(code_type(len(values))))

    def plain_numbers(self, decimal: str = ".", unit: str = "") -> Bulk:
        if decimal == "." and not unit and (numbers := self._cast(pa.float64())) is not None:
            return Bulk(numbers.to_numpy())
        group = "," if decimal == "." else "."
        symbol = unit if unit in ("$", "€", "£") else ""
        mark = f"[{symbol}]?" if symbol else ""
        usual = pc.match_substring_regex(
            self.strings, rf"^-?{mark}(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{decimal}]\d+)?( ?{mark})$"
        )
        digits = pc.if_else(usual, self.strings, None)
        for old, new in ((group, ""), (symbol, ""), (" ", ""), (decimal, ".")):
            digits = pc.replace_substring(digits, old, new) if old and old != new else digits
        return Bulk(digits.cast(pa.float64()).to_numpy(), np.flatnonzero(~usual.fill_null(True).to_numpy()))

    def plain_instants(self) -> Bulk | None:
        for zone in (None, "UTC"):
            if (moments := self._cast(pa.timestamp("us", zone))) is not None:
                return Bulk(moments.cast(pa.int64()).to_numpy() / 1e6)
        return None

    def different(self) -> int:
        return int(pc.count_distinct(self.strings, "all").as_py())

    def _cast(self, kind: pa.DataType) -> pa.ChunkedArray | None:
        """None unless every cell is a plain value of this kind, or a usual word for none."""
        with suppress(pa.ArrowInvalid):
            if not pc.any(pc.is_in(self.strings[:_PROBE_ROWS], _NO_VALUE)).as_py():
                self.strings[:20].cast(kind)  # Failing on every cell of a long column is slow.
                return self.strings.cast(kind)
        with suppress(pa.ArrowInvalid):
            strings = pc.if_else(pc.is_in(self.strings, _NO_VALUE), None, self.strings)
            strings[:20].cast(kind)
            return strings.cast(kind)
        return None


def column_of(values: pa.ChunkedArray) -> Column:
    kind = values.type
    if pa.types.is_dictionary(kind):
        plain = pa.string() if _is_text(kind.value_type) else kind.value_type
        return column_of(
            pa.chunked_array([part.dictionary.cast(plain).take(part.indices) for part in values.chunks], plain)
        )
    if _is_text(kind):
        text = ArrowText(values.cast(pa.string()))
        repeats = len(values[:_PROBE_ROWS].unique()) < min(len(values), _PROBE_ROWS) / 4
        return text.coded() if repeats else text
    if kind == pa.float64() or pa.types.is_integer(kind):
        numbers = np.asarray(values.to_numpy(), dtype=np.float64)
        if kind == pa.float64() or not np.any(np.abs(numbers) >= 2**53):
            return Numeric(numbers)
    if kind == pa.float32():
        return Numeric(values.cast(pa.string()).cast(pa.float64()).to_numpy())  # Through text: 0.1 stays 0.1.
    if getattr(kind, "unit", None) == "ns":  # As Python objects these need pandas, which the scan Lambda lacks.
        plain = pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")
        values = values.cast(pa.timestamp("us", kind.tz) if pa.types.is_timestamp(kind) else plain, safe=False)
    if pa.types.is_boolean(kind):
        return ArrowText(pc.if_else(values, "True", "False")).coded()
    if pa.types.is_timestamp(kind):
        zone = pa.scalar(0, values.type).as_py().tzinfo
        if instants := Instants.of(values.to_numpy(), zone):
            return instants
    return Coded.of(map(to_cell, values.to_pylist()))


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def longest_cell(values: pa.ChunkedArray) -> int:
    if pa.types.is_string_view(values.type):  # As polars holds text. Few of pyarrow's functions take it.
        values = values.cast(pa.large_string())
    if (
        not _is_text(values.type)
        or not len(values)
        or (pc.max(pc.binary_length(values)).as_py() or 0) <= limits.CELL_CHARACTERS
    ):
        return 0
    return int(pc.max(pc.utf8_length(values)).as_py())


def regular_columns(
    lines: memoryview,
    separator: str,
    width: int,
    special: re.Pattern[str],
    watched: Sequence[tuple[int, re.Pattern[str]]],
    least_filled: int,
) -> list[Column] | None:
    """Lines of a CSV file in UTF-8 as columns, or None unless each record is an ordinary one of `width` cells.

    A row is not ordinary if it has fewer than `least_filled` cells or an over-long one, starts with a cell that
    matches `special`, or has one that matches in a `watched` column.
    """
    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(lines),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**20, len(lines) // _CHUNKS)),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    first: Any = pc.coalesce(*table.columns) if table.column(0).null_count else table.column(0)
    sought = [(first, special), *((table.column(at), pattern) for at, pattern in watched if at < width)]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        if _has_sparse_row(table, least_filled) or any(pool.map(lambda one: _has_match(*one), sought)):
            return None
        return None if any(pool.map(longest_cell, table.columns)) else list(pool.map(column_of, table.columns))


def _has_sparse_row(table: pa.Table, least_filled: int) -> bool:
    if sum(not column.null_count for column in table.columns) >= least_filled:
        return False
    return bool(np.sum([column.is_valid().to_numpy() for column in table.columns], axis=0).min() < least_filled)


def _has_match(cells: Any, pattern: re.Pattern[str]) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern.pattern, ignore_case=True)).as_py())
