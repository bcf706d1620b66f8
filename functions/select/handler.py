from typing import Any

from rowcast.aws import control
from rowcast.aws.states import run_step
from rowcast.service.running import steps


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    return run_step(event, {"select": control.select, "place": steps.place})
