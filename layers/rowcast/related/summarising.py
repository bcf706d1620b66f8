"""Working out a recipe's columns for a batch of main rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from rowcast.related.history import History
from rowcast.related.joining import END_OF_DAY, Indexed, Linked, View, known_from
from rowcast.related.keys import NONE, Keys, picked
from rowcast.related.recipe import Operand, Summary
from rowcast.tables.columns import Coded, Column, Floats, Numeric
from rowcast.tables.parsing.dates import DAY
from rowcast.tables.table import Table, name_words

_PLANNED = re.compile(r"due|deadline|expir.*|schedul.*|planned|expected|estimated|promised")


def is_planned(name: str) -> bool:
    """Whether a date of this name is known before it comes."""
    return any(map(_PLANNED.fullmatch, name_words(name)))


class Batch:
    def __init__(self, linked: Linked, main: Indexed, is_dated: bool) -> None:
        self.linked, self._main = linked, main.table
        as_of, rows = linked.recipe.as_of, main.table.rows
        times = main.numbers(as_of) if as_of and is_dated else np.full(rows, np.inf)
        self.view = View(linked, None, main, np.arange(rows), times)
        self._histories: dict[int, History] = {}
        self._measured: tuple[object, Floats] = None, np.zeros(0)

    def history(self, join: int) -> History:
        if join not in self._histories:
            self._histories[join] = History(self.view, join)
        return self._histories[join]

    def widened(self, summaries: Sequence[Summary], columns: Sequence[Column]) -> Table:
        """The main table with these columns, which replace any of the same name."""
        names = [one.name for one in summaries]
        main = self._main.only([at for at, name in enumerate(self._main.names) if name not in names])
        return replace(main, names=[*main.names, *names], columns=[*main.columns, *columns])

    def columns(self, summaries: Sequence[Summary]) -> list[Column]:
        in_turn = sorted(summaries, key=lambda one: (one.join, one.operands, one.category or "", one.above is None))
        made = {one.name: self._column(one) for one in in_turn}  # Thus each measure is read once.
        return [made[one.name] for one in summaries]

    def _column(self, summary: Summary) -> Column:
        if self.linked.recipe.joins[summary.join].role == "lookup":
            return self._value(self.view, summary.operands[0])
        history = self.history(summary.join)
        if summary.statistic == "value":
            return self._value(history.events.take(history.last()), summary.operands[0])
        with np.errstate(all="ignore"):
            values = self._of_measure(history, summary) if summary.operands else self._of_times(history, summary)
        return Numeric(np.where(np.isnan(history.as_of) | np.isinf(values), np.nan, _tidied(values)))

    def _value(self, view: View, operand: Operand) -> Column:
        if self.linked.field(operand):
            return Numeric(_tidied(self._numbers(view, operand, self.view.times)))
        rows = view.rows(operand.join)
        found, places = np.unique(rows[rows != NONE], return_inverse=True)
        cells = self.linked.table(operand.join).column(operand.column).take(found).coded()
        own = Coded.of([*cells.values, ""])
        codes = np.full(len(rows), own.codes[-1])
        codes[rows != NONE] = own.codes[cells.codes[places]]
        return Coded(own.values, codes).take(np.arange(len(rows)))

    def _numbers(self, view: View, operand: Operand, now: Floats) -> Floats:
        """A date becomes the days from it until `now`. One that has not come yet is unknown, unless it is a plan."""
        field, values = self.linked.field(operand), view.numbers(operand)
        if field is None or field.kind != "date":
            return values
        if not self.linked.recipe.as_of:
            return np.asarray(1970 + values / (365.25 * DAY))
        known = picked(known_from(self.linked.table(operand.join), field, True), view.rows(operand.join), np.nan)
        has_come = known < now if now is self.view.times else known <= now
        return np.where(has_come | is_planned(operand.column), np.floor(now / DAY) - np.floor(values / DAY), np.nan)

    def _of_times(self, history: History, summary: Summary) -> Floats:
        window, times = summary.window, history.events.times
        is_first = np.diff(history.owners, prepend=NONE) != 0
        match summary.statistic:
            case "count":
                return history.count(window)
            case "count_weekly" if window:
                return (1 + history.count(window)) / (1 + history.count(7 * DAY + window) - history.count(7 * DAY))
            case "count_trend":
                return 2 * history.count(window) - history.count(window and 2 * window)
            case "fading" if window:
                days = np.floor(times / DAY)
                return history.fading(1.0 * ((np.diff(days, prepend=0) != 0) | is_first), window)
            case "days" | "months":
                unit = "datetime64[D]" if summary.statistic == "days" else "datetime64[M]"
                days = np.floor(times).astype("datetime64[s]").astype(unit).astype(np.int64)
                return history.distinct(days - days.min(initial=0), window)
        first, last = history.time_of(history.first()), history.time_of(history.last())
        shift = END_OF_DAY * self.linked.recipe.joins[summary.join].whole_days
        if summary.statistic in ("recency", "age"):
            return np.asarray(history.as_of - (last if summary.statistic == "recency" else first) + shift) / DAY
        later = (np.diff(times, prepend=-np.inf) > 0) & ~is_first
        gap = (last - first) / history.reduce(np.add, later.astype(np.float64), None, 0)
        return np.asarray(gap / DAY if summary.statistic == "gap" else (history.as_of - last + shift) / gap)

    def _of_measure(self, history: History, summary: Summary) -> Floats:
        window = summary.window
        if summary.statistic == "distinct":
            return history.distinct(history.events.keys(summary.operands[0]), window)
        values = self._measure(history, summary)

        def total(of: Floats, within: float | None) -> Floats:
            return history.reduce(np.add, np.where(np.isnan(of), 0, of), within, 0)

        def mean(of: Floats, within: float | None) -> Floats:
            blank = np.isnan(of)
            return total(of, within) / (total(1.0 - blank, within) if blank.any() else history.count(within))

        match summary.statistic:
            case "sum":
                return total(values, window)
            case "mean":
                return mean(values, window)
            case "typical":  # A mean that a few extreme values do not sway.
                return np.sinh(mean(np.arcsinh(values), window))
            case "fading" if window:
                return history.fading(values, window)
            case "min" | "max":
                return history.reduce(np.fmin if summary.statistic == "min" else np.fmax, values, window, np.nan)
            case "spread":
                squares = mean(np.square(values), window)
                variance = squares - np.square(mean(values, window))
                return np.sqrt(np.where(variance < 1e-12 * squares, 0, variance))
            case "trend":
                return mean(values, window) - mean(values, window and 4 * window)
        return picked(values, history.last(), np.nan)

    def _measure(self, history: History, summary: Summary) -> Floats:
        """One number for each event."""
        events, what = history.events, (summary.join, summary.operands, summary.category, summary.above)
        if self._measured[0] != what:
            if summary.category is None:
                values = reduce(np.multiply, (self._numbers(events, one, events.times) for one in summary.operands))
                if summary.above is not None:
                    values = np.where(np.isnan(values), np.nan, values > summary.above)
            else:
                (operand,) = summary.operands
                keys = self.linked.table(operand.join).keys(operand.column)
                codes = events.keys(operand)
                values = (codes == Keys.of(Coded.of([summary.category])).codes_in(keys)[0]) * 1.0 * (codes != NONE)
            self._measured = what, values
        return self._measured[1]


def _tidied(values: Floats) -> Floats:
    """Without the rounding errors of a sum, which reasons would show. Large numbers have none to speak of."""
    with np.errstate(all="ignore"):
        return np.where((np.abs(values) < 1e9) & (np.abs(values) > 1e-3), values.round(7), values)
