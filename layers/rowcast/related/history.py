"""The events that each main row may see, without listing the pairs of rows, which can be billions.

The events lie on a timeline, by owner and time, so a main row's window is one range of them, whose ends an as-of join
finds. Every figure is reduced from that range alone, and so neither a later row nor the rest of the batch can move
even its last digit.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rowcast.related.joining import View
from rowcast.related.keys import NONE, Keys, picked
from rowcast.related.timeline import Timeline
from rowcast.tables.columns import Floats, Integers, Mask


class _Ranges(NamedTuple):
    bounds: Integers  # The different ranges, in order: start, end, start, end.
    places: Integers  # Each main row's among those.


@dataclass
class History:
    events: View  # In the timeline's order.
    timeline: Timeline
    wanted: Integers  # Each main row's owner, as a code of the timeline.
    as_of: Floats  # Infinite where the events have no dates.
    is_dated: bool
    _edges: dict[float, Integers] = field(default_factory=dict)  # By seconds before the as-of time.
    _ranges: dict[float | None, _Ranges] = field(default_factory=dict)

    @classmethod
    def of(cls, main: View, join: int) -> "History":
        linked = main.linked
        owners, times, root = linked.events(join)
        is_dated, wanted = linked.recipe.is_dated(join), main.codes(root)
        as_of = main.times if is_dated else np.full(len(wanted), np.inf)
        latest = np.full(len(linked.keys(root).values) + 1, -np.inf)
        np.fmax.at(latest, wanted, as_of)
        timeline = Timeline.of(owners, times, times < latest[owners])
        events = View(linked, join, linked.table(join), timeline.rows, timeline.times)
        return cls(events, timeline, wanted, as_of, is_dated)

    def where(self, chosen: Mask) -> "History":
        """Of the chosen events alone."""
        places, earlier = np.flatnonzero(chosen), np.append(0, np.cumsum(chosen))
        edges = {reach: earlier[edge] for reach, edge in self._edges.items()}
        return History(
            self.events.take(places), self.timeline.take(places), self.wanted, self.as_of, self.is_dated, edges
        )

    def matching(self, codes: Integers, wanted: Integers) -> "History":
        """Each main row sees only those of its events whose code is the one that it wants."""
        size = int(max(codes.max(initial=0), wanted.max(initial=0))) + 1
        theirs, ours = (
            Keys.numbered(np.where((owners == NONE) | (own == NONE), NONE, owners.astype(np.int64) * size + own))
            for owners, own in ((self.timeline.codes, codes), (self.wanted, wanted))
        )
        timeline = Timeline.of(theirs.codes, self.timeline.times)
        return History(self.events.take(timeline.rows), timeline, ours.codes_in(theirs), self.as_of, self.is_dated)

    def locate(self, windows: Iterable[float]) -> None:
        """Finds where these windows start, and where all end. Asking for many at once saves a join for each."""
        if new := sorted({0, *windows} - set(self._edges)):
            times = (self.as_of - np.array(new)[:, None]).ravel()
            edges = self.timeline.ends(np.tile(self.wanted, len(new)), times)
            self._edges |= zip(new, edges.reshape(len(new), len(self.wanted)), strict=True)

    def count(self, window: float | None = None) -> Floats:
        return (self._edge(0) - self._edge(window)).astype(np.float64)

    def first(self) -> Integers:
        """Each main row's earliest event, as a place among `events`, or NONE."""
        return np.where(self.count() > 0, self._edge(None), NONE)

    def last(self) -> Integers:
        return np.where(self.count() > 0, self._edge(0) - 1, NONE)

    def time_of(self, places: Integers) -> Floats:
        return picked(self.events.times, places, np.nan)

    def steps(self, values: Floats) -> Floats:
        """For each event, by how much its value exceeds that of its owner's event before; NaN for the first."""
        return np.where(np.diff(self.timeline.codes, prepend=NONE) == 0, np.diff(values, prepend=0), np.nan)

    def reduce(self, how: np.ufunc, values: Floats, window: float | None, empty: float) -> Floats:
        """`values` has one for each event."""
        ranges = self._ranges_of(window)
        if not len(ranges.bounds):
            return np.zeros(0)
        reduced = how.reduceat(np.append(values, empty), ranges.bounds)[::2]
        return np.where(self.count(window) > 0, reduced[ranges.places], empty)

    def total(self, values: Floats, window: float | None = None) -> Floats:
        return self.reduce(np.add, np.where(np.isnan(values), 0, values), window, 0)

    def mean(self, values: Floats, window: float | None = None) -> Floats:
        blank = np.isnan(values)
        return self.total(values, window) / (self.total(1.0 - blank, window) if blank.any() else self.count(window))

    def fading(self, values: Floats, half_life: float, until: Floats | None = None) -> Floats:
        """A sum in which an event counts half as much for each `half_life` of its age at the as-of time, or `until`."""
        rate, now = np.log(2) / half_life, self.as_of if until is None else until
        total = np.zeros(len(now))
        for sign in (1, -1):
            if (counted := sign * values > 0).any():  # Logarithms keep the sum in range, and need one sign.
                logs = np.where(counted, np.log(np.abs(values)) + self.events.times * rate, -np.inf)
                total += sign * np.exp(self.reduce(np.logaddexp, logs, None, -np.inf) - now * rate)
        return total

    def distinct(self, codes: Integers, window: float | None) -> Floats:
        """An event stands for its value until that comes again or the window passes it: count those still standing."""
        own = self.where(codes != NONE)
        owners, times, codes = own.timeline.codes, own.timeline.times, codes[codes != NONE]
        both = owners.astype(np.int64) * (int(codes.max(initial=0)) + 1) + codes
        order = np.argsort(both, kind="stable")
        again = both[order[1:]] == both[order[:-1]]
        if window is None:
            return own.count() - own.total(np.bincount(order[1:][again], minlength=len(both)).astype(np.float64))
        until = times + window
        until[order[:-1][again]] = np.minimum(until[order[:-1][again]], times[order[1:][again]])
        return (own._edge(0) - Timeline.of(owners, until).ends(self.wanted, self.as_of)).astype(np.float64)

    def _edge(self, reach: float | None) -> Integers:
        """For each main row, the place of its first event since so many seconds before its as-of time, or ever."""
        if reach is not None:
            self.locate([reach])
        elif np.inf not in self._edges:
            self._edges[np.inf] = self.timeline.starts(self.wanted)
        return self._edges[np.inf if reach is None else reach]

    def _ranges_of(self, window: float | None) -> _Ranges:
        if window not in self._ranges:
            size = len(self.timeline.rows) + 1
            different, places = np.unique(self._edge(window) * size + self._edge(0), return_inverse=True)
            self._ranges[window] = _Ranges(np.column_stack(np.divmod(different, size)).ravel(), places)
        return self._ranges[window]
