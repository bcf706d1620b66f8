"""Reading a target's cells as numbers. An input's gap costs little, but rows that are left out here bias the mean."""

from collections import Counter
from dataclasses import replace

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.inference import kind_of, type_table
from rowcast.columns.number import NumberField
from rowcast.errors import InputError, counted, listed, quoted
from rowcast.preparing.amounts.codes import MOST_CLASSES
from rowcast.tables.cells import Cell, is_placeholder, key
from rowcast.tables.columns import Coded, Floats
from rowcast.tables.parsing import numbers
from rowcast.tables.parsing.durations import elapsed_minutes
from rowcast.tables.parsing.measures import spelled_measure
from rowcast.tables.table import Table

_ZEROS = {"free", "nil", "zero"}
_ZEROS_OR_GAPS = {"-", "--", "\u2013", "\u2014", "none"}
_SAMPLE_ROWS, _MOST = 2000, 0.9
_NEAR_ZERO = 0.2  # Of the middle amount.


def as_amounts(table: Table, position: int, is_said: bool) -> Typed | None:
    """None unless its cells are numbers, or the user has said so."""
    name, column = table.names[position], table.columns[position]
    some = column.take(np.arange(0, table.rows, 1 + table.rows // _SAMPLE_ROWS)).coded()
    words = {key(cell) for cell in some.values} & (_ZEROS | _ZEROS_OR_GAPS)
    some = Coded(["" if key(cell) in words else cell for cell in some.values], some.codes)
    cells = [cell for cell in some.values if not is_placeholder(cell)]
    is_varied = is_said or len(cells) > MOST_CLASSES
    if is_varied and sum(elapsed_minutes(cell) is not None for cell in cells) > _MOST * len(cells):
        return _durations(table, position, cells)
    if not is_said and kind_of(name, some if words and is_varied else column) != "number":
        _refuse_currencies(name, cells if is_varied else [])
        return None
    [typed] = type_table(table.only([position]), {name: "number"})
    if words and is_varied:
        typed = _with_zeros(typed, words if _reaches_zero(typed.values.array) else words & _ZEROS)
    return typed


def _durations(table: Table, position: int, cells: list[Cell]) -> Typed:
    """1:30 may be minutes and seconds just as well, so it gets a unit only where the seconds are written."""
    example = next(str(cell) for cell in cells if elapsed_minutes(cell) is not None)
    unit = "min" * (example.count(":") == 2)
    typed = NumberField(name=table.names[position], elapsed=True, unit=unit, symbol=unit).typed(table.columns[position])
    said = f"{quoted(typed.name)} is answered in {'minutes: 1:30:00' if unit else 'its smaller unit: 1:30'} is 90."
    return replace(typed, warning=" ".join(filter(None, [said, typed.warning])))


def _reaches_zero(amounts: Floats) -> bool:
    """Whether no cell says 0 where some should: the amounts come close to it, or most rows have none."""
    known = amounts[np.isfinite(amounts)]
    if not len(known) or not known.all():
        return False
    return bool(2 * len(known) < len(amounts) or known.min() < _NEAR_ZERO * np.median(np.abs(known)))


def _with_zeros(typed: Typed, zeros: set[str]) -> Typed:
    if not zeros:
        return typed
    field = typed.field.model_copy(update={"zeros": sorted(zeros), "quantiles": [], "remarks": []})
    read = field.typed(typed.column)
    rows = int(typed.values.missing().sum() - read.values.missing().sum())
    said = (
        f"In {counted(rows, 'row')}, {quoted(typed.name)} says {listed(sorted(zeros), 'or')}, which was taken for 0. "
        "If it means unknown, empty those cells and train again."
    )
    return replace(read, warning=" ".join(filter(None, [said, read.warning])))


def _refuse_currencies(name: str, cells: list[Cell]) -> None:
    symbols = Counter(one.symbol for one in map(spelled_measure, cells) if one and numbers.is_money(one.symbol))
    if len(symbols) > 1 and symbols.total() > _MOST * len(cells):
        raise InputError(f"Column {quoted(name)} has amounts in {listed(list(symbols))}. Convert them to one currency.")
