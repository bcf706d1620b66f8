"""Idle exploration: when no job runs, try untried configurations on a stored table and add them to the history."""

import time
from itertools import islice

from rowcast.errors import InputError
from rowcast.service.ports import Service
from rowcast.service.running import jobs
from rowcast.service.storage import store, traces
from rowcast.service.storage.records import Job, Tally, Upload

_RECENT_MODELS = 50
_MOST_BYTES = 100_000_000
_LEAST_SECONDS = 5


def explore(service: Service, monthly_seconds: float, seconds: float = 60) -> bool:
    """One turn, of about `seconds` at most. False if jobs are running, the month is used up, or nothing is left.

    A turn costs its CPU time or its time on the clock, whichever is more.
    """
    if monthly_seconds <= 0 or _busy(service) or not (found := _unexplored(service)):
        return False
    month = time.strftime("%Y-%m", time.gmtime())
    spent = store.exploring(service.records).get(month)
    from rowcast.model.runtime import cores
    from rowcast.training.surveys import surveying

    allowed = min(seconds, (monthly_seconds - (spent.value if spent else 0)) / cores())
    if allowed < min(seconds, _LEAST_SECONDS):
        return False
    # Paid in advance, so that a turn that is killed still counts.
    _charge(service, month, advance := allowed * cores())
    clock, cpu = time.monotonic(), time.process_time()
    job, upload = found
    interrupted = False

    def should_stop() -> bool:
        nonlocal interrupted
        interrupted = interrupted or _busy(service) or store.living_job(service.records, job.id) is None
        return interrupted

    try:
        with service.files.local(upload.key, upload.version) as path:
            run = surveying.explore(path, job.settings, service.history, allowed, should_stop, job.filename)
        exhausted = run is None and not interrupted and allowed == seconds
    except (InputError, FileNotFoundError):
        run, exhausted = None, True
    if run:
        traces.forget_run_if_deleted(service, job, run)
    _charge(service, month, max(time.monotonic() - clock, time.process_time() - cpu) - advance)
    if exhausted:
        store.jobs(service.records).update(job.id, explored=True)
    return run is not None or exhausted


def _busy(service: Service) -> bool:
    return any(job.status not in ("awaiting_upload", "choosing") for job in jobs.unfinished(service))


def _unexplored(service: Service) -> tuple[Job, Upload] | None:
    """The table of a model's current version, as that is the one likely to be trained on again."""
    for model in islice(store.models(service.records), _RECENT_MODELS):
        job = store.jobs(service.records).get(model.current.job)
        if job and not (job.explored or job.has_related) and job.upload and job.upload.size <= _MOST_BYTES:
            return job, job.upload
    return None


def _charge(service: Service, month: str, seconds: float) -> None:
    def edit(spent: Tally | None) -> Tally:
        spent = spent or Tally(id=month)
        return spent.model_copy(update={"value": spent.value + seconds})

    store.exploring(service.records).change(month, edit)
