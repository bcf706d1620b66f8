"""Choosing between a copy of the user's file and a new table, and saying beforehand what the choice loses."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from rowcast.errors import InputError, listed, quoted
from rowcast.tables.output.appending.delimited import append_to_text
from rowcast.tables.output.appending.parts import Part
from rowcast.tables.output.writing import WORKBOOKS, Format, check_fits_sheet, write_table

_BYTES_OF_A_FULL_SHEET = 2_000_000  # Plain text of fewer bytes has too few lines to overflow one.


def write_appended(
    source: Path, name: str, parts: Iterator[Part], file: BinaryIO, format_: Format, foretell: Callable[[str], None]
) -> list[str]:
    """Write the file at `source`, which its user calls `name`, with the columns that `parts` add.

    `foretell` hears what cannot be kept, before anything is written. Returns the warnings that arose in writing.
    """
    first = next(parts)
    origin, parts = first.table.origin, chain([first], parts)
    if format_ in WORKBOOKS and origin.sheet is not None:
        from rowcast.tables.output.appending.workbook import NotKeptError, Workbook

        try:
            book = Workbook(source, first)
        except NotKeptError as cause:
            _check_plain(format_)
            foretell(
                f"The result has only the values in the table on sheet {quoted(origin.sheet)}, with no formulas, "
                f"formats, titles or other sheets, because {origin.name} {cause}"
            )
        else:
            with closing(book):
                return _unnamed(first) + book.write(parts, file, format_, foretell)
    elif format_ in WORKBOOKS:
        _check_plain(format_)
        if origin.again and source.stat().st_size > _BYTES_OF_A_FULL_SHEET:  # Reading is far quicker than writing.
            rows = 0
            for table in origin.again():
                check_fits_sheet(rows := rows + table.rows, len(table.names) + len(first.added.names))
    elif format_ != "parquet" and origin.separator and len(first.lines):
        return _unnamed(first) + append_to_text(source, name, first, parts, file, format_, foretell)
    return write_table((part.joined() for part in parts), file, format_)


def _check_plain(format_: Format) -> None:
    if format_ == "xlsm":
        raise InputError("Only an xlsm or xlsx workbook that is kept whole can be written as xlsm. Write it as xlsx.")


def _unnamed(first: Part) -> list[str]:
    if first.table.origin.header_line is not None:
        return []
    names = listed(first.added.names, most=12)
    return [f"The file has no header, so the added columns have none either. In order, they are {names}."]
