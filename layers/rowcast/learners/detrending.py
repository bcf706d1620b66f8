"""Carrying a plain trend past the training rows, which trees and bounded curves cannot do by themselves."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rowcast.features.base import Matrix
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.graph import Graph
from rowcast.tables.columns import Floats

_CLEARLY = 3  # Standard errors.
_MOST_RATIO = 3  # Between the slopes of the two halves.
_LEAST_ROWS = 5


@dataclass(frozen=True)
class Detrended(Learner):
    """The `inner` learner learns what a straight line in time leaves over."""

    inner: Learner
    patience: int  # type: ignore[misc]  # The inner learner's.

    @property
    def holds_rows(self) -> bool:
        return self.inner.holds_rows

    def stages(self, fold: Fold) -> Iterator[Stage]:
        slopes, level = fold.shared("detrended", lambda: _detrended(fold))
        for stage in self.inner.stages(level):
            yield Stage(stage.scores + fold.valid @ slopes, (slopes, stage.state))

    def export(self, graph: Graph, states: Sequence[tuple[Matrix, Any]]) -> str:
        scores = self.inner.export(graph, [state for _, state in states])
        return graph.op("Add", scores, graph.op("MatMul", graph.x, np.mean([one for one, _ in states], axis=0)))


def _detrended(fold: Fold) -> tuple[Matrix, Fold]:
    """A slope for each column of the matrix, of which only the steepest plain trend's is not 0; and the level fold."""
    slopes = np.zeros((fold.x.shape[1], 1), dtype=np.float32)
    found = [_plain_slope(fold.x[:, column], fold.y, fold.weights) for column in fold.columns.trends.tolist()]
    steepest = int(np.abs(found).argmax())
    slopes[fold.columns.trends[steepest]] = found[steepest]
    return slopes, replace(fold, y=fold.y - (fold.x @ slopes)[:, 0], _shared={}, _lock=threading.RLock())


def _plain_slope(time: Floats, y: Floats, weights: Floats) -> float:
    """0 unless both halves of the period show about the same slope, as a season, a step or a turn does not."""
    early = time <= np.median(time)
    first, second = (_clear_slope(time[rows], y[rows], weights[rows]) for rows in (early, ~early))
    if first * second <= 0 or not 1 / _MOST_RATIO < first / second < _MOST_RATIO:
        return 0
    return _clear_slope(time, y, weights)


def _clear_slope(time: Floats, y: Floats, weights: Floats) -> float:
    if len(time) < _LEAST_ROWS or not np.ptp(time):
        return 0
    time, y = (one.astype(np.float64) - np.average(one, weights=weights) for one in (time, y))
    spread = float(weights @ np.square(time))
    slope = float(weights @ (time * y)) / spread
    error = float(np.linalg.norm(weights * time * (y - slope * time))) / spread
    return slope if abs(slope) > _CLEARLY * error else 0
