"""Totals, subtotals and means that look like data: which rows are worth checking, and leaving out those that add up.

Summing every column of a large file would slow all reading for the sake of a few files. So a stream is only watched for
a suspect whose size fits a total, and then read a second time to do the arithmetic.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from rowcast.tables.arrangement.layout import Layout
from rowcast.tables.arrangement.ledger import Entry, Ledger, Suspect, moments
from rowcast.tables.arrangement.notes import JUST_TOTAL, SAYS_TOTAL, TOTAL_REASON, TOTAL_WORDS
from rowcast.tables.cells import Cell, is_blank, written
from rowcast.tables.columns import Coded, Column, Floats, Integers, Mask
from rowcast.tables.parsing.numbers import spelled_number
from rowcast.tables.table import Table

_AMOUNT_COLUMNS, _LABEL_COLUMNS, _WORDED_COLUMNS = 60, 8, 3  # At most, from the left.
_LAST_ROWS = 5
_FIRST_ROWS = 300  # These are always summed.
_SAMPLE_ROWS = 200


def without_totals(layout: Layout, parts: Iterable[Table], again: Callable[[], Iterable[Table]]) -> Iterator[Table]:
    """`again` reads the same parts anew."""
    audit = Audit(layout)
    lines = None if audit.amounts else list[int]()
    for part, is_first, is_last in _with_ends(parts):
        if lines is None:
            is_whole = is_first and is_last
            if (is_whole and part.rows <= _FIRST_ROWS) or audit.shows_signs(part, is_first, is_last):
                lines = audit.totals(audit.entries([part] if is_whole else again()))
        if (kept := without_lines(part, lines or [])).rows:
            yield kept
    layout.origin.left_out.sort()


def without_lines(table: Table, totals: Sequence[int]) -> Table:
    """The table without the totals on these lines, of which its origin is told."""
    if not totals or table.lines is None or not (found := np.isin(table.lines, totals)).any():
        return table
    table.origin.left_out += [(line, TOTAL_REASON) for line in table.lines[found].tolist()]
    return table.take(np.flatnonzero(~found))


class Audit:
    """Turns one file's parts into a ledger's entries."""

    def __init__(self, layout: Layout) -> None:
        self._body = body = layout.body
        columns = range(min(len(layout.names), len(body.seen)))
        usually_filled = [at for at in columns if 2 * body.seen[at].total() > body.rows]
        self.amounts = [at for at in columns if at in body.amounts][:_AMOUNT_COLUMNS]
        self._usual_amounts = np.isin(self.amounts, usually_filled)
        # The first column names its rows, even if with a number.
        self._labels = [at for at in usually_filled if at not in body.amounts or at == usually_filled[0]]
        self._labels = self._labels[:_LABEL_COLUMNS]

    def entries(self, parts: Iterable[Table], starts_file: bool = True, ends_file: bool = True) -> Iterator[Entry]:
        """For consecutive parts. The entries of a file's pieces, one after another, are those of the file."""
        trial = Ledger(len(self.amounts))
        for part, is_first, is_last in _with_ends(parts):
            numbers, done = self._numbers(part), 0
            edges = _edges(part, is_first and starts_file, is_last and ends_file)
            worded, odd = self._marked(part)
            for row in sorted({*edges, *np.flatnonzero(worded | odd).tolist()}):
                if row in edges or trial.is_patient:
                    entry = Entry(moments(numbers[done:row]), self._suspect(part, row, numbers[row], row in edges))
                    trial.add(entry)
                    done = row + 1
                    yield entry
            trial.add(entry := Entry(moments(numbers[done:]), None))
            yield entry

    def totals(self, entries: Iterable[Entry]) -> list[int]:
        """The lines of the totals."""
        ledger = Ledger(len(self.amounts))
        for entry in entries:
            ledger.add(entry)
        return ledger.totals()

    def shows_signs(self, part: Table, is_first: bool, is_last: bool) -> bool:
        """Whether a part may hold a total. This reads the numbers of a few hundred rows at most."""
        if is_first and self.totals(self.entries([part.take(np.arange(min(part.rows, _FIRST_ROWS)))], ends_file=False)):
            return True
        edges, (worded, odd) = _edges(part, is_first, is_last), self._marked(part)
        inside = [rows for rows in map(np.flatnonzero, (worded, odd)) if len(rows) <= _SAMPLE_ROWS]
        rows = np.unique(np.concatenate([edges, *inside]).astype(int))
        if not len(rows) or part.lines is None:
            return False
        numbers = self._numbers(part, rows)
        sample = self._numbers(part, np.setdiff1d(np.linspace(0, part.rows - 1, _SAMPLE_ROWS).astype(int), rows))
        count, total, sizes, squares = moments(sample) + 1e-300
        known = np.isfinite(numbers).sum(1)
        # Even where signs cancel, a sum grows with the root of its rows.
        far = np.abs(numbers) > squares / sizes * max(5, math.sqrt(part.lines[-1]) / 10)
        near = np.square(numbers - total / count) <= (squares / count - np.square(total / count)) / 4
        if np.any(2 * far.sum(1) >= np.maximum(known, 1)):
            return True
        for at in np.flatnonzero(np.isin(rows, edges)).tolist():  # Means are of an ordinary size.
            row = self._suspect(part, rows[at], numbers[at], at_edge=True)
            if row.named or (row.marked and near[at].sum() == known[at] > 0):
                return True
        return False

    def _marked(self, part: Table) -> tuple[Mask, Mask]:
        """The rows with a word such as "total", and those in which half of the labels are blank or unheard of."""
        worded, odd = np.zeros(part.rows, bool), np.zeros(part.rows, np.int8)
        for order, at in enumerate(self._labels):
            column = part.columns[at]
            if not isinstance(column, Coded):
                odd[_blank_rows(column)] += 1
                continue
            codes = [column.values.index("")] if "" in column.values else []
            if at in self._body.closed and len(column.values) <= _SAMPLE_ROWS:
                lone = np.flatnonzero(column.counts() == 1).tolist()
                codes += [code for code in lone if self._body.is_rare(at, column.values[code])]
            if codes:
                odd += np.isin(column.codes, codes)
            if order < _WORDED_COLUMNS and (codes := _worded_codes(column.values)):
                worded |= np.isin(column.codes, codes)
        return worded, odd >= max(1, len(self._labels) / 2)

    def _suspect(self, part: Table, row: int, numbers: Floats, at_edge: bool) -> Suspect:
        body, labels = self._body, {at: _cell(part.columns[at], row) for at in self._labels}
        blanks = tuple(map(is_blank, labels.values()))
        cells = [labels.get(at, "") for at in range(max(labels, default=-1) + 1)]
        foreign = [at for at in body.foreign(cells) if at in body.closed | body.measured]
        worded = any(SAYS_TOTAL.search(written(cell)) for cell in labels.values())
        called = [at for at, cell in labels.items() if JUST_TOTAL.match(written(cell))]
        named = any(any(blanks) or body.is_rare(at, labels[at]) for at in called)
        line = row if part.lines is None else int(part.lines[row])
        marked = worded or any(blanks) or bool(foreign) or bool(np.isnan(numbers[self._usual_amounts]).any())
        return Suspect(line, numbers.copy(), blanks, worded, named, marked, at_edge)

    def _numbers(self, part: Table, rows: Integers | None = None) -> Floats:
        """Rows by columns of amounts."""
        columns = (part.columns[at] if rows is None else part.columns[at].take(rows) for at in self.amounts)
        return np.column_stack([self._read(column) for column in columns])

    def _read(self, column: Column) -> Floats:
        decimal = self._body.decimal
        bulk = column.plain_numbers(decimal) if len(column) else None
        if bulk and (bulk.rest is None or not len(bulk.rest)):
            return bulk.values
        coded = column.coded()
        values = [number.value(decimal) if number else np.nan for number in map(spelled_number, coded.values)]
        return np.array(values, float)[coded.codes]


