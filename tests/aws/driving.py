"""Using the emulated stack as a team would."""

import json
import time

import boto3

from rowcast.aws.deployment import deployment
from rowcast.service import access
from rowcast.service.storage import store
from tests.samples import customers

TABLE = customers(120).to_csv(index=False).encode()
QUICK = {"model": "naive_bayes"}
ROW = {"spend": 10, "plan": "basic", "joined": "2023-05-01", "visits": 3}


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return value


class Team:
    def __init__(self, cloud):
        self.cloud, self.s3 = cloud, boto3.client("s3")
        self.key = access.create_key(deployment().records, "tests")[1]

    def call(self, method, path, body=None, status=200):
        answered, answer = self.cloud.request(method, path, self.key, body)
        assert answered == status, answer
        return answer

    def job(self, job_id):
        return self.call("GET", f"/v1/jobs/{job_id}")

    def drop(self, name, content=TABLE, **metadata):
        return self.cloud.upload(f"uploads/{name}", content, **(QUICK | metadata))

    def ended(self, job_id):
        """The states visited and the job, once its execution is over."""
        return self.cloud.finish(job_id), self.job(job_id)

    def reaches(self, job_id, status):
        return until(lambda: (job := self.job(job_id))["status"] == status and job)

    def classify(self, name):
        return self.call("POST", f"/v1/models/{name}/classify", {"rows": [ROW]})

    def read(self, key):
        return self.s3.get_object(Bucket=self.cloud.bucket, Key=key)["Body"].read()

    def notice(self, name):
        return json.loads(self.read(f"reports/{name}/latest.json"))

    def stored(self):
        """The key of every version of every file."""
        listing = self.s3.list_object_versions(Bucket=self.cloud.bucket)
        return [one["Key"] for one in listing.get("Versions", []) + listing.get("DeleteMarkers", [])]

    def left_running(self):
        leases = store.leases(deployment().records).get("running")
        executions = [name for name, one in self.cloud.executions().items() if one["status"] == "RUNNING"]
        machines = [machine.command for machine in self.cloud.machines if machine.is_running()]
        return [*executions, *machines, *(leases.expiry if leases else ())]
