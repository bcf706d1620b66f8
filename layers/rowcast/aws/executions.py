"""A job is run by one execution of the state machine, which has the job's id as its name."""

import json

from rowcast.aws.clients import client, ignoring
from rowcast.service.storage.records import Job


class Executions:
    def __init__(self, state_machine: str) -> None:
        self.state_machine = state_machine

    def start(self, job: Job) -> None:
        with ignoring("ExecutionAlreadyExists"):
            client("stepfunctions").start_execution(stateMachineArn=self.state_machine, name=job.id, input=_state(job))

    def resume(self, job: Job) -> None:
        if job.token:
            with ignoring("InvalidToken", "TaskDoesNotExist", "TaskTimedOut"):  # It has already gone on.
                client("stepfunctions").send_task_success(taskToken=job.token, output=_state(job))

    def stop(self, job: Job) -> None:
        """The event of the stopped execution has its machine stopped."""
        with ignoring("ExecutionDoesNotExist"):
            client("stepfunctions").stop_execution(executionArn=self.arn(job.id), cause="The job was cancelled.")

    def status(self, job_id: str) -> str | None:
        with ignoring("ExecutionDoesNotExist"):
            return str(client("stepfunctions").describe_execution(executionArn=self.arn(job_id))["status"])
        return None

    def arn(self, job_id: str) -> str:
        return f"{self.state_machine.replace(':stateMachine:', ':execution:')}:{job_id}"


def _state(job: Job) -> str:
    return json.dumps({"job": job.id})
