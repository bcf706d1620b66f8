"""Kernel logistic regression on landmarks (Nyström), alone or on top of the additive curves.

The distance between rows can be learned first, from the gradients of a least-squares fit, as recursive feature
machines do: directions in which the answer does not change then stop counting.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy.linalg

from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.basis import Basis, basis_of, emphasis
from rowcast.learners.graph import Graph
from rowcast.learners.landmarks import draw_landmarks
from rowcast.learners.linear import Additive, Linear, export_additive
from rowcast.learners.logistic import logistic_path

_STRENGTHS = (3, 0.8, 0.2, 0.05, 0.01, 0.002, 0.0003)
_METRIC_ROWS = 2000
_METRIC_LANDMARKS = 200
_ROTATED_COLUMNS = 256
_DIRECTIONS = 64
_ROUNDING = np.float32(0.02)  # Rounds off the exponential kernel's peak, where float32 distances are noise.


@dataclass(frozen=True)
class _Space:
    """Where rows are placed, and the landmarks there."""

    basis: Basis
    centre: Matrix
    scales: Matrix
    rotation: Matrix | None
    landmarks: Matrix
    gaussian: bool

    def place(self, x: Matrix) -> Matrix:
        points = (self.basis.expand(x) - self.centre) * self.scales
        return points if self.rotation is None else points @ self.rotation

    def distances(self, points: Matrix) -> Matrix:
        """The kernel's exponent for each point and landmark."""
        squares = points @ (-2 * self.landmarks.T)
        squares += np.square(points).sum(axis=1, keepdims=True)
        squares += np.square(self.landmarks).sum(axis=1) + (0 if self.gaussian else _ROUNDING)
        np.abs(squares, out=squares)
        return np.asarray(np.minimum(squares, 40, out=squares) if self.gaussian else np.sqrt(squares, out=squares))

    def likeness(self, points: Matrix) -> Matrix:
        exponents = self.distances(points)
        return np.exp(np.negative(exponents, out=exponents), out=exponents)


class _State(NamedTuple):
    space: _Space
    weights: Matrix
    additive: Additive