def _with_ends(parts: Iterable[Table]) -> Iterator[tuple[Table, bool, bool]]:
    """Each part, with whether it is the first and whether the last."""
    for index, (part, following) in enumerate(pairwise(chain(parts, [None]))):
        if part:
            yield part, index == 0, following is None


def _edges(part: Table, is_first: bool, is_last: bool) -> list[int]:
    return [*range(is_first), *range(max(0, part.rows - _LAST_ROWS * is_last), part.rows)]


def _cell(column: Column, row: int) -> Cell:
    if isinstance(column, Coded):
        return column.values[int(column.codes[row])]
    return column.take(np.array([row])).coded().cells()[0]


def _blank_rows(column: Column) -> Integers:
    """Of a column that pyarrow read, which knows without looking whether it has any."""
    from rowcast.tables.arrow import ArrowText

    if isinstance(column, ArrowText) and column.strings.null_count:
        return np.flatnonzero(column.strings.is_null().to_numpy())
    return np.arange(0)


def _worded_codes(values: list[Cell]) -> list[int]:
    text = "\n".join(["", *(value for value in values if isinstance(value, str)), ""]).lower()
    if not any(word in text for word in (*TOTAL_WORDS, "\nall\n")):  # One search spares a look at each value.
        return []
    return [code for code, value in enumerate(values) if isinstance(value, str) and SAYS_TOTAL.search(value)]
