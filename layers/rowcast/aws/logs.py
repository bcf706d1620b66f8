"""Structured logs that hold no user's data."""

import traceback

from aws_lambda_powertools import Logger
from botocore.exceptions import BotoCoreError, ClientError
from pynamodb.exceptions import PynamoDBConnectionError

logger = Logger(service="rowcast")


def detail(error: BaseException) -> str | None:
    """The message of one of AWS's errors. That of any other may quote a cell."""
    return str(error) if isinstance(error, BotoCoreError | ClientError | PynamoDBConnectionError) else None


def log_fault(error: BaseException) -> None:
    """Its kind and its place."""
    frames = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
    logger.error(type(error).__name__, detail=detail(error), frames=frames)
