"""SQLite files. A column there may hold any mix of types, so each cell is taken as it is."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from rowcast import limits
from rowcast.errors import InputError, LimitError
from rowcast.tables.cells import to_cell
from rowcast.tables.columns import Coded, Column, Numeric
from rowcast.tables.formats.database import identifier
from rowcast.tables.table import Origin, Table, unique_names

_BATCH_CELLS = 500_000
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# A view in a file from elsewhere may never end. Its work is counted in steps, so that the clock has no say.
_STEPS, _LEAST_STEPS, _STEPS_A_BYTE = 1_000_000, 200_000_000, 200


class _Connection:
    def __init__(self, connection: sqlite3.Connection, size: int) -> None:
        self._connection, self._size = connection, size

    def tables(self) -> dict[str, str]:
        found = self._connection.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name")
        return {name: identifier(name) for (name,) in found if not name.startswith("sqlite_")}

    def read(self, query: str, origin: Origin) -> Iterator[Table]:
        cursor = self._connection.execute(query)
        if cursor.description is None:
            raise InputError("The query gives no table. Write one SELECT statement.")
        limits.check_columns(len(cursor.description))
        names, cells = unique_names([column[0] for column in cursor.description], origin), 0
        while rows := cursor.fetchmany(max(1, _BATCH_CELLS // len(names))):
            limits.check_unpacked(origin.name, self._size, cells := cells + 8 * len(rows) * len(names))
            yield Table(names, list(map(_column, zip(*rows, strict=True))), len(rows), origin)


@contextmanager
def connected(path: Path) -> Iterator[_Connection]:
    size = path.stat().st_size
    turns = iter(range((_LEAST_STEPS + _STEPS_A_BYTE * size) // _STEPS))
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.text_factory = lambda text: text.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 4 * limits.LINE_CHARACTERS)
            # A read-only connection could still make files, by ATTACH or VACUUM INTO.
            connection.set_authorizer(
                lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
            )
            connection.set_progress_handler(lambda: next(turns, None) is None, _STEPS)
            yield _Connection(connection, size)
    except UnicodeDecodeError:  # In a name; cells are decoded leniently.
        raise InputError("The database is damaged: a name in it is not text. Copy or export it again.") from None
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_INTERRUPT:
            raise LimitError(
                "The query takes far more work than a database of this size should. Simplify it."
            ) from None
        if code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY):
            raise InputError("Rowcast only reads a database. Write one SELECT statement.") from None
        raise InputError(f"The database says: {str(error)[:200].rstrip('.')}. Check the file, and any query.") from None


def _column(values: Sequence[object]) -> Column:
    if set(map(type, values)) <= {int, float, type(None)}:
        numbers = np.array(values, dtype=np.float64)
        if not np.any(np.abs(numbers) >= 2**53) and not np.isnan(numbers).all():
            return Numeric(numbers)
    return Coded.of(map(to_cell, values))
