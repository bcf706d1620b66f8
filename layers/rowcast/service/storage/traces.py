"""What a job leaves besides its record and its upload.

A deletion removes it. A step that was still running may write some of it again, so each looks afterwards whether its
job is still there, and if not calls the same functions.
"""

from collections.abc import Collection
from contextlib import suppress

from rowcast.history.profiles import EVERY_RUN, Run, digest
from rowcast.history.store import FORGOTTEN, shipped
from rowcast.history.suggestions import Suggestions
from rowcast.service.ports import Files, Records, Service
from rowcast.service.running import notices
from rowcast.service.storage import layout, store
from rowcast.service.storage.records import Job, Record

OWN_TABLE = "one of your own tables"
_ALL_RUNS = 1_000_000


def take_back_if_deleted(service: Service, job: Job) -> None:
    if store.living_job(service.records, job.id) is None:
        remove_outputs(service, job)
        remove_drops_if_unused(service.records, job.model)
        service.records.erase_deleted()


def remove_outputs(service: Service, job: Job) -> None:
    """All but the files of a version that it published."""
    if job.kind == "train" and all(one.job != job.id for one in store.versions(service.records, job.model)):
        service.files.delete_folder(layout.version_file(job.model, job.id))
    notices.retract(service, job)
    service.files.delete_folder(layout.job_file(job.id))
    if job.kind == "classify" and job.upload:
        _forget_answers(service, job)


def batch_id(job: Job) -> str:
    """Under which a file's answers or outcomes are remembered. Scoring it again with that version finds them there."""
    return digest(job.upload and (job.upload.key, job.upload.version), job.version, job.scoring.id_column)


def _forget_answers(service: Service, job: Job) -> None:
    records, own = service.records, batch_id(job)
    for batches in (store.answers(records, job.model), store.outcomes(records, job.model)):
        if (batch := batches.get(own)) and batch.job == job.id:
            if batch.file:
                service.files.delete(batch.file)
            batches.delete(own)
    if (sample := store.drift(records, job.model).get(own)) and sample.job == job.id:
        store.drift(records, job.model).delete(own)


def remove_drops_if_unused(records: Records, name: str) -> None:
    if not store.jobs_of(records, name).newest(1):
        store.drops(records, name).clear()


def keep_run(files: Files, job: Job, run: Run) -> None:
    """It takes the job's id, by which the history's list finds its version."""
    store.write_json(files, layout.job_file(job.id, "run.json"), run.model_copy(update={"id": job.id}))


def run_of(service: Service, job: Job) -> Run | None:
    """None before training has ended, and for an adopted model."""
    with suppress(FileNotFoundError):
        return Run.model_validate_json(service.files.read(layout.job_file(job.id, "run.json")))
    return None


def forget_run_if_deleted(service: Service, job: Job, run: Run) -> None:
    if store.living_job(service.records, job.id) is None:
        service.history.forget(run_ids=[run.id])


def forget_runs(service: Service, deleted: Collection[Job]) -> None:
    trained = [job for job in deleted if job.kind == "train"]
    runs = filter(None, (run_of(service, job) for job in trained if job.outcome))
    forget_names(service, {job.filename for job in trained}, [run.id for run in runs])


def forget_names(service: Service, filenames: set[str], run_ids: Collection[str] = ()) -> None:
    """Those runs lose their names. So does every other run on such a file, unless a job that stays has one."""
    if not filenames:
        return
    unused = set(filenames)
    for job in store.jobs(service.records):
        if job.kind == "train" and job.filename in unused and store.living_job(service.records, job.id):
            unused.remove(job.filename)
        if job.suggestions and any(one.similar_table in filenames for one in job.suggestions.suggestions):  # Format 1.
            store.jobs(service.records).update(job.id, suggestions=without_own_names(job.suggestions))
    service.history.forget(unused, run_ids)


def names_in_history(service: Service) -> set[str]:
    return {run.table for run in service.history.runs(EVERY_RUN, _ALL_RUNS)} - {FORGOTTEN}


def forget_earlier_deletions(service: Service) -> None:
    """Release 0.1.0 kept the names of deleted files. Only for a history to which nothing but jobs add runs."""
    if not (done := store.migrations(service.records)).get("history-names"):
        forget_names(service, names_in_history(service))
        done.add(Record(id="history-names"))


def without_own_names(found: Suggestions) -> Suggestions:
    """A job keeps its suggestions, and may outlast the job whose table they cite."""
    public = {None, *(run.table for run in shipped().runs)}
    cited = [
        one if one.similar_table in public else one.model_copy(update={"similar_table": OWN_TABLE})
        for one in found.suggestions
    ]
    return found.model_copy(update={"suggestions": cited})
