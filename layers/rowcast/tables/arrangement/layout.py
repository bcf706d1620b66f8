"""From a file's rows to its table: the columns, and the stream of rows that are data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rowcast import limits
from rowcast.errors import InputError, counted, quoted
from rowcast.tables.arrangement import notes
from rowcast.tables.arrangement.header import Header, find_header
from rowcast.tables.arrangement.rows import Body, Row, Run, filled, used
from rowcast.tables.cells import Cell, is_placeholder, written
from rowcast.tables.columns import Coded, Column
from rowcast.tables.table import Origin, Table, name_key, unique_names

TAIL_ROWS = 20  # Notes below the table are looked for among so many rows.
_BATCH_CELLS = 200_000
_LEAST_BATCH_ROWS = 500  # Or a wide table's time would go into making and joining short columns.
_NAMES_SOUGHT = 30  # With which a second export's header may start.
_RAGGED_LISTED, _RAGGED_COUNTED = 20, 1000
_BYTE_ORDER_MARK = "\ufeff"
_IN_QUOTES = re.compile(r"b?'(.+)'", re.DOTALL)  # As Weka writes labels, and Python those that it read from Weka.


@dataclass
class Layout:
    """A table's columns, and what tells its data from other rows. Totals that look like data are left to `totals`."""

    names: list[str]
    header: Header
    body: Body
    origin: Origin
    in_quotes: list[int]  # The columns that have single quotes round every label.

    @classmethod
    def find(cls, head: Sequence[Row], origin: Origin, expected: Sequence[str] = ()) -> "Layout":
        """The layout that the first rows show. `expected` are names that the header is known to hold."""
        rows = [row for row in head if used(row.cells)]
        if not rows:
            raise InputError(f"{origin.name} is empty. Save the table again, with a header and some rows.")
        limits.check_columns(max(used(row.cells) for row in rows))
        body = Body(rows, origin.separator)
        header = find_header(rows, body, origin, expected)
        names = header.names
        if _all_in_quotes(names) and not set(names) & set(expected):
            names = [written(_unquoted(name)) for name in names]
        data = [row.cells for row in rows if row.line >= header.first_line and len(row.cells) >= len(names)]
        in_quotes = [at for at in range(len(names)) if _all_in_quotes(cells[at] for cells in data)]
        return cls(unique_names(names, origin), header, body, origin, in_quotes)

    @cached_property
    def special_start(self) -> re.Pattern[str]:
        """Matches the first filled cell of every row that `tables` might leave out, but see `_doubt` and `watched`."""
        firsts = [line[at] for line in self.header.lines for at in filled(line)[:1]]
        others = [line[at] for line in self.header.lines[:1] for at in filled(line)[1:_NAMES_SOUGHT]]
        names = _any_of([*firsts, *others])
        return re.compile(
            rf'{notes.JUST_TOTAL.pattern}|^{_BYTE_ORDER_MARK}?[\s"]*({names}|{notes.RULE})?[\s"]*$', re.IGNORECASE
        )

    @cached_property
    def watched(self) -> list[tuple[int, re.Pattern[str]]]:
        """Later columns, with what they hold in a second export's header whose first column has another name."""
        later = sorted(self._witnesses - {0}, key=lambda at: (at not in self.body.measured, at))
        if not later:
            return []
        names = self.header.lines[0]
        sought = [names[at] for at in sorted(self._witnesses)[:_NAMES_SOUGHT]] + [names[later[-1]]]
        return [(at, re.compile(rf"^\s*({_any_of(sought)})\s*$", re.IGNORECASE)) for at in {later[0], later[-1]}]

    @cached_property
    def _witnesses(self) -> set[int]:
        """The columns in which data would not repeat the column's name, as a ticked box does."""
        lines = self.header.lines
        named = filled(lines[0]) if lines else []
        return {at for at in named if at in self.body.measured or len(self.body.seen[at]) > len(lines) + 1}

    def _is_watched(self, cells: Sequence[Cell]) -> bool:
        for at, name in self.watched:  # Not `any`, which is slower, as every row passes here.
            if at < len(cells) and isinstance(cell := cells[at], str) and name.match(cell):
                return True
        return False

    def tables(self, records: Iterable[Row | Run]) -> Iterator[Table]:
        """The data, in parts. The last part has the last `TAIL_ROWS` rows, unless they came in a run."""
        width = len(self.names)
        batch_rows = max(_BATCH_CELLS // width, min(_LEAST_BATCH_ROWS, 10 * _BATCH_CELLS // width))
        batch: list[Row] = []
        for record in self._even(self._data(records)):
            if isinstance(record, Run):
                yield from self._batched(batch)
                yield self._table(record.columns, np.arange(record.line, record.line + len(record.columns[0])))
                batch = []
                continue
            batch.append(record)
            if len(batch) == batch_rows + TAIL_ROWS:
                yield from self._batched(batch[:batch_rows])
                batch = batch[batch_rows:]
        if batch and width > 1 and self._is_left_out(batch[-1]):  # Full rows were passed with a glance at their start.
            batch.pop()
        yield from self._batched(batch)

    def _batched(self, rows: Sequence[Row]) -> Iterator[Table]:
        if rows:
            columns: list[Column] = [Coded.of(cells) for cells in zip(*(row.cells for row in rows), strict=True)]
            yield self._table(columns, np.array([row.line for row in rows]))

    def _table(self, columns: list[Column], lines: np.ndarray) -> Table:
        for at in self.in_quotes:
            coded = columns[at].coded()
            bare = Coded.of(map(_unquoted, coded.values))
            columns[at] = Coded(bare.values, bare.codes[coded.codes])
        return Table(self.names, columns, len(lines), self.origin, lines)

    def _data(self, records: Iterable[Row | Run]) -> Iterator[Row | Run]:
        """The records without those that are not data, of which `origin` is told."""
        special, width, first_line = self.special_start, len(self.names), self.header.first_line
        held: list[tuple[Row, bool]] = []  # Each with whether it is a note, provided that no data follows.
        apart = False
        for record in records:
            if isinstance(record, Row):
                if record.line < first_line:
                    continue
                cells = record.cells
                is_plain = len(cells) == width > 1 and cells[-1] != "" and not held
                if not is_plain or (isinstance(cells[0], str) and special.match(cells[0])) or self._is_watched(cells):
                    if self._is_left_out(record):
                        apart = True
                        continue
                    if (is_note := self._doubt(cells, apart, bool(held))) is not None and len(held) < TAIL_ROWS:
                        held.append((record, is_note))
                        apart = apart or is_note
                        continue
            if held:
                yield from (row for row, _ in held if not self._is_heading(row))
                held = []
            yield record
            apart = False
        self.origin.left_out += [(row.line, "a note below the table") for row, is_note in held if is_note]
        yield from (Row(row.line, [*row.cells, *[""] * (width - len(row.cells))]) for row, note in held if not note)

    def _is_left_out(self, row: Row) -> bool:
        """Whether a row is empty, or is not data wherever it stands."""
        cells, width = row.cells, len(self.names)
        if not (positions := filled(cells)):
            return not (width == 1 and list(cells) == [""] and self.origin.separator)  # A line of just "" is a row.
        if width == 1:
            return False
        is_special = self.special_start.match(written(cells[positions[0]]))
        if is_special and notes.is_rule(cells):
            reason = notes.RULE_REASON
        elif (is_special or self._is_watched(cells)) and self._is_header_again(row):
            reason = "the header again"
        elif notes.is_misfit_total(cells, self.body, width):
            reason = notes.TOTAL_REASON
        else:
            return False
        self.origin.left_out.append((row.line, reason))
        return True

    def _is_heading(self, row: Row) -> bool:
        if found := notes.is_heading(row.cells, self.body, len(self.names)):
            self.origin.left_out.append((row.line, "a heading between rows"))
        return found

    def _is_header_again(self, row: Row) -> bool:
        """A second export may have renamed a column. If it has moved one, the rows below would be read wrongly."""
        spelling = _spelling(row.cells)
        if spelling in self._header_spellings or not self._header_spellings:
            return bool(self._header_spellings)
        names = self._header_spellings[0]
        shared = [at for at, name in enumerate(names) if name and name in spelling]
        kept = {at for at in shared if spelling[at : at + 1] == [names[at]]}
        is_all_names = self.body.measured and kept.union(self.body.foreign(row.cells)) == set(filled(names))
        is_alike = 2 * len(shared) > len(names) or (is_all_names and kept)
        if not (is_alike and self._witnesses.intersection(shared)) and sorted(names) != sorted(spelling):
            return False
        if len(kept) < len(shared):
            raise InputError(
                f"Line {row.line} of {self.origin.name} has the header again with the columns in another order, so "
                "the rows below it would be misread. Put them in one order, or keep the two tables in separate files."
            )
        return True

    def _doubt(self, cells: Sequence[Cell], apart: bool, after_doubt: bool) -> bool | None:
        """True for a note and False for a row that can stand among notes, if no data follows. None for data."""
        if not (positions := filled(cells)):
            return None
        width = len(self.names)
        if notes.is_note(cells, self.body, width, apart) or notes.is_heading(cells, self.body, width):
            return True
        is_slight = after_doubt and (len(positions) <= 2 or notes.says_total(cells))
        return False if is_slight or notes.may_be_typed_in(cells, self.body, width, apart) else None

    @cached_property
    def _header_spellings(self) -> list[list[str]]:
        return list(map(_spelling, self.header.lines))

    def _even(self, records: Iterable[Row | Run]) -> Iterator[Row | Run]:
        """Rows of the table's width. After one that has another, the rest are read only to list all such together."""
        width, ragged = len(self.names), list[Row]()
        for record in records:
            if isinstance(record, Row) and len(record.cells) != width:
                if len(record.cells) < width or filled(record.cells[width:]):
                    ragged.append(record)
                    if len(ragged) == _RAGGED_COUNTED:
                        break
                record = Row(record.line, record.cells[:width])
            if not ragged:
                yield record
        if ragged:
            raise _ragged_error(ragged, width, self.origin)


def _ragged_error(rows: Sequence[Row], width: int, origin: Origin) -> InputError:
    first, *others = rows
    cause = "A cell that holds the separator needs quotes" if len(first.cells) > width else "A cell is missing"
    message = (
        f"Line {first.line} of {origin.name} has {counted(len(first.cells), 'cell')}, but the table has "
        f"{counted(width, 'column')}. {cause}: mend that line, which starts {quoted(first.cells[0])}."
    )
    if others:
        shown = ", ".join(f"{row.line} ({counted(len(row.cells), 'cell')})" for row in others[:_RAGGED_LISTED])
        unlisted = len(others) - _RAGGED_LISTED
        more = f", and {'at least ' * (len(rows) == _RAGGED_COUNTED)}{unlisted:,} more" if unlisted > 0 else ""
        message += f" Also mend line{'s' * (len(others) > 1)} {shown}{more}."
    return InputError(message)


def _any_of(names: Iterable[str]) -> str:
    """A pattern for the names, however their words are joined."""
    words = (re.split("[ _-]+", name.strip().strip(_BYTE_ORDER_MARK)) for name in names)
    return "|".join("[ _-]+".join(map(re.escape, own)) for own in words)


def _spelling(cells: Sequence[Cell]) -> list[str]:
    """What a header shares with its repeat. After a byte-order mark, the first name keeps its quotes."""
    return [name_key(written(cell)).strip('"') for cell in cells[: used(cells)]]


def _all_in_quotes(cells: Iterable[Cell]) -> bool:
    matches = (_IN_QUOTES.fullmatch(written(cell)) for cell in cells if not is_placeholder(cell))
    return bool(next(matches, None)) and all(matches)


def _unquoted(cell: Cell) -> Cell:
    return match[1] if isinstance(cell, str) and (match := _IN_QUOTES.fullmatch(cell)) else cell
