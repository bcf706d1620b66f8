"""A job's record, from its making to its end. An ended job never changes its status again."""

import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from rowcast.errors import quoted
from rowcast.service.catalogue import models
from rowcast.service.errors import NewerFormat, NotFound
from rowcast.service.ports import Service
from rowcast.service.running import leases, notices
from rowcast.service.storage import layout, store, traces
from rowcast.service.storage.records import Job, Record

UNEXPECTED = "Rowcast ran into a fault of its own, which is in its log. The upload is kept, so try the job again."
_UPLOAD_SECONDS = 6 * 3600  # The form's hour, and time for a large file on a slow line.

Changes = Mapping[str, Any]


def new_id() -> str:
    return secrets.token_hex(12)


def add(service: Service, job: Job) -> Job:
    """The stored job, which is an earlier one if the id is taken."""
    if earlier := store.jobs(service.records).get(job.id):
        return earlier
    # The lists come first: an entry without a job is skipped, but a job in no list would never be run or deleted.
    entry = Record(id=job.id, created=job.created)
    store.unsettled(service.records).add(entry)
    store.jobs_of(service.records, job.model).add(entry)
    return job if store.jobs(service.records).add(job) else get(service, job.id)


def get(service: Service, job_id: str) -> Job:
    return _found(store.jobs(service.records).get(job_id), job_id)


def change(service: Service, job_id: str, changes: Callable[[Job], Changes]) -> Job:
    def edit(job: Job | None) -> Job:
        job = _found(job, job_id)
        return job.model_copy(update=changes(job))

    return store.jobs(service.records).change(job_id, edit)


def advance(service: Service, job_id: str, **changes: Any) -> Job:
    """Change the job, unless it has ended."""
    return change(service, job_id, lambda job: {} if job.ended else changes)


def succeed(service: Service, job_id: str, **changes: Any) -> Job:
    ending = {"status": "succeeded", "progress": 1, "doing": "Done", "finished": time.time()}
    return settle(service, advance(service, job_id, **ending, **changes))


def fail(service: Service, job_id: str, message: str = UNEXPECTED) -> Job:
    """A job whose version is already out has succeeded, whatever went wrong after that."""
    job = get(service, job_id)
    with suppress(NewerFormat):
        if job.status == "publishing" and (out := models.published(service.records, job)):
            return succeed(service, job_id, version=out[0].number, held=out[1])
    return settle(service, advance(service, job_id, **failure(message)))


def failure(message: str) -> Changes:
    return {"status": "failed", "error": message, "doing": "Failed", "finished": time.time()}


def cancel(service: Service, job_id: str) -> Job:
    """A job that is publishing is left to finish, as its version may already be answering."""
    ending = {"status": "cancelled", "doing": "Cancelled", "finished": time.time()}
    job = change(service, job_id, lambda job: {} if job.ended or job.status == "publishing" else ending)
    if job.status == "cancelled":
        service.launcher.stop(job)
    return settle(service, job)


def settle(service: Service, job: Job) -> Job:
    """Tidy up after a job if it has ended. Its entry goes last, so that `sweep` finishes what a crash cut short."""
    if job.ended and store.unsettled(service.records).get(job.id):
        leases.release(service.records, job.id)
        try:
            notices.announce(service, job)
        finally:
            traces.take_back_if_deleted(service, job)
        if job.status == "cancelled" and job.outcome:
            service.files.delete_folder(layout.version_file(job.model, job.id))
        store.unsettled(service.records).delete(job.id)
    return job


def unfinished(service: Service) -> list[Job]:
    """The oldest first."""
    found = (store.jobs(service.records).get(entry.id) for entry in store.unsettled(service.records))
    return [job for job in found if job and not job.ended][::-1]


def sweep(service: Service) -> None:
    """End the jobs whose file never came, and tidy up after crashes."""
    faults = []
    for entry in list(store.unsettled(service.records)):
        try:
            _sweep_one(service, entry)
        except Exception as fault:  # One job that cannot be tidied up must not keep the others waiting for ever.
            faults.append(fault)
    if faults:
        raise faults[0]


def _sweep_one(service: Service, entry: Record) -> None:
    job = store.jobs(service.records).get(entry.id)
    overdue = time.time() > entry.created + _UPLOAD_SECONDS
    if job is None:
        if overdue:
            store.unsettled(service.records).delete(entry.id)
    elif job.status == "awaiting_upload" and overdue:
        fail(service, job.id, f"{quoted(job.filename)} never arrived. Start a new job and upload it again.")
    else:
        settle(service, job)


def _found(job: Job | None, job_id: str) -> Job:
    if job is None:
        raise NotFound(f"There is no job {quoted(job_id)}. It may have been deleted; check the list of jobs.")
    return job
