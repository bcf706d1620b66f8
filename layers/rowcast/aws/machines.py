"""The places beyond Lambda where the image runs: a Fargate task, an EC2 instance, an EMR Serverless job run.

Each is started with a token of its job and attempt, so asking twice gives the same machine. Each also ends itself at
its time limit, so none depends on being stopped.
"""

import math
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, Protocol

from botocore.exceptions import ClientError

from rowcast.aws import quotas
from rowcast.aws.clients import client, error_code, ignoring
from rowcast.aws.deployment import setting
from rowcast.service.resources import Placement

CONTAINER = "job"
ENTRY_POINT = ["python", "-m", "functions.train"]
SPARK_SCRIPT = "local:///opt/rowcast/functions/train/spark.py"
START_SECONDS = 900  # Allowed beyond a job's own limit, to boot and fetch the image.
SHARED_SETTINGS = ("BUCKET", "RECORDS", "HISTORY", "STATE_MACHINE", "JOBS_AT_ONCE", "SPARK_VCPUS", "DEEP")
UNTRACED = {"POWERTOOLS_TRACE_DISABLED": "true"}  # The image looks like Lambda, but no X-Ray daemon runs beside it.
WORKER_CORES, WORKER_GB = 4, 16
SPARK_LEAST_VCPUS = 2 * WORKER_CORES  # A driver and one executor.
KILLED_STATUS = 137  # 128 + SIGKILL.
_SPARK_PYTHON = "/opt/rowcast/venv/bin/python"
_NO_ROOM = {
    *("InstanceLimitExceeded", "InsufficientInstanceCapacity", "PendingVerification", "VcpuLimitExceeded"),
    *("RequestLimitExceeded", "ServiceQuotaExceededException", "ThrottlingException"),
    "Unsupported",  # In this zone.
}
_AS_LOG_EVENTS = (
    "import json, sys, time; said = sys.stdin.buffer.read()[-2000:].decode(errors='replace'); "
    "print(json.dumps([{'timestamp': int(1000 * time.time()), 'message': 'ERROR ' + said}]))"
)
_FREE_PLAN = (
    "An account on AWS's Free plan may start only small instances. Train without a separate machine, or move the "
    "account to the Paid plan in Billing."
)


class State(NamedTuple):
    """Running out of memory looks "killed". A machine that a person stopped is "cancelled", or "halted" if it is an
    instance that keeps the table on its disk until it is terminated. Any other end is "gone".
    """

    condition: Literal["running", "killed", "cancelled", "halted", "gone"]
    reason: str = ""  # In AWS's words.


class NoMachineError(Exception):
    """AWS started none, and would answer the same if asked again."""

    def __init__(self, reason: str, remedy: str = "Show this to whoever looks after the AWS account.") -> None:
        super().__init__(reason)
        self.reason, self.remedy = reason, remedy


class NoRoomError(NoMachineError):
    """AWS, or the account's quota, has none to spare just now."""


class Machines(Protocol):
    def start(self, job_id: str, placement: Placement, token: str) -> str:
        """Returns a handle for the other two, or raises NoMachineError."""

    def state(self, handle: str) -> State | None:
        """None if AWS does not know the handle: too new to show yet, or long gone."""

    def stop(self, handle: str) -> None: ...


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 400) >= 500 and not _is_full(error):
            raise  # A machine may have started all the same, so the step must be repeated with its token.
        reason = f"{error_code(error)}: {error.response['Error'].get('Message', '')}"
        if _is_full(error):
            raise NoRoomError(reason) from None
        if "Free Tier" in reason:  # Its code, InvalidParameterCombination, has many other causes.
            raise NoMachineError(reason, _FREE_PLAN) from None
        raise NoMachineError(reason) from None


def _is_full(error: ClientError) -> bool:
    """ECS has no code of its own for a quota that is used up."""
    return error_code(error) in _NO_ROOM or "limit on the number of" in str(error)


