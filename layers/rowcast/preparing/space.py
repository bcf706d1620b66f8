"""Rows as points, for the checks that ask which rows lie near each other."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rowcast.columns.base import Typed
from rowcast.preparing.agreement import agreement, chance_of_equal, share_equal
from rowcast.preparing.groups import Pairs, comparable, count, some_groups
from rowcast.tables.columns import Floats, Integers, Mask

_COLUMNS, _COLUMNS_WEIGHED = 32, 200
_RANKED_ROWS = 2000
_COMPARED_ROWS, _QUERIES = 3000, 400
_LEAST_GAIN = 0.1  # In kappa. With two even classes, that is about three points of accuracy.
_LEAST_NEIGHBOUR_GAIN = 0.16  # Higher, as taking a whole group away costs a nearest neighbour something in any table.


@dataclass(frozen=True)
class Space:
    """A table's most varied inputs, the most varied first. They are the ones that can tell one row from the rest."""

    columns: list[Typed]
    arrays: list[np.ndarray]
    match_rates: Floats  # For each column, that two rows hold the same value.

    @classmethod
    def of(cls, inputs: Sequence[Typed]) -> "Space":
        weighed = inputs[:: 1 + len(inputs) // _COLUMNS_WEIGHED]
        match_rates = np.array([chance_of_equal(_thinned(column.values.array)) for column in weighed])
        kept = np.argsort(match_rates, kind="stable")[:_COLUMNS].tolist()
        return cls([weighed[i] for i in kept], [comparable(weighed[i].values) for i in kept], match_rates[kept])

    @property
    def rows(self) -> int:
        return len(self.arrays[0])

    def take(self, rows: Integers) -> "Space":
        return replace(self, arrays=[array[rows] for array in self.arrays])

    def view(self, names: Collection[str]) -> Floats:
        """Weights that leave only these columns."""
        return np.array([column.name in names for column in self.columns], dtype=float)

    def points(self, rows: Integers) -> Floats:
        """(rows, columns): each value's rank in its column, from 0 to 1, with blanks last.

        Ties are broken at random, or a column of few values would seem to part the rows into tight clusters.
        """
        points = np.random.default_rng(0).random((len(self.arrays), len(rows)))
        for ranks, array, ordered in zip(points, self.arrays, self._ordered, strict=True):
            different, codes = np.unique(array[rows], return_inverse=True)
            low, high = (np.searchsorted(ordered, different, side)[codes] for side in ("left", "right"))
            ranks[:] = (low + ranks * (high - low + 1)) / (len(ordered) + 1)
        return points.T

    @cached_property
    def _ordered(self) -> list[np.ndarray]:
        return [np.sort(_thinned(array)) for array in self.arrays]


def squared_distances(queries: Floats, points: Floats) -> Floats:
    distances = queries @ (-2 * points.T)
    distances += np.square(points).sum(axis=1)
    distances += np.square(queries).sum(axis=1, keepdims=True)
    return np.asarray(distances)


def to_others(points: Floats, queries: int) -> Floats:
    """(queries, points): the squared distances from the first points to every other."""
    distances = squared_distances(points[:queries], points)
    np.fill_diagonal(distances, np.inf)
    return distances


def rewards_memory(
    groups: Integers, pairs: Pairs, known: Integers, y: Integers, space: Space, views: Sequence[Floats], least: float
) -> bool:
    """Whether a row's own group tells its label clearly better than the nearest row of another group does.

    If it does not, a model gains nothing by recognising the group, and the rows can be scored as if there were none.
    Rows that the `known` groups hold together do not count. A view is a weight for each column, to measure nearness by.
    `pairs` are rows with another of their group, and `least` is the gain in kappa that they must show.
    """
    one, other = pairs
    pairs = one[known[one] != known[other]], other[known[one] != known[other]]
    if not agreement(y, pairs).exceeds(_LEAST_GAIN):
        return False
    grouped = np.bincount(groups)[groups] > 1
    rows = some_groups(groups, _COMPARED_ROWS)
    queries = np.flatnonzero(grouped[rows])[:_QUERIES]
    if not len(queries):
        return False
    points, related = space.points(rows), _related(groups, rows, queries) | _related(known, rows, queries)
    views = [*views, _relevance(points, y[rows])]
    strangers = max(share_equal(y, _nearest(points * view, rows, queries, related)) for view in views)
    gain, reach = gain_over(y, pairs, strangers), grouped.mean() * len(pairs[0]) / len(one)
    return gain > least and bool(reach * gain > _LEAST_GAIN)


def own_neighbours_tell(groups: Integers, known: Integers, y: Integers, space: Space, view: Floats) -> bool:
    """Whether the nearest row tells the label clearly better when it may come from the same group.

    Unlike `rewards_memory`, this asks that the inputs lead to the group. It suits groups that the inputs did not make.
    """
    rows = some_groups(groups if count(groups) > 100 else np.arange(len(y)), _COMPARED_ROWS)
    queries = np.arange(min(len(rows), 2 * _QUERIES))
    points = space.points(rows) * view
    strangers = share_equal(y, _nearest(points, rows, queries, _related(groups, rows, queries)))
    return (
        gain_over(y, _nearest(points, rows, queries, _related(known, rows, queries)), strangers) > _LEAST_NEIGHBOUR_GAIN
    )


def _nearest(points: Floats, rows: Integers, queries: Integers, barred: Mask) -> Pairs:
    """Each query's row, and the nearest of the `rows` that is not barred to it. `queries` are positions in `rows`."""
    distances = squared_distances(points[queries], points)
    distances[barred] = np.inf
    return rows[queries], rows[distances.argmin(axis=1)]


def _relevance(points: Floats, y: Integers) -> Floats:
    """A view that favours the columns whose mean differs between the classes, as a model would."""
    sizes = np.maximum(1, np.bincount(y))
    between = [(np.bincount(y, column - column.mean()) ** 2 / sizes).sum() for column in points.T]
    return np.asarray(between, dtype=float)


def gain_over(y: Integers, pairs: Pairs, strangers: float) -> float:
    """In kappa, how much more the pairs agree than the share `strangers`; 0 if luck can explain it."""
    if not agreement(y, pairs, strangers).exceeds(0):
        return 0
    return (share_equal(y, pairs) - strangers) / (1 - chance_of_equal(y))


def _related(groups: Integers, rows: Integers, queries: Integers) -> Mask:
    return np.asarray(np.equal.outer(groups[rows[queries]], groups[rows]))


def _thinned(array: np.ndarray) -> np.ndarray:
    return array[:: 1 + len(array) // _RANKED_ROWS]
