"""moto only records that a task, an instance or a job run was asked for. These say what each would run, and end it."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from moto.core import DEFAULT_ACCOUNT_ID
from moto.ec2.models import ec2_backends
from moto.ecs.models import ecs_backends
from moto.emrserverless.models import emrserverless_backends

from infra.emulator.deploying import REGION, Deployed


@dataclass(frozen=True)
class Machine:
    role: str  # The start of its logical id.
    request: dict[str, Any]
    command: list[str]
    environment: dict[str, str]
    end: Callable[[int], None]  # As AWS would show it once the command has exited with this status.
    is_running: Callable[[], bool]


def _task(deployed: Deployed, request: dict[str, Any], response: dict[str, Any]) -> Machine:
    ((container,),) = [one["ContainerDefinitions"] for one in deployed.all("ECS::TaskDefinition")]
    (override,) = [one for one in request["overrides"]["containerOverrides"] if one["name"] == container["Name"]]
    task = ecs_backends[DEFAULT_ACCOUNT_ID][REGION].tasks[request["cluster"]][response["tasks"][0]["taskArn"]]
    task.advance = lambda: None  # moto would stop it once it had been described four times.

    def end(status: int) -> None:
        task.containers[0].exitCode, task.last_status = status, "STOPPED"
        task.stopped_reason = "Essential container in task exited"

    command = [*container["EntryPoint"], *override["command"]]
    environment = {one["Name"]: one["Value"] for one in container["Environment"]}
    return Machine("MachinesTaskRole", request, command, environment, end, lambda: task.last_status != "STOPPED")


def _instance(deployed: Deployed, request: dict[str, Any], response: dict[str, Any]) -> Machine:
    instance = ec2_backends[DEFAULT_ACCOUNT_ID][REGION].get_instance(response["Instances"][0]["InstanceId"])
    words = shlex.split(request["UserData"].splitlines()[-1])
    environment = dict(word.removeprefix("--env=").split("=", 1) for word in words if word.startswith("--env="))
    entry = next(position for position, word in enumerate(words) if word.startswith("--entrypoint="))

    def end(status: int) -> None:
        instance.terminate()
        instance.state_reason.code = "Client.InstanceInitiatedShutdown"
        instance.state_reason.message = "Client.InstanceInitiatedShutdown: Instance initiated shutdown"

    command = [words[entry].removeprefix("--entrypoint="), *words[entry + 2 :]]
    return Machine("MachinesInstanceRole", request, command, environment, end, lambda: instance.state != "terminated")


def _job_run(deployed: Deployed, request: dict[str, Any], response: dict[str, Any]) -> Machine:
    run = emrserverless_backends[DEFAULT_ACCOUNT_ID][REGION].get_job_run(request["applicationId"], response["jobRunId"])
    run.state = "RUNNING"
    submit, prefix = request["jobDriver"]["sparkSubmit"], "spark.emr-serverless.driverEnv."
    module = submit["entryPoint"].removeprefix("local:///opt/rowcast/").removesuffix(".py").replace("/", ".")
    properties = request["configurationOverrides"]["applicationConfiguration"][0]["properties"]
    environment = {name.removeprefix(prefix): value for name, value in properties.items() if name.startswith(prefix)}

    def end(status: int) -> None:
        run.state = "FAILED" if status else "SUCCESS"
        run.state_details = f"Job failed. ExitCode: {status}." if status else ""

    command = ["python", "-m", module, *submit["entryPointArguments"]]
    return Machine("SparkRole", request, command, environment, end, lambda: run.state == "RUNNING")


STARTED_BY = {"RunTask": _task, "RunInstances": _instance, "StartJobRun": _job_run}
