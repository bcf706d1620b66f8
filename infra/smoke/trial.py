"""Using the deployed stack as its team would, with a key and a model of its own. Each check returns what it found."""

import csv
import io
import json
import secrets
import time
from collections.abc import Callable
from importlib import resources
from typing import Any

import requests

from infra.smoke.failures import Failed, execution_error, logged_error
from rowcast.aws.clients import client
from rowcast.aws.dynamo import DynamoRecords
from rowcast.aws.executions import Executions
from rowcast.aws.supervising import MACHINES
from rowcast.history.profiles import EVERY_RUN, Run
from rowcast.service import access
from rowcast.service.intake.uploads import EXAMPLE
from rowcast.service.resources import Place, smallest
from rowcast.service.running import jobs
from rowcast.service.storage import store
from rowcast.service.storage.records import Job, Key

REQUEST_BYTES = 3_000_000  # What the manual promises: escaping can double a body, and Lambda's event may have 6 MB.
ARRIVES_WITHIN, ENDS_WITHIN, TIDIED_WITHIN, LOGGED_WITHIN = 180, 3600, 120, 15  # Seconds.
_POLL_SECONDS = 1
_TABLE = (resources.files("rowcast") / "examples" / EXAMPLE).read_bytes()
_TARGET = "species"
_LEAST_ACCURACY = 0.9


