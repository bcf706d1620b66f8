"""The service of the stack that this process belongs to, from the environment that the stack gives it."""

import os
from dataclasses import dataclass
from functools import cache

from rowcast.aws.bucket import S3Files
from rowcast.aws.dynamo import DynamoHistory, DynamoRecords
from rowcast.aws.executions import Executions
from rowcast.service.ports import Service
from rowcast.service.resources import Capacity


@dataclass(frozen=True)
class Deployment(Service):
    files: S3Files
    launcher: Executions


def setting(name: str) -> str:
    return os.environ[f"ROWCAST_{name}"]


@cache
def deployment() -> Deployment:
    return Deployment(
        S3Files(setting("BUCKET")),
        DynamoRecords(setting("RECORDS")),
        Executions(setting("STATE_MACHINE")),
        DynamoHistory(setting("HISTORY")),
        Capacity(concurrent_jobs=int(setting("JOBS_AT_ONCE")), spark=int(setting("SPARK_VCPUS")) > 0),
    )
