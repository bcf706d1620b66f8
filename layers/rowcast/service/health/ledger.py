"""Answers and outcomes as batches of fixed-width entries, which are only ever added.

A request may not write files, so its entries go into records, and `fold` later gathers those into a file. An entry that
is stored twice counts once, so any of this can be repeated.
"""

import base64
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rowcast.model.amounts.answers import Estimates
from rowcast.model.amounts.scale import LARGEST
from rowcast.model.predictions import Answers, Predictions
from rowcast.service.catalogue import models
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.health.records import DAY_SECONDS, KEPT_DAYS
from rowcast.service.ports import Service
from rowcast.service.storage import layout, store
from rowcast.service.storage.records import Batch, NamedModel
from rowcast.tables import hashing
from rowcast.tables.cells import Cell, key, tidy
from rowcast.tables.columns import Floats, Integers, Mask, Targets
from rowcast.tables.hashing import Hashes

Entries = NDArray[np.void]
_HEAD = [("id", "<u8"), ("day", "<i4"), ("time", "<f8")]  # The day that it is about, and when it was received.
OUTCOME = np.dtype([*_HEAD, ("label", "<u8"), ("amount", "<f8"), ("acted", "?")])
NO_LABEL, AN_AMOUNT = 0, 1  # Any other label is the hash of a class.

_RECORD_BYTES = 120_000
_FOLDED_FROM, _FOLDED_AT_ONCE = 200, 10_000  # Records.
_MOST_RECORDS, _MOST_BYTES = 20_000, 80_000_000  # That one reading takes.
_THREADS = 8


def answer_type(classes: int) -> np.dtype[np.void]:
    """An answer is the logarithms of its probabilities or, with no classes, an amount and the ends of its range."""
    return np.dtype([*_HEAD, ("answer", "<f2", (classes,)) if classes else ("answer", "<f8", (3,))])


def figures_of(answers: Answers) -> Floats:
    """(rows, figures): what is remembered of them."""
    if isinstance(answers, Estimates):
        return np.column_stack(answers.bounded)
    assert isinstance(answers, Predictions)
    return answers.probabilities


def answer_entries(ids: Hashes, days: Integers | int, times: Floats | float, figures: Floats, classes: int) -> Entries:
    entries = np.zeros(len(ids), answer_type(classes))
    entries["id"], entries["day"], entries["time"] = ids, days, times
    entries["answer"] = np.log(np.maximum(figures, 1e-9)) if classes else figures
    return entries


def outcome_entries(
    ids: Hashes, days: Integers | int, truth: Targets, classes: Sequence[str], acted: Mask | bool
) -> Entries:
    """Of the rows whose `truth`, as the model's target read it, is one of its classes or an amount."""
    entries = np.zeros(len(ids), OUTCOME)
    entries["id"], entries["day"], entries["time"], entries["acted"] = ids, days, time.time(), acted
    if classes:
        entries["label"] = hashed_labels(classes)[truth.clip(0).astype(np.intp)]
    else:
        entries["label"], entries["amount"] = AN_AMOUNT, truth
    return entries[truth >= 0 if classes else np.abs(truth) < LARGEST]


def hashed_ids(model: NamedModel, ids: Iterable[Cell | int]) -> Hashes:
    """17, "17", "17.0" and "0017" are one id, since spreadsheets turn each into another. Case matters."""

    def spelling(id_: Cell | int) -> str:
        text = str(id_) if isinstance(id_, int) else tidy(id_)
        return (digits.lstrip("0") or "0") if (digits := key(text)).isdecimal() else text

    return hashing.of_texts([f"{model.created}/{spelling(id_)}" for id_ in ids])


def hashed_labels(labels: Sequence[str]) -> Hashes:
    return hashing.of_texts(labels)


@dataclass(frozen=True)
class Ledger:
    answers: dict[int, Entries]  # By version.
    outcomes: Entries
    whole: bool  # Otherwise there was more than one reading takes, and the oldest are left out.


