"""A table as a new CSV, xlsx or Parquet file, such that no spreadsheet takes a user's text for a formula."""

import csv
import gzip
import io
import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from functools import cache
from typing import BinaryIO, Literal, cast

import numpy as np
from pydantic_core import to_json

from rowcast.errors import LimitError
from rowcast.tables.cells import Cell, is_placeholder, written
from rowcast.tables.columns import Column, Floats, Integers, Numeric
from rowcast.tables.output.formulas import FormulaGuard, may_hold_formula
from rowcast.tables.parsing.numbers import Decimal, spelled_number
from rowcast.tables.table import Table

Format = Literal["csv", "tsv", "csv.gz", "xlsx", "xlsm", "parquet"]
WORKBOOKS: tuple[Format, ...] = ("xlsx", "xlsm")
COLUMN_WIDTH = 18  # A date in a column too narrow for it shows as ####.
_SHEET_ROWS, SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_576, 16_384, 32_767
_PLAIN_NUMBER = {
    mark: re.compile(
        rf"-?(?:0|[1-9]\d{{0,10}}|(?P<grouped>[1-9]\d{{0,2}}(?:[{group}]\d{{3}}){{1,3}}))"
        rf"(?:[{mark}](?P<places>\d{{1,20}}))?"
    )
    for mark, group in (".,", ",.")
}
_WORKBOOK_DATE = re.compile(r"(19|[2-9]\d)\d\d-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?")
_CELLS_THAT_SHOW_THE_MARK = 10_000
_LEAST_WITHOUT_EXPONENT = 1e-4


def format_of(filename: str) -> Format:
    """The format that a file's name asks for; CSV unless it says otherwise."""
    others: tuple[Format, ...] = ("tsv", "csv.gz", *WORKBOOKS, "parquet")
    return next((format_ for format_ in others if filename.lower().endswith(f".{format_}")), "csv")


def write_table(
    parts: Iterable[Table], file: BinaryIO, format_: Format = "csv", separator: str = ",", decimal: Decimal = "."
) -> list[str]:
    """`separator` and `decimal` are for CSV. Returns the warnings."""
    guard = FormulaGuard()
    if format_ in WORKBOOKS:
        _write_xlsx(parts, file)
    elif format_ == "parquet":
        _write_parquet(parts, file)
    else:
        with packed(file, format_) as result:
            _write_csv(parts, result, "\t" if format_ == "tsv" else separator, decimal, guard)
    return guard.warnings()


def packed(file: BinaryIO, format_: Format) -> AbstractContextManager[BinaryIO]:
    return cast(BinaryIO, gzip.GzipFile("", "wb", 6, file)) if format_ == "csv.gz" else nullcontext(file)


def check_fits_sheet(rows: int, columns: int) -> None:
    if rows >= _SHEET_ROWS or columns > SHEET_COLUMNS:
        raise LimitError(
            f"The result would not fit in a workbook, whose sheets hold {_SHEET_ROWS - 1:,} rows under the "
            f"header and {SHEET_COLUMNS:,} columns. Write it as CSV."
        )


