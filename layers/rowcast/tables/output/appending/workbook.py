"""An xlsx or xlsm workbook with columns added to one sheet.

A library that loads and saves a workbook drops what it does not know, such as formulas' stored values and drawings.
So the zip is copied part by part, and the new cells are streamed into the XML of the one sheet.
"""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

from rowcast.errors import InputError
from rowcast.tables.output.appending import ranges
from rowcast.tables.output.appending.markup import PREFIX, Area, attribute, column_letters, with_attribute
from rowcast.tables.output.appending.package import CONTENT_TYPES, Package, relationships_part
from rowcast.tables.output.appending.parts import Part
from rowcast.tables.output.appending.sheet import Row, SheetStream
from rowcast.tables.output.writing import SHEET_COLUMNS, Format, by_row

_MAIN_TYPES = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    "xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}
_MAIN_TYPE = re.compile(r"application/vnd\.[\w.-]+\.(?:sheet|template)(?:\.macroEnabled)?\.main\+xml")
_MACROS = re.compile(rf"<{PREFIX}(?:Relationship|Override)\s[^>]*vbaProject[^>]*/>")
_ROWS_A_WRITE = 500
_CELL_BYTES = 200  # More than an added cell takes on average.


class NotKeptError(Exception):
    """The workbook cannot be copied. The message ends a sentence that begins with its name."""


