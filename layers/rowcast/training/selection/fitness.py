"""How well a subset of the fields predicts, in a fraction of a millisecond.

The evaluator is a cross-validated ridge regression on the classes. Its terms are the matrix's columns, and those bends
of one column and products of two that stand out from chance, so a field that matters only at its extremes, or only
beside another, still counts. The Gram matrices are made once; a subset then costs a small solve, whatever the rows.
"""

import math

import numpy as np

from rowcast.features.base import Matrix
from rowcast.tables.columns import Floats, Integers, Mask

PRICE = 3.0  # Of a field, in the units of `RidgeEvaluator.loss`. About 3 in 100 fields of noise gain as much by luck.
_FOLDS = 3
_MOST_CLASSES = 12
_MOST_COLUMNS, _MOST_BENDS, _MOST_PRODUCTS = 600, 100, 100
_PRODUCT_ROWS = 6000
_KNOTS = (-1.0, 0.0, 1.0)
_PENALTY = 5.0  # In rows.


class RidgeEvaluator:
    """`x` is (rows, columns) in random order, and `inputs` is `Encoding.inputs`."""

    def __init__(self, x: Matrix, y: Integers, weights: Matrix, inputs: Integers, fields: int) -> None:
        w = weights[:, None]
        targets = _targets(y, w)
        self.fields = fields
        self._freedom = float(w.sum()) * max(1, targets.shape[1] - 1)
        x = _standard(x, w)
        strongest = np.sort(np.argsort(-_strength(x, targets, w), kind="stable")[:_MOST_COLUMNS])
        x, inputs = x[:, strongest], inputs[strongest]
        unexplained = _residuals(x, targets, w)
        bends, bent = _bends(x, unexplained, w)
        products, left, right = _products(x, unexplained, w)
        terms, targets = np.hstack([x, bends, products]) * np.sqrt(w), targets * np.sqrt(w)
        straight = np.arange(x.shape[1])
        self._needs = np.vstack([inputs[np.concatenate([straight, bent, side])].T for side in (left, right)])
        folds = [(terms[fold::_FOLDS], targets[fold::_FOLDS]) for fold in range(_FOLDS)]
        self._grams = np.stack([part.T @ part for part, _ in folds]).astype(np.float64)
        self._moments = np.stack([part.T @ wanted for part, wanted in folds]).astype(np.float64)
        self._total = float(np.square(targets, dtype=np.float64).sum())
        self._known: dict[bytes, float] = {}

    @property
    def candidates(self) -> Integers:
        """The fields that have a term."""
        return np.unique(self._needs)

    def loss(self, kept: Mask) -> float:
        """Twice the rows' summed validation loss, as a Gaussian log loss, less that of knowing no field."""
        terms = np.flatnonzero(kept[self._needs].all(axis=0))
        if not len(terms) or not self._total:
            return 0.0
        if (name := terms.tobytes()) not in self._known:
            grams, moments = self._grams[:, terms[:, None], terms], self._moments[:, terms]
            others = grams.sum(axis=0) - grams + _PENALTY * np.eye(len(terms))
            weights = np.linalg.solve(others, moments.sum(axis=0) - moments)
            error = 1 + float((weights * (grams @ weights - 2 * moments)).sum()) / self._total
            self._known[name] = self._freedom * math.log(max(error, 1e-3))
        return self._known[name]

    def fitness(self, kept: Mask) -> float:
        return self.loss(kept) + PRICE * int(kept.sum())

    def promise(self) -> Floats:
        """A guess at each field's worth: its best term's squared t statistic when all terms are fitted together."""
        gram, rows = self._grams.sum(axis=0), self._grams.sum(axis=0).diagonal().max()
        inverse = np.linalg.inv(gram + (_PENALTY + 0.1 * rows + len(gram)) * np.eye(len(gram)))
        spread = ((inverse @ gram) * inverse).sum(axis=1) * self._total / self._freedom + 1e-12
        statistics = np.square(inverse @ self._moments.sum(axis=0)).mean(axis=1) / spread
        promise = np.zeros(self.fields)
        for needed in self._needs:
            np.maximum.at(promise, needed, statistics)
        return promise


