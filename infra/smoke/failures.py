"""Finding AWS's own reason behind a failure that the API reports only as a fault."""

import json
from contextlib import suppress

from botocore.exceptions import BotoCoreError, ClientError

from rowcast.aws.clients import client

_CHARACTERS = 500


class Failed(Exception):
    """A check did not pass. The message says why."""


def execution_error(execution_arn: str) -> str:
    """The last error of a step in a job's execution, which shows also what kept a function from running at all."""
    with suppress(BotoCoreError, ClientError):
        pages = client("stepfunctions").get_paginator("get_execution_history").paginate(executionArn=execution_arn)
        for failure in reversed(list(pages.search("events[].taskFailedEventDetails"))):
            return f"Step Functions says {failure.get('error')}: {_gist(failure.get('cause', ''), 'errorMessage')}"
    return ""


def logged_error(stack: str, since: float) -> str:
    """The newest error in any of the stack's logs."""
    with suppress(BotoCoreError, ClientError):
        resources = client("cloudformation").get_paginator("list_stack_resources").paginate(StackName=stack)
        groups = resources.search("StackResourceSummaries[?ResourceType=='AWS::Logs::LogGroup'].PhysicalResourceId")
        search = client("logs").get_paginator("filter_log_events")
        errors = [
            (event["timestamp"], group, event["message"])
            for group in groups
            for event in search.paginate(logGroupName=group, startTime=int(1000 * since), filterPattern="ERROR").search(
                "events[]"
            )
        ]
        if errors:
            _, group, message = max(errors)
            return f"The log {group} says: {_gist(message, 'detail', 'message')}"
    return ""


def _gist(text: str, *fields: str) -> str:
    """The first of the fields that the text has, if it is JSON."""
    with suppress(ValueError, AttributeError):
        parsed = json.loads(text)
        text = next(filter(None, map(parsed.get, fields)), text)
    return text[:_CHARACTERS]
