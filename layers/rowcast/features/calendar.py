"""Features of dates, which are seconds since 1970."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

import numpy as np

from rowcast.features.base import Feature, Matrix
from rowcast.features.numeric import NumericFeature
from rowcast.tables.columns import Floats
from rowcast.tables.parsing.dates import DAY
from rowcast.tables.values import Values

Cycle = Literal["season", "monthday", "weekday", "hour"]
_STEPS = {"season": 365.25, "monthday": 30.5, "weekday": 7, "hour": 24}
_HARMONICS = np.arange(1, 4)
_MOST_OF_A_TURN, _FEW_TURNS = 0.75, 4
_PAIRED_DATES = 4


class DatePart(NumericFeature):
    """The day of the year, of the month or of the week, or the hour."""

    kind: str = "date_part"
    cycle: Cycle
    beside_waves: bool = False

    def for_smooth(self) -> bool:
        return not self.beside_waves

    def raw(self, values: Sequence[Values]) -> Floats:
        seconds = values[self.inputs[0]].array.astype(np.float64)
        if self.cycle == "hour":
            return seconds % DAY / 3600
        days = np.floor(seconds / DAY)
        if self.cycle == "weekday":
            return np.asarray((days + 3) % 7)
        moments = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]")
        start = moments.astype("datetime64[Y]" if self.cycle == "season" else "datetime64[M]")
        return np.where(np.isnan(days), np.nan, (moments - start).astype(np.float64))


class DateWaves(Feature):
    """A cycle's first harmonics, for smooth learners where training has seen it only a few times.

    A date less its day of the year is a staircase. They would fit one rise at New Year so, and expect another.
    """

    kind: str = "date_waves"
    cycle: Cycle

    @property
    def width(self) -> int:
        return 2 * len(_HARMONICS)

    def write(self, values: Sequence[Values], out: Matrix) -> None:
        turns = DatePart(inputs=self.inputs, cycle=self.cycle).raw(values) / _STEPS[self.cycle]
        out[:] = np.nan_to_num(waves(turns))

    def for_trees(self, sample: Matrix) -> bool:
        return False


def waves(turns: Floats) -> Floats:
    angles = np.outer(turns, 2 * np.pi * _HARMONICS)
    return np.column_stack([np.sin(angles), np.cos(angles)])


def cycle_features(position: int, cycle: Cycle, seconds: float, sample: Sequence[Values]) -> list[Feature]:
    """For dates that span so many `seconds`."""
    turns = seconds / (DAY if cycle == "hour" else DAY * _STEPS[cycle])
    part = DatePart(inputs=[position], cycle=cycle, beside_waves=1 < turns < _FEW_TURNS)
    # A part of one year or month is the date over again, but for a jump back at the turn.
    if (turns < _MOST_OF_A_TURN and cycle in {"season", "monthday"}) or not part.varies(sample):
        return []
    return [part.standardised(sample), *[DateWaves(inputs=[position], cycle=cycle)] * part.beside_waves]


class DateDifference(NumericFeature):
    """The first input less the second."""

    kind: str = "date_difference"

    @classmethod
    def propose(cls, kinds: Sequence[str], sample: Sequence[Values]) -> Sequence[Feature]:
        dated = [index for index, kind in enumerate(kinds) if kind == "date"][:_PAIRED_DATES]
        pairs = (cls(inputs=[later, earlier]) for earlier, later in combinations(dated, 2))
        return [pair.standardised(sample) for pair in pairs if pair.varies(sample)]

    def raw(self, values: Sequence[Values]) -> Floats:
        first, second = (values[index].array for index in self.inputs)
        return np.asarray(first.astype(np.float64) - second)
