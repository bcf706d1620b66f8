"""Between amounts and the standardised numbers that learners work with, and from a graph's output to ranges."""

import math
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.columns import Floats

COVERAGE = 0.9
SPREAD_IN_DEVIATIONS = 0.65  # What the spread of a normal error comes to.
LARGEST = 1e100  # Of amounts. Their squares must add up within float64.


class Scale(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    centre: float
    deviation: float
    never_negative: bool
    ceiling: float | None = None  # 0 for costs, and 1 or 100 for shares and marks that are often full.

    @classmethod
    def of(cls, amounts: Floats) -> Self:
        """Of finite amounts that differ. The constants are rounded, so that they tell nothing of any row."""
        largest = float(np.abs(amounts).max())
        deviation = float(f"{largest * float((amounts / largest).std()):.2g}")
        centre = round(largest * float((amounts / largest).mean()), 1 - math.floor(math.log10(deviation)))
        top = float(amounts.max())
        is_full = top in (1, 100) and np.sum(amounts == top) >= LEAST_HOLDERS
        ceiling = 0 if top <= 0 else top if is_full else None
        return cls(centre=centre, deviation=deviation, never_negative=bool(amounts.min() >= 0), ceiling=ceiling)

    @property
    def floor(self) -> float:
        return 0 if self.never_negative else -math.inf

    @property
    def decimals(self) -> int:
        """As many as a graph's float32 can tell apart."""
        return max(0, 5 - math.floor(math.log10(self.deviation)))

    def standardised(self, amounts: Floats) -> Floats:
        return np.asarray((amounts.astype(np.float64) - self.centre) / self.deviation)

    def amounts(self, standardised: Floats) -> Floats:
        amounts = np.maximum(self.centre + self.deviation * standardised.astype(np.float64), self.floor)
        amounts = amounts if self.ceiling is None else np.minimum(amounts, self.ceiling)
        return np.asarray(amounts.round(self.decimals) + 0.0)  # Adding 0 turns -0 into 0.


class Bounded(NamedTuple):
    """Each row's amount, and the range that holds nine cases in ten."""

    value: Floats
    low: Floats
    high: Floats

    def holds(self, amounts: Floats) -> np.ndarray:
        return np.asarray((self.low <= amounts) & (amounts <= self.high))


class Ranges(BaseModel):
    """How many of its spreads a range reaches below and above an answer, at a few sizes of answer."""

    model_config = ConfigDict(allow_inf_nan=False)

    scale: Scale
    sizes: list[float]  # Standardised, and rising.
    below: list[float]
    above: list[float]

    def bounded(self, answers: Floats) -> Bounded:
        """From (rows, 2): the standardised amount, and its spread."""
        value, spread = answers.T
        below, above = (spread * np.interp(value, self.sizes, reach) for reach in (self.below, self.above))
        return Bounded(*map(self.scale.amounts, (value, value - below, value + above)))
