"""Penalised logistic regression (for an amount, ridge regression) along a path of penalties.

Each solution starts the next, and L-BFGS starts from the Gram matrix instead of the identity, so that a handful of
passes over the rows is enough. General solvers can do neither, and take ten times as long here.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import scipy.linalg

from rowcast.features.base import Matrix
from rowcast.learners.base import Fold
from rowcast.tables.columns import Floats

_MOST_STEPS = 15
_GRAM_ROWS = 4000
_GRAM_COLUMNS = 1500


def logistic_path(
    fold: Fold, x: Matrix, penalty: Floats, strengths: Sequence[float], block: Floats | None = None
) -> Iterator[tuple[Matrix, Matrix]]:
    """Weights (columns, outputs) and intercepts for each strength. `x` has the fold's first rows, and is overwritten.

    The penalty is `strength / 2 * w' R w`, where R is diagonal with `penalty`, plus `block` in its last columns.
    """
    rows, width = x.shape
    y, targets = fold.y[:rows], np.asfortranarray(fold.targets(rows))
    row_weights = fold.weights[:rows]
    total, means = float(row_weights.sum(dtype=np.float64)), fold.mean(x)
    x -= means
    sample = fold.rooted(x[: max(_GRAM_ROWS, 4 * width)])
    gram = sample.T @ sample if width <= _GRAM_COLUMNS else np.square(sample).sum(axis=0)
    gram *= total / float(row_weights[: len(sample)].sum(dtype=np.float64))
    curvature = float(fold.mean(np.square(targets - fold.mean(targets))).mean()) + 1e-3
    corner = slice(width - (0 if block is None else len(block)), width)
    by_cell = np.broadcast_to(row_weights[:, None], targets.shape) if fold.is_weighted else None

    def penalised(weights: Floats) -> Floats:
        pulled = np.zeros_like(weights)
        pulled[:-1] = penalty[:, None] * weights[:-1]
        if block is not None:
            pulled[corner] += block @ weights[corner]
        return pulled

    def evaluate(weights: Floats, strength: float) -> tuple[float, Floats]:
        nonlocal curvature
        single = weights.astype(np.float32)
        scores = (single[:-1].T @ x.T).T + single[-1]  # Class by class in memory, as numpy is slow along a short axis.
        expected = fold.loss.means(scores)
        curvature = float(np.average(fold.loss.curvatures(expected), weights=by_cell)) + 1e-3
        errors = expected - targets
        errors *= row_weights[:, None]
        pulled = strength * penalised(weights)
        loss = fold.loss.total(scores, y, row_weights) + 0.5 * float(np.vdot(weights, pulled))
        return loss, np.vstack([(errors.T @ x).T, errors.sum(axis=0)]) + pulled

    def inverse_hessian(strength: float) -> Callable[[Floats], Floats]:
        flat = curvature * total
        if gram.ndim == 1:
            diagonal = np.append(curvature * gram + strength * penalty + 1e-6, flat)[:, None]
            return lambda gradient: gradient / diagonal
        hessian = np.zeros((width + 1, width + 1))
        hessian[:-1, :-1] = curvature * gram
        if block is not None:
            hessian[corner, corner] += strength * block
        # The ridge outweighs float32's rounding in the Gram matrix, which would otherwise not always factor.
        ridge = 1e-5 * hessian.diagonal() + 2e-7 * hessian.trace() + 1e-6
        hessian[np.diag_indices(width + 1)] += np.append(strength * penalty, flat) + ridge
        factor = scipy.linalg.cho_factor(hessian.T, lower=True, overwrite_a=True, check_finite=False)
        return partial(scipy.linalg.cho_solve, factor, check_finite=False)

    weights: Floats = np.vstack([np.zeros((width, fold.outputs)), fold.prior])
    for strength in strengths:
        weights = _minimise(partial(evaluate, strength=strength), weights, inverse_hessian(strength))
        single = weights.astype(np.float32)
        yield single[:-1], single[-1] - means @ single[:-1]


def _minimise(
    evaluate: Callable[[Floats], tuple[float, Floats]], point: Floats, inverse: Callable[[Floats], Floats]
) -> Floats:
    loss, gradient = evaluate(point)
    memory: list[tuple[Floats, Floats, float]] = []
    for _ in range(_MOST_STEPS):
        direction, shares = gradient, []
        for step, change, product in reversed(memory):
            shares.append(np.vdot(step, direction) / product)
            direction = direction - shares[-1] * change
        direction = inverse(direction)
        for (step, change, product), share in zip(memory, reversed(shares), strict=True):
            direction = direction + (share - np.vdot(change, direction) / product) * step
        expected = float(np.vdot(gradient, direction))
        if expected < 4e-4 * loss:
            break
        for length in (1, 0.3, 0.08, 0.01, 0.001):
            new_loss, new_gradient = evaluate(point - length * direction)
            if new_loss < loss - 1e-4 * length * expected:
                break
        else:
            break
        step, change = -length * direction, new_gradient - gradient
        if (product := float(np.vdot(step, change))) > 0:
            memory = [*memory[-5:], (step, change, product)]
        point, loss, gradient = point + step, new_loss, new_gradient
    return point
