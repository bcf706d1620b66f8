"""Features of dates, which are seconds since 1970."""

from collections.abc import Sequence
from itertools import combinations
from typing import Literal

import numpy as np

from rowcast.features.base import Feature
from rowcast.features.numeric import NumericFeature
from rowcast.tables.columns import Floats
from rowcast.tables.parsing.dates import DAY
from rowcast.tables.values import Values

Cycle = Literal["season", "monthday", "weekday", "hour"]
_PAIRED_DATES = 4


class DatePart(NumericFeature):
    """The day of the year, of the month or of the week, or the hour."""

    kind: str = "date_part"
    cycle: Cycle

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