def _targets(y: Integers, w: Matrix) -> Matrix:
    """A standardised column for each class, so rare ones count too. Very many classes are mixed down at random.

    Here and below, `w` has the rows' weights: (rows, 1).
    """
    present = np.unique(y)
    targets = _standard(np.equal.outer(y, present[-1:] if len(present) == 2 else present).astype(np.float32), w)
    if len(present) > _MOST_CLASSES:
        targets = targets @ np.random.default_rng(0).standard_normal((len(present), _MOST_CLASSES), np.float32)
    return _standard(targets, w)


def _mean(x: Matrix, w: Matrix) -> Matrix:
    return np.asarray(w[:, 0] @ x / w.sum())


def _deviation(centred: Matrix, w: Matrix) -> Matrix:
    return np.sqrt(_mean(np.square(centred), w))


def _standard(x: Matrix, w: Matrix) -> Matrix:
    centred = x - x[:1]  # So that a constant column comes out as exactly 0, whatever the rounding of its mean.
    centred -= _mean(centred, w)
    return np.asarray(centred / np.maximum(_deviation(centred, w), 1e-4))


def _strength(x: Matrix, targets: Matrix, w: Matrix) -> Floats:
    """For standardised columns; a chi-squared with one degree of freedom for each target, where they are noise."""
    return np.asarray(np.square(x.T @ (w * targets)).sum(axis=1) / w.sum())


def _by_chance(tries: int, targets: Matrix) -> float:
    """A strength that the best of so many terms of noise seldom reaches."""
    surprise = math.log(max(tries, 20))
    return float(targets.shape[1] + 2 * math.sqrt((targets.shape[1] - 1) * surprise) + 2 * surprise)


def _residuals(x: Matrix, targets: Matrix, w: Matrix) -> Matrix:
    """What the plainly useful columns leave unexplained."""
    useful = x[:, _strength(x, targets, w) > _by_chance(x.shape[1], targets)]
    weighted = (w * useful).T
    gram = (weighted @ useful).astype(np.float64) + (_PENALTY + useful.shape[1]) * np.eye(useful.shape[1])
    return _standard(targets - useful @ np.linalg.solve(gram, weighted @ targets).astype(np.float32), w)


def _bends(x: Matrix, targets: Matrix, w: Matrix) -> tuple[Matrix, Integers]:
    """Distances from a knot, less their straight part, and the column that each is made from."""

    def bend(columns: Matrix, knots: Matrix | float) -> Matrix:
        distances = _standard(np.abs(columns - knots), w)
        curves = distances - columns * _mean(distances * columns, w)
        return _standard(curves * (_deviation(curves, w) > 0.05), w)  # A column with two values cannot bend.

    strength = np.concatenate([_strength(bend(x, knot), targets, w) for knot in _KNOTS])
    knot, column = np.divmod(_best(strength, _by_chance(x.shape[1], targets), _MOST_BENDS), x.shape[1])
    return bend(x[:, column], np.array(_KNOTS, dtype=np.float32)[knot]), column


def _products(x: Matrix, targets: Matrix, w: Matrix) -> tuple[Matrix, Integers, Integers]:
    """The products of two columns that stand out in the first rows, and those columns."""
    sample, targets, counts = (array[:_PRODUCT_ROWS] for array in (x, targets, w))
    strength = np.zeros((x.shape[1], x.shape[1]), dtype=np.float32)
    for target in (counts * targets).T:
        strength += np.square((sample * target[:, None]).T @ sample)
    squares = np.square(sample)
    strength /= (squares * (counts * np.square(targets).mean(axis=1, keepdims=True))).T @ squares + 1
    chosen = _best(np.triu(strength, 1).ravel(), _by_chance(strength.size // 2, targets), _MOST_PRODUCTS)
    left, right = np.divmod(chosen, x.shape[1])
    return _standard(x[:, left] * x[:, right], w), left, right


def _best(strength: Floats, least: float, most: int) -> Integers:
    passing = np.flatnonzero(strength > least)
    return passing[np.argsort(-strength[passing], kind="stable")[:most]]
