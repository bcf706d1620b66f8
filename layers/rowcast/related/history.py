"""The events that each main row may see: an as-of join that never lists the pairs of rows, which can be billions.

The events are sorted by owner and time, so a main row's window is one range of them. Every figure is reduced from
that range alone, and so neither a later row nor the rest of the batch can move even its last digit.
"""

from typing import NamedTuple

import numpy as np

from rowcast.related.joining import View, in_order, pairs
from rowcast.related.keys import NONE, picked
from rowcast.tables.columns import Floats, Integers


class _Ranges(NamedTuple):
    starts: Integers  # For each main row.
    bounds: Integers  # The different ranges, in order: start, end, start, end.
    places: Integers  # Each main row's among those.


class History:
    def __init__(self, main: View, join: int) -> None:
        linked = main.linked
        owners, times, root = linked.events(join)
        self.is_dated = linked.recipe.is_dated(join)
        self.as_of = main.times if self.is_dated else np.full(len(main.times), np.inf)
        self.wanted = main.codes(root)
        latest = np.full(len(linked.keys(root).values) + 1, -np.inf)
        np.fmax.at(latest, self.wanted, self.as_of)
        latest[NONE] = -np.inf
        rows = in_order(owners, times, times < latest[owners])
        self.events = View(linked, join, linked.table(join), rows, times[rows])
        self.owners = owners[rows]
        self._stamps = pairs(self.owners, self.events.times)
        self._ends = self._stamps.searchsorted(pairs(self.wanted, self.as_of))
        self._ranges: dict[float | None, _Ranges] = {}

    def count(self, window: float | None = None) -> Floats:
        return (self._ends - self._of(window).starts).astype(np.float64)

    def first(self) -> Integers:
        """Each main row's earliest event, as a place among `events`, or NONE."""
        return np.where(self.count() > 0, self._of(None).starts, NONE)

    def last(self) -> Integers:
        return np.where(self.count() > 0, self._ends - 1, NONE)

    def time_of(self, places: Integers) -> Floats:
        return picked(self.events.times, places, np.nan)

    def reduce(self, how: np.ufunc, values: Floats, window: float | None, empty: float) -> Floats:
        """`values` has one for each event."""
        ranges = self._of(window)
        if not len(ranges.bounds):
            return np.zeros(0)
        reduced = how.reduceat(np.append(values, empty), ranges.bounds)[::2]
        return np.where(self.count(window) > 0, reduced[ranges.places], empty)

    def fading(self, values: Floats, half_life: float) -> Floats:
        """A sum in which an event counts half as much for each `half_life` of its age. Logarithms keep it in range."""
        logs = np.log(np.maximum(values, 0)) + self.events.times * (np.log(2) / half_life)
        total = self.reduce(np.logaddexp, np.where(np.isnan(logs), -np.inf, logs), None, -np.inf)
        return np.asarray(np.exp(total - self.as_of * (np.log(2) / half_life)))

    def distinct(self, codes: Integers, window: float | None) -> Floats:
        """An event stands for its value until that comes again or the window passes it: count those still standing."""
        filled = np.flatnonzero(codes != NONE)
        owners, times = self.owners[filled], self.events.times[filled]
        both = owners.astype(np.int64) * (int(codes.max(initial=0)) + 1) + codes[filled]
        order = np.argsort(both, kind="stable")
        again = both[order[1:]] == both[order[:-1]]
        until = np.full(len(filled), np.inf) if window is None else times + window
        until[order[:-1][again]] = np.minimum(until[order[:-1][again]], times[order[1:][again]])
        now = pairs(self.wanted, self.as_of)
        begun, ended = self._stamps[filled].searchsorted(now), np.sort(pairs(owners, until)).searchsorted(now)
        return (begun - ended).astype(np.float64)

    def _of(self, window: float | None) -> _Ranges:
        if window not in self._ranges:
            since = np.full(len(self.as_of), -np.inf) if window is None else self.as_of - window
            starts, size = self._stamps.searchsorted(pairs(self.wanted, since)), len(self._stamps) + 1
            different, places = np.unique(starts * size + self._ends, return_inverse=True)
            self._ranges[window] = _Ranges(starts, np.column_stack(np.divmod(different, size)).ravel(), places)
        return self._ranges[window]
