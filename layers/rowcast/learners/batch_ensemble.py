"""Several networks that share their matrices, as in TabM (Gorishniy et al., 2025), on many ramps of each measure.

Each member has its own scale for every input, its own biases and head, and its own rows in a batch. The scales are
pulled towards zero, so inputs that add nothing fall silent.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.basis import Basis, basis_of, emphasis
from rowcast.learners.graph import Graph
from rowcast.learners.optimisers import Adam, Muon
from rowcast.tasks.base import Loss

_STAGES = 16
_MOST_CELLS = 60_000_000
_BATCH = 40  # Rows for each member.
_DRAWS = 4  # A batch's dropout and noise are a slice of so many batches' worth, drawn once.
_BESIDE_RAMPS = 0.3  # The size of a measure itself.
_HEAD_RATE, _SCALE_RATE = 0.4, 1.2  # Relative to that of the matrices.


class _Weights(NamedTuple):
    scales: Matrix  # (members, 1, inputs)
    entry: Matrix  # (inputs, hidden)
    entry_bias: Matrix  # (members, 1, hidden)
    middle: Matrix
    middle_bias: Matrix
    head: Matrix  # (members, hidden, outputs)
    head_bias: Matrix

    def scores(self, x: Matrix) -> Matrix:
        total = self.head_bias.sum(axis=0)
        for scales, entry_bias, middle_bias, head in zip(
            self.scales, self.entry_bias, self.middle_bias, self.head, strict=True
        ):
            hidden = np.maximum(x @ (scales.T * self.entry) + entry_bias, 0)
            total = total + np.maximum(hidden @ self.middle + middle_bias, 0) @ head
        return np.asarray(total / len(self.head))

    def gradients(self, loss: Loss, x: Matrix, targets: Matrix, row_weights: Matrix, masks: list[Matrix]) -> "_Weights":
        """Each argument is (members, rows, columns)."""
        scaled = x * self.scales
        first = _layer(scaled, self.entry, self.entry_bias, masks[0])
        second = _layer(first, self.middle, self.middle_bias, masks[1])
        means = loss.means(_flat(second @ self.head + self.head_bias)).reshape(targets.shape)
        errors = (means - targets) * row_weights / x.shape[1]
        at_second = errors @ self.head.transpose(0, 2, 1) * (second > 0)
        at_first = _times(at_second, self.middle.T) * (first > 0)
        ones = np.ones((1, x.shape[1]), dtype=np.float32)
        return _Weights(
            ones @ (_times(at_first, self.entry.T) * x),
            _flat(scaled).T @ _flat(at_first),
            ones @ at_first,
            _flat(first).T @ _flat(at_second),
            ones @ at_second,
            second.transpose(0, 2, 1) @ errors,
            ones @ errors,
        )

    def for_inputs(self, means: Matrix, sizes: Matrix) -> "_Weights":
        """A copy that takes the inputs as they were before they were centred and sized."""
        copy = _Weights(*(one.copy() for one in self))
        copy.scales[:] *= sizes
        copy.entry_bias[:] -= (copy.scales * means) @ copy.entry
        return copy


class _State(NamedTuple):
    basis: Basis
    weights: _Weights


@dataclass(frozen=True)
class BatchEnsemble(Learner):
    members: int = 8
    hidden: int = 96
    ramps: int = 32
    focus: float = 0.3
    rate: float = 0.025
    decay: float = 0.07
    sparsity: float = 0.08  # The pull on the scales, as a share of their rate.
    dropout: float = 0.1
    input_dropout: float = 0.04  # Of whole fields.
    noise: float = 0.04
    effort: float = 2

    family = families.BATCH_ENSEMBLE
    patience = 2

    def stages(self, fold: Fold) -> Iterator[Stage]:
        random, basis = np.random.default_rng(fold.seed), basis_of(fold, self.ramps)
        x, valid = basis.expand(fold.x[: _MOST_CELLS // len(basis.sources)]), basis.expand(fold.valid)
        means, sizes = fold.mean(x), emphasis(fold, self.focus)[basis.sources]
        sizes[np.flatnonzero(np.isin(basis.straight, basis.curved))] *= _BESIDE_RAMPS
        x -= means
        x *= sizes
        targets, row_weights = fold.targets(len(x)), fold.weights[: len(x), None] / fold.weights[: len(x)].mean()
        owners, batch = fold.columns.owners[basis.sources], (self.members, _BATCH)
        drawn = _DRAWS * self.members, _BATCH
        kept = _kept(random, self.dropout, (*drawn, self.hidden))
        kept_inputs = _kept(random, self.input_dropout, (*drawn, owners.max() + 1)).take(owners, axis=2)
        noise = self.noise * random.standard_normal(kept_inputs.shape, dtype=np.float32)
        weights = self._initial(fold, owners, random)
        average = _Weights(*(one.copy() for one in weights))
        optimisers = [Muon(one) if one.ndim == 2 else Adam(one) for one in weights]
        steps = self.effort * np.clip(0.3 * np.sqrt(len(x)), 6, 300)
        for stage in range(_STAGES):
            count, rate = round(steps * (0.5 + 0.15 * stage)), self.rate * (1 - 0.85 * stage / _STAGES)
            for rows in random.integers(len(x), size=(count, *batch)):
                starts = random.integers((_DRAWS - 1) * self.members, size=4).tolist()
                *masks, input_mask, added = (
                    one[start : start + self.members]
                    for one, start in zip((kept, kept, kept_inputs, noise), starts, strict=True)
                )
                inputs = x.take(rows, 0) * input_mask + added
                slopes = weights.gradients(fold.loss, inputs, targets.take(rows, 0), row_weights.take(rows, 0), masks)
                self._step(weights, optimisers, slopes, rate)
                for mean, now in zip(average, weights, strict=True):
                    mean += min(1, 2.5 / count) * (now - mean)
            for optimiser, mean in zip(optimisers, average, strict=True):
                optimiser.flush()
                mean[np.abs(mean) < 1e-15] = 0
            averaged = average.for_inputs(means, sizes)
            yield Stage(averaged.scores(valid), _State(basis, averaged))

    def _initial(self, fold: Fold, owners: np.ndarray, random: np.random.Generator) -> _Weights:
        """A member begins with a random sign for each field."""

        def normal(size: float, *shape: int) -> Matrix:
            return size * random.standard_normal(shape, dtype=np.float32)

        members, hidden = self.members, self.hidden
        return _Weights(
            np.sign(normal(1, members, 1, owners.max() + 1)).take(owners, axis=2),
            normal(0.7 / len(owners) ** 0.5, len(owners), hidden),
            normal(0.2, members, 1, hidden),
            normal(0.7 / hidden**0.5, hidden, hidden),
            normal(0.2, members, 1, hidden),
            normal(0.1 / hidden**0.5, members, hidden, fold.outputs),
            np.tile(fold.prior, (members, 1, 1)),
        )

    def _step(self, weights: _Weights, optimisers: list[Adam | Muon], slopes: _Weights, rate: float) -> None:
        for optimiser, own, slope in zip(optimisers, weights, slopes, strict=True):
            own_rate = rate * (_SCALE_RATE if own is weights.scales else 1 if own.ndim == 2 else _HEAD_RATE)
            if own.ndim == 2 or own is weights.head:
                own *= 1 - own_rate * self.decay
            optimiser.step(slope, own_rate)
            if own is weights.scales:
                own -= np.clip(own, -own_rate * self.sparsity, own_rate * self.sparsity)

    def export(self, graph: Graph, states: Sequence[_State]) -> str:
        inputs, scores = states[0].basis.export(graph), []
        for _, weights in states:
            values = graph.op("Mul", inputs, weights.scales)
            for matrix, bias in ((weights.entry, weights.entry_bias), (weights.middle, weights.middle_bias)):
                values = graph.op("Relu", graph.op("Add", graph.op("MatMul", values, matrix), bias))
            values = graph.op("Add", graph.op("MatMul", values, weights.head), weights.head_bias)
            scores.append(graph.op("ReduceMean", values, [0], keepdims=0))
        return graph.mean(scores)


def _kept(random: np.random.Generator, dropout: float, shape: tuple[int, ...]) -> Matrix:
    return np.asarray((random.random(shape) >= dropout) / (1 - dropout), dtype=np.float32)


def _flat(values: Matrix) -> Matrix:
    return values.reshape(-1, values.shape[-1])


def _times(values: Matrix, matrix: Matrix) -> Matrix:
    """In one product, where numpy would make one for each member."""
    return np.asarray(_flat(values) @ matrix).reshape(*values.shape[:2], -1)


def _layer(values: Matrix, matrix: Matrix, bias: Matrix, mask: Matrix) -> Matrix:
    output = _times(values, matrix)
    output += bias
    np.maximum(output, 0, out=output)
    output *= mask
    return output
