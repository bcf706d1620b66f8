"""Curves for smooth learners: each measure also as a few ramps, whose sums are the piecewise linear functions."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from rowcast.features.base import Matrix
from rowcast.learners.base import Columns, Fold
from rowcast.learners.binning import Bins
from rowcast.learners.graph import Graph
from rowcast.tables.columns import Integers

_MOST_RAMPS = 480
_RELEVANCE_ROWS = 4000
_RELEVANCE_COLUMNS = 600


@dataclass(frozen=True)
class Basis:
    straight: Integers
    curved: Integers  # A column of the matrix for each ramp.
    middles: Matrix
    slopes: Matrix

    @classmethod
    def of(cls, columns: Columns, ramps: int) -> "Basis":
        """Ramps between quantiles. A wide table gets fewer for each measure, and a very wide one none."""
        ramps = min(ramps, _MOST_RAMPS // max(1, len(columns.smooth_measures)))
        curved, lows, highs = [], [], []
        if ramps > 1:
            ordered = columns.shared("ordered", lambda: _ordered(columns))
            places = np.linspace(0.005, 0.995, ramps + 1)
            for column, values in zip(columns.smooth_measures.tolist(), ordered.T, strict=True):
                knots = np.unique(values[(places * len(values)).astype(int)])
                if len(knots) <= ramps / 2 + 1:  # Mostly one value, so spread the knots over the different ones.
                    different = np.unique(values)
                    knots = np.unique(different[(places * len(different)).astype(int)])
                knots = knots[np.diff(knots, prepend=-np.inf) > 1e-4]
                if len(knots) > 2:
                    curved += [column] * (len(knots) - 1)
                    lows += knots[:-1].tolist()
                    highs += knots[1:].tolist()
        low, high = np.array(lows, dtype=np.float32), np.array(highs, dtype=np.float32)
        return cls(columns.for_smooth, np.array(curved, dtype=np.intp), (low + high) / 2, 1 / (high - low))

    @property
    def sources(self) -> Integers:
        return np.concatenate([self.straight, self.curved])

    def expand(self, x: Matrix) -> Matrix:
        expanded = x.take(self.sources, axis=1)
        ramps = expanded[:, len(self.straight) :]
        ramps -= self.middles
        ramps *= self.slopes
        np.clip(ramps, -0.5, 0.5, out=ramps)
        return expanded

    def export(self, graph: Graph) -> str:
        straight = graph.columns(self.straight)
        if not len(self.curved):
            return straight
        ramps = graph.op("Mul", graph.op("Sub", graph.columns(self.curved), self.middles), self.slopes)
        return graph.op("Concat", straight, graph.op("Clip", ramps, -0.5, 0.5), axis=1)


def _ordered(columns: Columns) -> Matrix:
    """Each measure's sample in order. It is coarsened, or a knot would be one row's exact value."""
    coarse = Bins.of(columns.sample, columns.smooth_measures).coarsened(columns.sample)
    return np.sort(coarse[:, columns.smooth_measures], axis=0)


def basis_of(fold: Fold, ramps: int) -> Basis:
    return fold.columns.shared(("basis", ramps), lambda: Basis.of(fold.columns, ramps))


def relevance(fold: Fold) -> Matrix:
    """How much each column's field matters, about 1 on average: the spread of its part in a ridge regression."""
    return fold.shared("relevance", lambda: _relevance(fold))


def _relevance(fold: Fold) -> Matrix:
    basis = basis_of(fold, 4)
    x, y = basis.expand(fold.x[:_RELEVANCE_ROWS]), fold.targets(_RELEVANCE_ROWS)
    x, y = fold.rooted(x - fold.mean(x)), fold.rooted(y - fold.mean(y))
    owners = fold.columns.owners[basis.sources]
    if x.shape[1] > _RELEVANCE_COLUMNS:  # Too wide to solve quickly; each column is judged alone.
        parts = np.square(x.T @ y).sum(axis=1) / (np.square(x).sum(axis=0) + 10)
    else:
        gram = (x.T @ x).astype(np.float64)
        penalty = (10 + 0.02 * float(fold.weights[: len(x)].sum())) * np.eye(len(gram))
        weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram + penalty), x.T @ y)
        parts = (weights * ((gram * np.equal.outer(owners, owners)) @ weights)).sum(axis=1)
    spread = np.sqrt(np.maximum(np.bincount(owners, parts, fold.columns.owners.max() + 1), 0)) + 1e-9
    return np.asarray(0.1 + 0.9 * spread[fold.columns.owners] / spread.mean(), dtype=np.float32)


def emphasis(fold: Fold, focus: float) -> Matrix:
    """A weight for each column of the matrix: all 1 at focus 0, and in proportion to relevance at focus 1."""
    if not focus:
        return np.ones(fold.x.shape[1], dtype=np.float32)
    weights = relevance(fold) ** np.float32(focus)
    return np.asarray(weights / np.sqrt(np.square(weights[fold.columns.for_smooth]).mean()))
