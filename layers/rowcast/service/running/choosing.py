"""What a job will train and cost: the user's choice among the suggestions, and the estimate that follows from it."""

from typing import get_args

from rowcast.service.errors import Conflict
from rowcast.service.intake import uploads
from rowcast.service.ports import Service
from rowcast.service.resources import Estimate
from rowcast.service.running import jobs
from rowcast.service.storage import layout
from rowcast.service.storage.records import Job, Machine
from rowcast.settings import ClassicModel, Method
from rowcast.tables.output.writing import WORKBOOKS

CHOSEN = {"choose": False, "choose_by": None, "status": "queued", "doing": "Waiting to start"}
# The history has no costs for classifying; these are generous, and a shortfall is retried.
_CLASSIFYING_MEGABYTES, _WORKBOOK_GROWTH = 700, 60
_RELATED_GROWTH = 30  # In memory, of a file that may be packed.

Pick = Method | ClassicModel


def choose(service: Service, job_id: str, model: Pick, machine: Machine | None, keep: bool = True) -> Job:
    """Unless the pick is to `keep`, later uploads under the model's name do not inherit it."""
    uploads.check_machine(service, machine or "auto")
    picked = {"method": model, "model": None} if model in get_args(Method) else {"method": "classic", "model": model}

    def changes(job: Job) -> jobs.Changes:
        if job.status != "choosing":
            raise Conflict(f'This job is {job.status}, not waiting for a choice. Retrain it with "choose": true.')
        settings = job.settings.model_copy(update=picked)
        chosen = job.model_copy(update={"settings": settings})
        where = {"machine": machine or job.machine, "estimate": estimate(chosen)}
        return {**CHOSEN, **where, "settings": settings, "method_once": not keep}

    job = jobs.change(service, job_id, changes)
    service.launcher.resume(job)
    return job


def estimate(job: Job) -> Estimate:
    """Related tables are held whole, and add columns that scanning has not seen."""
    alone = _estimate_alone(job)
    if not job.has_related:
        return alone
    related_mb = sum(one.upload.size for one in job.related if one.upload) / 1e6 + alone.file_mb * job.related_sheets
    more = {"seconds": 3 * alone.seconds + related_mb, "memory_mb": alone.memory_mb + _RELATED_GROWTH * related_mb}
    return alone.model_copy(update=more)


def _estimate_alone(job: Job) -> Estimate:
    """From the figures that the user is shown, less the pace of earlier runs: a slow one must not move this job."""
    file_mb = (job.upload.size if job.upload else 0) / 1e6
    if job.suggestions is None:
        held = _WORKBOOK_GROWTH * file_mb if layout.is_workbook(job.filename) else 0
        slow = job.scoring.reasons or job.scoring.what_if or job.scoring.format in WORKBOOKS
        return Estimate(seconds=file_mb * (10 if slow else 1), memory_mb=_CLASSIFYING_MEGABYTES + held, file_mb=file_mb)
    chosen, method = job.suggestions.auto, job.settings.chosen_method
    if method == "classic":
        possible = [one for one in job.suggestions.suggestions if job.settings.model in (None, one.model)]
        chosen = max(possible, key=lambda one: one.expected_seconds, default=chosen)  # Any of them may win the trial.
    if method == "deep" and job.scanned:
        from rowcast.training.deep.planning import expected

        deep = expected(job.scanned.traits, job.settings)
        return Estimate(seconds=deep.seconds, memory_mb=deep.memory_mb, file_mb=file_mb)
    seconds = chosen.expected_seconds / job.suggestions.pace
    return Estimate(seconds=seconds, memory_mb=chosen.expected_memory_mb, file_mb=file_mb)
