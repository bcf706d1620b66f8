from typing import Any

from rowcast.aws.states import Next, run_step
from rowcast.service import steps
from rowcast.service.ports import Service
from rowcast.service.records import Job


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    return run_step(event, {"select": _select, "place": steps.place})


def _select(service: Service, job_id: str) -> Job | Next:
    job = steps.select(service, job_id)
    return Next("choose", steps.CHOICE_SECONDS) if job.choose and not job.ended else job
