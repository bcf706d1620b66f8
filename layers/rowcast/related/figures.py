"""The statistics of each main row's earlier events: of when they happened, and of a number that each has."""

import numpy as np

from rowcast.related.clocks import INSTANT, months_of
from rowcast.related.history import History
from rowcast.related.keys import picked
from rowcast.related.recipe import Statistic, Summary
from rowcast.tables.columns import Floats
from rowcast.tables.parsing.dates import DAY

_WEEK = 7 * DAY
_TREND_WINDOWS = 4  # A mean is compared with that over so many times its window.
_EPOCH_WEEKDAY, _SATURDAY = 3, 5


def reaches_of(summary: Summary) -> list[float]:
    """The seconds before the as-of time at which a summary's ranges start or end."""
    if not (window := summary.window) or summary.statistic in ("fading", "fading_typical"):
        return []
    further: dict[Statistic, list[float]] = {
        "count_weekly": [_WEEK, _WEEK + window],
        "count_trend": [2 * window],
        "sum_trend": [2 * window],
        "trend": [_TREND_WINDOWS * window],
    }
    return [window, *further.get(summary.statistic, [])]


def of_times(history: History, statistic: Statistic, window: float | None, whole_days: bool) -> Floats:
    times = history.events.times
    match statistic:
        case "count" | "share":
            return history.count(window)
        case "part":
            return history.count(window) / history.count()
        case "count_weekly" if window:
            return (1 + history.count(window)) / (1 + history.count(_WEEK + window) - history.count(_WEEK))
        case "count_trend" if window:
            return 2 * history.count(window) - history.count(2 * window)
        case "fading" if window:
            return history.fading(1.0 * (history.steps(times // DAY) != 0), window)
        case "days":
            return _periods(history, times // DAY, window)
        case "months":
            return _periods(history, months_of(times), window)
        case "hour":
            return history.mean(times % DAY / 3600, window)
        case "weekend":
            return history.mean(1.0 * ((times // DAY + _EPOCH_WEEKDAY) % 7 >= _SATURDAY), window)
    since = history.as_of - history.time_of(history.first() if statistic == "age" else history.last())
    since = (since + (DAY - INSTANT) * whole_days) / DAY
    if statistic in ("recency", "age"):
        return since
    gaps = history.steps(times) / DAY
    gaps[gaps == 0] = np.nan  # The lines of one order are one event.
    match statistic:
        case "gap":
            return history.mean(gaps)
        case "longest_gap":
            return history.reduce(np.fmax, gaps, None, np.nan)
        case "irregularity":
            return _spread(history, gaps, None) / history.mean(gaps)
        case "overdue":
            return since / history.mean(gaps)
    raise ValueError(f"{statistic} is no statistic of times")


def of_numbers(history: History, statistic: Statistic, window: float | None, factors: list[Floats]) -> Floats:
    """Each event's number is the product of its `factors`."""
    values = np.prod(factors, axis=0) if len(factors) > 1 else factors[0]
    match statistic:
        case "sum" | "share":
            return history.total(values, window)
        case "part":
            return history.total(values, window) / history.total(values)
        case "daily":
            return history.total(values, window) / _periods(history, history.events.times // DAY, window)
        case "mean":
            return history.mean(values, window)
        case "weighted":
            return history.total(values, window) / history.total(np.where(np.isnan(values), 0, factors[0]), window)
        case "typical":  # A mean that a few extreme values do not sway.
            return np.sinh(history.mean(np.arcsinh(values), window))
        case "fading" if window:
            return history.fading(values, window)
        case "fading_typical" if window:
            latest = history.time_of(history.last())
            weights = history.fading(1.0 - np.isnan(values), window, latest)
            return np.sinh(history.fading(np.arcsinh(values), window, latest) / weights)
        case "min" | "max":
            return history.reduce(np.fmin if statistic == "min" else np.fmax, values, window, np.nan)
        case "spread":
            return _spread(history, values, window)
        case "trend" if window:
            return history.mean(values, window) - history.mean(values, _TREND_WINDOWS * window)
        case "sum_trend" if window:
            return 2 * history.total(values, window) - history.total(values, 2 * window)
        case "first" | "last":
            return picked(values, history.first() if statistic == "first" else history.last(), np.nan)
    raise ValueError(f"{statistic} is no statistic of numbers")


def _periods(history: History, periods: Floats, window: float | None) -> Floats:
    """How many different ones have an event. The window's first event counts, though it may not open its period."""
    opens = 1.0 * (history.steps(periods) != 0)
    count = history.count(window)
    first = np.where(count > 0, history.last() + 1 - count.astype(np.int64), history.last())
    return np.where(count > 0, history.total(opens, window) + 1 - picked(opens, first, 1), 0)


def _spread(history: History, values: Floats, window: float | None) -> Floats:
    squares = history.mean(np.square(values), window)
    variance = squares - np.square(history.mean(values, window))
    return np.sqrt(np.where(variance < 1e-12 * squares, 0, variance))
