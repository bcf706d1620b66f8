"""What is learned from a survey's results: a replay of each table, and what each candidate costs."""

from collections.abc import Mapping, Sequence

import numpy as np
import scipy.optimize

from rowcast.history import costs
from rowcast.history.profiles import Run, Traits
from rowcast.history.replays import Replay
from rowcast.tables.columns import Floats, Targets
from rowcast.tasks.base import Loss
from rowcast.tasks.log_loss import LogLoss
from rowcast.tasks.squared_loss import SquaredLoss
from rowcast.training.fitting.blending import StackedScores

_RIDGE = 1e-9  # Of the mean curvature, so that members with the same scores still factor.


def loss_of(traits: Traits) -> Loss:
    return SquaredLoss() if traits.is_amount else LogLoss(traits.classes)


def learn_replay(traits: Traits, scores: Mapping[str, Floats], y: Targets) -> Replay:
    """From the candidates' held-out scores. Its loss is a log-likelihood, as the blend's is."""
    loss, members, ones = loss_of(traits), list(scores.values()), np.ones(len(y))
    dispersion = loss.dispersion(members, y, ones)
    stacked = StackedScores(loss, members, y, ones / dispersion, loss.prior(y, ones))
    best = stacked.expand(stacked.optimum(np.arange(len(members))).weights.round(4), slice(None))
    ridge = _RIDGE * (1 + best.hessian.diagonal().mean()) * np.eye(len(members))
    return Replay(
        names=list(scores),
        weights=best.weights.tolist(),
        loss=best.loss,
        gradient=_rounded(best.gradient, 4),
        root=_rounded(np.linalg.cholesky(best.hessian + ridge).T[np.triu_indices(len(members))], 4),
        unit=dispersion / len(y),
        guessing=loss.total_of_guessing(stacked.prior, y, ones) / len(y),
        is_amount=traits.is_amount,
    )


def learn_costs(runs: Sequence[Run]) -> dict[str, list[float]]:
    """For each candidate, weights of at least zero that give its CPU time with the least relative error."""
    seen: dict[str, list[tuple[list[float], float]]] = {}
    for run in runs:
        (rows, fits), traits = run.fits, run.traits
        for one in run.executions:
            sizes = costs.terms(one.candidate, rows, traits.width, traits.classes)
            seen.setdefault(one.candidate, []).append((sizes, max(one.cpu_seconds, 1e-3) / fits))
    weights = {}
    for name, samples in seen.items():
        terms, seconds = np.array([terms for terms, _ in samples]), np.array([seconds for _, seconds in samples])
        scale = seconds
        for _ in range(4):  # Dividing by the measured time alone would favour estimates that are too low.
            fitted = scipy.optimize.nnls(terms / scale[:, None], seconds / scale, maxiter=1000)[0]
            scale = np.sqrt(seconds * (terms @ fitted))
        weights[name] = _rounded(fitted, 3)
    return weights


def _rounded(numbers: Floats, digits: int) -> list[float]:
    return [float(f"{number:.{digits}g}") for number in numbers]
