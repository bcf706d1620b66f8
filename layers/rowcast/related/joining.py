"""Following a recipe's joins, from the main table's rows to the related rows that each of them may see."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from rowcast.columns.base import Field
from rowcast.columns.number import NumberField
from rowcast.columns.spelling import settled
from rowcast.related import clocks
from rowcast.related.keys import NONE, Keys, picked
from rowcast.related.recipe import Join, Operand, Period, Recipe, key_columns
from rowcast.related.timeline import Timeline
from rowcast.tables.cells import written
from rowcast.tables.columns import Column, Floats, Instants, Integers
from rowcast.tables.parsing.dates import DAY
from rowcast.tables.table import Table


class Indexed:
    """A table that reads each of its columns once."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.keys: Callable[[str], Keys] = cache(self._keys)
        self._numbers: dict[str, tuple[Field, Floats]] = {}

    def _keys(self, name: str) -> Keys:
        if len(columns := key_columns(name)) == 1:
            return Keys.of(self.column(name))
        return Keys.together(list(map(self.keys, columns)), self.table.rows)

    def column(self, name: str) -> Column:
        return self.table.columns[self.table.position(name)]

    def numbers(self, field: Field) -> Floats:
        """A column of numbers or dates, with NaN for what is none."""
        if field.name not in self._numbers or self._numbers[field.name][0] is not field:
            position = self.table.position(field.name)
            (reader,) = settled([field], [position], self.table)
            values = np.asarray(reader.read(self.table.columns[position]).array, dtype=np.float64)
            absurd = np.abs(values) >= 1e100
            self._numbers[field.name] = field, np.where(absurd, np.nan, values) if absurd.any() else values
        return self._numbers[field.name][1]


class Events(NamedTuple):
    """For each row of a table of events."""

    owners: Integers  # Whose it is: a code among the keys of `root`, the join that ties it to the main table.
    times: Floats  # From when it counts: NaN for never, and minus infinity for always.
    root: int


class Linked:
    """A recipe with its tables. What it works out here holds for any batch of main rows."""

    def __init__(self, recipe: Recipe, tables: Mapping[str, Indexed]) -> None:
        self.recipe, self._tables = recipe, tables
        self._times: dict[tuple[str, str | None, Period | None], Floats] = {}

    def table(self, index: int) -> Indexed:
        return self._tables[self.recipe.joins[index].table]

    def keys(self, index: int) -> Keys:
        return self.table(index).keys(self.recipe.joins[index].key)

    def field(self, operand: Operand) -> Field | None:
        return self.recipe.joins[operand.join].fields.get(operand.column)

    def times(self, index: int) -> Floats:
        join = self.recipe.joins[index]
        if (key := (join.table, join.time, join.period)) not in self._times:
            self._times[key] = self._known_from(self.table(index), join)
        return self._times[key]

    def _known_from(self, table: Indexed, join: Join) -> Floats:
        if join.time is None:
            return np.full(table.table.rows, -np.inf)
        if join.time in join.fields:
            return known_from(table, join.fields[join.time], join.period)
        parts = [table.numbers(NumberField(name=name)) for name in key_columns(join.time)]
        if self.recipe.step:
            return clocks.from_steps(parts[0], self.recipe.step)
        return clocks.end_of(clocks.from_parts(parts), clocks.PARTS[len(parts) - 1])

    def events(self, index: int) -> Events:
        """Events under others, as an order's lines are, belong to the same owner and count no earlier."""
        join = self.recipe.joins[index]
        if join.parent is None or self.recipe.anchor(index) is None:
            return Events(self.keys(index).codes, self.times(index), index)
        above, keys = self.events(join.parent), self.table(join.parent).keys(join.parent_key)
        latest_first = np.argsort(above.times, kind="stable")[::-1]
        earliest = np.full(len(keys.values) + 1, NONE)
        earliest[keys.codes[latest_first]] = latest_first
        rows = picked(earliest[:-1], self.keys(index).codes_in(keys), NONE)
        times = np.maximum(picked(above.times, rows, np.nan), self.times(index))
        return Events(picked(above.owners, rows, NONE), times, above.root)


class View:
    """Some rows of one table, each at a time, with the rows that lookups add to them."""

    def __init__(self, linked: Linked, join: int | None, table: Indexed, rows: Integers, times: Floats) -> None:
        self.linked, self.join, self.times, self._table = linked, join, times, table
        self._rows = {join: rows}

    def take(self, places: Integers) -> "View":
        rows, times = picked(self._rows[self.join], places, NONE), picked(self.times, places, np.nan)
        return View(self.linked, self.join, self._table, rows, times)

    def codes(self, index: int) -> Integers:
        """Each row's key into a join's table, as a code among that table's keys."""
        join = self.linked.recipe.joins[index]
        parent = self._table if join.parent is None else self.linked.table(join.parent)
        return picked(parent.keys(join.parent_key).codes_in(self.linked.keys(index)), self.rows(join.parent), NONE)

    def rows(self, index: int | None) -> Integers:
        """The row that a lookup gives each: of those with its key, the last that is not later."""
        if index is not None and index not in self._rows:
            keys, times, wanted = self.linked.keys(index), self.linked.times(index), self.codes(index)
            if self.linked.recipe.joins[index].time is None:
                last = np.full(len(keys.values) + 1, NONE)
                last[keys.codes] = np.arange(len(keys.codes))
                self._rows[index] = picked(last[:-1], wanted, NONE)
            else:
                timeline = Timeline.of(keys.codes, times, np.isin(keys.codes, wanted))
                ends = timeline.ends(wanted, self.times, inclusive=True)
                latest = np.where(ends > timeline.starts(wanted), ends - 1, NONE)
                self._rows[index] = picked(timeline.rows, latest, NONE)
        return self._rows[index]

    def numbers(self, operand: Operand) -> Floats:
        field = self.linked.recipe.joins[operand.join].fields[operand.column]
        return picked(self.linked.table(operand.join).numbers(field), self.rows(operand.join), np.nan)

    def keys(self, operand: Operand) -> Integers:
        return picked(self.linked.table(operand.join).keys(operand.column).codes, self.rows(operand.join), NONE)


def known_from(table: Indexed, field: Field, period: Period | None) -> Floats:
    """A row with only a date counts from the end of that day, or of the period that it stands for."""
    times, column = table.numbers(field), table.column(field.name)
    midnight = np.flatnonzero(times % DAY == 0)
    if not period:
        if isinstance(column, Instants):
            return times
        cells = column.take(midnight).coded()
        midnight = midnight[np.array([":" not in written(cell) for cell in cells.values], dtype=bool)[cells.codes]]
    times = times.copy()
    times[midnight] = clocks.end_of(times[midnight], period or "day")
    return times
