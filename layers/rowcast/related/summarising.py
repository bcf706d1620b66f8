"""Working out a recipe's columns for a batch of main rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from rowcast.related import figures
from rowcast.related.history import History
from rowcast.related.joining import Indexed, Linked, View, known_from
from rowcast.related.keys import NONE, Keys, picked
from rowcast.related.recipe import Condition, Operand, Summary
from rowcast.tables.columns import Coded, Column, Floats, Numeric
from rowcast.tables.parsing.dates import DAY
from rowcast.tables.table import Table, name_words

_DIGITS = 5
_PLANNED = re.compile(r"due|deadline|expir.*|schedul.*|planned|expected|estimated|promised")


def is_planned(name: str) -> bool:
    """Whether a date of this name is known before it comes."""
    return any(map(_PLANNED.fullmatch, name_words(name)))


class Batch:
    def __init__(self, linked: Linked, main: Indexed, is_dated: bool) -> None:
        self.linked, self.main = linked, main
        as_of, rows = linked.recipe.as_of, main.table.rows
        times = main.numbers(as_of) * (linked.recipe.step or 1) if as_of and is_dated else np.full(rows, np.inf)
        self.view = View(linked, None, main, np.arange(rows), times)
        self._histories: dict[int, History] = {}

    def history(self, join: int) -> History:
        if join not in self._histories:
            self._histories[join] = History.of(self.view, join)
        return self._histories[join]

    def widened(self, summaries: Sequence[Summary], columns: Sequence[Column]) -> Table:
        """The main table with these columns, which replace any of the same name."""
        names = [one.name for one in summaries]
        main = self.main.table.only([at for at, name in enumerate(self.main.table.names) if name not in names])
        return replace(main, names=[*main.names, *names], columns=[*main.columns, *columns])

    def columns(self, summaries: Sequence[Summary]) -> list[Column]:
        made = {summary.name: column for summary, column in self.each(summaries)}
        return [made[one.name] for one in summaries]

    def each(self, summaries: Sequence[Summary]) -> Iterator[tuple[Summary, Column]]:
        """In an order in which each condition is tested once, and each number read once under it."""
        in_turn = sorted(summaries, key=lambda one: (one.join, str(one.where), one.operands))
        for (join, where), alike in groupby(in_turn, key=lambda one: (one.join, one.where)):
            if self.linked.recipe.joins[join].role == "lookup":
                yield from ((one, self._value(self.view, one.operands[0])) for one in alike)
                continue
            reaches = {reach for one in summaries if one.join == join for reach in figures.reaches_of(one)}
            (history := self.history(join)).locate(reaches)
            if where:
                (history := self.under(history, where)).locate(reaches)
            for operands, same in groupby(alike, key=lambda one: one.operands):
                factors = self._factors(history, operands)
                yield from ((one, self._column(history, one, factors)) for one in same)

    def under(self, history: History, where: Condition) -> History:
        """Of the events that meet the condition."""
        events, operand = history.events, where.operand
        if where.above is not None:
            return history.where(events.numbers(operand) > where.above)
        if where.below is not None:
            return history.where(events.numbers(operand) < where.below)
        keys = self.linked.table(operand.join).keys(operand.column)
        if where.same_as is not None:
            join, name = where.same_as
            own = (self.main if join is None else self.linked.table(join)).keys(name)
            return history.matching(events.keys(operand), picked(own.codes_in(keys), self.view.rows(join), NONE))
        (code,) = Keys.of(Coded.of([where.category or ""])).codes_in(keys)
        return history.where((events.keys(operand) == code) & (code != NONE))

    def _factors(self, history: History, operands: list[Operand]) -> list[Floats]:
        """Of each event. Categories have none."""
        return [self._numbers(history.events, one, history.events.times) for one in operands if self.linked.field(one)]

    def _column(self, history: History, summary: Summary, factors: list[Floats]) -> Column:
        if summary.statistic == "value":
            return self._value(history.events.take(history.last()), summary.operands[0])
        with np.errstate(all="ignore"):
            values = self._figure(history, summary, factors)
            if summary.statistic == "share":
                whole = self.history(summary.join)
                values = values / self._figure(whole, summary, self._factors(whole, summary.operands))
        return Numeric(np.where(np.isnan(history.as_of) | np.isinf(values), np.nan, _tidied(values)))

    def _figure(self, history: History, summary: Summary, factors: list[Floats]) -> Floats:
        if summary.statistic == "distinct":
            return history.distinct(history.events.keys(summary.operands[0]), summary.window)
        if factors:
            return figures.of_numbers(history, summary.statistic, summary.window, factors)
        whole_days = self.linked.recipe.joins[summary.join].period is not None
        return figures.of_times(history, summary.statistic, summary.window, whole_days)

    def _value(self, view: View, operand: Operand) -> Column:
        if self.linked.field(operand):
            return Numeric(self._numbers(view, operand, self.view.times))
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
        known = picked(known_from(self.linked.table(operand.join), field, "day"), view.rows(operand.join), np.nan)
        has_come = known < now if now is self.view.times else known <= now
        return np.where(has_come | is_planned(operand.column), np.floor(now / DAY) - np.floor(values / DAY), np.nan)


def _tidied(values: Floats) -> Floats:
    """To the cent or to five digits, whichever is finer, since reasons and the form show them."""
    with np.errstate(all="ignore"):
        scale = 10 ** np.maximum(2, _DIGITS - 1 - np.floor(np.log10(np.abs(values))))
        return np.where((np.abs(values) < 1e12) & (np.abs(values) > 1e-12), np.rint(values * scale) / scale, values)
