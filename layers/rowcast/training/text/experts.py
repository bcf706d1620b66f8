"""Linear models for wide inputs. Each gives weights (columns, outputs), whose scores are moves from the prior.

They err differently, so their blend beats each: the logistic fits draw the boundaries between many classes, while
naive Bayes and the discriminant make more of few rows and of noisy labels.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from rowcast.features.base import Matrix
from rowcast.tables.columns import Floats, Integers
from rowcast.tasks.base import Loss

Design = Any  # A float32 array or a scipy CSR array: (rows, columns).
_MOST_STEPS = 40
_LEAST_GAIN = 0.004  # Of the loss, in a step.
_PSEUDO_ROWS = 1.0  # For each term and class.
_SHRINKAGE = 2.0  # Times the mean variance.


class Targets(NamedTuple):
    loss: Loss
    y: Integers
    weights: Matrix
    prior: Floats

    def take(self, rows: Integers) -> "Targets":
        return self._replace(y=self.y[rows], weights=self.weights[rows])

    @property
    def members(self) -> Matrix:
        """For classes: (rows, classes), with each row's weight under its own."""
        return np.equal.outer(self.y, np.arange(self.loss.width)) * self.weights[:, None]


def penalised(x: Design, targets: Targets, strength: float) -> Matrix:
    """The task's loss plus `strength / 2` times the squared weights, by nonlinear conjugate gradients.

    The weights are `x.T @ duals`. With far more terms than rows, keeping only the duals makes a step cost little but
    its two products with `x`.
    """
    loss, y, weights, prior = targets.loss, targets.y, targets.weights, targets.prior.astype(np.float32)
    wanted = loss.targets(y)
    duals, moves, direction, change, before = np.zeros((5, *wanted.shape), dtype=np.float32)
    total, last_size, slow = loss.total(prior + moves, y, weights), np.inf, 0
    for _ in range(_MOST_STEPS):
        gradient = weights[:, None] * (loss.means(prior + moves) - wanted) + strength * duals
        pushed = x @ (x.T @ gradient)
        size = float(np.vdot(gradient, pushed))
        if size <= 1e-9:
            break
        kept = max(0.0, (size - float(np.vdot(before, pushed))) / last_size)  # Polak and Ribière's rule.
        direction, change = kept * direction - gradient, kept * change - pushed
        penalty = strength * np.array([np.vdot(duals, moves), np.vdot(direction, moves), np.vdot(direction, change)])
        length, lower = _step(targets, prior + moves, change, penalty, total)
        duals, moves = duals + length * direction, moves + length * change
        slow = slow + 1 if total - lower < _LEAST_GAIN * total else 0
        total, before, last_size = lower, gradient, size
        if slow == 3:
            break
    return np.asarray(x.T @ duals)


def _step(targets: Targets, scores: Floats, change: Floats, penalty: Floats, total: float) -> tuple[float, float]:
    """Newton's step along `change`, shortened until it lowers the total; and the new total."""
    loss, y, weights, _ = targets
    slope, curvature = loss.derivatives(scores, change[None], y, weights)
    length = float(-(slope[0] + penalty[1]) / (curvature[0, 0] + penalty[2] + 1e-12))
    for _ in range(8):
        lower = loss.total(scores + length * change, y, weights) + float(penalty @ [0.5, length, length**2 / 2])
        if lower < total:
            return length, lower
        length /= 2
    return 0, total


def naive_bayes(x: Design, targets: Targets) -> Matrix:
    """For classes: the log of how much more often than usual each class holds each term."""
    counts = x.sign().T @ targets.members
    shares = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
    return targets.loss.canonical(np.log(counts / shares + _PSEUDO_ROWS * len(shares))).astype(np.float32)


def discriminant(x: Matrix, targets: Targets) -> tuple[Matrix, Matrix]:
    """For classes: linear discriminant analysis with a shrunk covariance. The weights, and the intercepts."""
    members = targets.members
    means = members.T @ x / (members.sum(axis=0)[:, None] + 1)  # A class of few rows is drawn to the centre.
    spread = (x - means[targets.y]) * np.sqrt(targets.weights / targets.weights.sum())[:, None]
    covariance = spread.T @ spread
    covariance[np.diag_indices_from(covariance)] += _SHRINKAGE * max(covariance.trace(), 0.05) / len(covariance)
    weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(covariance, check_finite=False), means.T)
    intercepts = -0.5 * (means.T * weights).sum(axis=0, keepdims=True)
    canonical = targets.loss.canonical
    return canonical(weights).astype(np.float32), canonical(intercepts)[0].astype(np.float32)
