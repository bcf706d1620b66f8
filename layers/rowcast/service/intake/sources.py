"""The table that a job trains on: its upload, after those of the version that it adds to."""

from rowcast.errors import InputError, LimitError
from rowcast.messages import Setting
from rowcast.preparing.stacking import stacked
from rowcast.service.intake.sampling import read_file
from rowcast.service.ports import Service
from rowcast.service.storage import store
from rowcast.service.storage.records import Job, Part, Version
from rowcast.tables.table import Table

_MOST_FILES = 200  # A record is small.


def parts_of(job: Job) -> list[Part]:
    """The oldest first."""
    if job.upload is None:
        return job.earlier
    own = Part(upload=job.upload, filename=job.filename, sheet=job.settings.sheet, encoding=job.settings.encoding)
    return [*job.earlier, own]


def job_to_add_to(service: Service, version: Version | None) -> Job:
    if version is None:
        raise InputError(
            "There is no model of this name to add to. Check the name, or leave out ", Setting("append"), "."
        )
    if (job := store.living_job(service.records, version.job)) is None:
        raise InputError(
            f"The upload of version {version.number} has been deleted, so there are no rows to add to. Upload all the "
            "rows in one file, without ",
            Setting("append"),
            ".",
        )
    if len(job.earlier) >= _MOST_FILES:
        raise LimitError(f"A version may be made of {_MOST_FILES} files. Upload all the rows in one file.")
    return job


def read(service: Service, job: Job) -> Table:
    tables = []
    for part in parts_of(job):
        settings = job.settings.model_copy(update={"sheet": part.sheet, "encoding": part.encoding})
        with service.files.local(part.upload.key, part.upload.version) as path:
            tables.append(read_file(path, settings, part.filename))
    return stacked(tables, job.settings)
