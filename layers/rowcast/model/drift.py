"""Whether new rows are still like the training rows. Dates are expected to move on, and ids are never inputs."""

import math

import numpy as np
from pydantic import BaseModel

from rowcast.columns.base import Field
from rowcast.tables.columns import Coded
from rowcast.tables.values import Values

_LEAST_ROWS = 30
_MOVED = 0.2  # The share of rows that must have moved, beyond what chance explains.


class Drift(BaseModel):
    column: str
    moved: float  # About this share of the rows would have to change to look as in training.
    note: str


class DriftWatch:
    """Counts one field's new values into a few bins, part by part."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.rows = self.blank = 0
        self._counts = field.histogram(field.read(Coded.of([])))

    def add(self, values: Values) -> None:
        self.rows += values.rows
        self.blank += int(np.count_nonzero(self.field.lacking(values)))
        self._counts = self._counts + self.field.histogram(values)

    def merge(self, other: "DriftWatch") -> None:
        self.rows += other.rows
        self.blank += other.blank
        self._counts = self._counts + other._counts

    def drift(self) -> Drift | None:
        if self.rows < _LEAST_ROWS:
            return None
        blank, before = self.blank / self.rows, 1 - self.field.filled
        findings = [(abs(blank - before), f"is blank in {blank:.0%} of the rows; in training, in {before:.0%}")]
        if self._counts.sum() >= _LEAST_ROWS:
            findings.append(self.field.drift(self._counts / self._counts.sum()))
        moved, note = max(findings)
        by_chance = 1.4 / math.sqrt(self._counts.sum() or self.rows)
        return Drift(column=self.field.name, moved=round(moved, 3), note=note) if moved > _MOVED + by_chance else None
