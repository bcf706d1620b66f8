"""What an xlsx file's XML shows before its cells are read: its size, and formulas that were never calculated."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from rowcast import limits
from rowcast.errors import InputError, LimitError
from rowcast.tables.output.appending.markup import column_number
from rowcast.tables.output.appending.package import Package
from rowcast.tables.table import Origin

_COLUMN = re.compile(r' r="([A-Z]{1,8})')
_LATE_LINE = re.compile(r' r="[A-Z]*(\d{4,18})')
_FEW_LINES = 999
_FORMULA = re.compile(
    r'<(?:\w+:)?c\b(?=[^>]* r="(?P<column>[A-Z]+)(?P<line>\d+)")(?P<about>[^>]*+)>\s*+'
    r"<(?:\w+:)?f\b[^>]*+>(?P<text>[^<]*+)(?:</(?:\w+:)?f>)?\s*+(?:<(?:\w+:)?v\b[^>]*+>(?P<value>[^<]*+))?"
)
_TABLE_TOTAL = re.compile(r"SUBTOTAL\(\d+,\w*\[[^]]*\]\)")  # The totals row of an Excel table.
_ANY_FORMULA = re.compile(r"[<:]f[ >/]")
_OTHER_DOCUMENTS = ("word/document.xml", "ppt/presentation.xml")
_BLOCK = 1 << 22


class Formula(NamedTuple):
    line: int
    column: int  # From 0.
    address: str
    is_total: bool  # It is just a function, such as SUM, of its own column's cells above it.


def check_archive(path: Path, origin: Origin) -> None:
    """Refuse what is no workbook, or would not fit in memory, where each sheet is held as one full rectangle."""
    if not _is_zip(path):
        return
    with zipfile.ZipFile(path) as archive, closing(Package(path)) as package:
        if set(_OTHER_DOCUMENTS) & set(archive.namelist()):
            raise InputError(
                f"{origin.name} is a Word or PowerPoint file, not a table. Paste its table into a spreadsheet, and "
                "save that as xlsx or CSV."
            )
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.check_unpacked(origin.name, path.stat().st_size, unpacked, limits.WORKBOOK_UNPACKED_BYTES)
        for name in filter(lambda name: "worksheets/" in name, archive.namelist()):
            letters, lines = {"A"}, _FEW_LINES
            for block in _blocks(package, name):  # A sheet's own word for its size is optional, and can be wrong.
                letters.update(_COLUMN.findall(block))
                lines = max([lines, *map(int, set(_LATE_LINE.findall(block)))])
            last = max(letters, key=column_number)
            if column_number(last) * lines > limits.WORKBOOK_CELLS:
                raise LimitError(
                    f"A sheet of {origin.name} reaches column {last} and row {lines:,}, past the limit "
                    f"of {limits.WORKBOOK_CELLS:,} cells. Delete unused rows and columns, or save it as CSV."
                )


def uncalculated(path: Path, sheet: str) -> list[Formula]:
    """A sheet's formulas without a stored result: a program wrote them, and no spreadsheet has saved them since."""
    if not _is_zip(path):
        return []
    with closing(Package(path)) as package:
        if not (books := [part for part in package.related("", "officeDocument") if part.endswith(".xml")]):
            return []  # OpenDocument, or Excel's binary format.
        part = package.sheet_part(books[0], sheet)
        # Some programs store 0 for every formula, and ask the spreadsheet to calculate them all on opening.
        may_be_stand_ins = re.search(r'fullCalcOnLoad="(1|true)"', package.read(books[0])) is not None
        empty, zero = [], []
        for block in filter(_ANY_FORMULA.search, _blocks(package, part)):
            for found in _FORMULA.finditer(block):
                is_empty_text = found["value"] is not None and 't="str"' in found["about"]
                if not found["value"] and not is_empty_text:
                    empty.append(_formula(found))
                elif may_be_stand_ins := may_be_stand_ins and found["value"] == "0":
                    zero.append(_formula(found))
    return empty + zero if may_be_stand_ins else empty


def _is_zip(path: Path) -> bool:
    """`zipfile.is_zipfile` looks at a file's end, where an xls file may hold its theme as a zip."""
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _formula(found: re.Match[str]) -> Formula:
    column, line = found["column"], int(found["line"])
    above = re.fullmatch(rf"[A-Z]+\((?:\d+,)?{column}(\d+):{column}(\d+)\)", found["text"].replace("$", ""))
    is_total = bool(above and int(above[2]) < line) or bool(_TABLE_TOTAL.fullmatch(found["text"]))
    return Formula(line, column_number(column) - 1, f"{column}{line}", is_total)


def _blocks(package: Package, part: str) -> Iterator[str]:
    """A sheet's XML, cut after a row where it has one."""
    rest = ""
    with package.open(part) as stream:
        while block := stream.read(_BLOCK):
            whole, mark, rest = (rest + block).rpartition("row>")
            yield whole + mark
            if len(rest) > _BLOCK:
                yield rest
                rest = ""
    yield rest
