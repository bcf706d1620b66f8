"""Removing a user's data.

A deletion stores a tombstone first and removes it last. Whoever adds something stores it first and then looks for a
tombstone, so of two that race, at least one sees the other. A deletion that was cut short can be repeated, and `resume`
finishes it if nobody does.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from rowcast.service.catalogue import models
from rowcast.service.errors import Conflict, NotFound, is_full_disk
from rowcast.service.health import ledger
from rowcast.service.ports import Service
from rowcast.service.running import jobs
from rowcast.service.storage import layout, store, traces
from rowcast.service.storage.records import Job, Record

_ABANDONED_SECONDS = 30  # No request lasts longer on AWS.


def delete_job(service: Service, job_id: str, unless_succeeded: bool = False) -> None:
    """Its version stays, and so does its upload while another job has it too."""
    job = _stopped(service, job_id)
    if unless_succeeded and job.status == "succeeded":
        raise Conflict("This job has finished meanwhile, so it was kept with its upload. Look at its result first.")

    def make_room() -> None:
        _remove_files(service, job, _uploads_in_use(service, job.model, but={job.id}))

    _add_tombstone(store.deleted_jobs(service.records), job.id, make_room)
    _remove_jobs(service, job.model, [job])
    service.records.erase_deleted()


def delete_model(service: Service, name: str) -> None:
    """Also for a name whose jobs all failed. The history keeps the runs' statistics, without the files' names."""
    records, name = service.records, name.lower()
    if name != layout.model_name(name):
        raise models.not_found(name)
    known = _stopped_jobs(service, name) or store.models(records).get(name) or store.deleted_models(records).get(name)
    _add_tombstone(store.deleted_models(records), name, lambda: _remove_folders(service, name))
    _remove_model(service, name)  # Also for an unknown name, under which an earlier Rowcast may have left files.
    records.erase_deleted()
    if not known:
        files = traces.names_in_history(service)
        traces.forget_names(service, {one for one in files if layout.model_name(layout.stem(one)) == name})
        raise models.not_found(name)


def delete_version(service: Service, name: str, number: int) -> None:
    """With its job. Its number is not used again."""
    records, name = service.records, name.lower()
    if version := models.withdraw(records, name, number):
        with suppress(NotFound):
            delete_job(service, version.job)
        for batch in [batch for batch in store.answers(records, name) if batch.version == number]:
            ledger.remove(service, store.answers(records, name), batch)
        for sample in [sample for sample in store.drift(records, name) if sample.version == number]:
            store.drift(records, name).delete(sample.id)
        service.files.delete_folder(layout.version_file(name, version.job))
        service.files.delete(layout.report_file(name, number))
        store.versions(records, name).delete(version.id)
    records.erase_deleted()


def resume(service: Service) -> None:
    """Finish the deletions that a crash or a time limit cut short."""
    records, before = service.records, time.time() - _ABANDONED_SECONDS
    names = [one.id for one in store.deleted_models(records) if one.created < before]
    job_ids = [one.id for one in store.deleted_jobs(records) if one.created < before]
    for name in names:
        _remove_model(service, name)
    for job_id in job_ids:
        if job := store.jobs(records).get(job_id):
            _remove_jobs(service, job.model, [job])
        store.deleted_jobs(records).delete(job_id)
    if names or job_ids:
        records.erase_deleted()


def _add_tombstone(tombstones: store.Collection[Record], id_: str, make_room: Callable[[], None]) -> None:
    try:
        tombstones.add(Record(id=id_))
    except OSError as error:
        if not is_full_disk(error):
            raise
        make_room()  # Deleting is the remedy for a full disk, so it must work on one.
        tombstones.add(Record(id=id_))


def _stopped(service: Service, job_id: str) -> Job:
    job = jobs.get(service, job_id)
    job = jobs.settle(service, job) if job.ended else jobs.cancel(service, job_id)
    if not job.ended:
        raise Conflict("A new version is being published at this moment. Try again in a few seconds.")
    return job


def _stopped_jobs(service: Service, name: str) -> list[Job]:
    found = []
    for entry in list(store.jobs_of(service.records, name)):
        with suppress(NotFound):
            found.append(_stopped(service, entry.id))
    return found


def _remove_model(service: Service, name: str) -> None:
    records = service.records
    found = _stopped_jobs(service, name)
    for job in found:
        store.deleted_jobs(records).add(Record(id=job.id))
    _remove_jobs(service, name, found)
    traces.forget_names(service, {version.filename for version in store.versions(records, name)})
    store.models(records).delete(name)
    # A later model of the same name must not answer to this one's keys.
    for key in [key for key in store.keys(records) if key.model == name]:
        store.keys(records).delete(key.id)
    for collection in (
        store.versions,
        store.drops,
        store.answers,
        store.outcomes,
        store.drift,
        store.alarms,
        store.jobs_of,
    ):
        collection(records, name).clear()
    _remove_folders(service, name)
    store.deleted_models(records).delete(name)


def _remove_folders(service: Service, name: str) -> None:
    for folder in layout.model_folders(name):
        service.files.delete_folder(folder)


def _remove_jobs(service: Service, name: str, doomed: list[Job]) -> None:
    """They have ended, and have their tombstones."""
    records = service.records
    doomed = [*_held_out_jobs(service, name, doomed), *doomed]
    traces.forget_runs(service, doomed)
    kept = _uploads_in_use(service, name, but={job.id for job in doomed})
    for job in doomed:
        _remove_files(service, job, kept)
        store.jobs_of(records, name).delete(job.id)
        traces.remove_drops_if_unused(records, name)
        store.jobs(records).delete(job.id)
        store.deleted_jobs(records).delete(job.id)


def _held_out_jobs(service: Service, name: str, doomed: list[Job]) -> list[Job]:
    """Stopped, and with their tombstones. Their results are copies of the doomed jobs' uploads."""
    ids, trained, found = {job.id for job in doomed}, {job.id for job in doomed if job.kind == "train"}, []
    for entry in store.jobs_of(service.records, name) if trained else ():
        other = entry.id not in ids and store.jobs(service.records).get(entry.id)
        if other and other.held_out_of in trained:
            found.append(_stopped(service, other.id))
            store.deleted_jobs(service.records).add(Record(id=other.id))
    return found


def _uploads_in_use(service: Service, name: str, but: set[str]) -> set[tuple[str, str | None]]:
    ids = (entry.id for entry in store.jobs_of(service.records, name) if entry.id not in but)
    others = (store.living_job(service.records, id_) for id_ in ids)
    return {(upload.key, upload.version) for job in others if job for upload in job.uploads}


def _remove_files(service: Service, job: Job, kept: set[tuple[str, str | None]]) -> None:
    files = service.files
    traces.remove_outputs(service, job)
    if not (job.upload and (job.upload.key, job.upload.version) in kept):
        # With the upload go any that were cut short or came second, and so are in no record.
        for related in (None, *range(len(job.related))):
            files.delete(layout.incoming(job.id, related))
        files.delete_folder(layout.table_folder(job.model, job.id))
    for upload in job.uploads:
        if (upload.key, upload.version) not in kept:
            files.delete(upload.key, upload.version)
            if (folder := layout.table_folder_of(upload.key)) and not any(key.startswith(folder) for key, _ in kept):
                files.delete_folder(folder)
