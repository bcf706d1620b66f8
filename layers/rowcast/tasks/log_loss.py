"""The loss for classes. Scores are log-odds (rows, 1) for two, or else (rows, classes) up to a constant."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rowcast.features.base import Matrix
from rowcast.tables.columns import Floats, Integers
from rowcast.tasks.base import GraphBuilder, Loss


class LogLoss(Loss):
    negligible = 1e-4

    def __init__(self, classes: int) -> None:
        self.width, self.outputs = classes, 1 if classes == 2 else classes

    def targets(self, y: Integers) -> Matrix:
        return np.equal(y[:, None], np.arange(self.width)[-self.outputs :]).astype(np.float32)

    def means(self, scores: Floats) -> Floats:
        if scores.shape[1] == 1:
            return np.asarray(0.5 + 0.5 * np.tanh(0.5 * scores))
        raised = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
        return np.asarray(raised / raised.sum(axis=1, keepdims=True))

    def link(self, means: Floats) -> Floats:
        means = np.clip(means, 1e-30, 1 - 1e-15)
        return np.asarray(np.log(means / (1 - means) if self.outputs == 1 else means))

    def curvatures(self, means: Floats) -> Floats:
        return means * (1 - means)

    def objective(self) -> dict[str, Any]:
        return {"objective": "binary"} if self.width == 2 else {"objective": "multiclass", "num_class": self.width}

    def prior(self, y: Integers, weights: Floats) -> Floats:
        return np.asarray(self.canonical(np.log(np.bincount(y, weights, self.width) + 0.5)[None])[0])

    def total(self, scores: Floats, y: Integers, weights: Floats) -> float:
        return -float((weights * log_probabilities(scores)[np.arange(len(y)), y]).sum(dtype=np.float64))

    @staticmethod
    def by_row(answers: Floats, y: Integers) -> Floats:
        return np.asarray(-np.log(np.maximum(answers[np.arange(len(y)), y], 1e-6)))

    def canonical(self, scores: Floats) -> Floats:
        scores = scores.astype(np.float64)
        if scores.shape[1] <= 2:
            return scores if scores.shape[1] == 1 else scores[:, 1:] - scores[:, :1]
        return np.asarray(scores - scores.mean(axis=1, keepdims=True))

    def derivatives(self, scores: Floats, moves: Floats, y: Integers, weights: Floats) -> tuple[Floats, Floats]:
        probabilities = self.means(scores)
        if scores.shape[1] == 1:
            gradient = moves[:, :, 0] @ (weights * (probabilities[:, 0] - y))
            spread = moves[:, :, 0] * np.sqrt(weights * (probabilities * (1 - probabilities))[:, 0])
        else:
            expected = np.einsum("mnk,nk->mn", moves, probabilities)
            gradient = (weights * (expected - moves[:, np.arange(len(y)), y])).sum(axis=1)
            spread = (moves - expected[:, :, None]) * np.sqrt(weights[:, None] * probabilities)
            spread = spread.reshape(len(moves), -1)
        return gradient, spread @ spread.T

    def answers(self, scores: Floats, prior: Floats | None = None, cases: float = np.inf) -> Floats:
        probabilities = np.exp(log_probabilities(scores))
        if prior is None:
            return probabilities
        return np.asarray((1 - _floor(cases)) * probabilities + _floor(cases) * self.answers(prior[None]))

    def head(self, graph: GraphBuilder, members: Sequence[tuple[str, int, float]], prior: Floats, cases: float) -> str:
        logs, floor = log_probabilities(prior[None])[0], _floor(cases)
        rest = ((1 - sum(weight for _, _, weight in members)) * logs).astype(np.float32)
        parts = [
            graph.op("Mul", name, class_scores(np.full((1, columns), weight, dtype=np.float32)))
            for name, columns, weight in members
        ]
        probabilities = graph.op("Mul", graph.op("Softmax", graph.op("Sum", *parts, rest)), 1 - floor)
        return graph.op("Add", probabilities, (floor * np.exp(logs)).astype(np.float32))


def _floor(cases: float) -> float:
    """The part of every answer that is just the class shares: nothing is ever quite certain."""
    return 0.5 / (cases + 50)


def class_scores(scores: Floats) -> Floats:
    """Scores with one column a class."""
    return scores * np.array([-0.5, 0.5], dtype=scores.dtype) if scores.shape[1] == 1 else scores


def log_probabilities(scores: Floats) -> Floats:
    """(rows, classes)"""
    if scores.shape[1] <= 2:  # Reducing over an axis this short is slow.
        odds = scores[:, -1:] - scores[:, :1] if scores.shape[1] == 2 else scores
        shared = np.log1p(np.exp(-np.abs(odds)))
        return np.hstack([-np.maximum(odds, 0) - shared, np.minimum(odds, 0) - shared])
    by_class = np.ascontiguousarray(scores.T)
    by_class = by_class - by_class.max(axis=0)
    return np.asarray((by_class - np.log(np.exp(np.maximum(by_class, -60)).sum(axis=0))).T)