class Fargate:
    @_refusals()
    def start(self, job_id: str, placement: Placement, token: str) -> str:
        network = {"subnets": setting("SUBNETS").split(","), "securityGroups": [setting("SECURITY_GROUP")]}
        started = client("ecs").run_task(
            cluster=setting("CLUSTER"),
            taskDefinition=setting("TASK"),
            launchType="FARGATE",
            clientToken=token,
            startedBy=job_id,
            propagateTags="TASK_DEFINITION",
            networkConfiguration={"awsvpcConfiguration": {**network, "assignPublicIp": "ENABLED"}},
            overrides={
                "cpu": str(1024 * placement.cpus),
                "memory": str(placement.memory_mb),
                "containerOverrides": [{"name": CONTAINER, "command": [job_id, str(placement.seconds)]}],
            },
        )
        if not started["tasks"]:  # The request answers 200 all the same.
            raise NoRoomError(started["failures"][0]["reason"])
        return str(started["tasks"][0]["taskArn"])

    def state(self, handle: str) -> State | None:
        for task in client("ecs").describe_tasks(cluster=setting("CLUSTER"), tasks=[handle])["tasks"]:
            if task["lastStatus"] not in ("STOPPED", "DELETED"):
                return State("running")
            (container,) = task.get("containers") or [{}]
            status = container.get("exitCode")
            said = (task.get("stoppedReason"), container.get("reason"), status and f"exit code {status}")
            reason = "; ".join(filter(None, said))
            if task.get("stopCode") == "UserInitiated":
                return State("cancelled", reason)
            return State("killed" if status == KILLED_STATUS or "OutOfMemory" in reason else "gone", reason)
        return None

    def stop(self, handle: str) -> None:
        client("ecs").stop_task(cluster=setting("CLUSTER"), task=handle, reason="Its job has no more use for it.")


class Ec2:
    def start(self, job_id: str, placement: Placement, token: str) -> str:
        """Not every zone offers every type, or has one to spare, so each is asked."""
        reasons = []
        for number, subnet in enumerate(setting("SUBNETS").split(",")):
            try:
                return self._start_in(subnet, job_id, placement, f"{token}-{number}")
            except NoRoomError as refusal:
                reasons.append(refusal.reason)
        raise NoRoomError(" ".join(dict.fromkeys(reasons)))

    @_refusals()
    def _start_in(self, subnet: str, job_id: str, placement: Placement, token: str) -> str:
        started = client("ec2").run_instances(
            LaunchTemplate={"LaunchTemplateId": setting("TEMPLATE"), "Version": setting("TEMPLATE_VERSION")},
            InstanceType=placement.instance_type,
            SubnetId=subnet,
            MinCount=1,
            MaxCount=1,
            ClientToken=token,
            UserData=_boot_script(job_id, placement),
        )
        return str(started["Instances"][0]["InstanceId"])

    def state(self, handle: str) -> State | None:
        with ignoring("InvalidInstanceID.NotFound"):
            for reservation in client("ec2").describe_instances(InstanceIds=[handle])["Reservations"]:
                (instance,) = reservation["Instances"]
                if instance["State"]["Name"] in ("pending", "running"):
                    return State("running")
                code, reason = (instance.get("StateReason", {}).get(part, "") for part in ("Code", "Message"))
                if instance["State"]["Name"] in ("stopping", "stopped"):
                    return State("halted", reason)
                if code == "Client.UserInitiatedShutdown":
                    return State("cancelled", reason)
                return State("killed" if code == "Client.InstanceInitiatedShutdown" else "gone", reason)
        return None

    def stop(self, handle: str) -> None:
        client("ec2").terminate_instances(InstanceIds=[handle])


