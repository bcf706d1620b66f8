"""Features of 0 and 1."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rowcast.features.base import Feature, Matrix
from rowcast.tables.columns import Integers, Mask
from rowcast.tables.values import Values


class BlankIndicator(Feature):
    kind: str = "blank"
    unreadable: bool = False  # Whether an unreadable cell counts as blank.

    def write(self, values: Sequence[Values], out: Matrix) -> None:
        given = values[self.inputs[0]]
        out[:, 0] = given.missing() if self.unreadable else given.blank()


class OneHot(Feature):
    """A column for each common category or word."""

    kind: str = "one_hot"
    count: int  # The input's known items.
    columns: list[list[int]]  # For each, the items that set it. BLANK and UNKNOWN may be among them.
    least_for_trees: float = 0  # Beside a target encoding, they get little from a column with a smaller share of ones.

    @property
    def width(self) -> int:
        return len(self.columns)

    def write(self, values: Sequence[Values], out: Matrix) -> None:
        given = values[self.inputs[0]]
        columns = self._column_of[given.bag.items if given.bag else given.array]
        has_one = (columns >= 0).nonzero()[0]
        out[given.bag.rows[has_one] if given.bag else has_one, columns[has_one]] = 1

    def for_trees(self, sample: Matrix) -> Mask:
        return np.asarray(sample.mean(axis=0) >= self.least_for_trees)

    @cached_property
    def _column_of(self) -> Integers:
        column_of = np.full(self.count + 2, -1)
        for column, items in enumerate(self.columns):
            column_of[items] = column
        return column_of
