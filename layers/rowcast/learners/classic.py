"""The classic models, trained by scikit-learn in float64: their shared part, and the three short ones."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.graph import DOUBLE, FLOAT, Graph
from rowcast.learners.trees import Trees, mean_of_leaves
from rowcast.tables.columns import Floats, Integers

_FLOOR = 1e-3
_MOST_PASSES, _PATIENCE, _LEAST_GAIN = 60, 10, 1e-3


class _State(NamedTuple):
    fitted: Any  # None if the fold had one class.
    columns: Integers
    placement: Floats  # (classes in the fold, all classes)


class Classic(Learner):
    """A subclass fits, and gives each class's share (or probability) both in numpy and in the graph."""

    @abstractmethod
    def fit(self, x: Floats, y: Integers, weights: Matrix | None, seed: int) -> Any:
        """`weights` is None if all rows count alike, as they do for a family that takes no weights."""

    @abstractmethod
    def export_shares(self, graph: Graph, x: str, fitted: Any, columns: Integers) -> str:
        """`x` and the result are float64."""

    def shares(self, fitted: Any, x: Floats) -> Floats:
        return np.asarray(fitted.predict_proba(x))

    def stages(self, fold: Fold) -> Iterator[Stage]:
        columns = fold.columns.for_smooth
        rows: Integers = np.arange(len(fold.y))[: self.family.most_rows]
        weights = fold.sample_weight(len(rows))
        if fold.is_weighted and not self.family.takes_weights:
            rows, weights = _resampled(fold.weights, self.family.most_rows), None
        present, y = np.unique(fold.y[rows], return_inverse=True)
        x, valid = (part.take(columns, axis=1).astype(np.float64) for part in (fold.x[rows], fold.valid))
        fitted = self.fit(x, y, weights, fold.seed) if len(present) > 1 else None
        shares = np.ones((len(valid), 1)) if fitted is None else self.shares(fitted, valid)
        placement = np.eye(fold.classes)[present]
        yield Stage(np.log(shares @ placement + _FLOOR).astype(np.float32), _State(fitted, columns, placement))

    def export(self, graph: Graph, states: Sequence[_State]) -> str:
        x = graph.op("Cast", graph.columns(states[0].columns), to=DOUBLE)
        scores = []
        for fitted, columns, placement in states:
            if fitted is None:
                shares = graph.op("Add", graph.op("MatMul", x, np.zeros((len(columns), 1))), np.ones(1))
            else:
                shares = self.export_shares(graph, x, fitted, columns)
            placed = graph.op("Cast", graph.op("MatMul", shares, placement), to=FLOAT)
            scores.append(graph.op("Log", graph.op("Add", placed, _FLOOR)))
        return graph.mean(scores)


def _resampled(weights: Matrix, most: int | None) -> Integers:
    """Each row as often as its weight says, with fractions carried over to the next, and at most `most` in all."""
    ends = np.cumsum(weights, dtype=np.float64)
    ends *= min(max(ends[-1], len(ends)), most or np.inf) / ends[-1]
    return np.repeat(np.arange(len(ends)), np.diff(np.round(ends), prepend=0).astype(int))


@dataclass(frozen=True)
class DecisionTree(Classic):
    criterion: str = "gini"
    splitter: str = "best"

    family = families.DECISION_TREE

    def fit(self, x: Floats, y: Integers, weights: Matrix | None, seed: int) -> DecisionTreeClassifier:
        tree = DecisionTreeClassifier(criterion=self.criterion, splitter=self.splitter, random_state=seed)
        return tree.fit(x, y, weights)

    def export_shares(self, graph: Graph, x: str, fitted: DecisionTreeClassifier, columns: Integers) -> str:
        trees = Trees.of_sklearn(fitted.tree_, columns, fitted.tree_.value[:, 0])
        return graph.op("Cast", mean_of_leaves(graph, trees), to=DOUBLE)


@dataclass(frozen=True)
class NaiveBayes(Classic):
    family = families.NAIVE_BAYES

    def fit(self, x: Floats, y: Integers, weights: Matrix | None, seed: int) -> GaussianNB:
        fitted = GaussianNB().fit(x, y, weights)
        fitted.var_ = np.maximum(fitted.var_, 1e-100)  # It is 0 if a fold's rows are all alike.
        return fitted

    def export_shares(self, graph: Graph, x: str, fitted: GaussianNB, columns: Integers) -> str:
        apart = graph.op("Div", graph.op("Sub", graph.op("Unsqueeze", x, [1]), fitted.theta_), np.sqrt(2 * fitted.var_))
        peaks = np.log(fitted.class_prior_) - 0.5 * np.log(fitted.var_).sum(axis=1)
        return graph.op("Softmax", graph.op("Sub", peaks, graph.op("ReduceSumSquare", apart, [2], keepdims=0)))


@dataclass(frozen=True)
class NeuralNetwork(Classic):
    hidden_nodes: int = 30
    hidden_layers: int = 1

    family = families.NEURAL_NETWORK

    def fit(self, x: Floats, y: Integers, weights: Matrix | None, seed: int) -> MLPClassifier:
        """A pass at a time: `fit` warns when it reaches its limit, and a warning filter would be the process's."""
        layers = [self.hidden_nodes] * self.hidden_layers
        network = MLPClassifier(layers, learning_rate_init=0.005, random_state=np.random.RandomState(seed))
        classes, stale = np.unique(y), 0
        for _ in range(_MOST_PASSES):
            *earlier, loss = network.partial_fit(x, y, classes=classes).loss_curve_
            stale = stale + 1 if loss > min(earlier, default=np.inf) - _LEAST_GAIN else 0
            if stale > _PATIENCE:
                break
        return network

    def export_shares(self, graph: Graph, x: str, fitted: MLPClassifier, columns: Integers) -> str:
        for depth, (matrix, bias) in enumerate(zip(fitted.coefs_, fitted.intercepts_, strict=True)):
            x = graph.op("Add", graph.op("MatMul", graph.op("Relu", x) if depth else x, matrix), bias)
        return graph.op("Softmax", graph.op("Mul", x, np.array([0.0, 1.0])) if fitted.n_outputs_ == 1 else x)
