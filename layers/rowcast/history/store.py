"""Where runs are kept: the read-only history that ships with Rowcast, and a user's own."""

import gzip
import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Protocol

from pydantic import BaseModel

from rowcast.errors import InputError
from rowcast.files import PathLike, atomic_write, home
from rowcast.history.profiles import Run
from rowcast.history.replays import Replay

SHIPPED = Path(__file__).with_name("shipped.json.gz")
FORGOTTEN = "(deleted)"  # In place of the name of a file that has been deleted.
_FORMAT = 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, run TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS topics (
    topic TEXT NOT NULL, id TEXT NOT NULL, created REAL NOT NULL, PRIMARY KEY (topic, id)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS newest ON topics (topic, created);
PRAGMA user_version = {_FORMAT};
"""


class History(Protocol):
    def add(self, run: Run) -> None:
        """Keep the run under each of its topics, in place of any with the same id."""

    def runs(self, topic: str, limit: int) -> list[Run]:
        """The topic's newest runs, newest first."""

    def forget(self, tables: Collection[str] = (), run_ids: Collection[str] = ()) -> None:
        """Call those runs, and all on tables of those names, `FORGOTTEN`, leaving no copy of the name."""


class NoHistory:
    """For runs that start from the shipped history alone and leave no trace."""

    def add(self, run: Run) -> None:
        return None

    def runs(self, topic: str, limit: int) -> list[Run]:
        return []

    def forget(self, tables: Collection[str] = (), run_ids: Collection[str] = ()) -> None:
        return None


class LocalHistory:
    """SQLite in the local home. Any number of threads and processes may share it."""

    def __init__(self, folder: Path | None = None) -> None:
        self.path = (folder or home()) / "history.sqlite"

    def add(self, run: Run) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._connection() as database:
            database.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", (run.id, run.model_dump_json()))
            rows = [(topic, run.id, run.created) for topic in run.topics]
            database.executemany("INSERT OR REPLACE INTO topics VALUES (?, ?, ?)", rows)

    def runs(self, topic: str, limit: int) -> list[Run]:
        if not self.path.is_file():
            return []
        query = "SELECT run FROM topics JOIN runs USING (id) WHERE topic = ? ORDER BY created DESC LIMIT ?"
        with self._connection() as database:
            return [Run.model_validate_json(run) for (run,) in database.execute(query, (topic, limit))]

    def forget(self, tables: Collection[str] = (), run_ids: Collection[str] = ()) -> None:
        if not self.path.is_file():
            return
        update = """
            UPDATE runs SET run = json_set(run, '$.table', ?)
            WHERE json_extract(run, '$.table') IN (SELECT value FROM json_each(?))
                OR id IN (SELECT value FROM json_each(?))
        """
        with self._connection() as database:
            database.execute("PRAGMA secure_delete = ON")
            if database.execute(update, (FORGOTTEN, json.dumps(list(tables)), json.dumps(list(run_ids)))).rowcount:
                database.commit()
                database.execute("VACUUM")  # Rows that were replaced or moved have left copies in unused space.

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > _FORMAT:
                    raise InputError(f"{self.path} was written by a newer Rowcast. Upgrade Rowcast to use it.")
                if version == 0:
                    database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
                yield database
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            raise InputError(f"The history in {self.path} is damaged. Move that file away to start anew.") from None


class Shipped(BaseModel):
    runs: list[Run]
    costs: dict[str, list[float]]  # By candidate: the weights of `costs.terms`.
    replays: dict[str, Replay]  # By the id of a survey.


@cache
def shipped() -> Shipped:
    return Shipped.model_validate_json(gzip.decompress(SHIPPED.read_bytes()))


def write_shipped(path: PathLike, history: Shipped) -> None:
    undated = history.model_copy(update={"runs": [run.model_copy(update={"created": 0}) for run in history.runs]})
    with atomic_write(path) as file:
        file.write(gzip.compress(undated.model_dump_json().encode(), mtime=0))
