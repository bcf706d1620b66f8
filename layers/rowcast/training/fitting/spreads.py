"""How far off each answer for an amount is likely to be: a small model of the size of the held-out errors.

It sees the answer and the inputs, less those that were encoded with a row's own amount. It is cross-fitted, so that
the ranges can be calibrated on spreads that have not seen their own rows' errors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rowcast.features.base import Matrix
from rowcast.features.encoding import Encoding
from rowcast.learners.base import Columns, Fold
from rowcast.learners.boosting import Boosting
from rowcast.learners.graph import Graph
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats, Integers
from rowcast.tasks.base import HeldOut
from rowcast.tasks.squared_loss import SquaredLoss
from rowcast.training.fitting.features import column_roles
from rowcast.training.fitting.folds import assign_folds

_MODEL = Boosting(leaves=6, rate=0.15, rounds=30, least_rows=30, column_share=0.8, l2=30, bins=63, from_curves=True)
_FOLDS, _LEAST_GROUPS, _MOST_CELLS = 3, 60, 1_000_000
_LUCKY = 0.2  # Of the middle error. It is added to each, or a lucky hit would be far out on the logarithmic scale.
_LEAST_ERROR = 1e-5
_WIDEST = 4.0  # The logarithm of the most that a spread may be, beside the usual one.


def finished(
    graph: Graph,
    answer: str,
    rows: Examples,
    answers: Floats,
    encoding: Encoding,
    matrix: Callable[[], Matrix],
    seed: int,
) -> tuple[bytes, Floats]:
    """The graph that gives `answer`, and the held-out `answers` of the `rows`. An amount gets its spread in both."""
    if not rows.is_amount:
        return graph.finish(answer, rows.classes), answers
    spreads = Spreads.of(encoding, matrix(), rows.held_out(answers), seed)
    return graph.finish(spreads.export(graph, answer), 2), spreads.answers


@dataclass(frozen=True)
class Spreads:
    usual: float  # The logarithm of the usual spread.
    trust: float  # How much of what the model adds to that proved true.
    states: list[Any]
    answers: Floats  # Of the held-out rows: (rows, 2), the amount and its spread.

    @classmethod
    def of(cls, encoding: Encoding, matrix: Matrix, held_out: HeldOut, seed: int) -> "Spreads":
        """`matrix` has the held-out rows."""
        errors = np.abs(held_out.y - held_out.answers[:, 0])
        sizes = np.log(errors + _LUCKY * np.median(errors) + _LEAST_ERROR)
        usual, states = held_out.mean(sizes), list[Any]()
        moves: Floats = np.zeros(len(sizes))
        if len(np.unique(held_out.groups)) >= _LEAST_GROUPS:
            x = np.column_stack([matrix, held_out.answers[:, 0]]).astype(np.float32)
            moves, states = _cross_fitted(x, sizes - usual, held_out, _columns(encoding, x), seed)
        slope = held_out.mean(moves * (sizes - usual)) / (held_out.mean(np.square(moves)) or 1)
        trust = float(np.clip(slope, 0, 1.2))
        spreads = np.exp(usual + (trust * moves).clip(-_WIDEST, _WIDEST))
        return cls(usual, trust, states, np.column_stack([held_out.answers[:, 0], spreads]))

    def export(self, graph: Graph, amount: str) -> str:
        """The graph's `amount`, with its spread beside it."""
        moves = _MODEL.export(graph.with_column(amount), self.states) if self.trust else amount
        moves = graph.op("Clip", graph.op("Mul", moves, self.trust), -_WIDEST, _WIDEST)
        return graph.op("Concat", amount, graph.op("Exp", graph.op("Add", moves, self.usual)), axis=1)


def _columns(encoding: Encoding, x: Matrix) -> Columns:
    """The last column of `x` is the answer."""
    roles, usable = column_roles(encoding, x[:, :-1]), np.ones(encoding.width, dtype=bool)
    for index in encoding.tables:
        usable[encoding.spans[index]] = False

    def with_answer(columns: Integers) -> Integers:
        return np.append(columns[usable[columns]], encoding.width)

    trees, smooth, measures = map(with_answer, (roles.for_trees, roles.for_smooth, roles.measures))
    return Columns(np.append(roles.owners, roles.owners.max() + 1), trees, smooth, measures, x[:: 1 + len(x) // 4000])


def _cross_fitted(x: Matrix, y: Floats, held_out: HeldOut, columns: Columns, seed: int) -> tuple[Floats, list[Any]]:
    fold_of = assign_folds(np.zeros(len(y), dtype=np.intp), held_out.groups, _FOLDS, seed)
    moves, states, random = np.zeros(len(y)), [], np.random.default_rng(seed)
    for index in range(_FOLDS):
        rows = random.permutation(np.flatnonzero(fold_of != index))[: max(2000, _MOST_CELLS // x.shape[1])]
        weights = held_out.weights[rows].astype(np.float32)
        *_, last = _MODEL.stages(Fold(x[rows], y[rows], x[fold_of == index], SquaredLoss(), columns, seed, weights))
        moves[fold_of == index] = last.scores[:, 0]
        states.append(last.state)
    return moves, states
