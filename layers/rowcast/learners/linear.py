"""Spline logistic regression: a smooth curve for each measure and a weight for each category, added up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.basis import Basis, basis_of, emphasis
from rowcast.learners.graph import Graph
from rowcast.learners.logistic import logistic_path
from rowcast.tables.columns import Floats

STRENGTHS = (150, 40, 12, 4, 1.2, 0.3, 0.06, 0.01)
_MOST_CELLS = 40_000_000


class Additive(NamedTuple):
    basis: Basis
    weights: Matrix
    intercepts: Matrix

    def scores(self, x: Matrix) -> Matrix:
        return self.basis.expand(x) @ self.weights + self.intercepts


def export_additive(graph: Graph, states: Sequence[Additive]) -> str:
    weights = np.mean([state.weights for state in states], axis=0)
    intercepts = np.mean([state.intercepts for state in states], axis=0)
    return graph.op("Add", graph.op("MatMul", states[0].basis.export(graph), weights), intercepts)


@dataclass(frozen=True)
class Linear(Learner):
    ramps: int = 6
    curve: float = 0.7  # How freely a ramp is used, beside a straight line.
    focus: float = 0.5  # How far the penalty spares the relevant fields.

    family = families.LINEAR

    def penalty(self, fold: Fold, basis: Basis) -> Floats:
        freedom = emphasis(fold, self.focus)[basis.sources].astype(np.float64)
        freedom[len(basis.straight) :] *= self.curve
        return 1 / freedom**2

    def path(self, fold: Fold, strengths: Sequence[float]) -> Iterator[Additive]:
        basis = basis_of(fold, self.ramps)
        x = basis.expand(fold.x[: _MOST_CELLS // len(basis.sources)])
        for weights, intercepts in logistic_path(fold, x, self.penalty(fold, basis), strengths):
            yield Additive(basis, weights, intercepts)

    def stages(self, fold: Fold) -> Iterator[Stage]:
        valid = basis_of(fold, self.ramps).expand(fold.valid)
        for state in self.path(fold, STRENGTHS):
            yield Stage(valid @ state.weights + state.intercepts, state)

    def export(self, graph: Graph, states: Sequence[Additive]) -> str:
        return export_additive(graph, states)
