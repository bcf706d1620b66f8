"""Whether new rows are still like the training rows. Dates are expected to move on, and ids are never inputs.

A note may be kept long after its rows are gone, so it names only what at least five of them hold.
"""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel

from rowcast.columns.base import Field
from rowcast.columns.category import CategoryField
from rowcast.columns.quantity import QuantityField
from rowcast.errors import listed
from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.cells import is_placeholder, tidy
from rowcast.tables.columns import Coded, Column
from rowcast.tables.values import Values

LEAST_ROWS = 30
_MOVED = 0.2  # The share of rows that must have moved, beyond what chance explains.
_NEW_SHARE = 0.02  # Of the rows, that a new category must hold.
_STRANGERS_KEPT, _STRANGERS_NAMED, _NAME_CHARACTERS = 1000, 6, 60


class Drift(BaseModel):
    column: str
    moved: float  # About this share of the rows would have to change to look as in training.
    note: str  # Which way, and how far.
    new_categories: list[str] = []


class Strangers:
    """The commonest of the filled cells that a field cannot read."""

    def __init__(self) -> None:
        self.rows = 0
        self.counts = Counter[str]()

    def add(self, column: Column, values: Values) -> None:
        if values.unreadable is not None:
            cells = column.take(np.flatnonzero(values.unreadable)).coded()
            self.rows += len(cells)
            for cell, count in zip(cells.values, cells.counts().tolist(), strict=True):
                self.counts[tidy(cell)[:_NAME_CHARACTERS]] += count
            self._trim()

    def merge(self, other: "Strangers") -> None:
        self.rows += other.rows
        self.counts += other.counts
        self._trim()

    def common(self, least: float = 0) -> list[str]:
        most = self.counts.most_common(_STRANGERS_NAMED)
        return [name for name, count in most if count >= max(least, LEAST_HOLDERS)]

    def _trim(self) -> None:
        if len(self.counts) > _STRANGERS_KEPT:
            self.counts = Counter(dict(self.counts.most_common(_STRANGERS_KEPT)))


class DriftWatch:
    """Counts one field's new values into a few bins, part by part."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self.rows = self.blank = 0
        self._has_unreadable = False
        self._counts = field.histogram(field.read(Coded.of([])))
        self._new = Strangers()

    def add(self, column: Column, values: Values) -> None:
        self.rows += values.rows
        self.blank += int(np.count_nonzero(self.field.lacking(values)))
        self._has_unreadable |= isinstance(self.field, QuantityField) and values.unreadable is not None
        self._counts = self._counts + self.field.histogram(values)
        if isinstance(self.field, CategoryField):
            self._new.add(column, values)

    def merge(self, other: "DriftWatch") -> None:
        self.rows += other.rows
        self.blank += other.blank
        self._has_unreadable |= other._has_unreadable
        self._counts = self._counts + other._counts
        self._new.merge(other._new)

    def drift(self) -> Drift | None:
        if self.rows < LEAST_ROWS:
            return None
        by_chance = 1.4 / math.sqrt(self._counts.sum() or self.rows)
        blank, before = self.blank / self.rows, 1 - self.field.filled
        lacks = "is blank or cannot be read" if self._has_unreadable else "is blank"
        findings = [(abs(blank - before), f"{lacks} in {blank:.0%} of the rows; in training, in {before:.0%}")]
        if self._counts.sum() >= LEAST_ROWS:
            findings.append(self.field.drift(self._counts / self._counts.sum()))
        moved, note = max(findings)
        new = [name for name in self._new.common(_NEW_SHARE * self.rows) if not is_placeholder(name)]
        if new:
            share = sum(self._new.counts[name] for name in new) / self.rows
            moved = max(moved, share)
            note = f"has {listed(new)} in {share:.0%} of the rows, which training had seldom or never seen"
        elif moved <= _MOVED + by_chance:
            return None
        return Drift(column=self.field.name, moved=round(moved, 3), note=note, new_categories=new)


def drifts(watches: Iterable[DriftWatch]) -> list[Drift]:
    """The largest first."""
    return sorted(filter(None, (watch.drift() for watch in watches)), key=lambda drift: -drift.moved)


def too_few(rows: int) -> str | None:
    return f"It takes {LEAST_ROWS} rows to tell whether they are like the training rows." if rows < LEAST_ROWS else None
