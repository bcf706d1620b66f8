"""Training several candidates on shared folds, over all cores.

A candidate's folds advance in step, and stop together once their summed loss stops falling. The scores reported for a
fold come from the stage that was best on the other folds, so stopping does not flatter them. Everything runs in
threads: the native code releases Python's lock, and process pools fail on Lambda.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rowcast.history.candidates import TEXT, Candidate
from rowcast.history.costs import AT_ONCE
from rowcast.learners.bagging import Bagged
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.detrending import Detrended
from rowcast.learners.registry import LEARNERS
from rowcast.model.runtime import cores
from rowcast.tables.columns import Floats, Integers, Targets
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.resources import one_openmp_thread

_LARGE_CELLS = 5_000_000
_LEAST_GAIN = 0.0007  # Of the loss; a stage that gains less counts against the learner's patience.


@dataclass(frozen=True)
class Outcome:
    candidate: Candidate
    learner: Learner
    states: list[Any]  # For each fold, at the best stage.
    scores: Floats  # Of the held-out rows, fold after fold.
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Outcomes:
    outcomes: list[Outcome]
    rows: Integers  # The held-out rows, fold after fold.
    bounds: Integers  # Where each fold starts among them, and where the last ends.
    cut_short: bool


class _Labels(NamedTuple):
    """Of one fold's held-out rows."""

    y: Targets
    weights: Floats


class _Clock:
    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.has_model = threading.Event()
        self.stepped_in = self.abandoned = False

    def is_up(self) -> bool:
        """Time is never up before one candidate can answer."""
        if self.has_model.is_set() and time.monotonic() > self.deadline:
            self.stepped_in = True
        return self.stepped_in or self.abandoned


def cross_validate(
    dataset: Dataset,
    candidates: Sequence[Candidate],
    folds: int,
    deadline: float = math.inf,
    finished: Callable[[Outcome], object] = lambda outcome: None,
    at_once: int | None = None,
) -> Outcomes:
    """`deadline` is by `time.monotonic`. `finished` may raise to stop the run."""
    held_out = [dataset.held_out(index) for index in range(min(folds, dataset.folds))]
    labels = [_Labels(dataset.examples.y[rows], dataset.examples.weights[rows]) for rows in held_out]
    # Each candidate in training holds its own form of every fold, so a large table gets just enough to fill the cores.
    at_once = at_once or (AT_ONCE if dataset.matrix.size < _LARGE_CELLS else 1 + math.ceil(cores() / len(held_out)))
    clock = _Clock(deadline)
    outcomes = []
    with ThreadPoolExecutor(cores(), initializer=one_openmp_thread) as workers, ThreadPoolExecutor(at_once) as drivers:
        try:
            parts = list(workers.map(dataset.fold, range(len(held_out))))
            runs = [drivers.submit(_drive, candidate, parts, labels, workers, clock) for candidate in candidates]
            for run in runs:
                if outcome := run.result():
                    outcomes.append(outcome)
                    finished(outcome)
        finally:
            clock.abandoned = True
    return Outcomes(outcomes, np.concatenate(held_out), np.cumsum([0, *map(len, held_out)]), clock.stepped_in)


def _drive(
    candidate: Candidate, folds: Sequence[Fold], labels: Sequence[_Labels], workers: Executor, clock: _Clock
) -> Outcome | None:
    learner = LEARNERS[candidate.family](**candidate.parameters)
    if candidate.bags > 1:
        learner = Bagged(learner, candidate.bags)
    if len(folds[0].columns.trends) and candidate != TEXT:
        learner = Detrended(learner)
    cpu, wall = np.zeros((2, len(folds)))

    def advance(index: int, stages: Iterator[Stage]) -> tuple[Stage, float] | None:
        if clock.is_up():
            return None
        started = time.thread_time(), time.monotonic()
        stage = next(stages, None)
        result = stage and (stage, folds[index].loss.total(stage.scores, *labels[index]))
        cpu[index] += time.thread_time() - started[0]
        wall[index] += time.monotonic() - started[1]
        return result

    generators = [learner.stages(fold) for fold in folds]
    total_weight = sum(float(fold.weights.sum()) for fold in labels)
    states: list[Any] = []
    scores: dict[int, Floats] = {}
    best, best_elsewhere, stale = math.inf, np.full(len(folds), math.inf), 0
    while stale < learner.patience:
        results = [result for result in list(workers.map(advance, range(len(folds)), generators)) if result]
        losses = np.array([loss for _, loss in results])
        total = float(losses.sum())
        if len(results) < len(folds) or not math.isfinite(total):
            break
        for index in np.flatnonzero(total - losses < best_elsewhere).tolist():
            scores[index], best_elsewhere[index] = results[index][0].scores, total - losses[index]
        # The second term ends the chase of a loss that is already next to nothing.
        stale = 0 if total < best * (1 - _LEAST_GAIN) - folds[0].loss.negligible * total_weight else stale + 1
        if total < best:
            best, states = total, [stage.state for stage, _ in results]
        clock.has_model.set()
    if not states:
        return None
    joined = np.concatenate([scores[index] for index in range(len(folds))])
    return Outcome(candidate, learner, states, joined, float(wall.sum()), float(cpu.sum()))
