"""Whether a row's numbers are the sums or means of the rows above it, more closely than chance would make them."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from rowcast.tables.columns import Floats

# How small the chance of the match must be.
_IF_NAMED, _IF_MARKED, _IF_PLAIN = 0.05, 1e-3, 1e-5
_CHANCE_OF_A_COUNT = 0.03  # Not less, however many rows there are: ids count rows too.
_ROWS_FOR_A_PLAIN_TOTAL = 5
_STALE = 0.2  # How far a row that is called a total may be off, as when rows were added after it was typed.
_LEVELS = 4  # Of subtotals within subtotals.
_PATIENCE = 30  # Suspects that may turn out to be data before a file's marks are ignored.


class Suspect(NamedTuple):
    """A row that may be a total."""

    line: int
    numbers: Floats  # One for each column of amounts; NaN for a blank.
    blanks: tuple[bool, ...]  # Which labels it lacks.
    worded: bool  # A label has a word such as "total".
    named: bool  # A label is just such a word, and either unusual in its column or beside a blank.
    marked: bool  # It is worded, or has a blank, or a label unlike the rest of its column.
    at_edge: bool  # It is the table's first row, or among its last.


class Entry(NamedTuple):
    """Some ordinary rows, and the suspect that follows them, if any."""

    moments: Floats
    suspect: Suspect | None


def moments(numbers: Floats) -> Floats:
    """For rows by columns, 4 by columns: the count, and the sums of the values, their sizes and their squares."""
    known = np.isfinite(numbers)
    values = np.where(known, numbers, 0).clip(-1e100, 1e100)
    return np.array([known.sum(0), values.sum(0), np.abs(values).sum(0), np.square(values).sum(0)])


class Ledger:
    """Keeps running sums over one file's entries, in their order, and finds the totals among the suspects."""

    def __init__(self, columns: int) -> None:
        self._totals: list[int] = []
        self._running = np.zeros((4, columns))  # Of the rows that are data.
        self._starts = [self._running] * (_LEVELS + 1)  # Where the sums that are still open began, innermost first.
        self._after_miss = self._running  # A group may also begin after a heading, or a total that was not found.
        self._in_a_row = 0  # Totals since the last row of data.
        self._styles: set[tuple[tuple[bool, ...], bool]] = set()
        self._misses = 0
        self._leading: Suspect | None = None

    @property
    def is_patient(self) -> bool:
        """False once so many suspects were data that, in this file, their marks mean nothing."""
        return self._misses < _PATIENCE + 5 * len(self._totals)

    def add(self, entry: Entry) -> None:
        self._add_data(entry.moments)
        if not (row := entry.suspect):
            return
        style = row.blanks, row.worded
        if any(self._sums_up(row, self._running - start) for start in self._open_starts()):
            self._totals.append(row.line)
            self._styles.add(style)
            self._in_a_row += 1
            return
        if row.marked and not self._running.any():
            self._leading = row
        self._add_data(moments(row.numbers[None]))
        if row.marked:
            self._after_miss, self._misses = self._running, self._misses + 1

    def totals(self) -> list[int]:
        """The lines of the totals, once every entry is in. A table's first row may sum up the rows below it."""
        row = self._leading
        leads = row and self._sums_up(row, self._running - moments(row.numbers[None]))
        return [row.line, *self._totals] if row and leads else self._totals

    def _add_data(self, added: Floats) -> None:
        if added[0].any():
            closed = min(self._in_a_row, _LEVELS)
            self._starts[:closed] = [self._running] * closed
            self._running, self._in_a_row = self._running + added, 0

    def _open_starts(self) -> Iterable[Floats]:
        return {id(start): start for start in (*self._starts, self._after_miss)}.values()

    def _sums_up(self, row: Suspect, span: Floats) -> bool:
        rows, is_familiar = span[0].max(), row.marked and (row.blanks, row.worded) in self._styles
        if rows < (1 if is_familiar or row.named else 2 if row.marked else _ROWS_FOR_A_PLAIN_TOTAL):
            return False
        if is_familiar or (row.named and (row.at_edge or any(row.blanks))):
            most = 1 if is_familiar and row.named else _IF_NAMED
        elif row.at_edge:
            most = _IF_MARKED if row.marked else _IF_PLAIN
        else:  # Each miss makes the next match more suspect, so that all of a file's tries share one small risk.
            most = _IF_MARKED / (1 + self._misses / (1 + len(self._totals))) ** 2
        columns = zip(row.numbers.tolist(), span.T.tolist(), strict=True)
        chances = [
            _chance(row, number, column, rows)
            for number, column in columns
            if math.isfinite(number) and number and column[0]
        ]
        matches = [chance for chance in chances if chance is not None]
        # Rates, years and ids do not add up, so half of the numbers are enough.
        enough = 2 * len(matches) >= len(chances)
        return enough and math.comb(len(chances), len(matches)) * math.prod(matches) <= most


def _chance(row: Suspect, number: float, column: list[float], rows: float) -> float | None:
    """How often a row of data would come as near to this column's sum, mean or count. None if it is near none."""
    count, total, sizes, squares = column
    last_digit = 10.0 ** int(Decimal(repr(number)).normalize().as_tuple().exponent)
    rounding, size = min(last_digit, 1.0), abs(number)
    off, slack = abs(number - total), 1e-9 * max(size, sizes)
    shown_rounded = min(rounding * math.sqrt(count), 0.02 * size)  # The sum may be of more digits than the file shows.
    is_stale = row.worded and count >= _ROWS_FOR_A_PLAIN_TOTAL and off <= _STALE * size
    if sizes > 0 and (off <= max(rounding / 2, shown_rounded) + slack or is_stale):
        usual = max(squares, 0) / sizes  # The size of a value, where zeros do not count.
        if count > 1 and sizes <= usual * (1 + 1e-9):  # One value among zeros, of which this row may be a repeat.
            return 1.0
        return min(1.0, max(last_digit, 2 * off) / size) * min(1.0, 2 * usual / size) ** 2
    mean = total / count
    if row.marked and abs(number - mean) <= rounding / 2 + 1e-9 * size:
        spread = math.sqrt(max(squares / count - mean * mean, 0))
        return min(1.0, last_digit / spread) if spread > 1e-6 * size else 1.0
    if number in (count, rows):
        return _CHANCE_OF_A_COUNT if row.marked and number > 1 / _CHANCE_OF_A_COUNT else 1.0
    return None
