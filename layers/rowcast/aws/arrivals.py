"""From S3's events, by way of the queue, to scanned and started jobs."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import unquote_plus

from rowcast.aws.deployment import Deployment
from rowcast.aws.logs import logger
from rowcast.service.errors import NotFound
from rowcast.service.intake import uploads
from rowcast.service.running import steps
from rowcast.service.storage.records import Upload


def receive(service: Deployment, message: Mapping[str, Any]) -> None:
    # If an earlier delivery died while scanning, so might this. The state machine scans too, and can report a death.
    first_delivery = message["attributes"]["ApproximateReceiveCount"] == "1"
    for record in json.loads(message["body"]).get("Records", []):  # S3's test event has none.
        found = record["s3"]["object"]
        upload = Upload(
            key=unquote_plus(found["key"]),
            version=found.get("versionId"),
            size=found["size"],
            time=datetime.fromisoformat(record["eventTime"]).timestamp(),
        )
        with suppress(FileNotFoundError, NotFound):  # The file or its job was deleted since.
            _start(service, upload, first_delivery)


def _start(service: Deployment, upload: Upload, scan: bool) -> None:
    if job := uploads.claim(service, upload, service.files.metadata(upload.key, upload.version)):
        try:
            job = steps.scan(service, job.id) if scan else job
        finally:
            # After a fault too, as the queue waits minutes to try again; and for a failed job, so that the alarm goes.
            service.launcher.start(job)
        logger.info("Job started", job=job.id, status=job.status, bytes=upload.size)
