"""One boto3 client a service, made when first needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import boto3.session
from botocore.config import Config
from botocore.exceptions import ClientError

ATTEMPTS = 6
# A call that hangs must leave its function time for another: most have 29 seconds or more, and the authoriser has 10.
QUICK_CONNECT_SECONDS, QUICK_READ_SECONDS = 2, 3
_CONFIG = Config(retries={"mode": "standard", "total_max_attempts": ATTEMPTS}, connect_timeout=5, read_timeout=8)
_BY_SERVICE = {
    "cognito-idp": Config(connect_timeout=QUICK_CONNECT_SECONDS, read_timeout=QUICK_READ_SECONDS),
    # Presigned addresses must name the region, or a new bucket redirects them, which a browser's upload cannot follow.
    "s3": Config(
        signature_version="s3v4", s3={"addressing_style": "virtual", "us_east_1_regional_endpoint": "regional"}
    ),
}


@cache
def client(service: str) -> Any:
    """Each has its own session, as sessions cannot be shared between threads."""
    return boto3.session.Session().client(service, config=_CONFIG.merge(_BY_SERVICE.get(service, Config())))


def error_code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


@contextmanager
def ignoring(*codes: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error_code(error) not in codes:
            raise
