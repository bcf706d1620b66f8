"""k-nearest neighbours."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.classic import Classic
from rowcast.learners.graph import Graph
from rowcast.tables.columns import Floats, Integers


class _Fitted(NamedTuple):
    index: NearestNeighbors
    rows: Floats
    centre: Floats
    offsets: Floats  # Added to each row's squared distance.
    votes: Floats  # (rows, classes)
    k: int


@dataclass(frozen=True)
class Neighbours(Classic):
    k: int = 5
    weights: str = "uniform"

    family = families.KNN

    def fit(self, x: Floats, y: Integers, weights: Matrix | None, seed: int) -> _Fitted:
        # Libraries break ties between equally near rows each in their own way. A tiny extra coordinate, yet well
        # above the rounding of float64, makes the earlier row the nearer one in all of them.
        centre = x.mean(axis=0).round()
        lengths = np.square(x - centre).sum(axis=1)
        offsets = (1 + np.arange(len(x))) * 4e-15 * (np.quantile(lengths, 0.99) + 1e-30)
        index = NearestNeighbors().fit(np.column_stack([x - centre, np.sqrt(offsets)]))
        return _Fitted(index, x, centre, offsets, np.eye(y.max() + 1)[y], min(self.k, len(x)))

    def shares(self, fitted: _Fitted, x: Floats) -> Floats:
        distances, nearest = fitted.index.kneighbors(np.column_stack([x - fitted.centre, np.zeros(len(x))]), fitted.k)
        weights = (
            1 / np.maximum(distances, _touching(fitted)) if self.weights == "distance" else np.ones_like(distances)
        )
        return np.asarray(
            (fitted.votes[nearest] * weights[:, :, None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
        )

    def export_shares(self, graph: Graph, x: str, fitted: _Fitted, columns: Integers) -> str:
        x, rows = graph.op("Sub", x, fitted.centre), fitted.rows - fitted.centre
        partial = graph.op("Add", graph.op("MatMul", x, -2 * rows.T), np.square(rows).sum(axis=1) + fitted.offsets)
        partial, nearest = graph.ops("TopK", partial, [fitted.k], outputs=2, axis=1, largest=0)
        votes = graph.op("Gather", fitted.votes, nearest, axis=0)
        if self.weights == "distance":
            squares = graph.op("Add", partial, graph.op("ReduceSumSquare", x, [1]))
            distances = graph.op("Sqrt", graph.op("Max", squares, np.float64(_touching(fitted) ** 2)))
            votes = graph.op("Div", votes, graph.op("Unsqueeze", distances, [2]))
        totals = graph.op("ReduceSum", votes, [1], keepdims=0)
        return graph.op("Div", totals, graph.op("ReduceSum", totals, [1]))


def _touching(fitted: _Fitted) -> float:
    """The distance within which rows count as the same."""
    return float(10 * np.sqrt(fitted.offsets[-1]))
