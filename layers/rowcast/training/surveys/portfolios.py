"""Learning what to train, and in which order, by replaying stored held-out scores; and learning what it costs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.optimize

from rowcast.history import costs
from rowcast.history.planning import usual_cpu_seconds
from rowcast.history.profiles import Run, Traits
from rowcast.tables.columns import Floats, Integers
from rowcast.tasks.log_loss import LogLoss
from rowcast.training.fitting.blending import Quadratic, StackedScores

_LENGTH = 14
_EASY_LOSS = 0.03  # Added before taking ratios.
_LEAST_SPREAD = 0.02
_NEIGHBOURS = 50
_THRIFT = 0.7  # Gain is divided by cost to this power; at 1, cheap and useless members would lead.


@dataclass
class Replay:
    """One table's blended loss for any set of candidates, from a quadratic that stands in for its scores."""

    run: Run
    names: list[str]
    rows: int
    quadratic: Quadratic
    guessing: float
    _losses: dict[frozenset[str], float] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run, scores: Mapping[str, Floats], y: Integers) -> "Replay":
        loss, ones = LogLoss(run.traits.classes), np.ones(len(y))
        stacked = StackedScores(loss, list(scores.values()), y, ones, loss.prior(y, ones))
        quadratic = stacked.expand(stacked.optimum(np.arange(len(scores))).weights, slice(None))
        return cls(
            run, list(scores), len(y), quadratic, loss.total(np.tile(stacked.prior, (len(y), 1)), y, ones) / len(y)
        )

    def loss(self, chosen: Sequence[str]) -> float:
        """The logarithm of the loss, in units of how much the choice of model matters on this table.

        Otherwise the few tables that are all but solved, where losses differ tenfold, would decide for all.
        """
        return self._log_loss(chosen) / self._spread

    @cached_property
    def _spread(self) -> float:
        alone = sorted(self._log_loss([name]) for name in self.names)
        return _LEAST_SPREAD + alone[len(alone) // 3] - min(alone[0], self._log_loss(self.names))

    def _log_loss(self, chosen: Sequence[str]) -> float:
        """Each weight that is fitted is charged for, lest luck on a small table pass for gain."""
        known = frozenset(name for name in chosen if name in self.names)
        if known not in self._losses:
            loss = self.guessing
            if known:
                weights = self.quadratic.best(sorted(map(self.names.index, known)))
                loss = min(loss, (self.quadratic.loss_at(weights) + 0.2 * np.count_nonzero(weights)) / self.rows)
            self._losses[known] = math.log(max(0, loss) + _EASY_LOSS)
        return self._losses[known]


def learn_costs(runs: Sequence[Run]) -> dict[str, list[float]]:
    """For each candidate, weights of at least zero that give its CPU time with the least relative error."""
    seen: dict[str, list[tuple[list[float], float]]] = {}
    for run in runs:
        folds, traits = 10 if run.kind == "classic" else 5, run.traits
        for one in run.executions:
            sizes = costs.terms(one.candidate, traits.rows * (1 - 1 / folds), traits.width, traits.classes)
            seen.setdefault(one.candidate, []).append((sizes, max(one.cpu_seconds, 1e-3) / folds))
    weights = {}
    for name, samples in seen.items():
        terms, seconds = np.array([terms for terms, _ in samples]), np.array([seconds for _, seconds in samples])
        scale = seconds
        for _ in range(4):  # Dividing by the measured time alone would favour estimates that are too low.
            fitted = scipy.optimize.nnls(terms / scale[:, None], seconds / scale, maxiter=1000)[0]
            scale = np.sqrt(seconds * (terms @ fitted))
        weights[name] = [float(f"{weight:.3g}") for weight in fitted]
    return weights


def neighbours(traits: Traits, replays: Sequence[Replay]) -> list[tuple[Replay, float]]:
    """The nearest tables, each with a weight that falls with its rank."""
    position = traits.position
    nearest = sorted(replays, key=lambda replay: math.dist(position, replay.run.traits.position))[:_NEIGHBOURS]
    return [(replay, 1 / (1 + rank / 10)) for rank, replay in enumerate(nearest)]


def learn_portfolio(
    traits: Traits, tables: Sequence[tuple[Replay, float]], cost_weights: Mapping[str, Sequence[float]]
) -> list[str]:
    """Greedily, by gain in blended loss for the time spent: first the best set for the usual time, then the rest."""
    names = sorted({name for replay, _ in tables for name in replay.names if name in cost_weights})
    cost = {
        name: 5 * float(np.dot(cost_weights[name], costs.terms(name, 0.8 * traits.rows, traits.width, traits.classes)))
        for name in names
    }

    def gain(name: str, beside: Sequence[str]) -> float:
        tried = [(replay, weight) for replay, weight in tables if name in replay.names]
        total = sum(weight * (replay.loss(beside) - replay.loss([*beside, name])) for replay, weight in tried)
        return total / sum(weight for _, weight in tried)

    def extended(chosen: list[str], allowed: float) -> list[str]:
        while len(chosen) < _LENGTH:
            room = allowed - sum(cost[name] for name in chosen)
            gains = {name: gain(name, chosen) for name in names if name not in chosen and cost[name] <= room}
            best = max(gains, key=lambda name: gains[name] / (cost[name] + 0.1 * usual) ** _THRIFT, default=None)
            if best is None or gains[best] <= 2e-3:
                break
            chosen = [*chosen, best]
        return chosen

    usual = usual_cpu_seconds(traits)
    chosen = extended([], usual)
    for name in list(chosen):  # A later member may have made an earlier one idle.
        rest = [other for other in chosen if other != name]
        if rest and gain(name, rest) < 0.03 * cost[name] / usual:
            chosen = rest
    return extended(extended(chosen, usual), math.inf) or [min(names, key=cost.__getitem__)]