def decimal_mark(table: Table) -> Decimal:
    """The mark in most of a text file's columns of numbers. If they show none, semicolons go with decimal commas."""
    rows = np.arange(min(table.rows, 1 + _CELLS_THAT_SHOW_THE_MARK // len(table.names)))
    votes = Counter[Decimal | None]()
    for column in table.take(rows).columns if table.origin.separator else ():
        cells = [cell for cell in column.coded().values if not is_placeholder(cell)]
        numbers = list(filter(None, map(spelled_number, cells)))
        if len(numbers) >= 0.9 * len(cells):
            votes.update(mark for mark, _ in Counter(one.shows for one in numbers if one.shows).most_common(1))
    marks: tuple[Decimal, Decimal] = (",", ".") if table.origin.separator == ";" else (".", ",")
    return max(marks, key=votes.__getitem__)


def distinct_texts(column: Column, guard: FormulaGuard, decimal: Decimal = ".") -> tuple[list[str], Integers]:
    """Each different cell as a text file has it, and each row's code. `decimal` is for stored numbers."""
    if isinstance(column, Numeric):
        numbers, codes = np.unique(column.values, return_inverse=True)
        return _number_texts(numbers, decimal), codes
    coded = column.coded()
    cells = list(map(written, coded.values))
    if may_hold_formula("\0".join(cells), "\0"):
        cells = list(map(guard, cells, coded.counts().tolist()))
    return cells, coded.codes


def _number_texts(numbers: Floats, decimal: Decimal) -> list[str]:
    """As `written` has them. JSON spells ordinary fractions the same way, and its writer is twice as fast."""
    values = numbers.tolist()
    texts = to_json(values)[1:-1].decode().replace(",", " ").replace(".", decimal).split()
    is_ordinary = (np.abs(numbers) >= _LEAST_WITHOUT_EXPONENT) & (numbers != np.floor(numbers))
    for index in np.flatnonzero(~is_ordinary).tolist():
        texts[index] = "" if math.isnan(values[index]) else written(values[index]).replace(".", decimal)
    return texts


def by_row(texts: list[str], codes: Integers) -> list[str]:
    return cast(list[str], np.array(texts, dtype=object)[codes].tolist())


def _write_csv(parts: Iterable[Table], file: BinaryIO, separator: str, decimal: Decimal, guard: FormulaGuard) -> None:
    for index, part in enumerate(parts):
        buffer = io.StringIO()
        writer = csv.writer(buffer, delimiter=separator, lineterminator="\r\n")
        if index == 0:
            writer.writerow(map(guard, part.names))
        columns = (by_row(*distinct_texts(column, guard, decimal)) for column in part.columns)
        writer.writerows(zip(*columns, strict=True))
        text = buffer.getvalue()
        # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
        file.write(text.encode("utf-8-sig" if index == 0 and not text.isascii() else "utf-8"))


def _write_xlsx(parts: Iterable[Table], file: BinaryIO) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, line = book.add_worksheet("Predictions"), 0
        decimal: Decimal | None = None
        styled = cache(lambda style: book.add_format({"num_format": style}) if style else None)
        for part in parts:
            check_fits_sheet(max(line - 1, 0) + part.rows, len(part.names))
            decimal = decimal or decimal_mark(part)
            sheet.set_column(0, len(part.names) - 1, COLUMN_WIDTH)
            rows = zip(*(column.coded().cells() for column in part.columns), strict=True)
            for row in rows if line else (part.names, *rows):
                for position, cell in enumerate(row):
                    value, style = _sheet_value(cell, part.origin.sheet is not None, decimal) if line else (cell, "")
                    if not isinstance(value, str):
                        sheet.write(line, position, value, styled(style))
                    elif value:
                        sheet.write_string(line, position, value)
                line += 1


def _sheet_value(cell: Cell, from_workbook: bool, decimal: Decimal) -> tuple[Cell | bool | datetime, str]:
    """With its format. A workbook's cell keeps its kind; of other text, only plain numbers change."""
    if not isinstance(cell, str):
        return cell if math.isfinite(cell) else written(cell), ""
    if len(cell) > _SHEET_CHARACTERS:
        raise LimitError("A cell is longer than a workbook can hold. Write the result as CSV.")
    if not from_workbook:
        number = _PLAIN_NUMBER[decimal].fullmatch(cell)
        if not number or (decimal == "," and number["grouped"] == cell.lstrip("-")):  # 1.234 may have decimals.
            return cell, ""
        places = number["places"] or ""  # Left as text, 12.50 would be missing from the column's sum.
        style = "#,##" * bool(number["grouped"]) + "0" + "." * bool(places) + "0" * len(places)
        value = float(re.sub(rf"[^-\d{decimal}]", "", cell).replace(",", "."))
        return value, style if number["grouped"] or places.endswith("0") else ""
    if _WORKBOOK_DATE.fullmatch(cell):
        with suppress(ValueError):
            return datetime.fromisoformat(cell), "yyyy-mm-dd" if len(cell) == 10 else "yyyy-mm-dd hh:mm:ss"
    return cell == "TRUE" if cell in ("TRUE", "FALSE") else cell, ""


def _write_parquet(parts: Iterable[Table], file: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    from rowcast.tables.output.to_arrow import to_arrow

    writer = None
    for part in parts:
        table = pa.table(list(map(to_arrow, part.columns)), names=part.names)
        writer = writer or pyarrow.parquet.ParquetWriter(file, table.schema)
        writer.write_table(table.cast(writer.schema))
    if writer:
        writer.close()
