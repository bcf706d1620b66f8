from functools import partial
from typing import Any

from rowcast.aws import arrivals
from rowcast.aws.deployment import clear_disk
from rowcast.aws.states import run_step, traced
from rowcast.service.running import steps

clear_disk()


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    if "step" in event:
        return run_step(event, {"scan": steps.scan})
    for message in event["Records"]:
        traced("receive", partial(arrivals.receive, message=message))
    return {}
