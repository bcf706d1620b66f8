"""Running a job's steps in this process."""

import logging
import time

from rowcast.errors import quoted
from rowcast.service.errors import NewerFormat, NotFound, is_full_disk
from rowcast.service.ports import Service
from rowcast.service.running import jobs, steps
from rowcast.service.storage.records import Job

MOST_ATTEMPTS = 5
_log = logging.getLogger(__name__)


def is_due(job: Job) -> bool:
    if job.status == "choosing":
        return time.time() >= (job.choose_by or 0)
    return not job.ended and job.status != "awaiting_upload"


def run(service: Service, job_id: str) -> None:
    """From wherever the job stands until it ends or waits for a choice. Only one process may run a job at a time."""
    try:
        _run(service, jobs.get(service, job_id))
    except NotFound:  # It was deleted.
        pass
    except NewerFormat as error:
        jobs.fail(service, job_id, str(error))
    except MemoryError:
        jobs.fail(service, job_id, "This machine has too little memory for the table. Use fewer rows or columns.")
    except Exception as error:
        if is_full_disk(error):
            jobs.fail(service, job_id, "The disk is full. Free some space, then run the job again; its upload is kept.")
        else:
            _log.exception("Job %s failed.", job_id)
            jobs.fail(service, job_id)


def _run(service: Service, job: Job) -> None:
    if job.status in ("scanning", "training", "classifying"):  # So the process that ran it died.
        if job.attempt >= MOST_ATTEMPTS:
            why = f"The job on {quoted(job.filename)} was cut off {MOST_ATTEMPTS} times, probably for lack of memory."
            jobs.fail(service, job.id, f"{why} Close other programs, or use fewer rows or columns.")
            return
        jobs.advance(service, job.id, attempt=job.attempt + 1)
    if job.kind == "classify":
        steps.classify_file(service, job.id)
        return
    tables: steps.Tables = {}
    steps.scan(service, job.id, tables)
    job = steps.select(service, job.id)
    if job.status == "choosing":
        steps.take_best(service, job.id)
    elif job.choose:
        steps.probe(service, job.id, tables)
        steps.offer(service, job.id)
        return
    steps.train(service, job.id, tables)
    steps.remember(service, job.id)
    steps.publish(service, job.id)
