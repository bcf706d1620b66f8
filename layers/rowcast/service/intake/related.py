"""A job's related tables: further uploads, and the other sheets of its own. No name in a request opens anything."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rowcast.errors import InputError
from rowcast.related.sources import NamedFile, read_related
from rowcast.service.ports import Files
from rowcast.service.storage.records import Job
from rowcast.tables.reading import read_table
from rowcast.tables.table import Table

if TYPE_CHECKING:
    from rowcast.model.model import Model

_MOST_SHEETS = 20


def tables_of(files: Files, job: Job, main: Table) -> dict[str, Table]:
    """For training on `main`."""
    tables = _uploaded(files, job, job.settings.encoding)
    if job.related_sheets and job.upload:
        with files.local(job.upload.key, job.upload.version) as path:
            tables = _other_sheets(path, job.filename, main) | tables
    return tables


def model_with_tables(files: Files, job: Job, model: "Model", path: Path, sheet: str | None) -> "Model":
    """For classifying the file at `path`, whose other sheets stand in for tables that were not uploaded."""
    tables = _uploaded(files, job, job.scoring.encoding)
    if recipe := model.summaries and model.manifest.recipe:
        main = read_table(path, sheet, expected_of(model), job.filename, 1, encoding=job.scoring.encoding)
        if len(tables) < len(recipe.tables()):
            tables = _other_sheets(path, job.filename, main) | tables
    return model.with_related(tables or None)


def expected_of(model: "Model") -> list[str]:
    """The columns by which the sheet with the rows to classify is told from the related ones."""
    keys = model.manifest.recipe.main_columns() if model.manifest.recipe else []
    return [*(name for name in model.inputs if name not in model.summaries), *keys]


def _uploaded(files: Files, job: Job, encoding: str | None) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    for one in job.related:
        if one.upload:
            with files.local(one.upload.key, one.upload.version) as path:
                tables |= read_related([NamedFile(path, one.filename)], encoding=encoding)
    return tables


def _other_sheets(path: Path, name: str, main: Table) -> dict[str, Table]:
    tables = {}
    for sheet in [sheet for sheet in main.origin.sheets if sheet != main.origin.sheet][:_MOST_SHEETS]:
        with suppress(InputError):  # A sheet may hold notes or a chart.
            tables[sheet] = read_table(path, sheet, name=name)
    return tables
