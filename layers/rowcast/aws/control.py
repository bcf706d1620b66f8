"""The state machine's own steps: waiting for the user and for a turn, and ending a job."""

import time
from contextlib import suppress
from functools import partial

from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from rowcast.aws import supervising
from rowcast.aws.deployment import Deployment
from rowcast.aws.logs import logger
from rowcast.aws.states import ENDED, Next, pause
from rowcast.service.errors import NotFound
from rowcast.service.health import reporting
from rowcast.service.running import jobs, leases, steps
from rowcast.service.storage import deleting, store, traces
from rowcast.service.storage.records import Job

_STARTS_WITHIN = 3600  # Seconds from an upload to its execution, however often the event must be delivered.
_PROBE_SECONDS = 900  # The most that a Lambda may take.
_STOPPED = {
    "ABORTED": "The job was stopped in Step Functions. Upload the file again to repeat it.",
    "TIMED_OUT": "The job ran for longer than any job may. Use fewer rows, or a smaller budget.",
}


def select(service: Deployment, job_id: str) -> Job | Next:
    """Trying the suggestions takes a turn. It may take one beyond the cap, so that no choice waits for long jobs."""
    job = steps.select(service, job_id)
    if job.ended or not job.choose:
        return job
    if leases.acquire(service.records, job_id, _PROBE_SECONDS, service.capacity.concurrent_jobs + 1):
        return Next("choose", steps.CHOICE_SECONDS)
    return Next("wait", pause(job.upload.time if job.upload else job.created))


def offer(service: Deployment, job_id: str, token: str) -> Job:
    leases.release(service.records, job_id)
    job = steps.offer(service, job_id, token)
    if job.ended:  # So nobody will answer.
        service.launcher.resume(job.model_copy(update={"token": token}))
    return job


def admit(service: Deployment, job_id: str) -> Next:
    admitted, job = steps.admit(service, job_id), jobs.get(service, job_id)
    if job.ended or not job.placement:
        return ENDED
    if admitted and job.placement.place == "spark" and _cluster_is_taken(service, job_id):
        leases.release(service.records, job_id)
        jobs.advance(service, job_id, doing="Waiting for another job on Spark to end")
        admitted = False
    return Next(job.placement.place) if admitted else Next("wait", pause(job.created))


def _cluster_is_taken(service: Deployment, job_id: str) -> bool:
    """One job grows to the application's whole cap, and EMR Serverless fails a second that finds no room."""
    (turns,) = store.leases(service.records)
    others = (store.jobs(service.records).get(holder) for holder in turns.expiry if holder != job_id)
    return any(other and other.placement and other.placement.place == "spark" for other in others)


def fail(service: Deployment, job_id: str, error: str) -> Job:
    logger.warning("A step failed for good", error=error)
    return jobs.fail(service, job_id)


def close(service: Deployment, job_id: str, status: str | None = None) -> Next:
    """The end of every job: nothing of it runs afterwards. `status` is that of an execution that was cut short."""
    supervising.finish(service, job_id)
    leases.release(service.records, job_id)  # One that was taken just after a cancel had tidied up.
    job = jobs.fail(service, job_id, _STOPPED.get(status or "", jobs.UNEXPECTED))  # Changes no job that has ended.
    if status != "FAILED":  # Such an execution has been here already.
        _count(job)
    return Next(job.status)


def _count(job: Job) -> None:
    metrics = _metrics()
    metrics.add_metric(f"Jobs{job.status.title()}", MetricUnit.Count, 1)
    metrics.add_metric("JobSeconds", MetricUnit.Seconds, (job.finished or time.time()) - job.created)
    metrics.flush_metrics()


def _count_failing_models(service: Deployment) -> None:
    """For the stack's alarm. A model's name is the user's, so it is not logged."""
    for _ in reporting.newly_failing(service):
        metrics = _metrics()
        metrics.add_metric("ModelsFailing", MetricUnit.Count, 1)
        metrics.flush_metrics()


def _metrics() -> EphemeralMetrics:
    return EphemeralMetrics(namespace="Rowcast", service="rowcast")


def sweep(service: Deployment) -> None:
    """Events about executions are delivered on a best effort; this finds what a lost one left behind."""
    faults = []
    # The machines come first, as they cost money.
    parts = [partial(_stop_if_unwanted, service, machine.id) for machine in supervising.machines(service)]
    chores = [_close_abandoned, deleting.resume, jobs.sweep, _count_failing_models, reporting.tidy_up]
    chores.append(traces.forget_earlier_deletions)
    for part in (*parts, *(partial(chore, service) for chore in chores)):
        try:
            part()
        except Exception as fault:  # One machine that cannot be stopped must not leave the others running.
            faults.append(fault)
    if faults:
        raise faults[0]


def _stop_if_unwanted(service: Deployment, job_id: str) -> None:
    if not supervising.is_wanted(service, job_id):
        supervising.finish(service, job_id)


def _close_abandoned(service: Deployment) -> None:
    for job in jobs.unfinished(service):
        status = service.launcher.status(job.id)
        # An event may wait in the queue for days, and only then becomes a job.
        never_started = not status and job.upload and time.time() > max(job.created, job.upload.time) + _STARTS_WITHIN
        if never_started or status not in (None, "RUNNING"):
            logger.warning("Closing a job that nothing runs", job=job.id, execution=status)
            with suppress(NotFound):
                close(service, job.id, status)
