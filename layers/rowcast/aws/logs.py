"""Structured logs that hold no user's data."""

import traceback

from aws_lambda_powertools import Logger
from botocore.exceptions import BotoCoreError, ClientError
from pynamodb.exceptions import PynamoDBConnectionError

logger = Logger(service="rowcast")


def log_fault(error: BaseException) -> None:
    """Its kind and its place. Only AWS's errors keep their message, as any other may quote a cell."""
    from_aws = isinstance(error, BotoCoreError | ClientError | PynamoDBConnectionError)
    frames = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
    logger.error(type(error).__name__, detail=str(error) if from_aws else None, frames=frames)
