"""API Gateway, by the template's routes: moto cannot deploy an HTTP API."""

import base64
import io
import json
import re
from collections.abc import Callable
from typing import Any

import requests
from requests.adapters import BaseAdapter

from infra.emulator.deploying import Deployed, function_of

_EVENT_BYTES = 6 * 2**20  # Lambda's limit, which covers the whole event with the body escaped inside it.


class Gateway(BaseAdapter):
    """Also a transport for `requests`, so that a client of the stack's address runs unchanged."""

    def __init__(self, deployed: Deployed, invoke: Callable[[str, Any], Any]) -> None:
        self._deployed, self._invoke = deployed, invoke

    def answer(self, method: str, path: str, headers: dict[str, str], body: str | None) -> dict[str, Any]:
        """In the form of a function's answer. The headers' names are in lower case."""
        path, _, query = path.partition("?")
        routes = sorted(self._deployed.all("ApiGatewayV2::Route"), key=lambda route: "+}" in route["RouteKey"])
        route = next((one for one in routes if re.fullmatch(_pattern(one["RouteKey"]), f"{method} {path}")), None)
        if route is None:
            return _refusal(404, "Not Found")
        if route["AuthorizationType"] == "CUSTOM":
            if "authorization" not in headers:
                return _refusal(401, "Unauthorized")
            if not self._invoke("authorise", {"identitySource": [headers["authorization"]]})["isAuthorized"]:
                return _refusal(403, "Forbidden")
        event = http_event(method, path, query, {"host": "api.example", **headers}, None) | {"body": body}
        if len(json.dumps(event, ensure_ascii=False).encode()) > _EVENT_BYTES:
            return _refusal(413, "Request Entity Too Large")
        integration = self._deployed.resolved["Resources"][route["Target"].removeprefix("integrations/")]
        return dict(self._invoke(function_of(integration["Properties"]["IntegrationUri"]), event))

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        headers = {name.lower(): str(value) for name, value in request.headers.items()}
        body = request.body.decode() if isinstance(request.body, bytes) else None
        try:
            answer = self.answer(str(request.method), request.path_url, headers, body)
        except Exception:  # A function died.
            answer = _refusal(500, "Internal Server Error")
        response = requests.Response()
        response.status_code, response.request, response.url = answer["statusCode"], request, str(request.url)
        response.headers.update(answer["headers"])
        content = answer["body"].encode()
        response.raw = io.BytesIO(base64.b64decode(content) if answer.get("isBase64Encoded") else content)
        return response

    def close(self) -> None:
        """It holds no connection."""


def http_event(method: str, path: str, query: str, headers: dict[str, str], body: Any) -> dict[str, Any]:
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "headers": headers,
        "requestContext": {"http": {"method": method, "path": path, "sourceIp": "127.0.0.1"}},
        "body": None if body is None else json.dumps(body),
    }


def _refusal(status: int, message: str) -> dict[str, Any]:
    body = json.dumps({"message": message})
    return {"statusCode": status, "headers": {"content-type": "application/json"}, "body": body}


def _pattern(route_key: str) -> str:
    return route_key.replace("ANY", r"\w+").replace(".", r"\.").replace("{proxy+}", ".+").replace("{name}", "[^/]+")
