"""Answering in files, for those who start jobs by dropping a file and never call the API."""

from pydantic import BaseModel

from rowcast.history.profiles import digest
from rowcast.messages import Message, Sentence, as_field
from rowcast.model.amounts.report import AnyReport
from rowcast.service.ports import Service
from rowcast.service.sentences import AS_FIELDS
from rowcast.service.storage import layout, store
from rowcast.service.storage.records import Job, Status, Tally


class Notice(BaseModel):
    """reports/MODEL/latest.json: how the newest upload of that name ended."""

    job: str
    status: Status
    error: Sentence | None
    version: int | None
    held: str | None
    report: AnyReport | None


def dropped_key(job: Job) -> str | None:
    """The file whose arrival made this job, if one did."""
    upload = job.upload
    return upload.key if upload and job.id == drop_id(upload.key, upload.version, upload.time) else None


def drop_id(key: str, version: str | None, time: float) -> str:
    return digest(key, version or time)


def may_write(service: Service, job: Job, output: str) -> bool:
    """Jobs end in any order, and an older upload's answer must not replace a newer one's."""
    uploaded = job.upload.time if job.upload else job.created

    def edit(newest: Tally | None) -> Tally:
        newest = newest or Tally(id=digest(output))
        return newest.model_copy(update={"value": max(newest.value, uploaded)})

    return store.drops(service.records, job.model).change(digest(output), edit).value == uploaded


def is_replaced(service: Service, job: Job) -> bool:
    """Whether the place of its answer now belongs to a later file of the same name."""
    output = _output(job)
    newest = store.drops(service.records, job.model).get(digest(output)) if output else None
    return bool(newest and job.upload and newest.value > job.upload.time)


def retract(service: Service, job: Job) -> None:
    """Remove the answer to a dropped file, which lies outside its job's folder."""
    if (output := _output(job)) and not is_replaced(service, job):
        service.files.delete(output)
        service.files.delete(layout.error_file(output))


def announce(service: Service, job: Job) -> None:
    """Say how an ended job went, beside the file that started it."""
    if (output := _output(job)) is None or not may_write(service, job, output):
        return
    files = service.files
    if job.kind == "train":
        report = store.read_report(files, job.model, job.id) if job.status == "succeeded" else None
        notice = Notice(
            job=job.id, status=job.status, error=job.error, version=job.version, held=job.held, report=report
        )
        store.write_json(files, output, notice, AS_FIELDS)
    elif job.status == "succeeded":
        files.delete(layout.error_file(output))
    else:
        files.delete(output)  # Last month's answers must not pass for this month's.
        with files.write(layout.error_file(output)) as file:
            file.write(Message(job.error or "The job was cancelled.", "\n").render(as_field).encode())


def _output(job: Job) -> str | None:
    if (key := dropped_key(job)) is None:
        return None
    return layout.report_file(job.model) if job.kind == "train" else layout.classified_file(key, job.scoring.format)
