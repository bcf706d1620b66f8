"""Remembering the answers to requests that carry ids."""

import logging
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rowcast.errors import InputError
from rowcast.model import drift, matching
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.health import ledger
from rowcast.service.ports import Service
from rowcast.service.storage import store
from rowcast.service.storage.records import MOST_DRIFTS, DriftSample, NamedModel
from rowcast.tables.columns import Floats
from rowcast.tables.reading import read_table

if TYPE_CHECKING:
    from rowcast.model.model import Model

_POOL_ROWS, _POOL_SECONDS = 200, 5  # Drift is judged on a sample: at most so many rows in so much time.
_WATCHED = 32
_log = logging.getLogger(__name__)


class Answered(NamedTuple):
    named: NamedModel
    version: int
    model: "Model"
    day: int
    ids: Sequence[str | int]
    rows: Sequence[Mapping[str, Any]]
    figures: Floats  # See `ledger.figures_of`.
    time: float


@dataclass
class _Watch:
    """One process's view of a version's inputs on one day. Rows wait in memory until enough hide each other."""

    columns: list[drift.DriftWatch]
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    pool: list[Mapping[str, Any]] = field(default_factory=list)
    due: float = 0

    def add(self, model: "Model", rows: Sequence[Mapping[str, Any]]) -> bool:
        """Whether there is something new to store."""
        if room := _POOL_ROWS - len(self.pool):
            self.pool += rows[:: -(-len(rows) // room) or 1]
        if len(self.pool) < drift.LEAST_ROWS or time.monotonic() < self.due:
            return False
        pool, self.pool = self.pool, []
        self.due = time.monotonic() + _POOL_SECONDS * (self.columns[0].rows + len(pool) >= _POOL_ROWS)
        with suppress(InputError):  # Callers may spell a column in ways that cannot stand together.
            columns, values = model.read(read_table(matching.aligned(model.inputs, pool)))
            for watch, column, read in zip(self.columns, columns, values, strict=True):
                watch.add(column, read)
        return True


class Recorder:
    """With `delay`, answers are gathered for so many seconds and stored by a thread, so that no request waits."""

    def __init__(self, service: Service, delay: float | None = None) -> None:
        self._service, self.delay = service, delay
        self._waiting: list[Answered] = []
        self._watches: dict[tuple[float, int, int], _Watch] = {}
        self._adding, self._storing = threading.Lock(), threading.Lock()
        self._thread = ThreadPoolExecutor(1)

    def add(self, answered: Answered) -> None:
        with self._adding:
            self._waiting.append(answered)
            is_first = len(self._waiting) == 1
        if self.delay is None:
            self.flush()
        elif is_first:
            self._thread.submit(self._flush_after, self.delay)

    def flush(self) -> None:
        """Returns once everything that was added is stored."""
        with self._storing:
            with self._adding:
                waiting, self._waiting = self._waiting, []
            together: dict[tuple[float, int, int], list[Answered]] = {}
            for one in waiting:
                together.setdefault((one.named.created, one.version, one.day), []).append(one)
            for key, some in together.items():
                with suppress(Conflict, NotFound), ledger.writing(self._service, some[0].named) as writer:
                    self._store(writer, some)
                    self._watch(writer, key, some)

    def flush_if_possible(self) -> None:
        try:
            self.flush()
        except Exception:  # As on a full disk, where classifying and reading go on.
            _log.exception("Some answers could not be remembered.")

    def _flush_after(self, delay: float) -> None:
        time.sleep(delay)
        self.flush_if_possible()

    def _store(self, writer: ledger.Writer, some: list[Answered]) -> None:
        first = some[0]
        entries = ledger.answer_entries(
            ledger.hashed_ids(first.named, (id_ for one in some for id_ in one.ids)),
            first.day,
            np.repeat([one.time for one in some], [len(one.ids) for one in some]),
            np.concatenate([one.figures for one in some]),
            len(first.model.classes),
        )
        writer.add_without_files(store.answers(self._service.records, first.named.id), entries, first.version)

    def _watch(self, writer: ledger.Writer, key: tuple[float, int, int], some: list[Answered]) -> None:
        first = some[0]
        watch = self._watches.pop(key, None) or _Watch(list(map(drift.DriftWatch, first.model.fields)))
        self._watches[key] = watch
        if len(self._watches) > _WATCHED:
            del self._watches[next(iter(self._watches))]
        if watch.add(first.model, [row for one in some for row in one.rows]):
            rows, found = watch.columns[0].rows, drift.drifts(watch.columns)[:MOST_DRIFTS]
            sample = DriftSample(id=watch.id, version=first.version, day=first.day, rows=rows, drift=found)
            writer.put(store.drift(self._service.records, first.named.id), sample)
