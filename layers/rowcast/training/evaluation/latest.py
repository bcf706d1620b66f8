"""Scoring the latest rows from the earlier ones, which is how a model is really used."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.quantity import QuantityField
from rowcast.limits import LEAST_HOLDERS
from rowcast.model.report import LatestPeriod, Ranking
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats, Integers, Mask
from rowcast.tasks import class_metrics
from rowcast.tasks.base import HeldOut
from rowcast.tasks.ranking import ranks_above_chance, top_tenth_recall
from rowcast.training.fitting.trials import Fitted

_EARLIER_SHARE = 0.8
_LEAST_ROWS, _LEAST_CASES, _STRETCHES = 10, 5, 10
_CLEARLY, _CLEARLY_IN_TOP_TENTH = 0.03, 0.1
_DAY, _MONTH, _YEAR = 10, 7, 4  # Lengths of the start of an ISO date.


@dataclass(frozen=True)
class Latest:
    column: str
    start: str
    earlier: Examples  # What was learned from.
    scored: HeldOut
    claimed: HeldOut  # From all periods mixed, which the latest rows put to the test.


def score_latest(
    examples: Examples, time: Typed, claimed: HeldOut, refit: Callable[[Examples], Fitted]
) -> Latest | None:
    """None if the rows cannot be parted in time, or if the time budget cut the fit short."""
    moments = time.values.array
    known = np.sort(moments[np.isfinite(moments)])
    start = known[int(_EARLIER_SHARE * len(known))]
    if start == known[0] < known[-1]:
        start = known[known > start][0]
    before, after = _whole_groups(moments < start, moments >= start, examples.groups)
    earlier, later = examples.take(before), examples.take(after[np.argsort(moments[after], kind="stable")])
    if min(earlier.rows, later.rows) < _LEAST_ROWS or len(np.unique(earlier.groups)) < _LEAST_ROWS // 2:
        return None
    if (fitted := refit(earlier)).cut_short:
        return None
    scored = fitted.scored_on(later)
    if len(np.unique(later.groups)) < _STRETCHES:  # A series' block or two cannot tell how much its errors vary.
        scored = replace(scored, groups=np.arange(later.rows) * _STRETCHES // later.rows)
    return Latest(time.name, _coarse(time, float(start), known), earlier, scored, claimed)


def latest_period(latest: Latest, ranking: Ranking | None) -> LatestPeriod:
    """For classes. `ranking` is from all periods mixed."""
    earlier, scored, claimed = latest.earlier, latest.scored, latest.claimed
    accuracy, error = class_metrics.accuracy(scored), scored.standard_error(class_metrics.right(scored))
    baseline = scored.mean(scored.y == np.bincount(earlier.y, earlier.weights).argmax())
    worse = class_metrics.accuracy(claimed) - accuracy > max(_CLEARLY, 2 * error)
    useful, top_tenth = accuracy > baseline + _CLEARLY / 2, None
    if ranking:
        label = earlier.labels.index(ranking.positive)
        if (cases := scored.effective_rows(scored.y == label)) >= _LEAST_CASES:
            top_tenth = top_tenth_recall(scored, label)
            if ranking.rare:
                worse = _ranks_worse(ranking, top_tenth, cases, scored.mean(scored.y == label))
                useful = ranks_above_chance(top_tenth, cases, z=1)
    return LatestPeriod(
        column=latest.column,
        start=latest.start,
        rows=len(scored.y),
        accuracy=accuracy,
        accuracy_interval=class_metrics.accuracy_interval(scored),
        baseline_accuracy=baseline,
        log_loss=scored.mean(class_metrics.losses(scored)),
        top_tenth_recall=top_tenth,
        better_than_guessing=useful or (not worse and class_metrics.beats_guessing(scored)),
        clearly_worse=worse,
    )


def _whole_groups(before: Mask, after: Mask, groups: Integers) -> tuple[Integers, Integers]:
    """The earlier and the later rows, with no group on both sides.

    A group that spans both is scored if it lies mostly after. Of the others, one in three is, if it has a fair part
    there; the rest are learned from.
    """
    early, late = np.bincount(groups, before), np.bincount(groups, after)
    scored = (late > 2 * early) | ((np.arange(len(late)) % 3 == 0) & (9 * late > early))
    return np.flatnonzero(before & ~scored[groups]), np.flatnonzero(after & scored[groups])


def _ranks_worse(ranking: Ranking, top_tenth: float, cases: float, rate: float) -> bool:
    """A tenth of the rows cannot hold more than a tenth's worth of cases, however good the ranking."""
    expected = min(ranking.top_tenth_recall, 0.1 / rate)
    error = math.sqrt(max(expected * (1 - expected), 1 / cases) / cases)
    return ranking.better_than_chance and expected - top_tenth > max(_CLEARLY_IN_TOP_TENTH, 2 * error)


def _coarse(time: Typed, start: float, moments: Floats) -> str:
    """The start, only as exactly as several rows share it."""
    assert isinstance(time.field, QuantityField)
    shown = time.field.shown(start)
    if np.sum(moments == start) >= LEAST_HOLDERS:
        return shown
    if time.field.kind != "date" or shown[_YEAR : _YEAR + 1] != "-":
        return ""
    place = int(np.searchsorted(moments, start))
    around = moments[max(0, place - LEAST_HOLDERS) : place + LEAST_HOLDERS].tolist()
    for length in (_DAY, _MONTH, _YEAR):
        if sum(time.field.shown(one)[:length] == shown[:length] for one in around) >= LEAST_HOLDERS:
            return shown[:length]
    return ""