class EmrServerless:
    @_refusals()
    def start(self, job_id: str, placement: Placement, token: str) -> str:
        half = f"{WORKER_GB // 2}g"  # For the JVM; Python's half counts as overhead.
        worker = {"cores": str(WORKER_CORES), "memory": half, "memoryOverhead": half}
        workers = _spark_vcpus() // WORKER_CORES
        python = dict.fromkeys(("PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON"), _SPARK_PYTHON)
        properties = {
            **{f"spark.{role}.{name}": value for role in ("driver", "executor") for name, value in worker.items()},
            **{f"spark.emr-serverless.driverEnv.{name}": value for name, value in (_environment() | python).items()},
            "spark.executorEnv.PYSPARK_PYTHON": _SPARK_PYTHON,
            "spark.executor.instances": "1",
            "spark.dynamicAllocation.initialExecutors": "1",
            "spark.dynamicAllocation.maxExecutors": str(workers - 1),  # One is the driver.
        }
        logs = {"cloudWatchLoggingConfiguration": {"enabled": True, "logGroupName": setting("LOG_GROUP")}}
        started = client("emr-serverless").start_job_run(
            applicationId=setting("SPARK_APPLICATION"),
            executionRoleArn=setting("SPARK_ROLE"),
            clientToken=token,
            name=job_id,
            executionTimeoutMinutes=math.ceil((placement.seconds + START_SECONDS) / 60),
            jobDriver={"sparkSubmit": {"entryPoint": SPARK_SCRIPT, "entryPointArguments": [job_id]}},
            configurationOverrides={
                "applicationConfiguration": [{"classification": "spark-defaults", "properties": properties}],
                "monitoringConfiguration": logs,
            },
        )
        return str(started["jobRunId"])

    def state(self, handle: str) -> State | None:
        with ignoring("ResourceNotFoundException"):
            found = client("emr-serverless").get_job_run(applicationId=setting("SPARK_APPLICATION"), jobRunId=handle)
            state, reason = found["jobRun"]["state"], found["jobRun"].get("stateDetails", "")
            if state in ("CANCELLING", "CANCELLED"):
                return State("cancelled", reason)
            return State("gone", reason) if state in ("SUCCESS", "FAILED") else State("running")
        return None

    def stop(self, handle: str) -> None:
        with ignoring("ValidationException"):  # It has just ended.
            client("emr-serverless").cancel_job_run(applicationId=setting("SPARK_APPLICATION"), jobRunId=handle)


PLACES: dict[str, Machines] = {"fargate": Fargate(), "ec2": Ec2(), "spark": EmrServerless()}


def _spark_vcpus() -> int:
    """The stack's cap, or the account's quota if that is lower: EMR fails a run that asks for more."""
    cap, quota = int(setting("SPARK_VCPUS")), quotas.vcpus("spark")
    if quota is not None and quota < SPARK_LEAST_VCPUS:
        reason = f"The account may run {quota} vCPUs on EMR Serverless."
        raise NoMachineError(reason, f"Spark needs {SPARK_LEAST_VCPUS} vCPUs. {quotas.VCPUS['spark'].remedy}")
    return min(cap, quota or cap)


def _environment() -> dict[str, str]:
    shared = {f"ROWCAST_{name}": setting(name) for name in SHARED_SETTINGS}
    return {**shared, **UNTRACED, "AWS_DEFAULT_REGION": os.environ["AWS_DEFAULT_REGION"]}


def _boot_script(job_id: str, placement: Placement) -> str:
    """The launch template makes a shutdown terminate the instance. At boot, the SSM agent may hold RPM's lock.

    EC2 knows only that the instance shut itself down, so one that fails first sends its last errors to the log.
    """
    image, region, group = setting("IMAGE"), os.environ["AWS_DEFAULT_REGION"], setting("LOG_GROUP")
    logs = {"awslogs-region": region, "awslogs-group": group, "awslogs-stream": f"ec2/{job_id}"}
    stream = shlex.join(["--region", region, "--log-group-name", group, "--log-stream-name", f"ec2-boot/{job_id}"])
    run = ["docker", "run", "--network=host", "--log-driver=awslogs"]
    run += [f"--log-opt={name}={value}" for name, value in logs.items()]
    run += [f"--env={name}={value}" for name, value in _environment().items()]
    run += [f"--entrypoint={ENTRY_POINT[0]}", image, *ENTRY_POINT[1:], job_id, str(placement.seconds)]
    return f"""#!/bin/bash
set -euo pipefail
report() {{
  aws logs create-log-stream {stream}
  aws logs put-log-events {stream} --log-events "$(python3 -c {shlex.quote(_AS_LOG_EVENTS)} < errors)"
}}
trap '[ $? = 0 ] || report || true; shutdown -h now' EXIT
shutdown -h +{math.ceil((placement.seconds + START_SECONDS) / 60)}
exec 2> errors
for _ in {{1..30}}; do dnf install --assumeyes docker && break; sleep 5; done
systemctl start docker
aws ecr get-login-password --region {region} | docker login --username AWS --password-stdin {image.split("/")[0]}
{shlex.join(run)}
"""
