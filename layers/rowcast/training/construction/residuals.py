"""How much of what a model got wrong a candidate would explain.

A candidate's strength is the least that it shows in any fold's training rows. So whichever fold is held out, the
other folds' labels were enough to admit it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rowcast.tables.columns import Floats, Integers

BINS = 16
_MOST_OUTPUTS = 3
_PRIOR_ROWS = 10


@dataclass(frozen=True)
class Residuals:
    errors: Floats  # (outputs, rows): targets less held-out answers, weighted, and scaled to a variance of 1.
    variances: Floats  # Of each error, by chance.
    fold_of: Integers

    @classmethod
    def of(cls, errors: Floats, fold_of: Integers, groups: Integers) -> Self:
        """From weighted errors (rows, outputs). The few outputs with the largest stand for all."""
        errors = errors.astype(np.float64) - errors.mean(axis=0)
        errors = errors.T[np.argsort(-errors.var(axis=0), kind="stable")[:_MOST_OUTPUTS]]
        errors /= errors.std(axis=1, keepdims=True) + 1e-12
        # Where a group's rows err together, they are worth fewer independent ones.
        design_effect = sum(float(np.square(np.bincount(groups, one)).sum()) for one in errors) / errors.size
        return cls(errors, max(1, design_effect) * (np.square(errors) + 1) / 2, fold_of)

    @property
    def outputs(self) -> int:
        return len(self.errors)

    def informative(self, count: int, seed: int) -> tuple[Integers, Floats]:
        """About `count` rows, mostly of large errors; and their errors, weighted to stand for all rows'."""
        sizes = np.abs(self.errors).sum(axis=0)
        chances = np.minimum(1, count * (sizes + 0.1 * sizes.mean() + 1e-9) / (1.1 * sizes.sum() + 1e-9))
        # Systematic sampling keeps errors of either sign in balance.
        order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), np.sign(self.errors[0])))
        rows = order[np.diff(np.cumsum(chances[order]).astype(int), prepend=0) > 0]
        rows = np.random.default_rng(seed).permutation(rows)
        return rows, (self.errors[:, rows] / chances[rows]).astype(np.float32)

    def of_bins(self, bins: Integers) -> float:
        """The chi-squared statistic of the errors' sums in each bin."""
        sums, variances = (_without_each_fold(self._by_fold(one, bins)) for one in (self.errors, self.variances))
        return float((np.square(sums) / (variances + _PRIOR_ROWS)).sum(axis=(0, 2)).min())

    def less(self, bins: Integers) -> Self:
        """Without what the bins explain."""
        steps = [
            np.bincount(bins, errors) / (np.bincount(bins, variances) + _PRIOR_ROWS)
            for errors, variances in zip(self.errors, self.variances, strict=True)
        ]
        return replace(self, errors=self.errors - np.array(steps)[:, bins] * self.variances)

    def of_cells(self, cells: Integers) -> float:
        """For many small cells: by how many standard errors the rows of one cell err alike in different folds."""
        sums = self._by_fold(self.errors, cells)
        shrinking = 1 / (np.bincount(cells) + _PRIOR_ROWS)
        squares = np.square(sums)
        own = _without_each_fold(squares)
        products = (np.square(_without_each_fold(sums)) - own) @ shrinking
        variances = 2 * (np.square(own) - _without_each_fold(np.square(squares))) @ np.square(shrinking)
        return float((products.sum(axis=0) / np.sqrt(np.maximum(variances.sum(axis=0), 0) + 1e-9)).min())

    def _by_fold(self, terms: Floats, cells: Integers) -> Floats:
        """The terms' sums: (outputs, folds, cells)."""
        folds, count = int(self.fold_of.max()) + 1, int(cells.max()) + 1
        places = self.fold_of * count + cells
        sums = np.array([np.bincount(places, one, folds * count) for one in terms], dtype=np.float64)
        return sums.reshape(-1, folds, count)


def _without_each_fold(by_fold: Floats) -> Floats:
    return np.asarray(by_fold.sum(axis=1, keepdims=True) - by_fold)


def quantile_bins(numbers: Floats | Integers) -> Integers:
    """Equal numbers share a bin, and gaps have one of their own."""
    known = ~np.isnan(numbers)
    ordered = np.sort(numbers[known])
    edges = ordered[np.arange(1, BINS) * len(ordered) // BINS] if len(ordered) else ordered
    return np.where(known, (numbers > edges[:, None]).sum(axis=0, dtype=np.int8), BINS)


def rough_strengths(candidates: Sequence[Floats | Integers], errors: Floats) -> Floats:
    """Many candidates' sums of squared bin totals, for a shortlist. The rows must be in random order."""
    with np.errstate(over="ignore"):
        bits = np.array(candidates, dtype=np.float32).view(np.int32)
    # Sorting integers that carry their row's number is several times quicker than `argsort`.
    keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32 | np.arange(bits.shape[1])
    keys.sort(axis=1)
    order = keys[:, : keys.shape[1] // BINS * BINS] & 0xFFFFFFFF
    totals = [one[order].reshape(len(keys), BINS, -1).sum(axis=2) for one in errors]
    return np.asarray(np.square(totals).sum(axis=(0, 2)))
