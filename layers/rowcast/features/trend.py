"""Time as a straight line, along which an amount may go on rising or falling after the training rows end."""

from collections.abc import Sequence
from typing import ClassVar, Self

from rowcast.features.base import Matrix
from rowcast.features.numeric import Number
from rowcast.tables.table import name_words

_PERIODS = frozenset({"year", "quarter", "month", "week", "day", "period"})


def counts_periods(name: str) -> bool:
    """Whether a column of numbers with this name, such as "Week no", tells the time."""
    words = set(name_words(name)) - {"no", "number"}
    return len(words) == 1 and words <= _PERIODS


class Trend(Number):
    """No learner sees it. `learners.detrending` takes a slope along it out of the target, and puts it back."""

    is_continuous: ClassVar[bool] = False

    kind: str = "trend"

    @classmethod
    def over(cls, position: int, quantiles: Sequence[float]) -> Self:
        """It goes on for as long again as the training rows lasted, and then holds its level."""
        first, last = quantiles[0], quantiles[-1]
        span = last - first
        limits = {"low": first - span, "high": last + span, "centre": first + span / 2, "scale": span / 2}
        return cls.model_validate({"inputs": [position], "compress": False, **limits})

    def for_trees(self, sample: Matrix) -> bool:
        return False

    def for_smooth(self) -> bool:
        return False
