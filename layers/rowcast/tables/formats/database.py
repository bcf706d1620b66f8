"""A table or query in a database, read in batches and never written to. No message or name holds a password."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar, cast
from urllib.parse import unquote

from rowcast.errors import InputError, listed, quoted
from rowcast.files import PathLike, existing_file
from rowcast.messages import Setting
from rowcast.tables.table import Origin, Table, name_key

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

_Source = TypeVar("_Source")
SQLITE_START = b"SQLite format 3\0"
_URL = re.compile(r"(?:jdbc:)?([a-z][a-z0-9]+)(?:\+\w+)?://(.*)", re.IGNORECASE | re.DOTALL)


class Connection(Protocol):
    def tables(self) -> dict[str, str]:
        """The tables and views, each with its name as SQL must have it."""

    def read(self, query: str, origin: Origin) -> Iterator[Table]: ...


@dataclass(frozen=True)
class Database:
    """Rows in a database. It can be given wherever a path can.

    Args:
        url: "postgresql://user:password@host/name", "sqlite:///shop.db", or the path of a SQLite file.
        table: A table or view. Default: the only one.
        query: One SELECT statement, in place of a table.

    >>> rowcast.Database("postgresql://reader:secret@localhost/shop", table="customers")
    Database(table='customers', query=None)
    """

    url: PathLike = field(repr=False)
    table: str | None = field(default=None, kw_only=True)
    query: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.table is not None and self.query is not None:
            raise InputError("Give either ", Setting("table"), " or ", Setting("query"), ", not both.")

    @property
    def file(self) -> Path | None:
        """Where a SQLite database is."""
        if not (isinstance(self.url, str) and (url := _URL.fullmatch(self.url))):
            return Path(self.url)
        return Path(unquote(url[2].partition("?")[0].removeprefix("/"))) if url[1].lower() == "sqlite" else None

    @property
    def is_postgres(self) -> bool:
        return bool(re.match(r"(jdbc:)?postgres(ql)?(\+\w+)?://", str(self.url), re.IGNORECASE))

    @property
    def name(self) -> str:
        """For messages and the history."""
        return self.table or (self.file.name if self.file and not self.query else "the query")

    def tables(self) -> list[str]:
        with self._connected() as connection:
            return list(connection.tables())

    def parts(self, origin: Origin) -> Iterator[Table]:
        with self._connected() as connection:
            if self.query is not None:
                origin.name = "the query's result"
                yield from connection.read(self.query, origin)
                return
            tables = connection.tables()
            origin.sheets = list(tables)
            origin.sheet = self._chosen(origin.sheets)
            origin.name = f"table {quoted(origin.sheet)}"
            yield from connection.read(f"SELECT * FROM {tables[origin.sheet]}", origin)

    def _chosen(self, names: list[str]) -> str:
        if not names:
            raise InputError("The database has no tables that you may read. Check its name.")
        if self.table is None:
            found, fault = names, "The database has several tables."
        else:
            alike = [name for name in names if name_key(self.table) in (name_key(name), name_key(f"public.{name}"))]
            found, fault = [self.table] if self.table in names else alike, f"There is no table {quoted(self.table)}."
        if len(found) != 1:
            choices = listed(names, "or", most=40)
            raise InputError(f"{fault} Choose {choices} with ", Setting("table"), ", or give a ", Setting("query"), ".")
        return found[0]

    def _connected(self) -> "AbstractContextManager[Connection]":
        if file := self.file:
            from rowcast.tables.formats import sqlite

            if not _is_sqlite(existing_file(file)):
                raise InputError(f"{quoted(file.name)} is no SQLite database, so it has no tables to name or query.")
            return sqlite.connected(file)
        scheme, _, rest = str(self.url).partition("://")
        if not self.is_postgres:
            raise InputError(
                f"Rowcast reads files, and sqlite:// and postgresql:// databases, but no {quoted(scheme)} address. "
                "Save the rows as a CSV or Parquet file."
            )
        from rowcast.tables.formats import postgres

        return postgres.connected(f"postgresql://{rest}")


def as_database(source: object) -> Database | None:
    """The database that a source is, if it is one. Only text can be a URL: a `Path` is always a file."""
    if isinstance(source, Database):
        return source
    if isinstance(source, str) and _URL.fullmatch(source):
        return Database(source)
    return Database(Path(source)) if isinstance(source, str | os.PathLike) and _is_sqlite(Path(source)) else None


def queried(source: _Source, query: str | None) -> _Source | Database:
    if query is None:
        return source
    if not (database := as_database(source)):
        raise InputError(Setting("query"), " is for a database. Give its URL, or the path of a SQLite file.")
    return replace(database, query=query)


def files_in(source: PathLike | Database) -> list[Path]:
    """The file that holds a source's rows, unless a server does."""
    file = database.file if (database := as_database(source)) else cast(PathLike, source)
    return [] if file is None else [existing_file(file)]


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _is_sqlite(path: Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113  # Path's own raises for a long name.
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_START)) == SQLITE_START
