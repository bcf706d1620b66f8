"""A small neural network in numpy, trained with AdamW, whose answer is that of a running average of its weights.

Adam sizes its steps input by input, which helps little where inputs go together, as a measure's ramps do. Along their
principal axes it learns fine detail several times sooner, and noise too, so only some candidates are `rotated`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.basis import Basis, basis_of, emphasis
from rowcast.learners.graph import Graph
from rowcast.learners.optimisers import Adam
from rowcast.tasks.base import Loss

Layers = list[tuple[Matrix, Matrix]]
_STAGES = 14
_MOST_CELLS = 60_000_000
_AXES_ROWS, _MOST_ROTATED = 4000, 700
_ROWS_OF_FULL_NOISE = 2000  # More rows need less of it.
_RAMPS_OF_FULL_SIZE = 6  # More of them are each made smaller, in a rotated network.


class _State(NamedTuple):
    basis: Basis
    layers: Layers


@dataclass(frozen=True)
class Network(Learner):
    hidden: int = 64
    depth: int = 2
    ramps: int = 0
    focus: float = 0.5
    rate: float = 0.01
    decay: float = 0.1
    dropout: float = 0
    noise: float = 0  # The standard deviation of what is added to the inputs at each step.
    rotated: bool = False
    effort: float = 1  # Scales the steps in a stage.

    family = families.NETWORK
    patience = 2

    def stages(self, fold: Fold) -> Iterator[Stage]:
        random = np.random.default_rng(fold.seed)
        basis = basis_of(fold, self.ramps)
        x, valid = basis.expand(fold.x[: _MOST_CELLS // len(basis.sources)]), basis.expand(fold.valid)
        targets, row_weights = fold.targets(len(x)), fold.weights[: len(x), None] / fold.weights[: len(x)].mean()
        means = fold.mean(x)
        x -= means
        mapping = self._mapping(fold, basis, x)
        x = np.multiply(x, mapping, out=x) if mapping.ndim == 1 else x @ mapping
        sizes = [x.shape[1], *[self.hidden] * self.depth, fold.outputs]
        weights = np.zeros(sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes)), dtype=np.float32)
        gradient, adam = np.zeros_like(weights), Adam(weights)
        layers, slopes = _layers(weights, sizes), _layers(gradient, sizes)
        for matrix, bias in layers[:-1]:
            matrix[:] = random.standard_normal(matrix.shape) * (0.7 / np.sqrt(len(matrix)))
            bias[:] = 0.3 * random.standard_normal(bias.shape)
        layers[-1][0][:] = random.standard_normal(layers[-1][0].shape) * (0.1 / np.sqrt(self.hidden))
        layers[-1][1][:] = fold.prior
        average = weights.copy()
        batch = int(min(len(x), np.clip(4 * np.sqrt(len(x)), 64, 512)))
        steps = round(self.effort * np.clip(0.3 * np.sqrt(len(x)), 6, 300))
        kept = (random.random((4 * batch, self.hidden)) >= self.dropout).astype(np.float32) / np.float32(
            1 - self.dropout
        )
        noise = random.standard_normal((4 * batch, x.shape[1] if self.noise else 0), dtype=np.float32)
        noise *= self.noise * min(1, _ROWS_OF_FULL_NOISE / len(x)) ** 0.4
        rate = self.rate * min(1, float(np.sqrt(100 / x.shape[1])))
        for stage in range(_STAGES):
            # Early stages are short, as noisy tables are learned within a few passes.
            count = max(3, round(steps * (0.6 + 0.15 * stage)))
            for start, offset in random.integers([len(x), 3 * batch], size=(count, 2)).tolist():
                rows = np.arange(start, start + batch) % len(x)
                mask = kept[offset : offset + batch] if self.dropout else None
                inputs = x.take(rows, 0)
                if self.noise:
                    inputs += noise[offset : offset + batch]
                _backpropagate(
                    fold.loss, layers, slopes, inputs, targets.take(rows, 0), row_weights.take(rows, 0), mask
                )
                weights *= 1 - rate * self.decay
                adam.step(gradient, rate * (1 - 0.8 * stage / _STAGES))
                average += min(1, 2.5 / count) * (weights - average)
            adam.flush()
            averaged = _layers(average.copy(), sizes)
            entry = mapping[:, None] * averaged[0][0] if mapping.ndim == 1 else mapping @ averaged[0][0]
            averaged[0] = entry, averaged[0][1] - means @ entry
            yield Stage(_forward(averaged, valid, None)[-1], _State(basis, averaged))

    def _mapping(self, fold: Fold, basis: Basis, centred: Matrix) -> Matrix:
        """From the basis to the inputs: a scale for each column or, with the rotation, a matrix."""
        scales = emphasis(fold, self.focus)[basis.sources]
        if not self.rotated or len(scales) > _MOST_ROTATED:
            return scales
        scales[len(basis.straight) :] *= min(1, _RAMPS_OF_FULL_SIZE / max(1, self.ramps)) ** 0.5
        sample = fold.rooted(centred[:_AXES_ROWS]) * scales
        return np.asarray(scales[:, None] * np.linalg.eigh(sample.T @ sample)[1], dtype=np.float32)

    def export(self, graph: Graph, states: Sequence[_State]) -> str:
        values = states[0].basis.export(graph)
        for depth, layers in enumerate(zip(*(state.layers for state in states), strict=True)):
            values = graph.op("Relu", values) if depth else values
            values = graph.op("MatMul", values, np.stack([matrix for matrix, _ in layers]))
            values = graph.op("Add", values, np.stack([bias for _, bias in layers])[:, None])
        return graph.op("ReduceMean", values, [0], keepdims=0)


def _layers(flat: Matrix, sizes: Sequence[int]) -> Layers:
    """Each layer's matrix and bias as views of one vector, so that an optimiser step is a few calls."""
    layers, start = [], 0
    for inputs, outputs in pairwise(sizes):
        block = flat[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
        layers.append((block[:-1], block[-1]))
        start += block.size
    return layers


def _forward(layers: Layers, x: Matrix, mask: Matrix | None) -> list[Matrix]:
    """The input of each layer, and the scores."""
    values = [x]
    for depth, (matrix, bias) in enumerate(layers, 1):
        output = values[-1] @ matrix
        output += bias
        if depth < len(layers):
            np.maximum(output, 0, out=output)
            if mask is not None and depth == 1:
                output *= mask
        values.append(output)
    return values


def _backpropagate(
    loss: Loss, layers: Layers, slopes: Layers, x: Matrix, targets: Matrix, row_weights: Matrix, mask: Matrix | None
) -> None:
    values = _forward(layers, x, mask)
    errors = (loss.means(values[-1]) - targets) * row_weights / np.float32(len(x))
    ones = np.ones(len(x), dtype=np.float32)
    for depth in reversed(range(len(layers))):
        np.matmul(values[depth].T, errors, out=slopes[depth][0])
        np.matmul(ones, errors, out=slopes[depth][1])
        if depth:
            errors = np.dot(errors, layers[depth][0].T)
            errors *= values[depth] > 0
