"""Support vector machines, one for each pair of classes, as in libsvm."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.svm import SVC

from rowcast.errors import InputError
from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.classic import Classic
from rowcast.learners.graph import DOUBLE, Graph
from rowcast.tables.columns import Floats, Integers

_SHARPNESS = 6.0


class _LimitedSVC(SVC):  # type: ignore[misc]
    def _warn_from_fit_status(self) -> None:
        """The iteration limit is deliberate, and a warning filter would be the whole process's."""


class _Fitted(NamedTuple):
    machine: SVC
    scale: float
    sides: Floats  # (pairs, classes): 1 for the class that a positive decision is for, -1 for the other.


@dataclass(frozen=True)
class SupportVectors(Classic):
    c: float = 1
    kernel: str = "rbf"

    family = families.SVM

    def fit(self, x: Floats, y: Integers, weights: Matrix | None, seed: int) -> _Fitted:
        classes = int(y.max()) + 1
        if not self.family.takes_classes(classes):
            raise InputError(
                f"A support vector machine takes up to {self.family.most_classes} classes. Choose another model."
            )
        scale = min(1, 1e9 / float(np.abs(x).max() + 1e-30))  # libsvm keeps kernel values in float32.
        x = x * scale
        by_cell = None if weights is None else np.broadcast_to(weights[:, None], x.shape)
        variance = np.average(np.square(x - np.average(x, weights=by_cell)), weights=by_cell)
        gamma = 1 / (x.shape[1] * variance or 1)
        machine = _LimitedSVC(
            C=self.c, kernel=self.kernel, gamma=gamma, max_iter=10 * len(x), decision_function_shape="ovo"
        )
        sides = np.array([np.eye(classes)[a] - np.eye(classes)[b] for a, b in combinations(range(classes), 2)])
        return _Fitted(machine.fit(x, y, weights), scale, -sides if classes == 2 else sides)

    def shares(self, fitted: _Fitted, x: Floats) -> Floats:
        """The class with the most wins is the most probable; the margins, bounded, settle ties and grade it."""
        decisions = fitted.machine.decision_function(x * fitted.scale).reshape(len(x), -1)
        margins = decisions @ fitted.sides
        wins = (decisions > 0) @ fitted.sides * (len(fitted.sides) > 1) + _wins_by_default(fitted)
        scores = _SHARPNESS * (wins + margins / (3 * (np.abs(margins) + 1)))
        raised = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(raised / raised.sum(axis=1, keepdims=True))

    def export_shares(self, graph: Graph, x: str, fitted: _Fitted, columns: Integers) -> str:
        machine = fitted.machine
        root = 1 if self.kernel == "linear" else np.sqrt(machine.gamma)
        vectors = machine.support_vectors_ * root
        x = graph.op("Mul", x, np.float64(fitted.scale * root))
        likeness = graph.op("MatMul", x, vectors.T)
        if self.kernel == "rbf":
            lengths = graph.op("Add", graph.op("ReduceSumSquare", x, [1]), np.square(vectors).sum(axis=1))
            likeness = graph.op("Exp", graph.op("Sub", graph.op("Add", likeness, likeness), lengths))
        elif self.kernel == "poly":
            likeness = graph.op("Mul", likeness, graph.op("Mul", likeness, likeness))
        elif self.kernel == "sigmoid":
            likeness = graph.op("Tanh", likeness)
        owners = np.repeat(np.arange(len(machine.n_support_)), machine.n_support_)
        weights = [
            machine.dual_coef_[b - 1] * (owners == a) + machine.dual_coef_[a] * (owners == b)
            for a, b in combinations(range(len(machine.n_support_)), 2)
        ]
        decisions = graph.op("Add", graph.op("MatMul", likeness, np.column_stack(weights)), machine.intercept_)
        margins = graph.op("MatMul", decisions, fitted.sides)
        bound = graph.op("Mul", graph.op("Add", graph.op("Abs", margins), np.float64(1)), np.float64(3))
        won = graph.op("Cast", graph.op("Greater", decisions, np.float64(0)), to=DOUBLE)
        wins = graph.op("Add", graph.op("MatMul", won, fitted.sides * (len(weights) > 1)), _wins_by_default(fitted))
        scores = graph.op("Add", wins, graph.op("Div", margins, bound))
        return graph.op("Softmax", graph.op("Mul", scores, np.float64(_SHARPNESS)))


def _wins_by_default(fitted: _Fitted) -> Floats:
    """Each class's wins if no decision is positive. With two classes the margin alone decides."""
    return np.asarray((fitted.sides < 0).sum(axis=0) * float(len(fitted.sides) > 1))
