"""Columns held by pyarrow, which large files need: a million different strings are too slow as Python objects."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rowcast import limits
from rowcast.tables.cells import to_cell, written
from rowcast.tables.columns import Coded, Column, Floats, Integers, Numeric, code_type

_PROBE_ROWS = 1000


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

    def plain_numbers(self, points_are_decimal: bool) -> Floats | None:
        if not points_are_decimal:
            return None
        try:
            return np.asarray(self.strings.cast(pa.float64()).to_numpy())
        except pa.ArrowInvalid:
            return None


def column_of(values: pa.ChunkedArray) -> Column:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return column_of(values.cast(kind.value_type))
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        text = ArrowText(values.cast(pa.string()))
        repeats = len(values[:_PROBE_ROWS].unique()) < _PROBE_ROWS / 4
        return text.coded() if repeats else text
    if kind == pa.float64() or pa.types.is_integer(kind):
        numbers = np.asarray(values.to_numpy(), dtype=np.float64)
        if kind == pa.float64() or not np.any(np.abs(numbers) >= 2**53):
            return Numeric(numbers)
    if kind == pa.float32():
        return Numeric(values.cast(pa.string()).cast(pa.float64()).to_numpy())  # Through text: 0.1 stays 0.1.
    return Coded.of(map(to_cell, values.to_pylist()))


def longest_cell(values: pa.ChunkedArray) -> int:
    is_text = pa.types.is_string(values.type) or pa.types.is_large_string(values.type)
    if not is_text or not len(values) or (pc.max(pc.binary_length(values)).as_py() or 0) <= limits.CELL_CHARACTERS:
        return 0
    return int(pc.max(pc.utf8_length(values)).as_py())


def regular_columns(text: str, separator: str, width: int, special: re.Pattern[str]) -> list[Column] | None:
    """Lines of a CSV file as columns, or None unless each is one ordinary record of `width` cells.

    A row is not ordinary if it is empty, has an over-long cell, or starts with a cell that matches `special`.
    """
    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            io.BytesIO(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names),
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
    if table.num_rows != text.count("\n") or any(map(longest_cell, table.columns)):
        return None
    first: Any = pc.coalesce(*table.columns) if table.column(0).null_count else table.column(0)
    if first.null_count or pc.any(pc.match_substring_regex(first, special.pattern, ignore_case=True)).as_py():
        return None
    return [column_of(column) for column in table.columns]