class Trial:
    def __init__(self, stack: str, outputs: dict[str, str]) -> None:
        self._stack, self._outputs, self._records = stack, outputs, DynamoRecords(outputs["Records"])
        self._name, self._started = f"smoke-{secrets.token_hex(4)}", time.time()
        self._rows = list(csv.DictReader(io.StringIO(_TABLE.decode())))
        self._key: Key | None = None
        self._secret = ""
        self._jobs: list[str] = []

    @property
    def has_key(self) -> bool:
        return self._key is not None

    def without_key(self) -> str:
        self._send("GET", "/", None, 200)
        self._send("GET", "/v1/models", None, 401)
        self._send("GET", "/v1/models", f"{access.PREFIX}wrong", 403)
        return "The page loads, and the API refuses no key and a wrong one."

    def with_key(self) -> str:
        self._key, self._secret = access.create_key(self._records, self._name, days=1)
        return f"Rowcast {self._call('GET', '/v1/service')['version']} answers at {self._outputs['Address']}."

    def upload(self) -> str:
        self._start("/v1/jobs", target=_TARGET)
        return "S3 took the file, and its event started the job."

    def train(self) -> str:
        report = self._succeeded()["report"]
        if (accuracy := report["metrics"]["accuracy"]) < _LEAST_ACCURACY:
            raise Failed(f"The model is right on only {accuracy:.0%} of the example's rows.")
        return f"{accuracy:.0%} right on the example table."

    def classify_row(self) -> str:
        return f"The answer is {self._classify({})}."

    def classify_large_request(self) -> str:
        """Padded with quotation marks, which grow most when the request is escaped."""
        self._classify({f"padding {number}": '"' * (REQUEST_BYTES // 200 - 20) for number in range(100)})
        return f"{REQUEST_BYTES / 1e6:.0f} MB went through."

    def classify_file(self) -> str:
        self._start(f"/v1/models/{self._name}/files")
        link = self._call("GET", f"/v1/jobs/{self._succeeded()['id']}/result?link=true")["url"]
        scored = _from_s3(requests.get(link, timeout=60)).content.decode("utf-8-sig")
        answers = [row for row in csv.DictReader(io.StringIO(scored)) if row.get("prediction")]
        if len(answers) != len(self._rows):
            raise Failed(f"{len(self._rows)} rows went in, and {len(answers)} came back with an answer.")
        return f"{len(answers)} rows came back with answers."

    def train_on(self, place: Place) -> str:
        started = time.monotonic()
        self._start("/v1/jobs", place, target=_TARGET)
        if (ran_on := self._succeeded()["place"]) != place:
            raise Failed(f"The job ran on {ran_on}.")
        return f"It took {time.monotonic() - started:.0f} s."

    def delete(self) -> str:
        assert self._key
        try:
            if self._jobs:
                self._forget_runs()
                self._send("DELETE", f"/v1/models/{self._name}", self._secret, 204)
        finally:
            access.revoke_key(self._records, self._key.id)
        if not _within(TIDIED_WITHIN, lambda: not self._left()):
            raise Failed(f"These are left: {', '.join(self._left()[:5])}. {self._logged()}")
        return "No file, version of a file, record or machine is left."

    def _start(self, path: str, place: Place | None = None, **options: str) -> None:
        """The table is too small for a machine, so one is set in the job's record, where the stack would put it."""
        job = self._call("POST", path, {"filename": f"{self._name}.csv", **options}, 201)
        self._jobs.append(job["id"])

        def placed(record: Job | None) -> Job:
            assert record and place
            return record.model_copy(update={"placement": smallest(place)})

        if place:
            store.jobs(self._records).change(job["id"], placed)
        _from_s3(requests.post(job["upload"]["url"], job["upload"]["fields"], files={"file": _TABLE}, timeout=60))
        if not _within(ARRIVES_WITHIN, lambda: self._job()["status"] != "awaiting_upload"):
            raise Failed(f"S3 took the file, but its event started no job in {ARRIVES_WITHIN} s. {self._logged()}")

    def _job(self) -> Any:
        return self._call("GET", f"/v1/jobs/{self._jobs[-1]}")

    def _succeeded(self) -> Any:
        """The newest job, once it has."""
        _within(ENDS_WITHIN, lambda: self._job()["status"] in ("succeeded", "failed", "cancelled"))
        job = self._job()
        if job["status"] == "succeeded":
            return job
        if job["error"] not in (None, jobs.UNEXPECTED):
            raise Failed(job["error"])
        reason = execution_error(Executions(self._outputs["StateMachine"]).arn(job["id"])) or self._logged()
        raise Failed(f"The job's status is {job['status']} ({job['doing']}). {reason}")

    def _classify(self, extra: dict[str, str]) -> str:
        row = self._rows[0] | extra
        wanted = row.pop(_TARGET)
        (answer,) = self._call("POST", f"/v1/models/{self._name}/classify", {"rows": [row]})["predictions"]
        if answer["label"] != wanted:
            raise Failed(f"The answer is {answer['label']}, for a row that is plainly {wanted}.")
        return wanted

    def _forget_runs(self) -> None:
        """Deleting a model keeps its statistics in the history, where these would pass for the team's own."""
        history = DynamoRecords(self._outputs["History"])
        for stored in history.newest(EVERY_RUN, 100):
            if (run := Run.model_validate_json(stored.body)).table == f"{self._name}.csv":
                for topic in run.topics:
                    history.delete(topic, run.id)

    def _left(self) -> list[str]:
        pages = client("s3").get_paginator("list_object_versions").paginate(Bucket=self._outputs["Bucket"])
        keys = pages.search("[Versions, DeleteMarkers][].Key")
        left = [key for key in keys if key and any(mark in key for mark in (self._name, *self._jobs))]
        left += [f"the model {self._name}"] * bool(store.models(self._records).get(self._name))
        left += [f"job {id_}" for id_ in self._jobs if store.jobs(self._records).get(id_)]
        return [f"the machine of job {id_}" for id_ in self._jobs if self._records.get(MACHINES, id_)] + left

    def _call(self, method: str, path: str, body: Any = None, status: int = 200) -> Any:
        return json.loads(self._send(method, path, self._secret, status, body))

    def _send(self, method: str, path: str, key: str | None, status: int, body: Any = None) -> bytes:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        answer = requests.request(method, self._outputs["Address"] + path, json=body, headers=headers, timeout=60)
        if answer.status_code != status:
            logged = self._logged() if answer.status_code >= 500 else ""
            raise Failed(f"{method} {path} answered {answer.status_code}, not {status}: {answer.text[:200]} {logged}")
        return answer.content

    def _logged(self) -> str:
        """A line takes some seconds to reach its log."""
        _within(LOGGED_WITHIN, lambda: bool(logged_error(self._stack, self._started)))
        return logged_error(self._stack, self._started)


def _from_s3(answer: requests.Response) -> requests.Response:
    if not answer.ok:
        raise Failed(f"S3 answered {answer.status_code}: {answer.text[:500]}")
    return answer


def _within(seconds: float, has_happened: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not has_happened():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
