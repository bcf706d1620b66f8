"""Scoring the latest rows from the earlier ones, which is how a model is really used."""

import math
from collections.abc import Callable

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.quantity import QuantityField
from rowcast.model.report import LatestPeriod, Ranking
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Coded, Floats, Integers, Mask
from rowcast.training.evaluation import scoring
from rowcast.training.fitting.trials import Fitted

_EARLIER_SHARE = 0.8
_LEAST_ROWS, _LEAST_CASES, _STRETCHES = 10, 5, 10
_CLEARLY, _CLEARLY_IN_TOP_TENTH = 0.03, 0.1
_ROWS_THAT_HIDE_ONE = 5
_DAY, _MONTH, _YEAR = 10, 7, 4  # Lengths of the start of an ISO date.


def answers(fitted: Fitted, others: Examples) -> Floats:
    """The probabilities for other rows of the table that the model was fitted on."""
    by_name = {field.name: (field, values) for field, values in zip(others.fields, others.values, strict=True)}
    values = []
    for field in fitted.examples.fields:
        before, given = by_name[field.name]
        values.append(field.read(given.data) if field is not before and isinstance(given.data, Coded) else given)
    return fitted.predictor.probabilities(values)


def latest_period(
    examples: Examples,
    time: Typed,
    accuracy: float,
    refit: Callable[[Examples], Fitted],
    ranking: Ranking | None = None,
) -> LatestPeriod | None:
    """`accuracy` and `ranking` are the cross-validated ones, which the latest rows put to the test.

    None if the rows cannot be parted in time, or if the time budget cut the fit short.
    """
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
    probabilities = answers(fitted, later)
    right = probabilities.argmax(axis=1) == later.y
    # A series has only a block or two here, which is too few to tell how much its errors vary.
    few = len(np.unique(later.groups)) < _STRETCHES
    groups = np.arange(later.rows) * _STRETCHES // later.rows if few else later.groups
    baseline = float(np.mean(later.y == np.bincount(earlier.y).argmax()))
    worse = accuracy - right.mean() > max(_CLEARLY, 2 * scoring.standard_error(right.astype(float), groups))
    useful, top_tenth = right.mean() > baseline + _CLEARLY / 2, None
    if ranking:
        label = examples.target.categories.index(ranking.positive)
        if (cases := int(np.sum(later.y == label))) >= _LEAST_CASES:
            top_tenth = scoring.top_tenth_recall(probabilities, later.y, label)
            if ranking.rare:
                worse = _ranks_worse(ranking, top_tenth, cases, float(np.mean(later.y == label)))
                useful = scoring.ranks_above_chance(top_tenth, cases, z=1)
    return LatestPeriod(
        column=time.name,
        start=_coarse(time, float(start), known),
        rows=later.rows,
        accuracy=right.mean(),
        accuracy_interval=scoring.interval(right, groups),
        baseline_accuracy=baseline,
        log_loss=scoring.losses(probabilities, later.y).mean(),
        top_tenth_recall=top_tenth,
        better_than_guessing=bool(useful or (not worse and scoring.beats_guessing(probabilities, later.y, groups))),
        clearly_worse=bool(worse),
    )


def _whole_groups(before: Mask, after: Mask, groups: Integers) -> tuple[Integers, Integers]:
    """The earlier and the later rows, with no group on both sides.

    A group that spans both is scored if it lies mostly after. Of the others, one in three is, if it has a fair part
    there; the rest are learned from.
    """
    early, late = np.bincount(groups, before), np.bincount(groups, after)
    scored = (late > 2 * early) | ((np.arange(len(late)) % 3 == 0) & (9 * late > early))
    return np.flatnonzero(before & ~scored[groups]), np.flatnonzero(after & scored[groups])


def _ranks_worse(ranking: Ranking, top_tenth: float, cases: int, rate: float) -> bool:
    """A tenth of the rows cannot hold more than a tenth's worth of cases, however good the ranking."""
    expected = min(ranking.top_tenth_recall, 0.1 / rate)
    error = math.sqrt(max(expected * (1 - expected), 1 / cases) / cases)
    return ranking.better_than_chance and expected - top_tenth > max(_CLEARLY_IN_TOP_TENTH, 2 * error)


def _coarse(time: Typed, start: float, moments: Floats) -> str:
    """The start, only as exactly as several rows share it."""
    assert isinstance(time.field, QuantityField)
    shown = time.field.shown(start)
    if np.sum(moments == start) >= _ROWS_THAT_HIDE_ONE:
        return shown
    if time.field.kind != "date" or shown[_YEAR : _YEAR + 1] != "-":
        return ""
    place = int(np.searchsorted(moments, start))
    around = moments[max(0, place - _ROWS_THAT_HIDE_ONE) : place + _ROWS_THAT_HIDE_ONE].tolist()
    for length in (_DAY, _MONTH, _YEAR):
        if sum(time.field.shown(one)[:length] == shown[:length] for one in around) >= _ROWS_THAT_HIDE_ONE:
            return shown[:length]
    return ""
