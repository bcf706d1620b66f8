"""A CSV or TSV file with cells added to the ends of its lines, in its own separator, decimal mark and code page."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from rowcast.errors import InputError, quoted
from rowcast.tables.columns import Numeric
from rowcast.tables.formats.delimited import NO_SEPARATOR, SEPARATOR_LINE, open_bytes
from rowcast.tables.output.appending.parts import Part
from rowcast.tables.output.formulas import FormulaGuard, may_hold_formula
from rowcast.tables.output.writing import Format, by_row, decimal_mark, distinct_texts, packed
from rowcast.tables.parsing.numbers import Decimal

_RUN_LINES = 1000  # Taken at once. One irregular line sends its whole run the slow way.
_NAMED_FOR_TABS = re.compile(r"\.(tsv|tab)(\.gz)?$", re.IGNORECASE)


def append_to_text(
    source: Path,
    name: str,
    first: Part,
    parts: Iterable[Part],
    file: BinaryIO,
    format_: Format,
    foretell: Callable[[str], None],
) -> list[str]:
    """`parts` begin with `first`. Returns the warnings."""
    origin, decimal = first.table.origin, decimal_mark(first.table)
    separator = origin.separator or ","
    if format_ == "tsv":
        separator = "\t"
    elif separator == NO_SEPARATOR or (separator == "\t" and _NAMED_FOR_TABS.search(name)):
        separator = ";" if decimal == "," and separator == NO_SEPARATOR else ","
    encoding = _encoding(source, first, foretell)
    encoder = codecs.getincrementalencoder(encoding)("replace")  # Only a note can still hold a foreign character.
    with io.TextIOWrapper(open_bytes(source), origin.encoding, newline="") as stream, packed(file, format_) as result:
        copy = _Copy(stream, first, separator, decimal)
        for text in copy.pieces(parts):
            result.write(encoder.encode(text))
    return copy.guard.warnings()


def _encoding(source: Path, first: Part, foretell: Callable[[str], None]) -> str:
    """The file's own, unless that cannot spell the added columns' names, which hold the classes."""
    origin, names = first.table.origin, first.added.names
    encoding = codecs.lookup(origin.encoding or "utf-8").name
    if encoding.startswith("utf-8"):
        with open_bytes(source) as file:
            start = file.read(1 << 16)
        # Excel takes UTF-8 for Windows-1252 unless it is marked, which did not matter to a file of plain ASCII.
        gains_mark = start.isascii() and not all(map(str.isascii, names))
        had_mark = encoding == "utf-8-sig" and start.startswith(codecs.BOM_UTF8)
        return "utf-8-sig" if had_mark or gains_mark else "utf-8"
    for name in names:
        try:
            name.encode(encoding)
        except UnicodeEncodeError:
            foretell(f"The result is in UTF-8, because the file's code page, {encoding}, cannot spell {quoted(name)}.")
            return "utf-8-sig"
    return encoding


class _Copy:
    """Goes through the file's lines in step with the parts. A line that needs no change is not rewritten."""

    def __init__(self, lines: Iterator[str], first: Part, separator: str, decimal: Decimal) -> None:
        origin = first.table.origin
        self.guard = FormulaGuard()
        self._lines, self._next_line = lines, 1
        self._origin, self._width = origin, len(first.table.names)
        self._old_separator, self._separator = origin.separator or ",", separator
        self._decimal = decimal
        self._needs_quotes = re.compile(rf'[{re.escape(separator)}"\r\n]|^ ' + ("|^$" if separator == " " else ""))
        self._header: list[str] | None = None
        self._added_names = first.added.names

    def pieces(self, parts: Iterable[Part]) -> Iterator[str]:
        for part in parts:
            lines, added = part.lines, self._added_text(part)
            # A row fills just one line if the next row starts on the next line. So all but the last of a run do.
            gaps = np.flatnonzero(np.diff(lines) != 1) + 1
            for start, end in pairwise(sorted({*range(0, len(lines), _RUN_LINES), *gaps.tolist(), len(lines)})):
                yield from self._other_lines(before=int(lines[start]))
                yield from self._single_lines(added[start : end - 1])
                text, cells = self._record()
                if not text:
                    raise InputError(f"{self._origin.name} changed while it was being read. Try again.")
                yield self._extended(text, cells, added[end - 1])
        yield from self._other_lines()

    def _added_text(self, part: Part) -> list[str]:
        """What follows each row's last cell."""
        columns = []
        for column in part.added.columns:
            cells, codes = distinct_texts(column, self.guard, self._decimal)
            is_plain = isinstance(column, Numeric) and self._separator not in (self._decimal, " ")
            columns.append(by_row(cells if is_plain else list(map(self._quoted, cells)), codes))
        return list(map(self._separator.join, zip([""] * part.added.rows, *columns, strict=True)))

    def _quoted(self, cell: str) -> str:
        return '"' + cell.replace('"', '""') + '"' if self._needs_quotes.search(cell) else cell

    def _cells(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._old_separator, skipinitialspace=True)

    def _record(self) -> tuple[str, list[str]]:
        """The text and the cells of the next record, which a quoted cell can spread over lines. No text at the end."""
        held: list[str] = []

        def feed() -> Iterator[str]:
            for line in self._lines:
                held.append(line)
                yield line

        cells = next(self._cells(feed()), [])
        self._next_line += len(held)
        return "".join(held), cells

    def _single_lines(self, added: Sequence[str]) -> Iterator[str]:
        """As many rows as there are additions, each known to fill one line."""
        lines = list(islice(self._lines, len(added)))
        self._next_line += len(lines)
        if self._are_regular(lines):
            bodies = [line.rstrip("\r\n") for line in lines]
            rows = zip(bodies, added, lines, strict=False)
            yield "".join([body + more + line[len(body) :] for body, more, line in rows])
        else:
            yield "".join(map(self._extended, lines, self._cells(lines), added))

    def _are_regular(self, lines: list[str]) -> bool:
        """Whether each line has the table's width and can be copied as it is."""
        text = "".join(lines)
        if self._separator != self._old_separator:
            return False
        if '"' in text or self._separator == " ":
            rows = list(self._cells(lines))
            widths, text, separators = set(map(len, rows)), "\0".join(map("\0".join, rows)), "\0"
        else:
            widths, separators = {line.count(self._separator) + 1 for line in lines}, self._separator + "\r\n"
        return widths <= {self._width} and not may_hold_formula(text, separators)

    def _other_lines(self, before: int | None = None) -> Iterator[str]:
        """The header, and the titles, totals, notes and empty lines, up to a line or to the end."""
        while before is None or self._next_line < before:
            line = self._next_line
            text, cells = self._record()
            if not text:
                return
            if line == self._origin.header_line:
                self._header = cells
            if line == 1 and SEPARATOR_LINE.fullmatch(text):
                yield text.replace(self._old_separator, self._separator)
            elif cells == self._header:
                names = (self._quoted(self.guard(name)) for name in self._added_names)
                yield self._extended(text, cells, self._separator.join(chain([""], names)))
            elif len(cells) == self._width:  # A spreadsheet pads every line alike, and strict readers count on that.
                yield self._extended(text, cells, (self._separator + self._quoted("")) * len(self._added_names))
            else:
                yield "".join(self._kept(text, cells))

    def _kept(self, text: str, cells: list[str]) -> tuple[str, str]:
        """A record as the result has it, and its line end."""
        body = text.rstrip("\r\n")
        inert = list(map(self.guard, cells)) if may_hold_formula("\0".join(cells), "\0") else cells
        # A file's last cell may lack its closing quote, and would then swallow what is added.
        is_open = body.count('"') % 2 and len(next(self._cells([body + self._old_separator]))) == len(cells)
        unchanged = inert == cells and self._separator == self._old_separator and not is_open
        return body if unchanged else self._separator.join(map(self._quoted, inert)), text[len(body) :]

    def _extended(self, text: str, cells: list[str], added: str) -> str:
        """The added cells start in the same column on every line, though a line be short or end in a separator."""
        body, end = self._kept(text, cells)
        for _ in cells[self._width :]:
            body = body.rpartition(self._separator)[0]
        return body + (self._separator + self._quoted("")) * (self._width - max(len(cells), 1)) + added + end
