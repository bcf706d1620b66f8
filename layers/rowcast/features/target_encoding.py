"""What a row's category, words or very number say about each class, or about an amount."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rowcast.features.base import Labels, SupervisedFeature
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.values import BLANK, UNKNOWN, Values

_PRIOR_ROWS = 10  # An item counts as much as the class shares do once it has so many rows.


class TargetEncoding(SupervisedFeature):
    """The table says how far each item, then UNKNOWN and BLANK, moves the log-odds of each of `classes`."""

    kind: str = "target_encoding"
    count: int  # The input's known items.
    classes: list[int]
    levels: list[float] | None = None  # For numbers that act like categories: the items, in order.
    beside_one_hot: bool = False  # Whether nearly every row has a column of its own, which smooth learners prefer.

    @property
    def width(self) -> int:
        return len(self.classes)

    @property
    def table_shape(self) -> tuple[int, ...]:
        return self.count + 2, self.width

    def for_smooth(self) -> bool:
        return not self.beside_one_hot

    def statistics(self, values: Sequence[Values], labels: Labels) -> Floats:
        """(folds, items, classes + 1): the last column weighs the rows of all other classes."""
        given, shape = values[self.inputs[0]], (labels.folds, self.count + 2, self.width + 1)
        rows = given.bag.rows if given.bag else slice(None)
        column_of = np.full(max(*self.classes, int(labels.y.max())) + 1, self.width)
        column_of[self.classes] = np.arange(self.width)
        cells = np.ravel_multi_index(
            (labels.fold_of[rows], self._items(given), column_of[labels.y[rows]]), shape, "wrap"
        )
        return np.bincount(cells, labels.weights[rows], np.prod(shape)).reshape(shape).astype(np.float32)

    def tables_of(self, statistics: Floats) -> Floats:
        totals = np.maximum(statistics.sum(axis=1, keepdims=True), 0) + 0.5
        shares = totals / totals.sum(axis=2, keepdims=True)
        given = np.maximum(statistics, 0) + _PRIOR_ROWS * shares
        tables = (_log_odds(given / given.sum(axis=2, keepdims=True)) - _log_odds(shares))[:, :, :-1]
        tables[:, UNKNOWN] = 0
        return tables.astype(np.float32)

    def look_up(self, values: Sequence[Values], tables: Floats, table_of_row: Integers | None = None) -> Floats:
        given = values[self.inputs[0]]
        if not given.bag:
            moves: Floats = tables[0 if table_of_row is None else table_of_row, self._items(given)]
            return np.arcsinh(moves.astype(np.float64))
        rows = given.bag.rows
        table_of_item = 0 if table_of_row is None else table_of_row[rows]
        sums = [np.bincount(rows, tables[table_of_item, given.bag.items, k], given.rows) for k in range(self.width)]
        return np.arcsinh(np.column_stack(sums) / np.sqrt(given.bag.sizes)[:, None])  # Evens out long and short texts.

    def _items(self, given: Values) -> Integers:
        if self.levels is None:
            return given.bag.items if given.bag else given.array
        nearest = np.minimum(self._levels.searchsorted(given.array), self.count - 1)
        return np.where(self._levels[nearest] == given.array, nearest, np.where(given.blank(), BLANK, UNKNOWN))

    @cached_property
    def _levels(self) -> Floats:
        return np.array(self.levels, dtype=np.float64)


class MeanEncoding(TargetEncoding):
    """The table says how far each item moves the standardised amount."""

    kind: str = "mean_encoding"
    classes: list[int] = []

    @property
    def width(self) -> int:
        return 1

    def statistics(self, values: Sequence[Values], labels: Labels) -> Floats:
        """(folds, items, 2): the weighted sum of the amounts, and the weight."""
        given, shape = values[self.inputs[0]], (labels.folds, self.count + 2)
        rows = given.bag.rows if given.bag else slice(None)
        cells = np.ravel_multi_index((labels.fold_of[rows], self._items(given)), shape, "wrap")
        sums = [np.bincount(cells, one[rows], np.prod(shape)) for one in (labels.weights * labels.y, labels.weights)]
        return np.stack(sums, axis=1).reshape(*shape, 2).astype(np.float32)

    def tables_of(self, statistics: Floats) -> Floats:
        sums, weights = statistics[:, :, :1], np.maximum(statistics[:, :, 1:], 0)
        mean = sums.sum(axis=1, keepdims=True) / (weights.sum(axis=1, keepdims=True) + 1e-6)
        tables = (sums - weights * mean) / (weights + _PRIOR_ROWS)
        tables[:, UNKNOWN] = 0
        return np.asarray(tables, dtype=np.float32)


def _log_odds(shares: Floats) -> Floats:
    return np.asarray(np.log(shares / (1 - shares + 1e-7)))
