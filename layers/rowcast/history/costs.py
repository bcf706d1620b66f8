"""What training will cost, before it starts. Seconds are those of the machine that built the shipped history."""

import statistics
from collections.abc import Sequence

from rowcast.history.candidates import EVERY, LONG
from rowcast.history.profiles import Traits, kind_topic
from rowcast.history.store import History, shipped

AT_ONCE = 8  # The most candidates in training together.
_MEASURED_ROWS = 40_000  # Squares are not carried past the sizes that the history has seen.
_PARALLEL_SHARE = 0.85
_RESTING_MEGABYTES = 330
_PACE_RUNS = 9


def terms(candidate: str, rows: float, width: int, classes: int) -> list[float]:
    """The quantities whose weighted sum is the CPU time of one fold with so many training rows."""
    family = EVERY[candidate].facts
    rows, outputs = family.fitted_rows(rows) / 1000, 1 if classes == 2 else classes
    squared = rows * min(rows, _MEASURED_ROWS / 1000) if family.is_quadratic else 0
    narrow = min(width, 60)  # Wider tables get fewer curves, so their cost grows more slowly.
    return [1, outputs, narrow, rows, rows * narrow, rows * width, rows * outputs, rows * width * outputs, squared]


def cpu_seconds(candidate: str, traits: Traits, rows: float, folds: int) -> float:
    """For `folds` fits on `rows` rows each."""
    if form := LONG.get(candidate):
        return form.times * cpu_seconds(form.of, traits, rows, folds)
    weights = shipped().costs[candidate]
    return folds * sum(
        w * t for w, t in zip(weights, terms(candidate, rows, traits.width, traits.classes), strict=True)
    )


def overhead_seconds(traits: Traits, rows: int | None = None) -> float:
    """Reading the table, and about as much again for encoding and scoring the `rows` that are used (default: all)."""
    each = 2e-6 + 8e-8 * traits.width + 1e-7 * traits.classes
    return 0.06 + 4e-4 * traits.width + each * (traits.rows + (rows or traits.rows)) / 2


def wall_seconds(cpu: float, cores: int) -> float:
    """Some of the work holds Python's lock, and export adds about a tenth."""
    return 1.1 * cpu * (1 - _PARALLEL_SHARE + _PARALLEL_SHARE / cores)


def memory_megabytes(traits: Traits, rows: int, folds: int, candidates: Sequence[str]) -> float:
    """The table, and for each fold a matrix and what each learner in training makes of it."""
    sizes = []
    for name in candidates:
        family, parameters = EVERY[name].facts, EVERY[name].parameters
        ramps = min(480, traits.width * parameters.get("ramps", 6)) if family.expands_to_ramps else 0
        columns = 1.5 * traits.width + ramps + 2 * parameters.get("landmarks", 0) + 8 * traits.classes
        sizes.append(min(family.fitted_rows(rows) * columns, 1e8))
    copies = sum(sorted(sizes)[-AT_ONCE:])
    return _RESTING_MEGABYTES + (24 * traits.rows * traits.width + 4 * folds * (rows * traits.width + copies)) / 1e6


def pace(history: History) -> float:
    """How many times longer than expected this user's recent runs took. It is for showing, and no plan reads it."""
    runs = history.runs(kind_topic("auto"), _PACE_RUNS)
    ratios = [run.seconds / run.expected_seconds for run in runs if run.expected_seconds and not run.traits.text]
    return statistics.median([*ratios, 1, 1])
