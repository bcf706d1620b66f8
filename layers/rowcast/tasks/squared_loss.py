"""The loss for amounts, whose best answer is the mean. Targets, scores and answers are all standardised."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rowcast.features.base import Matrix
from rowcast.tables.columns import Floats, Targets
from rowcast.tasks.base import GraphBuilder, Loss

_LEAST_VARIANCE = 1e-5


class SquaredLoss(Loss):
    outputs = width = 1
    negligible = 1e-6

    def __init__(self, floor: float = -np.inf) -> None:
        self.floor = floor

    def targets(self, y: Targets) -> Matrix:
        return y[:, None].astype(np.float32)

    def means(self, scores: Floats) -> Floats:
        return scores

    def link(self, means: Floats) -> Floats:
        return means

    def curvatures(self, means: Floats) -> Floats:
        return np.ones_like(means)

    def objective(self) -> dict[str, Any]:
        return {"objective": "regression"}

    def dispersion(self, members: Sequence[Floats], y: Targets, weights: Floats) -> float:
        return max(_LEAST_VARIANCE, 2 * min(self.total(one, y, weights) for one in members) / float(weights.sum()))

    def prior(self, y: Targets, weights: Floats) -> Floats:
        return np.array([np.average(y, weights=weights)])

    def total(self, scores: Floats, y: Targets, weights: Floats) -> float:
        return float((weights * self.by_row(scores, y)).sum(dtype=np.float64))

    def by_row(self, answers: Floats, y: Targets) -> Floats:
        return np.asarray(0.5 * np.square(answers[:, 0] - y))

    def canonical(self, scores: Floats) -> Floats:
        return scores.astype(np.float64)

    def derivatives(self, scores: Floats, moves: Floats, y: Targets, weights: Floats) -> tuple[Floats, Floats]:
        weighted = moves[:, :, 0] * weights
        return weighted @ (scores[:, 0] - y), weighted @ moves[:, :, 0].T

    def answers(self, scores: Floats, prior: Floats | None = None, cases: float = np.inf) -> Floats:
        return np.maximum(scores, self.floor)

    def head(self, graph: GraphBuilder, members: Sequence[tuple[str, int, float]], prior: Floats, cases: float) -> str:
        rest = ((1 - sum(weight for _, _, weight in members)) * prior).astype(np.float32)
        total = graph.op("Sum", *(graph.op("Mul", name, weight) for name, _, weight in members), rest)
        return graph.op("Max", total, self.floor) if np.isfinite(self.floor) else total
