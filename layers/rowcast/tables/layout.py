"""Where the table is in a grid of cells: its header, and the rows around and among the data that are not data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rowcast import limits
from rowcast.errors import InputError, counted, quoted
from rowcast.tables.cells import Cell, is_blank, is_placeholder, key, written
from rowcast.tables.columns import Coded, Column
from rowcast.tables.dates import spelled_date
from rowcast.tables.numbers import plain_number, spelled_number
from rowcast.tables.table import Origin, Table, name_key, unique_names

HEAD_ROWS = 100
TAIL_ROWS = 20
_HEADER_WITHIN = 40
_ROWS_THAT_SHOW_RARE_WORDS = 40
_BATCH_CELLS = 200_000
_LEAST_BATCH_ROWS = 500  # Or a wide table's time would go into making and joining short columns.
_TOTAL_WORDS = "(sub-? ?|grand )?totals?|sum|summe|gesamt(summe)?|totaa?le?|average|mean|合計|合计|总计|итого"
_TOTAL = re.compile(
    rf"^\s*(({_TOTAL_WORDS})( ?[:(].*| for .*| general| général)?|(\S+ ){{1,2}}(sub)?total)\s*$", re.IGNORECASE
)
_NOTE = re.compile(
    r"\s*([*†#©(\[]|```|(source|notes?|generated|exported|printed|page|copyright|end of|quelle)\b)", re.I
)
_RULE = re.compile(r"\s*[-=:+]{3,}\s*")
_ROW_COUNT = re.compile(r"\(\d+ rows?\b.*\)")  # As database tools end their output.


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]


class Run(NamedTuple):
    """The columns of many consecutive lines that are known to be ordinary rows."""

    line: int
    columns: list[Column]


def _filled(cells: Sequence[Cell]) -> list[int]:
    return [index for index, cell in enumerate(cells) if not is_blank(cell)]


def _used(cells: Sequence[Cell]) -> int:
    """How many cells there are, up to the last that is filled."""
    return next((count for count in range(len(cells), 0, -1) if not is_blank(cells[count - 1])), 0)


def _is_value(cell: Cell) -> bool:
    return spelled_number(cell) is not None or spelled_date(cell) is not None


class _Body:
    """What the first rows say about each column, against which one row can be judged."""

    def __init__(self, rows: Sequence[Row]) -> None:
        width = max(len(row.cells) for row in rows)
        rows = rows[: max(12, 20_000 // width)]
        self.rows = rows
        self.seen: list[Counter[str]] = [Counter() for _ in range(width)]
        for row in rows:
            for index in _filled(row.cells):
                self.seen[index][key(row.cells[index])] += 1
        later = rows[len(rows) // 2 :][:15]
        self.usual_filled = sorted(len(_filled(row.cells)) for row in later)[len(later) // 2]
        self.measured: set[int] = set()  # Columns of numbers or dates.
        for index in range(width):
            cells = [row.cells[index] for row in later if index < len(row.cells)]
            values = [_is_value(cell) for cell in cells if not is_placeholder(cell)]
            if values and sum(values) >= 0.7 * len(values):
                self.measured.add(index)
        self.closed = {  # Columns of a few words that repeat.
            index
            for index, seen in enumerate(self.seen)
            if index not in self.measured and seen and len(seen) <= 1 + seen.total() / 3
        }

    def foreign(self, cells: Sequence[Cell]) -> list[int]:
        """The positions at which a row holds something unlike the rest of its column, as a name would be."""
        return [
            index
            for index in _filled(cells[: len(self.seen)])
            if (
                not _is_value(cells[index]) and not is_placeholder(cells[index])
                if index in self.measured
                else self.seen[index][key(cells[index])] <= 1
            )
        ]

    def adds_up(self, cells: Sequence[Cell]) -> bool:
        """Whether a row may sum up the others. In a short file any word can be rare, so the numbers must show it."""
        if len(self.rows) > _ROWS_THAT_SHOW_RARE_WORDS:
            return True
        for index in self.measured.intersection(_filled(cells)):
            above = [
                plain_number(row.cells[index]) for row in self.rows if row.cells is not cells and row.cells[index:]
            ]
            known, given = [number for number in above if number is not None], plain_number(cells[index])
            if given and len(known) > 1 and any(abs(sum(known) / n / given - 1) < 0.002 for n in (1, len(known))):
                return True
        return False

    def is_data(self, cells: Sequence[Cell]) -> bool:
        """Whether the first full row of a file is already data, so that there is no header."""
        foreign = set(self.foreign(cells))
        if (
            foreign & self.measured
            or not (self.measured or self.closed)
            or 2 * len(foreign & self.closed) > len(self.closed)
        ):
            return False
        numbers = [plain_number(cells[index]) for index in _filled(cells) if index in self.measured]
        counting = all(a is not None and b == a + 1 for a, b in pairwise(numbers))
        return not (len(numbers) >= 3 and counting and (numbers[0] == 0 or (numbers[0] or 0) > 1900))


@dataclass
class Layout:
    """A table's columns, and the rules that tell its data rows from the others."""

    names: list[str]
    header: list[str]
    first_line: int  # Of the data.
    body: _Body
    origin: Origin

    @classmethod
    def find(cls, head: Sequence[Row], origin: Origin, expected: Sequence[str] = ()) -> "Layout":
        """The layout that the first rows show. `expected` are names that the header is known to hold."""
        rows = [row for row in head if _used(row.cells)]
        if not rows:
            raise InputError(f"{origin.name} is empty. Save the table again, with a header and some rows.")
        limits.check_columns(max(_used(row.cells) for row in rows))
        body = _Body(rows)
        at = _named_row(rows, expected)
        if at is None:
            wide = next(i for i, row in enumerate(rows) if 2 * len(_filled(row.cells)) > body.usual_filled)
            at = _likeliest_header(rows, body)
            if len(rows) > 1 and body.is_data(rows[wide].cells) and (at <= wide or body.is_data(rows[at].cells)):
                at, origin.has_header = wide, False
            elif len(rows) == 1 and any(map(_is_value, rows[0].cells)):
                origin.has_header = False
        origin.left_out += [(row.line, "a title or note above the table") for row in rows[:at]]
        header = [written(cell) for cell in rows[at].cells]
        if origin.separator:  # A separator that ends every line starts no column.
            header = header[: max(1, *(_used(row.cells[: len(header)]) for row in rows[at:]))]
        if not origin.has_header:
            origin.warnings.append("The first row looks like data, not names, so the columns were numbered.")
            return cls(unique_names([""] * len(header), origin), [], rows[at].line, body, origin)
        origin.header_line = rows[at].line
        names = _with_group_names(header, rows[at - 1].cells) if at else header
        first_line = rows[at].line + 1
        if len(rows) > at + 1 and _is_rule(rows[at + 1].cells):
            origin.left_out.append((rows[at + 1].line, "a rule under the header"))
            first_line = rows[at + 1].line + 1
        elif len(rows) > at + 3 and _is_units_row(rows[at + 1].cells, body):
            origin.left_out.append((rows[at + 1].line, "units or a second header"))
            first_line = rows[at + 1].line + 1
        return cls(unique_names(names, origin), header, first_line, body, origin)

    @property
    def special_start(self) -> re.Pattern[str]:
        """Matches the first filled cell of every row that `tables` might leave out, other than a footnote."""
        first_name = next((re.sub(r"[^\w ]", ".", name) for name in self.header if name.strip()), "")
        return re.compile(rf"{_TOTAL.pattern}|^\s*({first_name})?$", re.IGNORECASE)

    def tables(self, records: Iterable[Row | Run]) -> Iterator[Table]:
        """The data, in parts. A record is one row, or the columns of many rows that are known to be ordinary."""
        special = self.special_start
        width = len(self.names)
        batch_rows = max(_BATCH_CELLS // width, min(_LEAST_BATCH_ROWS, 10 * _BATCH_CELLS // width))
        batch: list[Row] = []
        doubtful: list[tuple[Row, str]] = []  # Rows that are not data if no data follows them.
        after_gap = False
        for record in records:
            if not isinstance(record, Row):
                batch += self._as_data(doubtful)
                if batch:
                    yield self._table(batch)
                rows = len(record.columns[0])
                yield Table(self.names, record.columns, rows, self.origin, np.arange(record.line, record.line + rows))
                batch, after_gap = [], False
                continue
            cells = record.cells
            if record.line < self.first_line:
                continue
            first = cells[0] if cells else ""
            is_plain = len(cells) == width and cells[-1] != "" and width > 1
            if not is_plain or (isinstance(first, str) and special.match(first)):
                filled = _filled(cells)
                if not filled and width == 1 and list(cells) == [""] and self.origin.separator:
                    batch += [*self._as_data(doubtful), record]  # A line of just "" is a row with a blank.
                    continue
                if not filled:
                    after_gap = True
                    continue
                if reason := self._never_data(cells, filled):
                    self.origin.left_out.append((record.line, reason))
                    continue
                if reason := self._not_data_at_the_end(cells, filled, apart=after_gap or bool(doubtful)):
                    doubtful.append((record, reason))
                    if len(doubtful) > TAIL_ROWS:
                        batch += self._as_data(doubtful)
                    continue
                cells = self._fitted(record)
            if doubtful:
                batch += self._as_data(doubtful)
            batch.append(Row(record.line, cells))
            after_gap = False
            if len(batch) >= batch_rows:
                yield self._table(batch)
                batch = []
        self.origin.left_out += [(row.line, reason) for row, reason in doubtful]
        if batch:
            yield self._table(batch)

    def _table(self, rows: Sequence[Row]) -> Table:
        columns: list[Column] = [Coded.of(cells) for cells in zip(*(row.cells for row in rows), strict=True)]
        return Table(self.names, columns, len(rows), self.origin, np.array([row.line for row in rows]))

    def _as_data(self, doubtful: list[tuple[Row, str]]) -> list[Row]:
        rows = [Row(row.line, self._fitted(row)) for row, _ in doubtful]
        doubtful.clear()
        return rows

    def _fitted(self, row: Row) -> Sequence[Cell]:
        width = len(self.names)
        if len(row.cells) < width or _filled(row.cells[width:]):
            cause = "A cell that holds the separator needs quotes" if len(row.cells) > width else "A cell is missing"
            raise InputError(
                f"Line {row.line} of {self.origin.name} has {counted(len(row.cells), 'cell')}, but the table has "
                f"{counted(width, 'column')}. {cause}: mend that line, which starts {quoted(row.cells[0])}."
            )
        return row.cells[:width]

    def _is_total(self, cells: Sequence[Cell], filled: list[int]) -> bool:
        named = _TOTAL.match(written(cells[filled[0]]))
        return bool(named) and all(_is_value(cells[i]) or is_placeholder(cells[i]) for i in filled[1:])

    def _never_data(self, cells: Sequence[Cell], filled: list[int]) -> str | None:
        if len(self.header) > 1 and list(cells[: len(self.header)]) == self.header:
            return "the header again"
        # "Total" is also a brand, and "average" a rating, so among the data the word alone is not enough.
        if len(filled) > 1 and self._is_total(cells, filled) and "total" in key(cells[filled[0]]):
            lacks_words = self.body.closed - set(filled)
            if filled[0] in self.body.measured or (lacks_words and filled[0] in self.body.foreign(cells)):
                return "a totals row"
        return None

    def _not_data_at_the_end(self, cells: Sequence[Cell], filled: list[int], apart: bool) -> str | None:
        first = filled[0]
        if len(filled) == 1 and _ROW_COUNT.fullmatch(written(cells[first])):
            return "a note below the table"
        if first not in self.body.foreign(cells):
            return None
        if self._is_total(cells, filled):
            sure = apart or bool(self.body.closed - set(filled))
            if first in self.body.measured or (len(self.names) > 1 and (sure or self.body.adds_up(cells))):
                return "a totals row"
        text = written(cells[first])
        if len(self.names) == 1:
            return "a note below the table" if text.startswith("```") else None
        cut_short = len(cells) < len(self.names) and not any(_is_value(cells[i]) for i in filled)
        noted = bool(_NOTE.match(text))
        alone = len(filled) == 1 and (cut_short or first in self.body.measured)
        sparse = 2 * len(filled) <= len(self.names) or cut_short
        return "a note below the table" if alone or (sparse and (apart or noted)) else None


def _named_row(rows: Sequence[Row], expected: Sequence[str]) -> int | None:
    wanted = set(map(name_key, expected))
    if not wanted:
        return None
    found = [len(wanted.intersection(name_key(written(cell)) for cell in row.cells)) for row in rows[:_HEADER_WITHIN]]
    return found.index(max(found)) if 2 * max(found) >= len(wanted) else None


def _likeliest_header(rows: Sequence[Row], body: _Body) -> int:
    """The row with the most different names, looking no further than where full rows have begun to run."""
    merit: list[tuple[int, int, bool]] = []
    full_run = 0
    for index, row in enumerate(rows[:_HEADER_WITHIN]):
        after_gap = index > 0 and row.line > rows[index - 1].line + 1
        filled = min(len(_filled(row.cells)), body.usual_filled)
        full = filled == body.usual_filled
        full_run = full_run + 1 if full and not after_gap else int(full)
        if full_run > (6 if body.usual_filled <= 2 else 2):  # Export details fill two cells a row.
            break
        names = {key(row.cells[i]) for i in body.foreign(row.cells) if body.seen[i].total() > 1}
        merit.append((len(names), filled, after_gap and bool(body.measured or body.closed)))
    return merit.index(max(merit))


def _with_group_names(header: list[str], above: Sequence[Cell]) -> list[str]:
    """Where a row of group names stands above names that repeat ("Q1" over "Sales"), each repeat takes its group's."""
    if len(_filled(above)) < 2:
        return header
    uses, names, group = Counter(header), [], ""
    for name, cell in zip(header, [*above, *[""] * len(header)], strict=False):
        group = written(cell).strip() or group
        names.append(f"{group} {name}" if name and uses[name] > 1 else name or written(cell))
    return names


def _is_rule(cells: Sequence[Cell]) -> bool:
    return all(_RULE.fullmatch(written(cells[index])) for index in _filled(cells))


def _is_units_row(cells: Sequence[Cell], body: _Body) -> bool:
    telling = [index for index in _filled(cells) if not is_placeholder(cells[index])]
    no_digits = not any(re.search(r"\d\d|^\d", written(cells[index])) for index in telling)
    return no_digits and bool(body.measured.intersection(telling)) and set(telling) <= set(body.foreign(cells))
