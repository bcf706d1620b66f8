"""The running stack. It plays the parts that moto leaves out: Lambda's runtime, machines, EventBridge, API Gateway."""

import copy
import errno
import importlib
import importlib.util
import json
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.synchronize import SemLock
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest.mock import patch

import boto3
import jwt
import requests
from botocore.client import BaseClient
from moto import mock_aws
from moto.awslambda.models import LambdaFunction
from moto.stepfunctions.parser.asl.component.common.retry import retrier_decl
from moto.stepfunctions.parser.asl.component.state.wait.wait_function.wait_function import WaitFunction

from infra.emulator.account import Account
from infra.emulator.deploying import ADDRESS, REGION, Deployed, connect_bucket, deploy, function_of
from infra.emulator.gateway import Gateway
from infra.emulator.machines import STARTED_BY, Machine
from infra.emulator.templates import Template
from rowcast.aws.clients import client
from rowcast.aws.deployment import deployment
from rowcast.aws.logs import logger

DUMMY_ACCOUNT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": REGION,
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
}
_QUICK = {"MOTO_EC2_LOAD_DEFAULT_AMIS": "false"}
_CONFIG: Any = {"stepfunctions": {"execute_state_machine": True}}
_MOMENT = 0.25  # What every Wait state and every pause before a retry takes here.


class Call(NamedTuple):
    role: str  # The start of its logical id.
    service: str
    operation: str
    request: dict[str, Any]


class Cloud:
    def __init__(self, deployed: Deployed) -> None:
        self.deployed = deployed
        self.bucket = deployed.outputs["Bucket"]
        self.account, self.gateway = Account(), Gateway(deployed, self.invoke)
        self.calls: list[Call] = []
        self.machines: list[Machine] = []
        self._s3, self._states = boto3.client("s3"), boto3.client("stepfunctions")

    def upload(self, key: str, content: bytes, **metadata: str) -> str:
        """Returns the id of the newest job, which is this upload's if it started one."""
        self._s3.put_object(Bucket=self.bucket, Key=key, Body=content, Metadata=metadata)
        return next(iter(self.executions()), "")

    def executions(self) -> dict[str, dict[str, Any]]:
        """By job, the newest first."""
        pages = self._states.get_paginator("list_executions").paginate(
            stateMachineArn=os.environ["ROWCAST_STATE_MACHINE"]
        )
        return {one["name"]: one for one in pages.search("executions[]")}

    def finish(self, job_id: str, seconds: float = 300) -> list[str]:
        """Waits for the job's execution to end, and returns the states that it entered."""
        arn, deadline = self.executions()[job_id]["executionArn"], time.monotonic() + seconds
        while self._states.describe_execution(executionArn=arn)["status"] == "RUNNING":
            if time.monotonic() > deadline:
                raise TimeoutError(f"Job {job_id} is still running.")
            time.sleep(_MOMENT)
        events = self._states.get_paginator("get_execution_history").paginate(executionArn=arn)
        return list(events.search("events[].stateEnteredEventDetails.name"))

    def invoke(self, name: str, event: Any) -> Any:
        with _noting("role", f"Functions{name.title()}Role"):
            return self.run_handler(name, event)

    def run_handler(self, name: str, event: Any) -> Any:
        module, _, function = self.deployed.function(name)["Handler"].rpartition(".")
        return getattr(importlib.import_module(module), function)(event, None)

    def run_command(self, machine: Machine) -> int | None:
        """The exit status of `python -m MODULE ...`, or None to leave the machine running."""
        _, _, module, job_id, *_ = machine.command
        spec = importlib.util.find_spec(module)
        is_package = spec and spec.submodule_search_locations
        return int(importlib.import_module(f"{module}.__main__" if is_package else module).main(job_id))

    def request(self, method: str, path: str, token: str | None = None, body: Any = None) -> tuple[int, Any]:
        """The status, and the answer's JSON, or else the whole answer."""
        headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {token}"} if token else {})
        answer = self.gateway.answer(method, path, headers, None if body is None else json.dumps(body))
        is_json = "json" in answer["headers"].get("content-type", "") and answer["body"]
        return answer["statusCode"], json.loads(answer["body"]) if is_json else answer

    def announce(self, job_id: str, status: str) -> None:
        """Delivers the event of an execution's end to the rules that match it."""
        detail = {"name": job_id, "status": status, "stateMachineArn": os.environ["ROWCAST_STATE_MACHINE"]}
        for rule in self.deployed.all("Events::Rule"):
            wanted = rule.get("EventPattern", {}).get("detail")
            if wanted and all(detail[field] in values for field, values in wanted.items()):
                self.invoke(function_of(rule["Targets"][0]["Arn"]), {"detail": detail})

    def tick(self) -> None:
        """Runs each schedule once."""
        for rule in self.deployed.all("Events::Rule"):
            if "ScheduleExpression" in rule:
                self.invoke(function_of(rule["Targets"][0]["Arn"]), json.loads(rule["Targets"][0]["Input"]))

    def _as_lambda(self, function: LambdaFunction, event: Any) -> tuple[str, bool, str]:
        try:
            return json.dumps(self.invoke(function_of(function.function_name), event)), False, ""
        except Exception as error:
            return json.dumps({"errorType": type(error).__name__, "errorMessage": str(error)}), True, ""

    def _after(self, operation: str, request: dict[str, Any], response: dict[str, Any]) -> None:
        if operation in STARTED_BY:
            self.machines.append(machine := STARTED_BY[operation](self.deployed, request, response))
            threading.Thread(target=self._boot, args=[machine], daemon=True).start()
        elif operation == "StopExecution":
            self.announce(request["executionArn"].rpartition(":")[2], "ABORTED")

    def _boot(self, machine: Machine) -> None:
        status: int | None = 1
        try:
            with _noting("role", machine.role):
                status = self.run_command(machine)
        finally:
            if status is not None and machine.is_running():
                machine.end(status)


