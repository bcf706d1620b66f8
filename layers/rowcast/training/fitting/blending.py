"""Blending and calibrating in one step: a weighted sum of the members' scores.

Each member says how far a row's log-probabilities lie from the class shares, and the blend adds these up with
weights of at least zero. The weights need not sum to one, so their sum is the calibration's temperature, and members
that know nothing leave just the class shares. The loss is convex, and Newton's method needs a handful of steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.optimize

from rowcast.learners.base import class_scores, log_probabilities, probabilities_of, summed_loss
from rowcast.learners.graph import Graph
from rowcast.tables.columns import Floats, Integers

_SPREAD = 0.2  # Before seeing the rows, a weight is expected within this of an equal share ...
_SUM_SPREAD = 0.5  # ... apart from a shift of all, which moves their sum by about this.
_LEAST_SHARE = 0.03  # A member with less of the weight is not worth its place in the model file.
_MOST_CELLS = 400_000


class Quadratic(NamedTuple):
    """The summed loss near some weights: `loss + gradient @ d + d @ hessian @ d / 2` for a step d."""

    weights: Floats
    loss: float
    gradient: Floats
    hessian: Floats

    def best(self, members: list[int] | Integers) -> Floats:
        """The best weights if only these members may have any."""
        count = len(members)
        precision = (np.eye(count) - 1 / (count + (count * _SPREAD / _SUM_SPREAD) ** 2)) / _SPREAD**2
        curvature = self.hessian[members][:, members] + precision
        pull = (self.hessian @ self.weights - self.gradient)[members] + precision.sum(axis=1) / count
        root = np.linalg.cholesky(curvature)
        weights = np.zeros(len(self.weights))
        weights[members] = scipy.optimize.nnls(root.T, np.linalg.solve(root, pull))[0]
        return weights

    def loss_at(self, weights: Floats) -> float:
        step = weights - self.weights
        return float(self.loss + self.gradient @ step + step @ self.hessian @ step / 2)


class StackedScores:
    """The members' held-out scores. `shares` are the classes', or all equal to keep a lone member's choice of class."""

    def __init__(
        self, scores: Sequence[Floats], y: Integers, shares: Floats, sample_weight: Floats | None = None
    ) -> None:
        self.y, self.sample_weight = y, np.ones(len(y)) if sample_weight is None else sample_weight
        self.base = self._reduced(np.log(shares)[None])
        self.moves = np.stack([self._reduced(member) - self.base for member in scores])

    @staticmethod
    def _reduced(scores: Floats) -> Floats:
        scores = scores.astype(np.float64)
        if scores.shape[1] <= 2:
            return scores if scores.shape[1] == 1 else scores[:, 1:] - scores[:, :1]
        return np.asarray(scores - scores.mean(axis=1, keepdims=True))

    def scores(self, weights: Floats, rows: slice = slice(None)) -> Floats:
        return np.asarray(self.base + np.tensordot(weights, self.moves[:, rows], 1))

    def expand(self, weights: Floats, rows: slice) -> Quadratic:
        scores, moves, y = self.scores(weights, rows), self.moves[:, rows], self.y[rows]
        probabilities, counts = probabilities_of(scores), self.sample_weight[rows]
        if scores.shape[1] == 1:
            gradient = moves[:, :, 0] @ (counts * (probabilities[:, 0] - y))
            spread = moves[:, :, 0] * np.sqrt(counts * (probabilities * (1 - probabilities))[:, 0])
        else:
            expected = np.einsum("mnk,nk->mn", moves, probabilities)
            gradient = (counts * (expected - moves[:, np.arange(len(y)), y])).sum(axis=1)
            spread = ((moves - expected[:, :, None]) * np.sqrt(counts[:, None] * probabilities)).reshape(len(moves), -1)
        return Quadratic(weights, summed_loss(scores, y, counts), gradient, spread @ spread.T)

    def optimum(self, members: list[int] | Integers, start: Floats | None = None) -> Quadratic:
        rows = slice(None, None, max(1, self.moves[0].size // _MOST_CELLS))
        if start is None:
            start = np.zeros(len(self.moves))
            start[members] = 0.8 / len(members)
        here = self.expand(start, rows)
        for _ in range(12):
            step = here.best(members) - here.weights
            if np.abs(step).max() < 0.004:
                break
            while (there := self.expand(here.weights + step, rows)).loss > here.loss + 2:
                step /= 3
            here = there
        return here


@dataclass(frozen=True)
class Blend:
    weights: Floats
    shares: Floats
    floor: float  # The part of every answer that is just the class shares: nothing is ever quite certain.
    probabilities: Floats  # Of the held-out rows, each fold's with weights fitted on the other folds.

    def export(self, graph: Graph, members: Sequence[tuple[str, int, float]]) -> str:
        """Each member is its scores' name, their number of columns, and its weight."""
        rest = ((1 - sum(weight for _, _, weight in members)) * np.log(self.shares)).astype(np.float32)
        parts = [
            graph.op("Mul", name, class_scores(np.full((1, columns), weight, dtype=np.float32)))
            for name, columns, weight in members
        ]
        probabilities = graph.op("Mul", graph.op("Softmax", graph.op("Sum", *parts, rest)), 1 - self.floor)
        return graph.op("Add", probabilities, (self.floor * self.shares).astype(np.float32))


def blend(
    scores: Sequence[Floats],
    y: Integers,
    bounds: Integers,
    shares: Floats,
    least_weight: float = 0,
    sample_weight: Floats | None = None,
) -> Blend:
    stacked = StackedScores(scores, y, shares, sample_weight)
    everyone = np.arange(len(scores))
    weights = stacked.optimum(everyone).weights
    folds = [slice(start, end) for start, end in pairwise(bounds.tolist())]
    parts = [stacked.expand(weights, rows) for rows in folds]
    whole = Quadratic(
        weights, 0, np.sum([p.gradient for p in parts], axis=0), np.sum([p.hessian for p in parts], axis=0)
    )
    held_out = []
    for rows, part in zip(folds, parts, strict=True):
        others = Quadratic(weights, 0, whole.gradient - part.gradient, whole.hessian - part.hessian)
        held_out.append(stacked.scores(np.maximum(others.best(everyone), least_weight), rows))
    kept = np.flatnonzero(weights >= min(weights.max(), _LEAST_SHARE * weights.sum()))
    if len(kept) < len(weights):
        weights = whole.best(kept)
    floor = 0.5 / (float(stacked.sample_weight.sum()) + 50)
    probabilities = (1 - floor) * np.exp(log_probabilities(np.concatenate(held_out))) + floor * shares
    return Blend(np.maximum(weights, least_weight), shares, floor, probabilities)