class Workbook:
    """Surveys the sheet that `first` was read from, to find where the added columns go."""

    def __init__(self, path: Path, first: Part) -> None:
        self._origin, self._names = first.table.origin, first.added.names
        with ExitStack() as on_error:
            try:
                self._package = Package(path)
                on_error.callback(self._package.close)
                (self._book,) = self._package.related("", "officeDocument")
                self._sheet = self._package.sheet_part(self._book, self._origin.sheet or "")
                self._tables = {part: self._package.parse(part) for part in self._package.related(self._sheet, "table")}
                self._survey()
            except (zipfile.BadZipFile, KeyError, ValueError, ParseError):  # As xls, ods and xlsb files all do.
                raise NotKeptError("is not an ordinary xlsx workbook. Save it as xlsx to keep everything.") from None
            if self._columns[-1] > SHEET_COLUMNS:
                raise NotKeptError(
                    f"has cells as far as column {column_letters(self._columns.start - 1)}, which leaves no room for "
                    "the answers. Clear them to keep everything."
                )
            on_error.pop_all()

    def close(self) -> None:
        self._package.close()

    def _survey(self) -> None:
        last_column = self._last_row = 0
        self._header_style = ""
        with self._package.open(self._sheet) as stream:
            sheet = SheetStream(stream)
            for row in sheet.rows():
                if row.number <= self._last_row:
                    raise ValueError("The rows are out of order.")
                self._last_row, is_header = row.number, row.number == self._origin.header_line
                if is_header or not sheet.ends_before(row, last_column + 1):
                    filled = [cell for cell in sheet.cells(row) if cell.is_filled]
                    last_column = max([last_column, *(cell.column for cell in filled)])
                    if is_header and filled and (style := attribute(filled[-1].attributes, "s")):
                        self._header_style = f' s="{style}"'
        self._filters = ranges.filter_areas(sheet.tail)
        tables = filter(None, (Area.of(table.get("ref")) for table in self._tables.values()))
        # A title may be merged across the whole sheet, and is in nobody's way.
        merged = [area for area in ranges.merged_areas(sheet.tail) if area.bottom >= (self._origin.header_line or 1)]
        start = 1 + max([last_column, *(area.right for area in (*merged, *tables))])
        self._columns = range(start, start + len(self._names))

    def write(
        self, parts: Iterable[Part], file: BinaryIO, format_: Format, foretell: Callable[[str], None]
    ) -> list[str]:
        """Returns the warnings."""
        widened = {
            part: [ranges.wider_table(self._package.read(part), table, self._columns, self._names)]
            for part, table in self._tables.items()
            if ranges.can_widen_table(table, self._origin.header_line, self._columns, self._names)
        }
        largest = self._package.size(self._sheet) + self._last_row * len(self._names) * _CELL_BYTES
        try:
            changed = {**widened, **self._as_format(format_, foretell), self._sheet: self._sheet_xml(parts)}
            self._package.copy(file, changed, largest)
        except (zipfile.BadZipFile, zlib.error, KeyError, NotImplementedError):  # In a part that reading did not need.
            raise InputError(f"{self._origin.name} is damaged. Open it in a spreadsheet and save it again.") from None
        narrow = [area for area in self._filters if area.right < self._columns.start - 1]
        if not narrow and (widened or not self._tables):
            return []
        return [
            f"The answers, in columns {column_letters(self._columns[0])} to {column_letters(self._columns[-1])}, are "
            "outside the sheet's table or filter. Extend it over them before you sort, or they will not move with "
            "their rows."
        ]

    def _as_format(self, format_: Format, foretell: Callable[[str], None]) -> dict[str, list[str] | None]:
        """The parts to change, as Excel refuses a workbook whose stated type or macros are at odds with its name."""
        changed: dict[str, list[str] | None] = {}
        types = _MAIN_TYPE.sub(_MAIN_TYPES[format_], self._package.read(CONTENT_TYPES))
        if format_ == "xlsx" and (projects := self._package.related(self._book, "vbaProject")):
            foretell(f"An xlsx file cannot hold the macros of {self._origin.name}. Write it as xlsm to keep them.")
            for project in projects:
                signatures = (one.part for one in self._package.relationships(project).values())
                changed |= dict.fromkeys([project, relationships_part(project), *signatures])
            listing = relationships_part(self._book)
            changed[listing], types = [_MACROS.sub("", self._package.read(listing))], _MACROS.sub("", types)
        return changed | {CONTENT_TYPES: [types]}

    def _sheet_xml(self, parts: Iterable[Part]) -> Iterator[str]:
        with self._package.open(self._sheet) as stream:
            sheet = SheetStream(stream)
            head = ranges.with_dimension(sheet.head, self._columns, self._last_row)
            yield ranges.with_widths(head, sheet.prefix, self._columns, self._names)
            rows = self._extended_rows(sheet, self._additions(sheet, parts))
            while batch := list(islice(rows, _ROWS_A_WRITE)):
                yield "".join(map(sheet.row_xml, batch))
            yield ranges.with_wider_filters(sheet.tail, self._columns)

    def _additions(self, sheet: SheetStream, parts: Iterable[Part]) -> Iterator[tuple[int, Sequence[str]]]:
        """Each row's number, and the contents of the cells that it gains."""
        if self._origin.header_line:
            yield self._origin.header_line, [self._header_style + sheet.cell_content(name) for name in self._names]
        for part in parts:
            columns = [
                by_row(list(map(sheet.cell_content, coded.values)), coded.codes)
                for coded in (column.coded() for column in part.added.columns)
            ]
            yield from zip(part.lines.tolist(), zip(*columns, strict=True), strict=True)

    def _extended_rows(self, sheet: SheetStream, additions: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Row]:
        starts = sheet.cell_starts(self._columns)
        # `spans` is an optional hint at the columns that a block of rows uses, and would now be wrong.
        rows = (Row(number, with_attribute(given, "spans", None), content) for number, given, content in sheet.rows())
        waiting = next(rows, None)
        for number, contents in additions:
            while waiting and waiting.number < number:
                yield waiting
                waiting = next(rows, None)
            if waiting and waiting.number == number:
                row, waiting = waiting, next(rows, None)
            else:  # The row holds only what is merged down into it.
                row = Row(number, f' r="{number}"', "")
            cells = [f'{start}{number}"{content}' for start, content in zip(starts, contents, strict=True)]
            yield sheet.with_cells(row, self._columns, cells)
        if waiting:
            yield waiting
        yield from rows
