"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

import python_calamine as calamine

from rowcast.errors import InputError, counted, listed, quoted
from rowcast.messages import Message, Setting
from rowcast.tables.arrangement.header import HEADER_WITHIN
from rowcast.tables.arrangement.layout import Layout
from rowcast.tables.arrangement.notes import TOTAL_REASON
from rowcast.tables.arrangement.rows import HEAD_ROWS, Row, filled
from rowcast.tables.arrangement.totals import without_totals
from rowcast.tables.cells import Cell, to_cell, written
from rowcast.tables.formats.sheet_xml import Formula, check_archive, uncalculated
from rowcast.tables.table import Origin, Table, name_key

_DAMAGE = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, ParseError)
_DAMAGE_BY_OTHER_NAMES = (RuntimeError, EOFError, OSError, UnicodeError, LookupError)
_ROWS_WORTH_NAMING = 10


class _Sheet(NamedTuple):
    cells: calamine.CalamineSheet
    merged: list[tuple[int, int, int]]  # A column, and the first and last line that one cell covers there.


class _Size(NamedTuple):
    """Of what is filled: a dashboard's few cells can span a large rectangle."""

    has_columns: bool
    cells: int
    rows: int


def read_workbook(path: Path, origin: Origin, expected: Sequence[str], sheet: str | None) -> Iterator[Table]:
    try:
        check_archive(path, origin)
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        origin.sheet, chosen = _choose_sheet(book, origin, expected, sheet)
        formulas = uncalculated(path, origin.sheet)
    except _DAMAGE + _DAMAGE_BY_OTHER_NAMES:
        raise InputError(
            f"{origin.name} is damaged, has a password, or is not a table. Unpack it, or save it as xlsx or CSV."
        ) from None
    summing = {formula.line for formula in formulas if formula.is_total}
    # Such formulas in most rows are a moving sum, and those rows are data.
    totals = summing if 2 * len(summing) < chosen.cells.height else set()

    def rows() -> Iterator[Row]:
        return (row for row in _rows(chosen) if row.line not in totals)

    layout = Layout.find(list(islice((row for row in rows() if filled(row.cells)), HEAD_ROWS)), origin, expected)
    _check_calculated([formula for formula in formulas if formula.line not in totals], chosen, layout, expected)
    origin.left_out += [(line, TOTAL_REASON) for line in sorted(totals)]
    unheard = replace(layout, origin=Origin(origin.name))
    yield from without_totals(layout, layout.tables(rows()), lambda: unheard.tables(rows()))


def _check_calculated(formulas: list[Formula], sheet: _Sheet, layout: Layout, expected: Sequence[str]) -> None:
    """Refuse formulas without a result in the columns that are needed, which would otherwise count as blanks."""
    left, names = sheet.cells.start[1] if sheet.cells.start else 0, layout.names
    needed = set(map(name_key, expected if len(expected) > 1 else set(names) - layout.origin.nameless))
    columns = {left + at: name for at, name in enumerate(names) if name_key(name) in needed}
    if lacking := [one for one in formulas if one.column in columns and one.line >= layout.header.first_line]:
        raise InputError(
            f"{layout.origin.name} has {counted(len(lacking), 'formula')} with no stored value, such as "
            f"{lacking[0].address} in column {quoted(columns[lacking[0].column])}. Open it in a spreadsheet program, "
            "recalculate and save it."
        )


def _sheet(book: calamine.CalamineWorkbook, name: str) -> _Sheet:
    try:
        cells = book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # OpenDocument.
        return _Sheet(book.get_sheet_by_name(name, load_merged_cells=False), [])
    left = cells.start[1] if cells.start else 0
    spans = [
        (start[1] - left, start[0] + 1, end[0] + 1) for start, end in cells.merged_cell_ranges if start[1] == end[1]
    ]
    return _Sheet(cells, spans)


def _rows(sheet: _Sheet) -> Iterator[Row]:
    """A cell that is merged down its column is stored once, and stands in every row that it covers."""
    starting: dict[int, list[tuple[int, int]]] = {}
    for column, first, last in sheet.merged:
        starting.setdefault(first, []).append((column, last))
    running: dict[int, tuple[Cell, int]] = {}
    for line, values in enumerate(sheet.cells.iter_rows() if sheet.cells.height else (), 1):
        cells = [_cell(value) for value in values]
        running |= {at: (cells[at], last) for at, last in starting.get(line, ()) if 0 <= at < len(cells)}
        for column, (cell, last) in running.items():
            if line <= last:
                cells[column] = cell
        yield Row(line, cells)


def _cell(value: object) -> Cell:
    return str(value).upper() if isinstance(value, bool) else to_cell(value)


def _choose_sheet(
    book: calamine.CalamineWorkbook, origin: Origin, expected: Sequence[str], wanted: str | None
) -> tuple[str, _Sheet]:
    """The sheet asked for, or the one with the expected columns, or the largest."""
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    origin.sheets = [sheet.name for sheet in worksheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    if wanted is not None:
        for sheet in worksheets:
            if name_key(sheet.name) == name_key(wanted):
                return sheet.name, _sheet(book, sheet.name)
        raise InputError(f"There is no sheet {quoted(wanted)} in {origin.name}. Choose {listed(origin.sheets, 'or')}.")
    sheets = {name: _sheet(book, name) for name in origin.sheets}
    if not sheets:
        raise InputError(f"{origin.name} has no visible sheet. Unhide the one with the table.")
    if len(sheets) == 1:
        return sheets.popitem()
    keys = set(map(name_key, expected))
    fitting = [name for name, sheet in sheets.items() if keys and _has_names(sheet, keys)]
    if len(fitting) > 1 and len(keys) > 1:
        said = f"Sheets {listed(fitting)} of {origin.name} all have these columns. Choose one, as in "
        raise InputError(said, Setting("sheet", fitting[0]), ".")
    sizes = {name: _size(sheet) for name, sheet in sheets.items()}
    name = max(fitting or sheets, key=sizes.__getitem__)
    tables = [other for other, size in sizes.items() if size.has_columns and size.rows >= _ROWS_WORTH_NAMING]
    if len(fitting) != 1 and (others := [other for other in tables if other != name]):
        said = f"Sheet {quoted(name)} was read, not {listed(others, 'or')}. Choose another with "
        origin.warnings.append(Message(said, Setting("sheet", others[0]), "."))
    return name, sheets[name]


def _has_names(sheet: _Sheet, keys: set[str]) -> bool:
    return any(keys <= {name_key(written(cell)) for cell in row.cells} for row in islice(_rows(sheet), HEADER_WITHIN))


def _size(sheet: _Sheet) -> _Size:
    counts = [len(row) - row.count("") for row in sheet.cells.iter_rows()] if sheet.cells.height else []
    return _Size(any(count > 1 for count in counts), sum(counts), sum(map(bool, counts)))
