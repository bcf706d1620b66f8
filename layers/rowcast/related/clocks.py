"""From when a row counts. One that names only a day, or a month, may hold anything up to the end of it."""

from collections.abc import Sequence

import numpy as np

from rowcast.related.recipe import Period
from rowcast.tables.columns import Floats
from rowcast.tables.parsing.dates import DAY

INSTANT = 0.001  # Seconds. A period's end lies so much before the next one's start.
MONTHS: dict[Period, int] = {"year": 12, "quarter": 3, "month": 1}
PARTS: list[Period] = ["year", "month", "day"]
_FIRST_YEAR = 1970


def end_of(starts: Floats, period: Period) -> Floats:
    if period not in MONTHS:
        return starts + DAY * (7 if period == "week" else 1) - INSTANT
    return _month_start((months_of(starts) // MONTHS[period] + 1) * MONTHS[period]) - INSTANT


def from_parts(parts: Sequence[Floats]) -> Floats:
    """The start of a year, or of its month, or of that month's day."""
    year, month, day = (parts[at] if at < len(parts) else np.ones(1) for at in range(len(PARTS)))
    return np.asarray(_month_start((year - _FIRST_YEAR) * 12 + month - 1) + (day - 1) * DAY)


def from_steps(steps: Floats, step: float) -> Floats:
    """Where time is counted, a row of day 17 is known by the end of that day, and one of 17.5 at its noon."""
    return np.asarray(steps * step + (steps % 1 == 0) * (step - INSTANT))


def months_of(times: Floats) -> Floats:
    """Since 1970."""
    months = np.floor(np.nan_to_num(times)).astype("M8[s]").astype("M8[M]").astype(np.float64)
    return np.where(np.isnan(times), np.nan, months)


def _month_start(months: Floats) -> Floats:
    is_known = np.abs(months) < 1e6
    starts = np.where(is_known, months, 0).astype(np.int64).astype("M8[M]").astype("M8[s]").astype(np.float64)
    return np.where(is_known, starts, np.nan)
