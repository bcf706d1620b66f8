"""Records in SQLite. Any number of threads and processes may share the file."""

import errno
import math
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from rowcast.errors import InputError
from rowcast.service.errors import Conflict, is_full_disk
from rowcast.service.ports import Stored

_FORMAT = 1
_PATIENCE = 30  # Seconds to wait for another connection.
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE records (
    collection TEXT NOT NULL, id TEXT NOT NULL, created REAL NOT NULL, revision INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (collection, id)
);
CREATE INDEX newest ON records (collection, created);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


class SqliteRecords:
    """With a write-ahead log, reading never waits for a writer, so classifying may read from the event loop."""

    def __init__(self, path: Path) -> None:
        self._path, self._threads = path, threading.local()
        try:
            with FileLock(path.with_suffix(".lock")), self._full_disk_as_os_error():
                (version,) = self._database().execute("PRAGMA user_version").fetchone()
                if version == 0:
                    self._database().executescript(_SCHEMA)
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            raise InputError(f"{path} is damaged. Restore it from a backup, or move its folder away.") from None
        if version > _FORMAT:
            raise InputError(f"{path} was written by a newer Rowcast. Upgrade Rowcast to use it.")

    def get(self, collection: str, id_: str) -> Stored | None:
        query = "SELECT body, revision FROM records WHERE collection = ? AND id = ?"
        rows = self._database().execute(query, (collection, id_)).fetchall()
        return Stored(*rows[0]) if rows else None

    def put(self, collection: str, id_: str, body: str, created: float, replaces: int) -> bool:
        if not replaces:
            return self._write("INSERT OR IGNORE INTO records VALUES (?, ?, ?, 1, ?)", collection, id_, created, body)
        update = (
            "UPDATE records SET body = ?, created = ?, revision = ? WHERE collection = ? AND id = ? AND revision = ?"
        )
        return self._write(update, body, created, replaces + 1, collection, id_, replaces)

    def delete(self, collection: str, id_: str) -> None:
        self._write("DELETE FROM records WHERE collection = ? AND id = ?", collection, id_)

    def erase_deleted(self) -> None:
        """`secure_delete` misses the log, and the copies that a row leaves behind when it moves between pages."""
        with suppress(OSError):  # No room for a copy. The next deletion or start will make up for it.
            self._write("VACUUM")
        self._empty_log()

    def newest(self, collection: str, limit: int, before: float | None = None) -> list[Stored]:
        query = "SELECT body, revision FROM records WHERE collection = ? AND created < ? ORDER BY created DESC LIMIT ?"
        rows = self._database().execute(query, (collection, math.inf if before is None else before, limit))
        return [Stored(*row) for row in rows]

    def _empty_log(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        with self._full_disk_as_os_error():
            # SQLite waits for readers and writers, but answers "busy" at once during another checkpoint.
            while self._database().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                if time.monotonic() > deadline:
                    raise Conflict(
                        f"This was deleted, but a copy stays in the log of {self._path.name} while another program "
                        "reads that file. Close the program and restart Rowcast."
                    )
                time.sleep(0.01)

    def _write(self, statement: str, *values: object) -> bool:
        with self._full_disk_as_os_error():
            return self._database().execute(statement, values).rowcount > 0

    @contextmanager
    def _full_disk_as_os_error(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if is_full_disk(error):
                raise OSError(errno.ENOSPC, "No space left on device", str(self._path)) from error
            raise

    def _database(self) -> sqlite3.Connection:
        if not hasattr(self._threads, "database"):
            database = sqlite3.connect(self._path, timeout=_PATIENCE, isolation_level=None)
            database.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")
            self._threads.database = database
        connection: sqlite3.Connection = self._threads.database
        return connection
