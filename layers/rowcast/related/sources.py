"""The related tables that a user gives, read and named."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from rowcast.errors import InputError, NoRowsError, listed, quoted
from rowcast.files import PathLike
from rowcast.messages import Setting
from rowcast.tables.columns import Coded
from rowcast.tables.formats.database import Database, as_database
from rowcast.tables.reading import Source, read_table
from rowcast.tables.table import Table, name_key

Related = Sequence[PathLike | Database] | Mapping[str, Source] | PathLike
_ENDING = re.compile(r"(\.[a-z0-9]{2,7})?(\.gz)?$", re.IGNORECASE)


@dataclass(frozen=True)
class NamedFile:
    """A file that its user knows by another name, as an upload is."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)


def stem(filename: str) -> str:
    return _ENDING.sub("", filename, count=1) or filename


def read_related(
    related: Related, main: object = None, encoding: str | None = None, main_sheet: str | None = None
) -> dict[str, Table]:
    """By name. A workbook or database gives all its tables, and a name that is no file is looked for in `main`."""
    if isinstance(related, Mapping):
        return {str(name): _read(source, None, encoding) for name, source in related.items()}
    tables: dict[str, Table] = {}
    for given in related if isinstance(related, list | tuple) else [related]:
        if not isinstance(given, str | os.PathLike | Database):
            raise InputError('A related table in memory needs a name. Give a dict, such as {"orders": orders}.')
        for name, table in _tables_in(given, main, encoding):
            if name == main_sheet and _place(given) == _place(main):
                continue
            if name_key(name) in map(name_key, tables):
                raise InputError(f"Two related tables are called {quoted(name)}. Rename one.")
            tables[name] = table
    return tables


def files_among(main: object, related: Related | None) -> list[Path]:
    """The files that hold these tables, and so must not be written over."""
    given = (
        related.values()
        if isinstance(related, Mapping)
        else related
        if isinstance(related, list | tuple)
        else [related]
    )
    return [place for place in map(_place, [main, *given]) if isinstance(place, Path) and place.is_file()]


def matched(needed: Mapping[str, Sequence[str]], given: Mapping[str, Table]) -> dict[str, Table]:
    """The tables that a model needs: by name, or else by their columns, since next month's file has a new name."""
    by_name = {name_key(name): table for name, table in given.items()}
    found = {name: by_name.pop(name_key(name)) for name in needed if name_key(name) in by_name}
    for name, columns in needed.items():
        if name not in found:
            fitting = [other for other, table in by_name.items() if all(map(table.matches, columns))]
            if len(fitting) > 1:
                raise InputError(f"{listed(fitting)} could each be the table {quoted(name)}. Give only one of them.")
            if not fitting:
                raise lacking({name: columns})
            found[name] = by_name.pop(fitting[0])
        if not found[name].rows:
            found[name] = Table(list(columns), [Coded.of([])] * len(columns), 0)
        if absent := [column for column in columns if not found[name].matches(column)]:
            raise InputError(f"The model needs column {listed(absent)} of the related table {quoted(name)}. Add it.")
    return found


def lacking(needed: Mapping[str, Sequence[str]]) -> InputError:
    tables = "; ".join(f"{quoted(name)}, with {listed(columns)}" for name, columns in needed.items())
    return InputError(f"The model needs related rows: {tables}. Give them with ", Setting("related"), ".")


def _tables_in(given: PathLike | Database, main: object, encoding: str | None) -> Iterator[tuple[str, Table]]:
    if isinstance(given, str) and not as_database(given) and not Path(given).exists() and _holds_tables(main):
        yield given, _read(main, given, encoding)
    elif database := as_database(given):
        if database.table or database.query:
            yield database.table or "query", _read(database, None, encoding)
        else:
            yield from ((name, _read(database, name, encoding)) for name in database.tables())
    else:
        name = given.name if isinstance(given, NamedFile) else Path(cast(PathLike, given)).name
        table = _read(given, None, encoding, name)
        if len(table.origin.sheets) < 2:
            yield stem(name), table
            return
        for sheet in table.origin.sheets:
            yield sheet, table if sheet == table.origin.sheet else _read(given, sheet, encoding, name)


def _place(source: object) -> object:
    if database := as_database(source):
        return database.file.resolve() if database.file else database.url
    return Path(source).resolve() if isinstance(source, str | os.PathLike) else None


def _holds_tables(main: object) -> bool:
    if as_database(main):
        return True
    return isinstance(main, str | os.PathLike) and bool(read_table(main, most_rows=1).origin.sheets)


def _read(source: Any, sheet: str | None, encoding: str | None, name: str | None = None) -> Table:
    """An export with no rows is no mistake: there may have been no orders."""
    if sheet and (database := as_database(source)):
        source, sheet = Database(database.url, table=sheet), None
    try:
        return read_table(source, sheet, name=name, encoding=encoding)
    except NoRowsError:
        return Table([], [], 0)
