"""A column as a model sees it, once its cells have been read."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rowcast.tables.cells import has_no_value
from rowcast.tables.columns import Coded, Floats, Integers, Mask

# In place of a category's or a word's number. As indices, they reach the last two entries of a table.
BLANK, UNKNOWN = -1, -2


class Bag(NamedTuple):
    """Several items a row, such as the numbers of its words. Every row has at least one, if only BLANK or UNKNOWN."""

    sizes: Integers
    items: Integers  # Row after row.

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> "Bag":
        rows = list(rows)
        items = np.fromiter((item for row in rows for item in row), dtype=np.int32)
        return cls(np.array([len(row) for row in rows], dtype=np.intp), items)

    @property
    def rows(self) -> Integers:
        """The row of each item."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def take(self, rows: Integers) -> "Bag":
        sizes = self.sizes[rows]
        shift = np.repeat(np.cumsum(self.sizes)[rows] - np.cumsum(sizes), sizes)
        return Bag(sizes, self.items[np.arange(len(shift)) + shift])


class Values(NamedTuple):
    data: Floats | Integers | Coded  # One a row: a number or an instant (NaN for none), a category's code, or text.
    unreadable: Mask | None = None  # Filled, but with no number, no date or no known category. None if no row is.
    bag: Bag | None = None  # For kinds whose cells hold several items.
    parts: Floats | None = None  # For kinds whose cells hold further numbers: (rows, parts).

    @classmethod
    def joined(cls, pieces: Sequence["Values"]) -> "Values":
        texts = [piece.data for piece in pieces if isinstance(piece.data, Coded)]
        bags = [piece.bag for piece in pieces if piece.bag]
        parts = [piece.parts for piece in pieces if piece.parts is not None]
        unreadable = None
        if any(piece.unreadable is not None for piece in pieces):
            masks = (np.zeros(one.rows, dtype=bool) if one.unreadable is None else one.unreadable for one in pieces)
            unreadable = np.concatenate(list(masks))
        return cls(
            Coded.joined(texts) if texts else np.concatenate([piece.array for piece in pieces]),
            unreadable,
            Bag(*map(np.concatenate, zip(*bags, strict=True))) if bags else None,
            np.concatenate(parts) if parts else None,
        )

    @property
    def array(self) -> NDArray[Any]:
        return self.data.codes if isinstance(self.data, Coded) else self.data

    @property
    def rows(self) -> int:
        return len(self.data)

    def take(self, rows: Integers) -> "Values":
        return Values(
            self.data.take(rows) if isinstance(self.data, Coded) else self.data[rows],
            None if self.unreadable is None else self.unreadable[rows],
            self.bag and self.bag.take(rows),
            None if self.parts is None else self.parts[rows],
        )

    def missing(self) -> Mask:
        """The rows that are blank or unreadable."""
        if isinstance(self.data, Coded):
            return np.array(list(map(has_no_value, self.data.values)), dtype=bool)[self.data.codes]
        return np.isnan(self.data) if self.data.dtype.kind == "f" else self.data < 0

    def blank(self) -> Mask:
        return self.missing() if self.unreadable is None else self.missing() & ~self.unreadable
