"""Whole files: remembering a scored one's answers, and reading one of ids and outcomes."""

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rowcast.columns.inference import type_table
from rowcast.errors import InputError, listed, quoted
from rowcast.messages import Setting
from rowcast.model.amounts.report import AnyReport
from rowcast.model.predictions import Answers
from rowcast.model.summary import FileSummary
from rowcast.service.catalogue import models
from rowcast.service.health import ledger, outcomes
from rowcast.service.health.records import DAY_SECONDS, OutcomeFile, Taken, day_number
from rowcast.service.ports import Service
from rowcast.service.storage import store, traces
from rowcast.service.storage.records import MOST_DRIFTS, DriftSample, Job, NamedModel
from rowcast.tables import hashing
from rowcast.tables.cells import TRUTH, Cell, is_placeholder, key
from rowcast.tables.columns import Floats, Mask
from rowcast.tables.reading import read_table
from rowcast.tables.table import Table, name_key, name_words

if TYPE_CHECKING:
    from rowcast.model.model import Model

_MOST_BYTES = 40_000_000  # Of one file's entries: over a million rows of two classes.
_NOT_ACTED = re.compile(r"(no|not|never|nein|nicht|non|nee|não|falsch|faux|falso|control)(?![^\W_])")
_ID_WORDS = {"id", "uuid", "guid", "key", "number", "no", "nr", "ref", "reference", "#"}


def id_column(table: Table, report: AnyReport, named: str | None) -> int | None:
    """A column that is no input, differs in nearly every row, and is named like an id or was one in training."""
    if named is not None:
        return table.position(named)
    used = {name_key(name) for name in (report.target, *(column.name for column in report.columns))}
    left_out = {name_key(column.name) for column in report.excluded_columns}
    ranked = []
    for position, name in enumerate(table.names):
        words = set(name_words(name))
        likely = name_key(name) not in used and (words & _ID_WORDS or name_key(name) in left_out)
        is_row_number = "row" in words or "index" in words or name in table.origin.nameless
        if likely and not is_row_number and ("id" in words or table.columns[position].different() > 0.9 * table.rows):
            ranked.append((-round(table.columns[position].different() / table.rows, 1), "id" not in words, position))
    return min(ranked)[2] if ranked and min(ranked)[0] <= -0.5 else None


class FileMemory:
    """Gathers a file's answers part by part, with their ids and any outcomes that stand beside them."""

    def __init__(self, service: Service, job: Job, named: NamedModel, model: "Model") -> None:
        self._service, self._job, self._named, self._model = service, job, named, model
        self._day, self._time = day_number(job.scoring.date), time.time()
        self._answers, self._outcomes = list[ledger.Entries](), [np.zeros(0, ledger.OUTCOME)]
        self._rows = 0
        self.id_column: str | None = None

    def add(self, table: Table, answers: Answers) -> None:
        if not self._rows and (found := id_column(table, self._model.report, self._job.scoring.id_column)) is not None:
            self.id_column = table.names[found]
        numbers, self._rows = np.arange(self._rows, self._rows + table.rows), self._rows + table.rows
        if sum(part.nbytes for part in self._answers) > _MOST_BYTES:
            return
        manifest, figures = self._model.manifest, ledger.figures_of(answers)
        has_outcomes = len(target := table.matches(manifest.target.name)) == 1
        # A row without an id can be scored by the outcome beside it, but by no later one.
        ids, kept = hashing.of_columns([numbers, figures[:, 0]]), np.full(table.rows, has_outcomes)
        if self.id_column:
            cells = table.columns[table.position(self.id_column)].coded()
            has_id = np.array([bool(key(cell)) for cell in cells.values])[cells.codes]
            ids, kept = np.where(has_id, ledger.hashed_ids(self._named, cells.values)[cells.codes], ids), kept | has_id
        self._answers.append(ledger.answer_entries(ids, self._day, self._time, figures, len(manifest.classes))[kept])
        if has_outcomes:
            truth = manifest.truth_in(table, target[0]).array
            self._outcomes.append(ledger.outcome_entries(ids, self._day, truth, manifest.classes, _acted(table)))

    def keep(self, summary: FileSummary) -> None:
        """Nothing is kept of a file that the model has learned from, or of one that this version has answered."""
        service, name, version = self._service, self._named.id, self._job.version or 0
        own = {"id": traces.batch_id(self._job), "job": self._job.id}
        if summary.learned_rows:
            self.id_column = None
            return
        if store.drift(service.records, name).get(own["id"]):
            return
        with ledger.writing(service, self._named) as writer:
            answers, known = np.concatenate(self._answers), np.concatenate(self._outcomes)
            writer.add(store.answers(service.records, name), answers, version, **own)
            writer.add(store.outcomes(service.records, name), known, 0, **own)
            found = summary.drift[:MOST_DRIFTS]
            sample = DriftSample(version=version, day=self._day, rows=summary.rows, drift=found, **own)
            writer.put(store.drift(service.records, name), sample)


def take_outcomes(service: Service, job: Job, asked: OutcomeFile, path: Path) -> Taken:
    named = models.get(service.records, job.model)
    report = store.read_report(service.files, named.id, named.current.job)
    table = read_table(path, asked.sheet, [report.target], job.filename, encoding=asked.encoding)
    others = [at for at, name in enumerate(table.names) if name_key(name) not in ("acted", "date")]
    outcome = [*table.matches(report.target), *table.matches("outcome"), *(others[1:] if len(others) == 2 else [])]
    if not outcome:
        raise InputError(
            f'{table.origin.name} has no column {quoted(report.target)} or "outcome". Give the outcomes that name.'
        )
    others = [at for at in others if at != outcome[0]]
    ids = id_column(table, report, asked.id_column)
    if ids is None and len(others) != 1:
        choices = listed([table.names[at] for at in others], "or")
        raise InputError(
            "It is not clear which column has the ids. Name it with ", Setting("id_column"), f": {choices}."
        )
    id_cells = table.columns[others[0] if ids is None else ids].coded()
    sent = outcomes.Sent(id_cells, table.only(outcome[:1]), _acted(table), _days(table))
    return outcomes.take(service, named, sent, asked, id=traces.batch_id(job), job=job.id)


def _acted(table: Table) -> Mask:
    if not (found := table.matches("acted")):
        return np.zeros(table.rows, dtype=bool)
    cells = table.columns[found[0]].coded()
    return np.array(list(map(_says_acted, cells.values)), dtype=bool)[cells.codes]


def _says_acted(cell: Cell) -> bool:
    """A date, an x or "called" does; a dash or "not called" does not."""
    return not is_placeholder(cell) and not _NOT_ACTED.match(key(cell)) and bool(TRUTH.get(key(cell), True))


def _days(table: Table) -> Floats:
    if not (found := table.matches("date")):
        return np.full(table.rows, float(outcomes.NO_DAY))
    (dates,) = type_table(table.only(found[:1]), {table.names[found[0]]: "date"})
    if dates.values.unreadable is not None:
        raise InputError(f'Column "date" of {table.origin.name} has cells that are no dates. Mend or empty them.')
    return np.asarray(np.nan_to_num(dates.values.array // DAY_SECONDS, nan=outcomes.NO_DAY))
