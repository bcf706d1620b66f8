"""Coarsening measures, so that no threshold or knot in a model comes from the value of a single row.

A tree cuts halfway between two neighbouring values, and a few such cuts give those values away. So trees and ramps see
each value as the nearest *level*: a value that five rows share, or the mean of five rows that have rarer ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rowcast.features.base import Matrix
from rowcast.learners.base import CROWD, Fold
from rowcast.learners.trees import Trees
from rowcast.tables.columns import Integers

_SAMPLE_ROWS = 50_000
_MOST_MEANS = 1000  # In a column. Boosting cuts it into no more than 255 bins in any case.


@dataclass(frozen=True)
class Bins:
    """By column of the matrix. A column whose values are all common needs no entry."""

    levels: dict[int, Matrix]

    @classmethod
    def of(cls, x: Matrix, columns: Integers) -> "Bins":
        levels = {}
        for column, values in zip(columns.tolist(), x[:_SAMPLE_ROWS, columns].T, strict=True):
            different, counts = np.unique(values, return_counts=True)
            if len(rare := np.repeat(different, counts * (counts < CROWD))):
                edges = np.linspace(0, len(rare), min(len(rare) // CROWD, _MOST_MEANS) + 1).astype(int)
                means = np.add.reduceat(rare, edges[:-1], dtype=np.float64) / np.diff(edges)
                found = np.union1d(different[counts >= CROWD], means.astype(np.float32))
                levels[column] = found if len(found) else np.zeros(1, dtype=np.float32)
        return cls(levels)

    def coarsened(self, x: Matrix) -> Matrix:
        x = x.copy() if self.levels else x
        for column, levels in self.levels.items():
            x[:, column] = levels[_borders(levels).searchsorted(x[:, column])]
        return x

    def for_exact_values(self, trees: Trees) -> Trees:
        """Trees that answer the matrix as these answer its coarsened form: each cut moves to a border of its bin."""
        thresholds = trees.thresholds.astype(np.float64)
        for column, levels in self.levels.items():
            cuts = np.flatnonzero(trees.features == column)
            borders = np.concatenate([[-np.inf], _borders(levels), [np.inf]])
            thresholds[cuts] = borders[levels.searchsorted(thresholds[cuts], "right")]
        return trees._replace(thresholds=thresholds)


def _borders(levels: Matrix) -> Matrix:
    """A value up to a border belongs to the level before it."""
    return np.minimum((levels[:-1] + levels[1:]) / 2, np.nextafter(levels[1:], levels[:-1]))


class Binned(NamedTuple):
    """A fold's rows as trees see them."""

    bins: Bins
    x: Matrix
    valid: Matrix


def binned(fold: Fold) -> Binned:
    def make() -> Binned:
        bins = Bins.of(fold.x, fold.columns.measures)
        return Binned(bins, bins.coarsened(fold.x), bins.coarsened(fold.valid))

    return fold.shared("binned", make)