class Writer:
    def __init__(self, service: Service, model: str) -> None:
        self._service, self._model = service, model
        self.undo: list[Callable[[], None]] = []

    def put(self, collection: store.Collection[store.R], record: store.R) -> None:
        """In place of any with its id."""
        self.undo.append(partial(collection.delete, record.id))
        collection.change(record.id, lambda _: record)

    def add(self, batches: store.Collection[Batch], entries: Entries, version: int, /, **more: object) -> None:
        """As one batch. The version is 0 for outcomes, and `more` are further fields of the record."""
        if not len(entries):
            return
        batch = _batch(entries, version).model_copy(update=more)
        if batch.size <= _RECORD_BYTES:
            batch.data = base64.b64encode(entries.tobytes()).decode()
        else:
            batch.file = layout.health_file(self._model, f"{batch.id}-{version}")
            with self._service.files.write(batch.file) as file:
                file.write(entries.tobytes())
        self.undo.append(partial(remove, self._service, batches, batch))
        batches.add(batch)

    def add_without_files(self, batches: store.Collection[Batch], entries: Entries, version: int) -> None:
        step = _RECORD_BYTES // entries.itemsize
        for start in range(0, len(entries), step):
            self.add(batches, entries[start : start + step], version)


@contextmanager
def writing(service: Service, model: NamedModel) -> Iterator[Writer]:
    """What the block stores is taken back if the model is deleted meanwhile, which then raises."""
    models.check_still_there(service.records, model)
    yield (writer := Writer(service, model.id))
    try:
        models.check_still_there(service.records, model)
    except (Conflict, NotFound):
        for undo in writer.undo:
            undo()
        service.records.erase_deleted()
        raise


def _batch(entries: Entries, version: int) -> Batch:
    classes = entries["answer"].shape[1] if version and entries.dtype != answer_type(0) else 0
    return Batch(id=secrets.token_hex(12), version=version, classes=classes, size=entries.nbytes)


def remove(service: Service, batches: store.Collection[Batch], batch: Batch) -> None:
    if batch.file:
        service.files.delete(batch.file)
    batches.delete(batch.id)


def read(service: Service, model: str) -> Ledger:
    answers, all_answers = _read(service, store.answers(service.records, model))
    outcomes, all_outcomes = _read(service, store.outcomes(service.records, model))
    return Ledger(answers, outcomes.get(0, np.zeros(0, OUTCOME)), all_answers and all_outcomes)


def _read(service: Service, batches: store.Collection[Batch]) -> tuple[dict[int, Entries], bool]:
    chosen, size, whole, oldest = list[Batch](), 0, True, expiry()
    for batch in batches:
        if batch.created < oldest or not (whole := len(chosen) < _MOST_RECORDS and size < _MOST_BYTES):
            break
        chosen.append(batch)
        size += batch.size
    by_version = defaultdict(list)
    with ThreadPoolExecutor(_THREADS) as pool:
        fetched = {batch.id: pool.submit(_entries, service, batch) for batch in chosen if batch.file}
        for batch in chosen:
            by_version[batch.version].append(fetched[batch.id].result() if batch.file else _entries(service, batch))
    return {version: np.concatenate(parts) for version, parts in by_version.items()}, whole


def _entries(service: Service, batch: Batch) -> Entries:
    data = base64.b64decode(batch.data)
    with suppress(FileNotFoundError):  # It is being deleted.
        data = service.files.read(batch.file) if batch.file else data
    return np.frombuffer(data, answer_type(batch.classes) if batch.version else OUTCOME)


def expiry() -> float:
    """What was received before this is forgotten."""
    return time.time() - KEPT_DAYS * DAY_SECONDS


def tidy_up(service: Service, model: NamedModel) -> None:
    """Remove what has expired, and gather many small batches into few."""
    records, oldest = service.records, expiry()
    for sample in store.drift(records, model.id).newest(_FOLDED_AT_ONCE, oldest):
        store.drift(records, model.id).delete(sample.id)
    for batches in (store.answers(records, model.id), store.outcomes(records, model.id)):
        for batch in batches.newest(_FOLDED_AT_ONCE, oldest):
            remove(service, batches, batch)
        _fold(service, model, batches)


def _fold(service: Service, model: NamedModel, batches: store.Collection[Batch]) -> None:
    """A day's batches become one with the time of their oldest, which a reader, going back in time, cannot miss."""
    days = defaultdict(list)
    for batch in islice(batches, _FOLDED_AT_ONCE):
        if not batch.job and batch.size <= _RECORD_BYTES:
            days[batch.version, batch.created // DAY_SECONDS].append(batch)
    for (version, day), small in days.items():
        if len(small) >= (_FOLDED_FROM if day == time.time() // DAY_SECONDS else 2):
            entries = np.concatenate([_entries(service, batch) for batch in small])
            with writing(service, model) as writer:
                writer.add(batches, entries, version, created=small[-1].created)
            with ThreadPoolExecutor(_THREADS if service.capacity else 1) as pool:
                list(pool.map(batches.delete, [batch.id for batch in small]))
