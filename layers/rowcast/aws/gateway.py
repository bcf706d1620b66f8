"""The service's routes as a Lambda behind API Gateway."""

import json
from collections.abc import Callable
from typing import Any

from fastapi import FastAPI
from mangum import Mangum
from starlette.types import Receive, Scope, Send

from rowcast.aws.deployment import deployment
from rowcast.aws.logs import log_fault
from rowcast.service.routes.app import create_app

ANSWER_BYTES = 6_000_000  # Past 6 MiB, Lambda drops the answer and the caller sees only a 500.
_TOO_LARGE = {
    "statusCode": 413,
    "headers": {"content-type": "application/json"},
    "body": json.dumps({"message": "The answer would be over 6 MB. Send fewer rows at a time, or upload a file."}),
}


def routes(only_classify: bool = False) -> FastAPI:
    return create_app(deployment(), only_classify=only_classify)


def adapter(app: FastAPI) -> Callable[[dict[str, Any], Any], dict[str, Any]]:
    async def discreet(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except Exception as error:  # The app has already answered 500. Mangum would log the error's message.
            log_fault(error)

    mangum = Mangum(discreet, lifespan="off")

    def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
        answer = mangum(event, context)
        return answer if len(json.dumps(answer)) <= ANSWER_BYTES else _TOO_LARGE

    return handler
