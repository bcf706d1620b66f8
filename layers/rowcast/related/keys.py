"""Keys as numbers that are equal however a key is spelled: 412, 000412 and 412.0 are one. A blank matches nothing."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rowcast.tables.cells import Cell, is_placeholder, key, tidy
from rowcast.tables.columns import Coded, Column, Integers, Numeric
from rowcast.tables.hashing import mixed

NONE = -1  # In place of a key's code, or of a row.
FIRST_TEXT = 2**62  # Whole numbers below this stand for themselves, and any other key is hashed to one above.
_CASED_ID = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[\w-]{10,}")  # As Salesforce hands out: case tells them apart.


@dataclass(frozen=True)
class Keys:
    values: Integers  # The different keys, in order.
    codes: Integers  # Each row's place among them, or NONE.

    @classmethod
    def of(cls, column: Column) -> "Keys":
        if (numbers := _whole_numbers(column)) is not None:
            return cls.numbered(numbers)
        coded = column.coded()
        keys = cls.numbered(np.fromiter(map(_number_of, coded.values), np.int64, len(coded.values)))
        return cls(keys.values, keys.codes[coded.codes])

    @classmethod
    def together(cls, parts: Sequence["Keys"], rows: int) -> "Keys":
        """A key of several columns, blank if any is. Of no columns, it is one key that every row has."""
        hashes, blank = np.zeros(rows, dtype=np.uint64), np.zeros(rows, dtype=bool)
        for part in parts:
            hashes, blank = mixed(hashes, picked(part.values, part.codes, 0)), blank | (part.codes == NONE)
        return cls.numbered(np.where(blank, NONE, FIRST_TEXT + (hashes >> np.uint64(2)).astype(np.int64)))

    @classmethod
    def numbered(cls, numbers: Integers) -> "Keys":
        values, codes = np.unique(numbers, return_inverse=True)
        blanks = int(len(values) > 0 and values[0] == NONE)
        return cls(values[blanks:], (codes - blanks).astype(np.int32))

    def places_in(self, other: "Keys") -> Integers:
        """For each different key, its code among the other's, or NONE."""
        places = np.minimum(other.values.searchsorted(self.values), len(other.values) - 1)
        return np.where(picked(other.values, places, NONE) == self.values, places, NONE).astype(np.int32)

    def codes_in(self, other: "Keys") -> Integers:
        """Likewise for each row."""
        return picked(self.places_in(other), self.codes, NONE)

    def counts(self) -> Integers:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]


def picked(values: NDArray[Any], rows: Integers, blank: float) -> NDArray[Any]:
    """`values[rows]`, with `blank` for NONE."""
    if not len(values):
        return np.full(len(rows), blank, dtype=values.dtype)
    found: NDArray[Any] = values[rows]
    found[rows == NONE] = blank
    return found


def _whole_numbers(column: Column) -> Integers | None:
    """Millions of different ids are too slow to read one by one."""
    if isinstance(column, Coded) or not (bulk := column.plain_numbers()):
        return None
    if not isinstance(column, Numeric):
        start = column.take(np.arange(min(len(column), 1000))).coded().values
        if (bulk.rest is not None and len(bulk.rest)) or not all(key(cell).isdecimal() for cell in start if cell):
            return None
    filled = bulk.values[~np.isnan(bulk.values)]
    if np.any((filled < 0) | (filled >= 2**53) | (filled != np.floor(filled))):
        return None
    return np.nan_to_num(bulk.values, nan=NONE).astype(np.int64)


def _number_of(cell: Cell) -> int:
    if is_placeholder(cell):
        return NONE
    text = tidy(cell) if isinstance(cell, str) and _CASED_ID.fullmatch(cell.strip()) else key(cell)
    if text.isdecimal():
        text = text.lstrip("0") or "0"
        if len(text) < 20 and int(text) < FIRST_TEXT:
            return int(text)
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return FIRST_TEXT + int.from_bytes(digest) % FIRST_TEXT
