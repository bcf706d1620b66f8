"""Any source as a table. A file's kind is told from its bytes, not its name."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union, cast

from rowcast import limits
from rowcast.errors import InputError, LimitError, NoRowsError, quoted
from rowcast.files import PathLike, existing_file
from rowcast.messages import Setting
from rowcast.tables.cells import is_blank
from rowcast.tables.formats.database import Database, as_database
from rowcast.tables.formats.memory import ArrowFrame, table_of_arrow, table_of_frame, table_of_records
from rowcast.tables.table import Origin, Table

if TYPE_CHECKING:
    from collections.abc import Generator

    import pandas as pd

Source = Union[PathLike, Database, Table, "pd.DataFrame", ArrowFrame, Sequence[Mapping[Any, Any]], Mapping[Any, Any]]
_OTHER_KINDS = {  # By their first bytes.
    rb"%PDF|\{\\rtf|\x89PNG|\xff\xd8\xff": "is a document or picture, not a table. Use a CSV, xlsx or Parquet file.",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "is packed, and not with gzip. Unpack it first.",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|head|meta|style|table)[\s>]": "is a web page or XML, whatever its "
    "name says. Open it in a spreadsheet program and save it as xlsx or CSV.",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "is JSON, not a table. Export it as CSV, xlsx or Parquet.",
}


def stream_file(
    path: PathLike | Database,
    sheet: str | None = None,
    expected: Sequence[str] = (),
    name: str | None = None,
    *,
    encoding: str | None = None,
) -> "Generator[Table]":
    """A file's rows in parts of bounded size. There is at least one part, and every part has rows.

    `expected` are column names that help to find the sheet and the header. `name` is what messages call the file.
    `encoding` is a text file's code page; other files state their own.
    """
    origin = Origin(again=partial(stream_file, path, sheet, expected, name, encoding=encoding))
    if database := as_database(path):
        parts = (database if sheet is None else replace(database, table=sheet)).parts(origin)
    else:
        path = existing_file(cast(PathLike, path))
        origin.name = quoted(name or path.name)
        if path.stat().st_size > limits.FILE_BYTES:
            raise LimitError(f"{origin.name} is over the limit of {limits.FILE_BYTES / 1e9:.0f} GB. Train it on Spark.")
        parts = _parts(path, origin, sheet, expected, encoding)
    rows = 0
    for part in parts:
        rows += part.rows
        yield part
    if not rows:
        raise NoRowsError(f"There are no rows in {origin.name}. Choose others.") if database else no_rows(origin)


def no_rows(origin: Origin) -> InputError:
    return NoRowsError(f"{origin.name} has column names but no rows. Save it again with its data.")


def check_kind(start: bytes, origin: Origin) -> None:
    """Refuse a file whose first bytes show that it is no table."""
    for pattern, fault in _OTHER_KINDS.items():
        if re.match(pattern, start):
            raise InputError(f"{origin.name} {fault}")


def _parts(
    path: Path, origin: Origin, sheet: str | None, expected: Sequence[str], encoding: str | None
) -> Iterator[Table]:
    with path.open("rb") as file:
        start = file.read(200)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from rowcast.tables.formats.workbook import read_workbook

        return read_workbook(path, origin, expected, sheet)
    if sheet is not None:
        raise InputError(
            f"{origin.name} is not a workbook, so it has no sheets. Leave out ", Setting("sheet", sheet), "."
        )
    if start.startswith(b"PAR1"):
        from rowcast.tables.formats.parquet import read_parquet

        return read_parquet(path, origin)
    check_kind(start, origin)
    from rowcast.tables.formats.delimited import read_delimited

    return read_delimited(path, origin, expected, encoding)


def read_table(
    source: Source,
    sheet: str | None = None,
    expected: Sequence[str] = (),
    name: str | None = None,
    most_rows: int | None = None,
    *,
    encoding: str | None = None,
) -> Table:
    """The whole table, or with `most_rows` the start of a file: reading stops once that many have been seen."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike | Database):
        parts: list[Table] = []
        with closing(stream_file(source, sheet, expected, name, encoding=encoding)) as stream:
            for part in stream:
                parts.append(part)
                if most_rows and sum(part.rows for part in parts) >= most_rows:
                    break
        parts[0].origin.again = None
        return without_unused_columns(Table.joined(parts), expected)
    if isinstance(source, Mapping):
        if source and all(isinstance(column, list | tuple) for column in source.values()):
            raise InputError("A dict is one row. Give a list of dicts, or make a DataFrame of a dict of columns.")
        return table_of_records([source])
    if isinstance(source, Sequence):
        return table_of_records(cast(Sequence[Mapping[Any, Any]], source))
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return table_of_frame(cast("pd.DataFrame", source))
    if isinstance(source, ArrowFrame):
        return table_of_arrow(source)
    hint = "Call its collect() first." if hasattr(source, "collect") else "For a matrix, use RowcastClassifier."
    raise InputError(f"Rows must be a path, a DataFrame or a list of dicts, not a {type(source).__name__}. {hint}")


def without_unused_columns(table: Table, expected: Sequence[str]) -> Table:
    """Columns with neither a name nor a value are a spreadsheet's margins."""
    unused = {
        position
        for position, name in enumerate(table.names)
        if name in table.origin.nameless
        and name not in expected
        and all(map(is_blank, table.columns[position].coded().values))
    }
    return table.only([position for position in range(len(table.names)) if position not in unused])
