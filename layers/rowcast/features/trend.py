"""Time as a straight line, along which an amount may go on rising or falling after the training rows end."""

from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from rowcast.features.base import Matrix
from rowcast.features.numeric import Number
from rowcast.tables.columns import Floats
from rowcast.tables.table import name_words
from rowcast.tables.values import Values

_PERIODS = {
    *("year", "quarter", "month", "week", "day", "period", "t", "timestep", "yr", "fy", "yearmonth", "yyyymm"),
    *("jahr", "quartal", "monat", "woche", "année", "annee", "mois", "semaine", "año", "ano", "mes", "semana", "anno"),
}
_ELAPSED = {"years", "quarters", "months", "weeks", "days"}
_FILLERS = {"no", "number", "num", "nr", "index", "idx", "fiscal", "financial", "calendar"}


def counts_periods(name: str) -> bool:
    """Whether a column of numbers with this name, such as "Week no" or "months since launch", tells the time."""
    words = set(name_words(name)) - _FILLERS
    return (bool(words) and words <= _PERIODS) or bool(words & _ELAPSED and words & {"since", "elapsed"})


class Trend(Number):
    """No learner sees it. `learners.detrending` takes a slope along it out of the target, and puts it back."""

    is_continuous: ClassVar[bool] = False

    kind: str = "trend"
    per_year: int = 0  # 12 or 52 where 202403 is the third month or week of 2024.

    @classmethod
    def over(cls, position: int, quantiles: Sequence[float], values: Floats) -> Self:
        """It goes on for as long again as the training rows lasted, and then holds its level."""
        per_year = _periods_a_year(values[np.isfinite(values)])
        first, last = _unpacked(np.array([quantiles[0], quantiles[-1]]), per_year).tolist()
        span = last - first
        limits = {"low": first - span, "high": last + span, "centre": first + span / 2, "scale": span / 2}
        return cls.model_validate({"inputs": [position], "compress": False, "per_year": per_year, **limits})

    def raw(self, values: Sequence[Values]) -> Floats:
        return _unpacked(values[self.inputs[0]].array, self.per_year)

    def for_trees(self, sample: Matrix) -> bool:
        return False

    def for_smooth(self) -> bool:
        return False


def _periods_a_year(values: Floats) -> int:
    years, periods = np.divmod(values, 100)
    if not np.all((years >= 1900) & (years < 2100) & (periods >= 1)):
        return 0
    return 12 if np.all(periods <= 12) else 52 if np.all(periods <= 53) else 0


def _unpacked(values: Floats, per_year: int) -> Floats:
    if not per_year:
        return values
    with np.errstate(invalid="ignore"):  # Infinity is then a gap.
        years, periods = np.divmod(values.astype(np.float64), 100)
    return np.asarray(years + np.minimum(periods / per_year, 1))
