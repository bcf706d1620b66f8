"""Writing the previews of a job's table: of the sheet that it trains on, and of a workbook's other sheets."""

from contextlib import suppress
from pathlib import Path

from rowcast.errors import InputError
from rowcast.preparing.examples import Prepared
from rowcast.preparing.steps import prepare
from rowcast.service.catalogue import describing
from rowcast.service.intake import inheriting
from rowcast.service.intake.sampling import Sample, read_file
from rowcast.service.ports import Service
from rowcast.service.running import jobs
from rowcast.service.running.stepping import unless_stopped
from rowcast.service.storage import layout, store
from rowcast.service.storage.records import Job
from rowcast.settings import Settings

_OTHER_SHEETS, _OTHER_SHEET_ROWS = 20, 500


def look_at(service: Service, job: Job, sample: Sample) -> Prepared | None:
    """Write the preview, also of a table that is then refused."""
    if sample.table is None:
        return None
    prepared = refusal = None
    try:
        prepared = prepare(sample.table, job.settings)
    except InputError as error:
        refusal = error
    with unless_stopped(service, job):
        preview = describing.preview(sample.table, sample, prepared, job.settings)
        store.write_json(service.files, layout.preview_file(job.id), preview)
        jobs.change(service, job.id, lambda _: {"has_preview": True})
    if misfit := inheriting.refusal(job, sample.table):
        raise misfit
    if refusal and sample.whole and not job.has_related:  # Related tables may supply what this one lacks.
        raise refusal
    return prepared


def look_at_other_sheets(service: Service, job: Job, sample: Sample) -> None:
    """Their first rows only, and with nothing said about their columns. A sheet that holds no table gets no preview."""
    if sample.table is None or job.upload is None:
        return
    origin = sample.table.origin
    if others := [sheet for sheet in origin.sheets if sheet != origin.sheet][:_OTHER_SHEETS]:
        with unless_stopped(service, job), service.files.local(job.upload.key, job.upload.version) as path:
            for sheet in others:
                with suppress(InputError):
                    _look_at_sheet(service, job, path, sheet)


def _look_at_sheet(service: Service, job: Job, path: Path, sheet: str) -> None:
    settings, prepared = Settings(sheet=sheet, date_order=job.settings.date_order), None
    table = read_file(path, settings, job.filename, _OTHER_SHEET_ROWS)
    sample = Sample(table, table.rows, len(table.names), whole=table.rows < _OTHER_SHEET_ROWS)
    with suppress(InputError):
        prepared = prepare(table, settings)
    preview = describing.preview(table, sample, prepared, settings)
    store.write_json(service.files, layout.preview_file(job.id, sheet), preview)
