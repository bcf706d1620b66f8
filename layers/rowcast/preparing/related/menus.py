"""Which figures to offer for a table of events, over which windows, and what to call them.

A lower rank is offered first. The ranks follow what predicts in general, and never the labels at hand. From `SPARE`
on, a figure is made only if the search shows that it helps.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rowcast.errors import counted
from rowcast.related.freshness import HOUR
from rowcast.related.history import History
from rowcast.related.recipe import Statistic
from rowcast.tables.parsing.dates import DAY

_LADDER = [HOUR * hours for hours in (1, 3, 8)] + [DAY * days for days in (1, 3, 7, 14, 30, 90, 180, 365, 730, 1825)]
SPARE = 4
_WINDOWS = 4
_MOST_EVENTS = 2000  # In a window, on average. Beyond that its figures hardly differ between rows, and cost the most.
_NORMAL = 3, 7  # Times the longest window of a busy table, over which it shows what is normal at present.
_LEAST_SHARE = 0.15  # Of the rows that have any event, those that must have one in a window.
_USUAL_SHARE, _USUAL_EVENTS = 0.6, 3  # Likewise in the usual window, and its events on average.
_RECENCY, _SHARE, _LATEST = "days since the latest of {table}", "share of {table}", "latest {} of {table}"
_TOTAL, _MEAN, _TYPICAL = "total {} of {table}", "average {} of {table}", "typical {} of {table}"


class Item(NamedTuple):
    rank: float
    statistic: Statistic
    window: float | None
    words: str  # With {} for the column, and {table}.

    def name(self, table: str, column: str) -> str:
        name = self.words.format(column, table=table).replace("total total", "sum of total")
        if not self.window:
            return name
        hours, days = int(self.window // HOUR), int(self.window // DAY)
        span = counted(days, "day") if days else counted(hours, "hour")
        if self.statistic in ("fading", "fading_typical"):
            return f"{name}, fading by half in {span}"
        return f"{name} in the last {span.removeprefix('1 ')}"


class Windows(NamedTuple):
    recent: list[float]  # The shortest first.
    usual: list[float]  # Of those, the shortest in which most have a few events; none if there are no windows.
    is_dated: bool = True
    is_busy: bool = False  # As an airport is, where only the latest events matter. A customer's whole past does.
    is_regular: bool = False  # As hourly readings are, whose sums say no more than their means.

    def each(self, usual: float, other: float) -> Iterator[tuple[float, float]]:
        """Each window after its rank."""
        return ((usual if window in self.usual else other, window) for window in reversed(self.recent))


def windows_of(history: History) -> Windows:
    if not history.is_dated:
        return Windows([], [], is_dated=False)
    history.locate(_LADDER)
    ever = history.count()
    is_busy, fitting = bool(ever.mean() > _MOST_EVENTS), list[float]()
    for window in _LADDER:
        counts = history.count(window)
        if (fitting and counts.mean() > _MOST_EVENTS) or (not is_busy and counts.sum() > 0.9 * ever.sum()):
            break
        if np.mean(counts[ever > 0] > 0) >= _LEAST_SHARE and (window >= DAY or counts.mean() >= 0.5):
            fitting.append(window)
    if not fitting:
        return Windows([], [])
    spread = np.unique(np.linspace(0, len(fitting) - 1, _WINDOWS).round().astype(int))
    recent = fitting[:_WINDOWS] if is_busy else [fitting[place] for place in spread]
    held = {window: history.count(window)[ever > 0] for window in recent}
    full = [one for one in recent if np.mean(held[one] > 0) >= _USUAL_SHARE and held[one].mean() >= _USUAL_EVENTS]
    counts = history.count(recent[-1])
    return Windows(recent, full[:1] or recent[-1:], True, is_busy, bool(counts.std() < 0.15 * counts.mean()))


def of_single_rows(is_dated: bool) -> Iterator[Item]:
    yield Item(0, "count", None, "number of {table}")
    if is_dated:
        yield Item(0, "recency", None, _RECENCY)


def of_rows(windows: Windows, has_days: bool, has_hours: bool) -> Iterator[Item]:
    recent = windows.recent
    if not windows.is_busy:
        yield Item(0, "count", None, "number of {table}")
    if not windows.is_dated:
        return
    yield Item(3 * windows.is_busy, "recency", None, _RECENCY)
    yield from (Item(3 * windows.is_regular, "count", window, "{table}") for window in reversed(recent))
    for rank, window in windows.each(2.5, SPARE):
        yield Item(rank, "count_trend", window, "change in the number of {table}")
    if windows.is_busy:
        rank = SPARE if windows.is_regular else 1
        yield from (Item(rank, "count_weekly", window, "{table}, against a week earlier,") for window in recent[:2])
        return
    yield from (Item(0.5, "fading", window, "days with {table}") for window in recent[-2:])
    yield Item(1, "age", None, "days since the first of {table}")
    yield Item(1, "months", None, "months with {table}")
    yield Item(1, "days", None, "days with {table}")
    yield Item(1.5, "overdue", None, "time since the latest of {table}, in usual gaps")
    yield Item(1.5, "gap", None, "days between {table}")
    yield Item(2.5, "irregularity", None, "unevenness of the gaps between {table}")
    yield Item(3, "longest_gap", None, "most days between {table}")
    if has_days:
        yield Item(2, "weekend", None, "share of {table} at weekends")
    if has_hours:
        yield Item(1.5, "hour", None, "usual hour of {table}")
    yield from (Item(2.5, "days", window, "days with {table}") for window in recent if window > DAY)
    yield from (Item(SPARE, "part", window, "share of all {table} that are") for window in recent)


def of_amount(windows: Windows, is_skewed: bool) -> Iterator[Item]:
    recent, total = windows.recent, 3 * windows.is_regular

    def mean(rank: float, window: float | None) -> Iterator[Item]:
        yield Item(rank + (1.5 + windows.is_busy) * is_skewed, "mean", window, _MEAN)
        if is_skewed:
            yield Item(rank, "typical", window, _TYPICAL)

    if windows.is_dated:
        rank = 0.5 if windows.is_regular else 3 if windows.is_busy else 1.5
        yield Item(rank, "last", None, _LATEST)
    for place, (rank, window) in enumerate(reversed(list(windows.each(2, 3)))):
        yield from mean(place / 5 + windows.is_regular if windows.is_busy else rank if place else 2, window)
        yield Item(total + rank, "sum", window, _TOTAL)
    for rank, window in windows.each(2.5 - windows.is_regular, SPARE):
        yield Item(rank, "trend", window, "change in {} of {table}")
        yield Item(SPARE + total, "sum_trend", window, "change in total {} of {table}")
    if windows.is_busy:
        for times in _NORMAL:
            yield from mean(0.5 + 2 * windows.is_regular, times * recent[-1])
    else:
        yield from mean(0, None)
        yield Item(total + 1, "sum", None, _TOTAL)
        for rank, window in windows.each(1, SPARE):
            yield Item(total + rank, "fading", window, _TOTAL)
            yield Item(rank, "fading_typical", window, _TYPICAL)
            yield Item(SPARE + total, "part", window, "share of all {} of {table} that is")
        if windows.is_dated:
            yield Item(total + 2.5, "daily", None, "{} on a day with {table}")
            yield Item(SPARE, "first", None, "first {} of {table}")
    longest = recent[-1] if windows.is_busy else None
    for span in dict.fromkeys([longest, *recent]):
        later = SPARE * (span != longest)
        yield Item(later or 2 + windows.is_busy, "max", span, "highest {} of {table}")
        yield Item(later or 2 + windows.is_busy, "min", span, "lowest {} of {table}")
        yield Item(later or 3, "spread", span, "spread of {} of {table}")


def of_weighted(windows: Windows) -> Iterator[Item]:
    if not windows.is_busy:
        yield Item(0.5, "weighted", None, _MEAN)
    yield from (Item(rank, "weighted", window, _MEAN) for rank, window in windows.each(2.5, SPARE))


def of_condition(windows: Windows) -> Iterator[Item]:
    """The table is then only the rows that meet it."""
    if windows.is_busy:
        yield from (Item(0.5 + place / 3, "share", window, _SHARE) for place, window in enumerate(windows.recent))
        yield from (Item(SPARE, "count", window, "{table}") for window in windows.recent)
    else:
        yield Item(0.5, "share", None, _SHARE)
        yield Item(2 if windows.is_dated else 1, "count", None, "number of {table}")
        yield from (Item(1, "fading", window, "days with {table}") for window in windows.usual)
        yield from (Item(rank, "share", window, _SHARE) for rank, window in windows.each(2, SPARE))
        yield from (Item(rank, "count", window, "{table}") for rank, window in windows.each(2.5, SPARE))
    if windows.is_dated:
        yield Item(1 + 2 * windows.is_busy, "recency", None, _RECENCY)


def of_amount_under_condition(windows: Windows) -> Iterator[Item]:
    if not windows.is_busy:
        yield Item(0, "mean", None, _MEAN)
        yield Item(1, "sum", None, _TOTAL)
        yield Item(SPARE, "share", None, "share of all {} in {table}")
    if windows.is_dated:
        yield Item(0.5 + 2 * windows.is_busy, "last", None, _LATEST)
    for window in windows.recent if windows.is_busy else windows.usual:
        yield Item(0 if windows.is_busy else SPARE, "mean", window, _MEAN)
        yield Item(SPARE, "sum", window, _TOTAL)


def of_labels(windows: Windows) -> Iterator[Item]:
    if not windows.is_busy:
        yield Item(1.5, "distinct", None, "different {} of {table}")
    for rank, window in windows.each(3, SPARE + 1):
        yield Item(rank, "distinct", window, "different {} of {table}")
