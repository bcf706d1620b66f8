from typing import Any

from rowcast.aws.deployment import clear_disk
from rowcast.aws.states import run_step, traced
from rowcast.service.ports import Service
from rowcast.service.running import exploring, jobs, steps
from rowcast.service.storage.records import Job

clear_disk()


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    if event["step"] == "explore":
        return {"explored": traced("explore", lambda service: exploring.explore(service, event["monthly_seconds"]))}
    return run_step(event, {"probe": steps.probe, "work": _work})


def _work(service: Service, job_id: str) -> Job:
    step = steps.train if jobs.get(service, job_id).kind == "train" else steps.classify_file
    return step(service, job_id)
