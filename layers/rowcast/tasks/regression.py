"""Predicting an amount."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rowcast.columns.number import NumberField
from rowcast.features.base import Feature
from rowcast.features.target_encoding import MeanEncoding
from rowcast.model.amounts.scale import Scale
from rowcast.tables.columns import Column, Floats, Integers, Mask, Targets
from rowcast.tasks.base import HeldOut, Task
from rowcast.tasks.squared_loss import SquaredLoss


@dataclass(frozen=True)
class Regression(Task):
    """Its `y` is the standardised amount. Its held-out answers are that too, and may have their spread beside it."""

    name: ClassVar[str] = "regression"

    field: NumberField
    scale: Scale
    edges: Floats  # A stratum ends at each of these standardised amounts.
    clock: str | None = None  # The column that orders the rows in time.

    @property
    def target(self) -> NumberField:
        return self.field

    @cached_property
    def loss(self) -> SquaredLoss:
        return SquaredLoss(float(self.scale.standardised(np.array(self.scale.floor))))

    def read(self, column: Column) -> tuple[Targets, Mask]:
        amounts = self.field.read(column).array
        return self.scale.standardised(amounts), np.isfinite(amounts)

    def strata(self, y: Targets) -> Integers:
        return self.edges.searchsorted(y)

    def target_encoding(self, position: int, count: int, most_classes: int = 0, **options: Any) -> Feature:
        return MeanEncoding(inputs=[position], count=count, **options)

    def summary(self, held_out: HeldOut) -> dict[str, float]:
        guessing = held_out.mean(self._guessing_losses(held_out))
        return {"r2": 1 - held_out.mean(self.loss.by_row(held_out.answers, held_out.y)) / guessing if guessing else 0}

    def beats_guessing(self, held_out: HeldOut) -> bool:
        guessing = self._guessing_losses(held_out)
        gains = guessing - self.loss.by_row(held_out.answers, held_out.y)
        return held_out.is_clearly_above(gains, 0.002 * held_out.mean(guessing))

    @staticmethod
    def _guessing_losses(held_out: HeldOut) -> Floats:
        return np.asarray(0.5 * np.square(held_out.y - held_out.mean(held_out.y)))
