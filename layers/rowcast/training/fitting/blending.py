"""Blending and calibrating in one step: a weighted sum of the members' scores.

Each member says how far a row's scores lie from the prior, and the blend adds these up with
weights of at least zero. The weights need not sum to one, so their sum is the calibration's temperature, and members
that know nothing leave just the prior. The loss is convex, and Newton's method needs a handful of steps.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.optimize

from rowcast.history.blend_prior import blend_precision
from rowcast.learners.graph import Graph
from rowcast.tables.columns import Floats, Integers, Targets
from rowcast.tasks.base import Loss

_LEAST_SHARE = 0.03  # A member with less of the weight is not worth its place in the model file.
_MOST_CELLS = 400_000

Price = Callable[[int], float]  # The share of the loss that the member at a position must save to be kept.


class Quadratic(NamedTuple):
    """The summed loss near some weights: `loss + gradient @ d + d @ hessian @ d / 2` for a step d."""

    weights: Floats
    loss: float
    gradient: Floats
    hessian: Floats

    def best(self, members: list[int] | Integers) -> Floats:
        """The best weights if only these members may have any."""
        count = len(members)
        precision = blend_precision(count)
        curvature = self.hessian[members][:, members] + precision
        pull = (self.hessian @ self.weights - self.gradient)[members] + precision.sum(axis=1) / count
        root = np.linalg.cholesky(curvature)
        weights = np.zeros(len(self.weights))
        weights[members] = scipy.optimize.nnls(root.T, np.linalg.solve(root, pull))[0]
        return weights

    def at(self, weights: Floats) -> float:
        step = weights - self.weights
        return float(self.loss + self.gradient @ step + step @ self.hessian @ step / 2)

    def pruned(self, weights: Floats, price: Price | None) -> Floats:
        """Backward elimination: while a member saves less than its price, the worst bargain goes."""
        while price and len(members := np.flatnonzero(weights).tolist()) > 1:
            without = {member: self.best([other for other in members if other != member]) for member in members}
            worth = {member: (self.at(rest) - self.at(weights)) / price(member) for member, rest in without.items()}
            worst = min(worth, key=worth.__getitem__)
            if worth[worst] >= self.loss:
                break
            weights = without[worst]
        return weights


class StackedScores:
    """The members' held-out scores, as moves away from the `prior`."""

    def __init__(self, loss: Loss, scores: Sequence[Floats], y: Targets, sample_weight: Floats, prior: Floats) -> None:
        self.loss, self.y, self.sample_weight, self.prior = loss, y, sample_weight, prior
        self.moves = np.stack([loss.canonical(member) - prior for member in scores])

    def scores(self, weights: Floats, rows: slice = slice(None)) -> Floats:
        return np.asarray(self.prior + np.tensordot(weights, self.moves[:, rows], 1))

    def expand(self, weights: Floats, rows: slice) -> Quadratic:
        scores, y, counts = self.scores(weights, rows), self.y[rows], self.sample_weight[rows]
        gradient, hessian = self.loss.derivatives(scores, self.moves[:, rows], y, counts)
        return Quadratic(weights, self.loss.total(scores, y, counts), gradient, hessian)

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
    loss: Loss
    weights: Floats
    prior: Floats
    cases: float
    answers: Floats  # Of the held-out rows, each fold's with weights fitted on the other folds.

    def export(self, graph: Graph, members: Sequence[tuple[str, int, float]]) -> str:
        """Each member is its scores' name, their number of columns, and its weight."""
        return self.loss.head(graph, members, self.prior, self.cases)


def blend(
    loss: Loss,
    scores: Sequence[Floats],
    y: Targets,
    sample_weight: Floats,
    bounds: Integers,
    prior: Floats,
    least_weight: float = 0,
    price: Price | None = None,
) -> Blend:
    stacked = StackedScores(loss, scores, y, sample_weight / loss.dispersion(scores, y, sample_weight), prior)
    everyone = np.arange(len(scores))
    weights = stacked.optimum(everyone).weights
    folds = [slice(start, end) for start, end in pairwise(bounds.tolist())]
    parts = [stacked.expand(weights, rows) for rows in folds]
    gradient, hessian = np.sum([p.gradient for p in parts], axis=0), np.sum([p.hessian for p in parts], axis=0)
    whole = Quadratic(weights, sum(p.loss for p in parts), gradient, hessian)
    held_out = []
    for rows, part in zip(folds, parts, strict=True):
        others = Quadratic(weights, whole.loss - part.loss, gradient - part.gradient, hessian - part.hessian)
        own = others.pruned(others.best(everyone), price)
        held_out.append(stacked.scores(np.maximum(own, least_weight), rows))
    kept = np.flatnonzero(weights >= min(weights.max(), _LEAST_SHARE * weights.sum()))
    if len(kept) < len(weights):
        weights = whole.best(kept)
    cases = float(sample_weight.sum())
    answers = loss.answers(np.concatenate(held_out), prior, cases)
    return Blend(loss, np.maximum(whole.pruned(weights, price), least_weight), prior, cases, answers)
