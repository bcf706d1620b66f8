"""The work of a job that classifies a whole file."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from rowcast.errors import InputError, LimitError, counted
from rowcast.model.decisions.asking import Asked
from rowcast.model.predictions import Answers
from rowcast.model.whole_file import FileClassifier
from rowcast.service.catalogue import models
from rowcast.service.catalogue.warm import read_model
from rowcast.service.health.files import FileMemory
from rowcast.service.intake import related, sampling
from rowcast.service.ports import Service
from rowcast.service.running import jobs, notices
from rowcast.service.running.stepping import Progress
from rowcast.service.storage import layout, store
from rowcast.service.storage.records import Job
from rowcast.tables.reading import read_table
from rowcast.tables.table import Origin, Table

_SHEETS, _SHEET_CHARACTERS = 200, 100  # A record is small.


def score(service: Service, job: Job, path: Path) -> str:
    """Write the file with its answers, and the summary. Returns the file's key."""
    asked, progress, dropped = job.scoring, Progress(service, job, "classifying"), notices.dropped_key(job)
    named = models.get(service.records, job.model)
    version = models.version(service.records, named, job.version)
    model = read_model(service.files, job.model, version.job, asked.rule)
    sheet = sampling.sheet_in(path, asked.sheet, related.expected_of(model))
    model = related.model_with_tables(service.files, job, model, path, sheet)
    own = layout.job_file(job.id, f"result.{asked.format}")
    output = layout.classified_file(dropped, asked.format) if dropped else own
    rows, losses, memory = 0, list[str](), FileMemory(service, job, named, model)

    def on_read(table: Table, predictions: Answers) -> None:
        nonlocal rows
        memory.add(table, predictions)
        if not rows:
            _note_sheets(service, job, table.origin, table.origin.sheet)
        else:  # The first report, which is never held back, is left for what will be lost.
            progress(0.5, ". ".join([f"Classified {counted(rows, 'row')}", *losses[:1]]))
        rows += table.rows

    def foretell(loss: str) -> None:
        losses.append(loss)
        progress(0, loss)

    options: dict[str, Any] = {"sheet": sheet, "encoding": asked.encoding}
    classifier = FileClassifier(
        model, path, Asked.among(dict(asked)), **options, name=job.filename, on_read=on_read, foretell=foretell
    )
    try:
        with service.files.write(output) as file:
            summary = classifier.write(file, asked.format)
            progress(1, "Saving the answers")
            if dropped and not notices.may_write(service, job, output):
                raise InputError("A newer file of the same name has taken this one's place.")
    except InputError as error:
        if layout.has_sheets(job.filename) and not isinstance(error, LimitError):
            with suppress(InputError):  # Another sheet may be the remedy.
                _note_sheets(
                    service, job, read_table(path, sampling.sheet_in(path, None, ()), most_rows=1).origin, asked.sheet
                )
        raise
    store.write_json(service.files, layout.job_file(job.id, "summary.json"), summary)
    memory.keep(summary)
    jobs.advance(service, job.id, id_column=memory.id_column)
    return output


def _note_sheets(service: Service, job: Job, origin: Origin, read: str | None) -> None:
    if sheets := [name for name in origin.sheets[:_SHEETS] if len(name) <= _SHEET_CHARACTERS]:
        scoring = job.scoring.model_copy(update={"sheet": read}) if read in sheets else job.scoring
        jobs.advance(service, job.id, sheets=sheets, scoring=scoring)
