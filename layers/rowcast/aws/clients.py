"""One boto3 client a service, made when first needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import boto3.session
from botocore.config import Config
from botocore.exceptions import ClientError

ATTEMPTS = 6
# A call that hangs must leave time for another within the 29 seconds of a function behind the API.
_CONFIG = Config(retries={"mode": "standard", "total_max_attempts": ATTEMPTS}, connect_timeout=5, read_timeout=8)
# Presigned addresses must name the region, or a new bucket redirects them, which a browser's upload cannot follow.
_S3 = Config(signature_version="s3v4", s3={"addressing_style": "virtual", "us_east_1_regional_endpoint": "regional"})


@cache
def client(service: str) -> Any:
    """Each has its own session, as sessions cannot be shared between threads."""
    return boto3.session.Session().client(service, config=_CONFIG.merge(_S3) if service == "s3" else _CONFIG)


def error_code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


@contextmanager
def ignoring(*codes: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error_code(error) not in codes:
            raise
