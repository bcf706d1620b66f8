"""Whether new rows are still like the training rows. Dates are expected to move on, and ids are never inputs."""

import math

import numpy as np
from pydantic import BaseModel

from rowcast.tables.fields import Field, Values

_LEAST_ROWS = 30
_MOVED = 0.2  # The share of rows that must have moved, beyond what chance explains.
_CATEGORIES = 12


class Drift(BaseModel):
    column: str
    moved: float  # About this share of the rows would have to change to look as in training.
    note: str


class DriftWatch:
    """Counts one field's new values into a few bins, part by part."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.rows = self.blank = 0
        self._edges = np.unique(field.quantiles)
        self._counts = np.zeros(len(self._edges) + 1 if field.kind == "number" else _CATEGORIES + 1)

    def add(self, values: Values) -> None:
        missing = values.missing()
        present = values.array[~missing]
        unseen = int(values.unreadable.sum()) if self.field.kind == "category" and values.unreadable is not None else 0
        self.rows += len(missing)
        self.blank += int(missing.sum()) - unseen
        if self.field.kind == "number":
            self._counts += np.bincount(np.searchsorted(self._edges, present), minlength=len(self._counts))
        elif self.field.kind == "category":
            self._counts += np.bincount(np.minimum(present, _CATEGORIES), minlength=len(self._counts))
            self._counts[-1] += unseen

    def merge(self, other: "DriftWatch") -> None:
        self.rows += other.rows
        self.blank += other.blank
        self._counts += other._counts

    def drift(self) -> Drift | None:
        if self.rows < _LEAST_ROWS:
            return None
        blank, before = self.blank / self.rows, 1 - self.field.filled
        findings = [(abs(blank - before), f"is blank in {blank:.0%} of the rows; in training, in {before:.0%}")]
        if self._counts.sum() >= _LEAST_ROWS:
            shares = self._counts / self._counts.sum()
            findings.append(self._numbers(shares) if self.field.kind == "number" else self._categories(shares))
        moved, note = max(findings)
        by_chance = 1.4 / math.sqrt(self._counts.sum() or self.rows)
        return Drift(column=self.field.name, moved=round(moved, 3), note=note) if moved > _MOVED + by_chance else None

    def _numbers(self, shares: np.ndarray) -> tuple[float, str]:
        at_or_below = (np.searchsorted(self.field.quantiles, self._edges, side="right") - 1) / 20
        gaps = np.cumsum(shares)[:-1] - at_or_below
        gap = float(gaps[np.abs(gaps).argmax()]) if len(gaps) else 0.0
        return abs(gap), f"has {'lower' if gap > 0 else 'higher'} values than in training"

    def _categories(self, shares: np.ndarray) -> tuple[float, str]:
        counts = self.field.counts
        before = np.bincount(np.minimum(np.arange(len(counts)), _CATEGORIES), counts, len(shares)) / sum(counts)
        return float(np.abs(shares - before).sum() / 2), "has another mix of values than in training"
