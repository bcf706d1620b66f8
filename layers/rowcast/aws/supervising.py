"""The steps that start a job's machine, watch it and stop it.

A job that gets no machine, or one that never starts, gives up its turn and asks again: for as long as the stack's other
jobs hold such machines, and otherwise a few times. Then it fails with AWS's own reason.
"""

import time
from contextlib import suppress

from rowcast.aws import quotas
from rowcast.aws.bucket import SCRATCH
from rowcast.aws.deployment import Deployment
from rowcast.aws.logs import logger
from rowcast.aws.machines import PLACES, START_SECONDS, NoMachineError, NoRoomError, State
from rowcast.aws.states import ENDED, Next, pause
from rowcast.service.errors import NotFound
from rowcast.service.resources import Placement
from rowcast.service.running import jobs, leases, steps
from rowcast.service.storage import store
from rowcast.service.storage.records import Job, Record, Tally

MACHINES = "machines"
_SHOWS_WITHIN = 300  # Seconds. ECS and EC2 are eventually consistent, so a new machine may be unknown at first.
_BEGINS_WITHIN = 2 * START_SECONDS
_MOST_REFUSALS, _MOST_FALSE_STARTS = 5, 3
_FIRST_PAUSE = 30  # Seconds, doubled each time.
_REASON_CHARACTERS = 600


class Machine(Record):
    """Its id is its job's. It is kept apart from the job, so that deleting that cannot orphan it."""

    placement: Placement
    handle: str


def start_machine(service: Deployment, job_id: str) -> Job | Next:
    job = jobs.get(service, job_id)
    if job.ended or not job.placement:
        return ENDED
    try:
        handle = PLACES[job.placement.place].start(job_id, job.placement, f"{job_id}-{job.attempt}")
    except NoMachineError as refusal:
        logger.warning("AWS gave no machine", place=job.placement.place, reason=refusal.reason)
        return _refused(service, job, job.placement, refusal)
    machine = Machine(id=job_id, placement=job.placement, handle=handle)
    machines(service).change(job_id, lambda _: machine)
    if not is_wanted(service, job_id):  # A cancel that came just now has found no machine to stop.
        stop_machine(service, job_id)
    return Next("working", pause(machine.created))


def _refused(service: Deployment, job: Job, placement: Placement, refusal: NoMachineError) -> Job | Next:
    said, quota = _quoting(refusal.reason), quotas.VCPUS[placement.place]
    if not isinstance(refusal, NoRoomError):
        return jobs.fail(service, job.id, f"AWS refused this job a machine. {refusal.remedy} {said}")
    if (allowed := quotas.vcpus(placement.place)) is not None and allowed < placement.cpus:
        need = f"This job needs a machine of {placement.cpus} vCPUs, and the AWS account may run {allowed}."
        return jobs.fail(service, job.id, f"{need} {quota.remedy} {said}")
    if any(other.id != job.id and other.placement.place == placement.place for other in machines(service)):
        _setbacks(service).delete(job.id)
        # This loop has twice the events of the others, and an execution may have only so many.
        return _ask_again(service, job, "Waiting for another job's machine", 2 * pause(job.created))
    message = f"AWS gave no machine for this job. Try again later. If its vCPU quota is the cause: {quota.remedy}"
    return _set_back(service, job, _MOST_REFUSALS, f"{message} {said}")


def check_machine(service: Deployment, job_id: str) -> Job | Next:
    machine = machines(service).get(job_id)
    if machine is None:
        return ENDED
    age = time.time() - machine.created
    unknown = State("running") if age < _SHOWS_WITHIN else State("gone")
    condition, reason = PLACES[machine.placement.place].state(machine.handle) or unknown
    job = jobs.get(service, job_id)  # After the machine: one that ends well has written here first.
    if job.ended or job.outcome:
        return job
    began = job.status in ("training", "classifying")
    in_time = age < (machine.placement.seconds if began else _BEGINS_WITHIN)
    if condition == "running" and in_time:
        return Next("working", pause(machine.created))
    logger.warning("A machine left its job undone", machine=machine.handle, condition=condition, reason=reason)
    if began and (condition == "killed" or not in_time):
        return Next("too small")
    said = f"The stack's Machines log may say more. {_quoting(reason)}".strip()
    if began or condition in ("halted", "cancelled"):
        return jobs.fail(service, job_id, f"The job's machine stopped before the job was done. Try again. {said}")
    stop_machine(service, job_id)
    return _set_back(service, job, _MOST_FALSE_STARTS, f"The job's machine did not start, in several tries. {said}")


def _set_back(service: Deployment, job: Job, most: int, message: str) -> Job | Next:
    """Ask again after a growing pause; the setback that makes `most` fails the job with the message."""
    count = _setbacks(service).change(job.id, lambda old: Tally(id=job.id, value=old.value + 1 if old else 1)).value
    if count >= most:
        return jobs.fail(service, job.id, message)
    return _ask_again(service, job, "Waiting for AWS to give a machine", _FIRST_PAUSE * 2 ** (int(count) - 1))


def _ask_again(service: Deployment, job: Job, doing: str, seconds: int) -> Next:
    # AWS answers a token that it has seen as it did before, so the next try needs another.
    jobs.advance(service, job.id, attempt=job.attempt + 1, doing=doing)
    leases.release(service.records, job.id)
    return Next("wait", seconds)


def retry_larger(service: Deployment, job_id: str) -> Job:
    finish(service, job_id)
    return steps.retry_larger(service, job_id)


def finish(service: Deployment, job_id: str) -> None:
    """Stop the job's machine, and forget the trouble of getting it."""
    stop_machine(service, job_id)
    _setbacks(service).delete(job_id)


def stop_machine(service: Deployment, job_id: str) -> None:
    if machine := machines(service).get(job_id):
        place = PLACES[machine.placement.place]
        state = place.state(machine.handle)
        if state and state.condition in ("running", "halted"):
            place.stop(machine.handle)
        if machine.placement.place == "spark":  # A driver that is stopped cannot remove its copy of the table.
            service.files.delete_folder(f"{SCRATCH}{job_id}/")
        if state or time.time() - machine.created > _SHOWS_WITHIN:  # Otherwise the sweep looks again.
            machines(service).delete(job_id)


def is_wanted(service: Deployment, job_id: str) -> bool:
    with suppress(NotFound):
        return not jobs.get(service, job_id).ended
    return False


def machines(service: Deployment) -> store.Collection[Machine]:
    return store.Collection(service.records, MACHINES, Machine)


def _setbacks(service: Deployment) -> store.Collection[Tally]:
    """By job, how many times in a row it got no machine that worked."""
    return store.Collection(service.records, "setbacks", Tally)


def _quoting(reason: str) -> str:
    return f"AWS said: {' '.join(reason.split())[:_REASON_CHARACTERS]}" if reason else ""
