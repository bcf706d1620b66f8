from typing import Any

from rowcast.aws import control, supervising
from rowcast.aws.states import Step, run_step, traced
from rowcast.service.running import steps

STEPS: dict[str, Step] = {
    "offer": control.offer,
    "take_best": steps.take_best,
    "admit": control.admit,
    "start_machine": supervising.start_machine,
    "check_machine": supervising.check_machine,
    "retry_larger": supervising.retry_larger,
    "remember": steps.remember,
    "publish": steps.publish,
    "fail": control.fail,
    "close": control.close,
}


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    if event.get("step") == "sweep":
        traced("sweep", control.sweep)
        return {}
    if execution := event.get("detail"):
        event = {"step": "close", "job": execution["name"], "status": execution["status"]}
    return run_step(event, STEPS)
