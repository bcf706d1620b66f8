"""Rows as a file holds them, and what the first of them say about each column."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rowcast.tables.cells import Cell, is_blank, is_placeholder, key
from rowcast.tables.columns import Column
from rowcast.tables.parsing.dates import spelled_date
from rowcast.tables.parsing.numbers import Decimal, spelled_number

HEAD_ROWS = 100
HEADER_LINES = 3  # At most, as in surveys: names, wording and ids.
_HEAD_CELLS = 20_000


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]


class Run(NamedTuple):
    """The columns of many consecutive lines that are known to be ordinary rows."""

    line: int
    columns: list[Column]


def filled(cells: Sequence[Cell]) -> list[int]:
    return [index for index, cell in enumerate(cells) if not is_blank(cell)]


def used(cells: Sequence[Cell]) -> int:
    """How many cells there are, up to the last that is filled."""
    return next((count for count in range(len(cells), 0, -1) if not is_blank(cells[count - 1])), 0)


def is_value(cell: Cell) -> bool:
    return spelled_number(cell) is not None or spelled_date(cell) is not None


class Body:
    """What the first rows say about each column, against which one row can be judged."""

    def __init__(self, rows: Sequence[Row], separator: str | None) -> None:
        width = max(len(row.cells) for row in rows)
        rows = rows[: max(12, _HEAD_CELLS // width)]
        self.rows = len(rows)
        self.seen: list[Counter[str]] = [Counter() for _ in range(width)]
        for row in rows:
            for index in filled(row.cells):
                self.seen[index][key(row.cells[index])] += 1
        later = rows[max(len(rows) // 2, min(HEADER_LINES, len(rows) - 2)) :][:15]  # Surely past the header.
        self.usual_filled = sorted(len(filled(row.cells)) for row in later)[len(later) // 2]
        self.measured: set[int] = set()  # Columns of numbers or dates.
        self.amounts: set[int] = set()  # Those of numbers.
        marks = Counter[Decimal]({"," if separator == ";" else ".": 1})
        for index in range(width):
            cells = [row.cells[index] for row in later if index < len(row.cells)]
            cells = [cell for cell in cells if not is_placeholder(cell)]
            numbers = list(filter(None, map(spelled_number, cells)))
            if cells and len(numbers) >= 0.7 * len(cells):
                self.amounts.add(index)
                marks.update(2 * [number.shows for number in numbers if number.shows])
            if index in self.amounts or (cells and sum(map(is_value, cells)) >= 0.7 * len(cells)):
                self.measured.add(index)
        self.decimal = marks.most_common(1)[0][0]
        self.closed = {  # Columns of a few words that repeat.
            index
            for index, seen in enumerate(self.seen)
            if index not in self.measured and seen and len(seen) <= 1 + seen.total() / 3
        }

    @property
    def can_have_headings(self) -> bool:
        """Where rows have only a cell or two, a row of one is data."""
        return self.usual_filled > 2

    def is_open(self, index: int) -> bool:
        """Whether a column holds names or free text, among which any words can be data."""
        return index not in self.measured and index not in self.closed

    def is_rare(self, index: int, cell: Cell) -> bool:
        return self.seen[index][key(cell)] <= 1

    def foreign(self, cells: Sequence[Cell]) -> list[int]:
        """The positions at which a row holds something unlike the rest of its column, as a name would be."""
        return [
            index
            for index in filled(cells[: len(self.seen)])
            if (
                not is_value(cells[index]) and not is_placeholder(cells[index])
                if index in self.measured
                else self.is_rare(index, cells[index])
            )
        ]
