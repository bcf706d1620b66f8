"""The service of the stack that this process belongs to, from the environment that the stack gives it."""

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rowcast.aws.bucket import S3Files
from rowcast.aws.dynamo import DynamoHistory, DynamoRecords
from rowcast.aws.executions import Executions
from rowcast.aws.sign_in import CognitoUsers
from rowcast.service.ports import Service
from rowcast.service.resources import Capacity, Place


@dataclass(frozen=True)
class Deployment(Service):
    files: S3Files
    launcher: Executions
    capacity: Capacity = field()  # Without the default of None.


def setting(name: str) -> str:
    return os.environ[f"ROWCAST_{name}"]


def clear_disk() -> None:
    """Lambda keeps /tmp when it restarts a function that ran out of memory or time, and so the table that it held."""
    if name := os.environ.get("AWS_LAMBDA_FUNCTION_NAME"):
        folder = Path(tempfile.gettempdir(), name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(exist_ok=True)
        tempfile.tempdir = str(folder)


def _vcpu_quota(place: Place) -> int | None:
    from rowcast.aws import quotas  # It loads the logger, for which the authoriser need not wait.

    return quotas.vcpus(place)


@cache
def deployment() -> Deployment:
    return Deployment(
        S3Files(setting("BUCKET")),
        DynamoRecords(setting("RECORDS")),
        Executions(setting("STATE_MACHINE")),
        DynamoHistory(setting("HISTORY")),
        # The machines that train have no pool, and no callers.
        CognitoUsers(os.environ.get("ROWCAST_USER_POOL", ""), os.environ.get("ROWCAST_CLIENT_ID", "")),
        Capacity(
            concurrent_jobs=int(setting("JOBS_AT_ONCE")),
            spark=int(setting("SPARK_VCPUS")) > 0,
            deep=setting("DEEP") == "true",
            vcpu_quota=_vcpu_quota,
        ),
    )
