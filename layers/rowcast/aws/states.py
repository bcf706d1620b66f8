"""What passes between the state machine and a function.

A task is given `{"step", "job"}` and answers `{"job", "next", "seconds"}`: the way to go on, and for how long to wait
or allow. Everything else is in the job's record, so the state never grows and never holds a user's data.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from aws_lambda_powertools import Tracer

from rowcast.aws.deployment import Deployment, deployment
from rowcast.aws.logs import detail, log_fault, logger
from rowcast.service.errors import NotFound, is_full_disk
from rowcast.service.storage.records import Job

_LONGEST_PAUSE = 180  # An execution may have 25,000 events, which at this pace last for longer than it may.

tracer = Tracer(service="rowcast", auto_patch=False)  # A traced call to S3 would keep its file's name for 30 days.


class Next(NamedTuple):
    way: str
    seconds: int = 0


ENDED = Next("ended")
Step = Callable[..., Job | Next]


class StepError(Exception):
    """Stands in for an unexpected error, whose own message might put a cell into the execution's history."""


def run_step(event: Mapping[str, Any], steps: Mapping[str, Step]) -> dict[str, Any]:
    """Calls the event's step with the service, the job's id and the event's other fields."""
    name, job_id = event["step"], event["job"]
    given = {key: value for key, value in event.items() if key not in ("step", "job")}
    with logger.append_context_keys(step=name, job=job_id):
        try:
            answer = traced(name, lambda service: steps[name](service, job_id, **given))
        except NotFound:  # The job was deleted meanwhile.
            answer = ENDED
        if isinstance(answer, Job):
            answer = ENDED if answer.ended else Next(answer.kind)
        logger.info("Step done", next=answer.way)
    return {"job": job_id, "next": answer.way, "seconds": answer.seconds}


def traced(name: str, action: Callable[[Deployment], Any]) -> Any:
    with tracer.provider.in_subsegment(f"## {name}"):
        try:
            return action(deployment())
        except (MemoryError, NotFound):
            raise
        except Exception as error:
            log_fault(error)
            if is_full_disk(error):  # The remedy is the same: a larger machine.
                raise MemoryError from None
            raise StepError(detail(error) or f"{type(error).__name__}; the function's log has its place.") from None


def pause(since: float) -> int:
    """Seconds until it is worth looking again, so that waiting adds no more than a tenth."""
    return round(min(_LONGEST_PAUSE, max(5, (time.time() - since) / 10)))
