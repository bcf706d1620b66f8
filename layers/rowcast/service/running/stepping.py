"""What makes a function a step, and how a long one reports its progress and learns that it is no longer wanted."""

import functools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Concatenate, ParamSpec

from rowcast.errors import InputError
from rowcast.messages import Message, Setting
from rowcast.service.errors import NewerFormat
from rowcast.service.ports import Service
from rowcast.service.running import jobs
from rowcast.service.storage import layout, store, traces
from rowcast.service.storage.records import Job

_PROGRESS_SECONDS = 0.2
_P = ParamSpec("_P")


class Stopped(Exception):
    """The job has ended, or another attempt has done the work."""


def step(work: Callable[Concatenate[Service, Job, _P], Job]) -> Callable[Concatenate[Service, str, _P], Job]:
    @functools.wraps(work)
    def run(service: Service, job_id: str, /, *args: _P.args, **kwargs: _P.kwargs) -> Job:
        job = jobs.get(service, job_id)
        if job.ended:
            return jobs.settle(service, job)
        try:
            return work(service, job, *args, **kwargs)
        except Stopped:
            return jobs.get(service, job_id)
        except NewerFormat:
            raise
        except InputError as error:
            if job.inherited_from and "inherit" not in error.message.settings:
                whence = f" Some settings came from version {job.inherited_from}; start afresh with "
                return jobs.fail(service, job_id, Message(error.message, whence, Setting("inherit", False), "."))
            return jobs.fail(service, job_id, error.message)
        except FileNotFoundError:
            return jobs.fail(service, job_id, "A file that this job needs has been deleted. Upload it again.")

    return run


class Progress:
    """Records how far the work is, and stops it once it is no longer wanted."""

    def __init__(self, service: Service, job: Job, status: str) -> None:
        self._service, self._id, self._status = service, job.id, status
        self._next = 0.0

    def __call__(self, done: float, doing: str) -> None:
        if done < 1 and time.monotonic() < self._next:
            return
        self._next = time.monotonic() + _PROGRESS_SECONDS * (done > 0)
        now = {"status": self._status, "progress": round(0.05 + 0.9 * done, 3), "doing": doing}
        job = jobs.change(self._service, self._id, lambda job: {} if job.ended or job.outcome else now)
        if job.ended or job.outcome:
            raise Stopped


@contextmanager
def unless_stopped(service: Service, job: Job) -> Iterator[None]:
    """Take back the files that the block wrote if the job was cancelled or deleted meanwhile."""
    try:
        yield
    finally:
        now = store.living_job(service.records, job.id)
        if now and now.kind == "train" and now.status == "cancelled":
            service.files.delete_folder(layout.version_file(job.model, job.id))
        traces.take_back_if_deleted(service, job)
