"""What an xlsx file's XML shows before its cells are read: its size, and formulas that were never calculated."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from rowcast import limits
from rowcast.errors import InputError, LimitError
from rowcast.tables.table import Origin

_COLUMN = re.compile(rb' r="([A-Z]{1,8})')
_LATE_LINE = re.compile(rb' r="[A-Z]*(\d{4,18})')
_FEW_LINES = 999
_FORMULA = re.compile(
    rb'<(?:\w+:)?c\b(?=[^>]* r="(?P<column>[A-Z]+)(?P<line>\d+)")(?P<about>[^>]*+)>\s*+'
    rb"<(?:\w+:)?f\b[^>]*+>(?P<text>[^<]*+)(?:</(?:\w+:)?f>)?\s*+(?:<(?:\w+:)?v\b[^>]*+>(?P<value>[^<]*+))?"
)
_ANY_FORMULA = re.compile(rb"[<:]f[ >/]")
_OTHER_DOCUMENTS = ("word/document.xml", "ppt/presentation.xml")
_BLOCK = 1 << 22


class Formula(NamedTuple):
    line: int
    column: int  # From 0.
    address: str
    is_total: bool  # It takes in a range of its own column, which ends above it.


def check_archive(path: Path, origin: Origin) -> None:
    """Refuse what is no workbook, or would not fit in memory, where each sheet is held as one full rectangle."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if set(_OTHER_DOCUMENTS) & set(archive.namelist()):
            raise InputError(
                f"{origin.name} is a Word or PowerPoint file, not a table. Paste its table into a spreadsheet, and "
                "save that as xlsx or CSV."
            )
        unpacked = sum(entry.file_size for entry in archive.infolist())
        limits.check_unpacked(origin.name, path.stat().st_size, unpacked, limits.WORKBOOK_UNPACKED_BYTES)
        for name in filter(lambda name: "worksheets/" in name, archive.namelist()):
            letters, lines = {b"A"}, _FEW_LINES
            for block in _blocks(archive, name):  # A sheet's own word for its size is optional, and can be wrong.
                letters.update(_COLUMN.findall(block))
                lines = max([lines, *map(int, set(_LATE_LINE.findall(block)))])
            last = max(letters, key=_column_number)
            if _column_number(last) * lines > limits.WORKBOOK_CELLS:
                raise LimitError(
                    f"A sheet of {origin.name} reaches column {last.decode()} and row {lines:,}, past the limit "
                    f"of {limits.WORKBOOK_CELLS:,} cells. Delete unused rows and columns, or save it as CSV."
                )


def uncalculated(path: Path, sheet: str) -> list[Formula]:
    """A sheet's formulas without a stored result: a program wrote them, and no spreadsheet has saved them since."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        if not (part := _sheet_part(archive, sheet)):
            return []
        # Some programs store 0 for every formula, and ask the spreadsheet to calculate them all on opening.
        may_be_stand_ins = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")) is not None
        empty, zero = [], []
        for block in filter(_ANY_FORMULA.search, _blocks(archive, part)):
            for found in _FORMULA.finditer(block):
                is_empty_text = found["value"] is not None and b't="str"' in found["about"]
                if not found["value"] and not is_empty_text:
                    empty.append(_formula(found))
                elif may_be_stand_ins := may_be_stand_ins and found["value"] == b"0":
                    zero.append(_formula(found))
    return empty + zero if may_be_stand_ins else empty


def _formula(found: re.Match[bytes]) -> Formula:
    column, line = found["column"], int(found["line"])
    above = re.search(rb"\(.*(?<![A-Z!])%b(\d+):%b(\d+)\)" % (column, column), found["text"].replace(b"$", b""))
    is_total = bool(above and int(above[2]) < line)
    return Formula(line, _column_number(column) - 1, f"{column.decode()}{line}", is_total)


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str | None:
    """The archive's entry for a sheet; None in other kinds of workbook."""
    if "xl/workbook.xml" not in archive.namelist():
        return None
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{part}")) for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    sheets = (sheet.attrib for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    link = next((value for sheet in sheets for attribute, value in sheet.items() if attribute.endswith("}id")), None)
    targets = (one.get("Target", "") for one in links if one.get("Id") == link)
    return next((target[1:] if target.startswith("/") else f"xl/{target}" for target in targets), None)


def _blocks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A sheet's XML, cut after a row where it has one."""
    rest = b""
    with archive.open(name) as part:
        while block := part.read(_BLOCK):
            whole, mark, rest = (rest + block).rpartition(b"row>")
            yield whole + mark
            if len(rest) > _BLOCK:
                yield rest
                rest = b""
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