@dataclass(frozen=True)
class Kernel(Learner):
    landmarks: int = 250
    width: float = 1.5  # In units of the usual distance between two rows.
    gaussian: bool = False
    focus: float = 0.5
    ramps: int = 0  # With ramps, two values are as far apart as there are rows between them.
    metric_steps: int = 0
    additive: float = 0  # How freely the additive curves are used, beside the kernel.

    family = families.KERNEL

    def stages(self, fold: Fold) -> Iterator[Stage]:
        x = fold.x[: self.family.most_rows]
        basis = basis_of(fold, self.ramps)
        landmarks = draw_landmarks(fold, min(self.landmarks, len(x)))
        centre, scales = basis.expand(landmarks).mean(axis=0), emphasis(fold, self.focus)[basis.sources]
        scales[np.isin(basis.sources, basis.curved)] *= 0.6
        scales[len(basis.straight) :] *= (16 / max(1, self.ramps)) ** 0.5
        space = _Space(basis, centre, scales, None, centre, self.gaussian)
        for _ in range(self.metric_steps):
            space = _learned(self._sized(space, x, landmarks[:_METRIC_LANDMARKS]), fold)
        space = self._sized(space, x, landmarks)
        train, valid = space.likeness(space.place(x)), space.likeness(space.place(fold.valid))
        block = space.likeness(space.landmarks).astype(np.float64)
        penalty = np.full(len(block), 2e-3)
        basis = basis_of(fold, Linear.ramps)
        if self.additive:
            train, valid = np.hstack([basis.expand(x), train]), np.hstack([basis.expand(fold.valid), valid])
            penalty = np.concatenate([Linear().penalty(fold, basis) / self.additive**2, penalty])
        for weights, intercepts in logistic_path(fold, train, penalty, _STRENGTHS, block):
            state = _State(space, weights[-len(block) :], Additive(basis, weights[: -len(block)], intercepts))
            yield Stage(valid @ weights + intercepts, state)

    def _sized(self, space: _Space, x: Matrix, landmarks: Matrix) -> _Space:
        spread = np.sqrt(2 * space.place(x[:_METRIC_ROWS]).var(axis=0).sum()) + np.float32(1e-3)
        space = replace(space, scales=space.scales / (spread * np.float32(self.width)))
        return replace(space, landmarks=space.place(landmarks))

    def export(self, graph: Graph, states: Sequence[_State]) -> str:
        spaces = [state.space for state in states]
        count = max(len(space.landmarks) for space in spaces)

        def stacked(arrays: Sequence[Matrix]) -> Matrix:  # Small folds differ in their number of landmarks.
            return np.stack([np.pad(array, ((0, count - len(array)), (0, 0))) for array in arrays])

        points = graph.op("Sub", spaces[0].basis.export(graph), np.stack([s.centre for s in spaces])[:, None])
        points = graph.op("Mul", points, np.stack([space.scales for space in spaces])[:, None])
        if rotations := [space.rotation for space in spaces if space.rotation is not None]:
            points = graph.op("MatMul", points, np.stack(rotations))
        # With a point's squared length and a one appended to it, the distances are a single product.
        landmarks = stacked([space.landmarks for space in spaces])
        lengths = np.square(landmarks).sum(axis=2, keepdims=True) + (0 if self.gaussian else _ROUNDING)
        factors = np.concatenate([-2 * landmarks, np.ones_like(lengths), lengths], axis=2).transpose(0, 2, 1)
        points = graph.op("Concat", points, graph.op("ReduceSumSquare", points, [2]), axis=2)
        points = graph.op("Pad", points, [0, 0, 0, 0, 0, 1], 1.0)
        exponents = graph.op("MatMul", points, factors)
        exponents = (
            graph.op("Clip", exponents, 0.0, 40.0) if self.gaussian else graph.op("Sqrt", graph.op("Abs", exponents))
        )
        likeness = graph.op("Exp", graph.op("Neg", exponents))
        scores = graph.op("MatMul", likeness, stacked([state.weights for state in states]))
        scores = graph.op("ReduceMean", scores, [0], keepdims=0)
        additives = [state.additive for state in states]
        if self.additive:
            return graph.op("Add", scores, export_additive(graph, additives))
        return graph.op("Add", scores, np.mean([additive.intercepts for additive in additives], axis=0))


def _learned(space: _Space, fold: Fold) -> _Space:
    """The space stretched along the directions in which a least-squares fit changes most."""
    points, targets = space.place(fold.x[:_METRIC_ROWS]), fold.rooted(fold.targets(_METRIC_ROWS))
    likeness = space.likeness(points)
    centred = fold.rooted(likeness - fold.mean(likeness))
    gram = (centred.T @ centred + 0.3 * space.likeness(space.landmarks)).astype(np.float64)
    gram[np.diag_indices(len(gram))] += 1e-2
    weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), centred.T @ targets).astype(np.float32)
    points, slopes = points[-300:], likeness[-300:]
    if not space.gaussian:
        slopes = slopes / space.distances(points)
    gradients = np.concatenate(
        [(slopes * column) @ space.landmarks - (slopes @ column)[:, None] * points for column in weights.T[:30]]
    ).astype(np.float64)
    if points.shape[1] > _ROTATED_COLUMNS:
        sizes = np.square(gradients).sum(axis=0)
        return replace(space, scales=(space.scales * _stretch(sizes)).astype(np.float32))
    sizes, directions = np.linalg.eigh(gradients.T @ gradients)
    rotation = (directions * _stretch(sizes))[:, -_DIRECTIONS:].astype(np.float32)
    return replace(space, rotation=rotation if space.rotation is None else space.rotation @ rotation)


def _stretch(sizes: np.ndarray) -> np.ndarray:
    return np.asarray((np.maximum(sizes, 0) / (sizes.mean() + 1e-30) + 0.01) ** 0.35)