class _ErrorLog(logging.Handler):
    """Puts a function's errors in its log group, as Lambda does with all that it prints."""

    def __init__(self, deployed: Deployed) -> None:
        super().__init__(logging.ERROR)
        self._deployed, self._logs = deployed, boto3.client("logs")
        self.setFormatter(logger.registered_formatter)

    def emit(self, record: logging.LogRecord) -> None:
        if (role := str(_noted("role"))).startswith("Functions"):
            group = self._deployed.function(function_of(role.removesuffix("Role")))["LoggingConfig"]["LogGroup"]
            stream = {"logGroupName": group, "logStreamName": str(time.time_ns())}
            event = {"timestamp": int(1000 * record.created), "message": self.format(record)}
            with _noting("role", None):
                self._logs.create_log_stream(**stream)
                self._logs.put_log_events(**stream, logEvents=[event])


@contextmanager
def emulated(whole: Template) -> Iterator[Cloud]:
    """No request leaves the process, whatever account the environment names."""
    outside = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, outside | DUMMY_ACCOUNT | _QUICK, clear=True))
        stack.enter_context(mock_aws(config=_CONFIG))
        stack.callback(_forget)
        _forget()
        cloud = Cloud(deploy(whole))
        for function in cloud.deployed.all("Lambda::Function"):
            os.environ |= {name: str(value) for name, value in function["Environment"]["Variables"].items()}
        for replaced in _stand_ins(cloud):
            stack.enter_context(patch.object(*replaced))
        logger.addHandler(errors := _ErrorLog(cloud.deployed))
        stack.callback(logging.getLogger(logger.name).removeHandler, errors)
        connect_bucket(cloud.deployed)
        yield cloud


def _stand_ins(cloud: Cloud) -> list[tuple[Any, str, Any]]:
    make_call, start_thread, make_semaphore = BaseClient._make_api_call, threading.Thread.start, SemLock.__init__
    find_adapter = requests.Session.get_adapter
    one_at_a_time = threading.RLock()  # moto's conditional writes are not atomic.

    def call(self: BaseClient, operation: str, request: dict[str, Any]) -> Any:
        service, asked = self.meta.service_model.service_name, copy.copy(request)
        if role := _noted("role"):
            cloud.calls.append(Call("WorkflowJobsRole" if service == "lambda" else role, service, operation, asked))
        events: list[tuple[LambdaFunction, Any]] = []
        with _noting("events", events), one_at_a_time if service == "dynamodb" else ExitStack():
            if answer := cloud.account.answer(operation, request, cloud.machines):
                return answer
            response = make_call(self, operation, request)
        for function, event in events:
            cloud._as_lambda(function, event)
        cloud._after(operation, asked, response)
        return response

    def invoke(function: LambdaFunction, event: Any) -> tuple[str, bool, str]:
        events = _noted("events")
        if "Records" not in event or events is None:
            return cloud._as_lambda(function, event)
        events.append((function, event))  # moto tells of an object before it has stored its metadata.
        return "{}", False, ""

    def start(thread: threading.Thread) -> None:
        vars(thread)["role"] = _noted("role")
        start_thread(thread)

    def semaphore(*given: Any, **options: Any) -> None:
        if str(_noted("role")).startswith("Functions"):
            raise OSError(errno.ENOSYS, "Lambda has no /dev/shm, and so no process pools.")
        make_semaphore(*given, **options)

    def adapter(session: requests.Session, url: str) -> Any:
        return cloud.gateway if url.startswith(ADDRESS) else find_adapter(session, url)

    return [
        (requests.Session, "get_adapter", adapter),
        (jwt.PyJWKClient, "fetch_data", lambda keys: requests.get(keys.uri).json()),  # moto sees no use of urllib.
        (SemLock, "__init__", semaphore),
        (BaseClient, "_make_api_call", call),
        (threading.Thread, "start", start),
        (LambdaFunction, "_invoke_lambda", invoke),
        (WaitFunction, "_wait_interval", lambda *_, **__: time.sleep(_MOMENT)),
        (retrier_decl, "time", SimpleNamespace(sleep=lambda _: time.sleep(_MOMENT / 10))),
    ]


def _noted(name: str) -> Any:
    return vars(threading.current_thread()).get(name)


@contextmanager
def _noting(name: str, value: Any) -> Iterator[None]:
    """On the thread itself, from where a thread that it starts can be given the value."""
    before, vars(threading.current_thread())[name] = _noted(name), value
    try:
        yield
    finally:
        vars(threading.current_thread())[name] = before


def _forget() -> None:
    """Handlers keep their clients and routes for as long as they are loaded."""
    client.cache_clear()
    deployment.cache_clear()
    for name in ("functions.api.handler", "functions.classify.handler"):
        sys.modules.pop(name, None)
