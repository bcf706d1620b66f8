"""Which figures to offer for a table of events, over which windows, and what to call them.

A lower rank is offered first. The ranks follow what predicts in general, and never the labels at hand.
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
_WINDOWS = 4
_MOST_EVENTS = 2000  # In a window, on average. Beyond that its figures hardly differ between rows, and cost the most.
_LEAST_SHARE = 0.15  # Of the rows that have any event, those that must have one in a window.


class Item(NamedTuple):
    rank: float
    statistic: Statistic
    window: float | None
    words: str  # With {} for the column, and {table}.

    def name(self, table: str, column: str) -> str:
        name = self.words.format(column, table=table)
        if not self.window:
            return name
        hours, days = int(self.window // HOUR), int(self.window // DAY)
        span = counted(days, "day") if days else counted(hours, "hour")
        if self.statistic == "fading":
            return f"{name}, fading by half in {span}"
        return f"{name} in the last {span.removeprefix('1 ')}"


class Windows(NamedTuple):
    recent: list[float]  # The shortest first.
    is_dated: bool = True
    is_busy: bool = False  # As an airport is, where only the latest events matter. A customer's whole past does.
    is_regular: bool = False  # As hourly readings are, whose sums say no more than their means.


def windows_of(history: History) -> Windows:
    if not history.is_dated:
        return Windows([], is_dated=False)
    ever = history.count()
    is_busy, fitting = bool(ever.mean() > _MOST_EVENTS), list[float]()
    for window in _LADDER:
        counts = history.count(window)
        if (fitting and counts.mean() > _MOST_EVENTS) or (not is_busy and counts.sum() > 0.9 * ever.sum()):
            break
        if np.mean(counts[ever > 0] > 0) >= _LEAST_SHARE and (window >= DAY or counts.mean() >= 0.5):
            fitting.append(window)
    if not fitting:
        return Windows([])
    spread = np.unique(np.linspace(0, len(fitting) - 1, _WINDOWS).round().astype(int))
    recent = fitting[:_WINDOWS] if is_busy else [fitting[place] for place in spread]
    counts = history.count(recent[-1])
    return Windows(recent, True, is_busy, bool(counts.std() < 0.15 * counts.mean()))


def of_single_rows(is_dated: bool) -> Iterator[Item]:
    yield Item(0, "count", None, "number of {table}")
    if is_dated:
        yield Item(0, "recency", None, "days since the latest of {table}")


def of_rows(windows: Windows) -> Iterator[Item]:
    recent = windows.recent
    if not windows.is_busy:
        yield Item(0, "count", None, "number of {table}")
    if not windows.is_dated:
        return
    yield Item(3 * windows.is_busy, "recency", None, "days since the latest of {table}")
    yield from (Item(3 * windows.is_regular, "count", window, "{table}") for window in reversed(recent))
    if windows.is_busy:
        yield from (Item(1, "count_weekly", window, "{table}, against a week earlier,") for window in recent[:2])
    yield from (Item(2.5, "count_trend", window, "change in the number of {table}") for window in _middle(recent))
    if not windows.is_busy:
        yield from (Item(0.5, "fading", window, "days with {table}") for window in recent[-2:])
        yield Item(1, "age", None, "days since the first of {table}")
        yield Item(1, "months", None, "months with {table}")
        yield Item(1, "days", None, "days with {table}")
        yield Item(1.5, "overdue", None, "time since the latest of {table}, in usual gaps")
        yield Item(1.5, "gap", None, "days between {table}")
        yield from (Item(2.5, "days", window, "days with {table}") for window in recent if window > DAY)


def of_amount(windows: Windows, is_skewed: bool) -> Iterator[Item]:
    recent, total = windows.recent, 3 * windows.is_regular

    def mean(rank: float, window: float | None) -> Iterator[Item]:
        yield Item(rank + 1.5 * is_skewed, "mean", window, "average {} of {table}")
        if is_skewed:
            yield Item(rank, "typical", window, "typical {} of {table}")

    if windows.is_dated:
        yield Item(0.5 if windows.is_regular or not windows.is_busy else 3, "last", None, "latest {} of {table}")
    for place, window in enumerate(recent):
        yield from mean(
            place / 5 + windows.is_regular if windows.is_busy else 2 if window in _middle(recent) else 2.5, window
        )
        yield Item(total + (2 if window in _middle(recent) else 3), "sum", window, "total {} of {table}")
    yield from (
        Item(2.5 - windows.is_regular, "trend", window, "change in {} of {table}") for window in _middle(recent)
    )
    longest = recent[-1] if windows.is_busy else None
    if not windows.is_busy:
        yield from mean(0, None)
        yield Item(total + 1, "sum", None, "total {} of {table}")
        yield from (Item(total + 1, "fading", window, "total {} of {table}") for window in recent[-1:])
    yield Item(2, "max", longest, "highest {} of {table}")
    yield Item(2, "min", longest, "lowest {} of {table}")
    yield Item(3, "spread", longest, "spread of {} of {table}")


def of_condition(windows: Windows, _: bool) -> Iterator[Item]:
    recent, share = windows.recent, "share of {table} with {}"
    if windows.is_busy:
        yield from (Item(0.5 + place / 3, "mean", window, share) for place, window in enumerate(recent))
        return
    yield Item(0.5, "mean", None, share)
    yield from (Item(0.5, "fading", window, "{table} with {}") for window in recent[-1:])
    yield from (Item(1.5, "mean", window, share) for window in _middle(recent))
    yield from (Item(2, "sum", window, "{table} with {}") for window in [*_middle(recent), None][:1])


def of_labels(windows: Windows, _: bool) -> Iterator[Item]:
    if not windows.is_busy:
        yield Item(1.5, "distinct", None, "different {} of {table}")
    yield from (Item(3, "distinct", window, "different {} of {table}") for window in _middle(windows.recent))


def _middle(recent: list[float]) -> list[float]:
    return recent[(len(recent) - 1) // 2 :][:1] if recent else []
