"""Predicting one of several classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rowcast.columns.category import CategoryField
from rowcast.features.base import Feature
from rowcast.features.target_encoding import TargetEncoding
from rowcast.tables.columns import Column, Integers, Mask
from rowcast.tasks.base import HeldOut, Task
from rowcast.tasks.log_loss import LogLoss

_ENCODED_CLASSES = 5


@dataclass(frozen=True)
class Classification(Task):
    """The metrics are imported when first used: they need scikit-learn, and preparing a table must not."""

    name: ClassVar[str] = "classification"

    field: CategoryField  # Its categories are the classes.

    @property
    def target(self) -> CategoryField:
        return self.field

    @cached_property
    def loss(self) -> LogLoss:
        return LogLoss(len(self.field.categories))

    def read(self, column: Column) -> tuple[Integers, Mask]:
        y = self.field.read(column).array
        return y, y >= 0

    def strata(self, y: Integers) -> Integers:
        return y

    def target_encoding(
        self, position: int, count: int, most_classes: int = _ENCODED_CLASSES, **options: Any
    ) -> Feature:
        commonest = np.argsort(np.negative(self.field.counts), kind="stable").tolist()
        classes = [1] if len(commonest) == 2 else commonest[:most_classes]
        return TargetEncoding(inputs=[position], count=count, classes=classes, **options)

    def summary(self, held_out: HeldOut) -> dict[str, float]:
        from rowcast.tasks import class_metrics

        return class_metrics.summary(held_out)

    def beats_guessing(self, held_out: HeldOut) -> bool:
        from rowcast.tasks import class_metrics

        return class_metrics.beats_guessing(held_out)
