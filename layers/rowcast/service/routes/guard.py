"""What every route shares: who may call it, how much it reads, and how it names things."""

import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message

from rowcast.service import access
from rowcast.service.ports import Service
from rowcast.service.sentences import Said
from rowcast.service.storage import layout
from rowcast.service.storage.records import Caller

BODY_BYTES, CLASSIFY_BYTES = 64_000, 32_000_000
_TRUSTED_SECONDS = 1


class Error(Said):
    """The cause and the remedy."""


class Guarded(APIRoute):
    """The caller is checked before any of the body is read, which FastAPI's own dependencies cannot do."""

    most_bytes = BODY_BYTES
    takes_model_keys = False

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            request.state.caller, checked = self._caller(request), time.monotonic()
            request = limited(request, self.most_bytes, "Send less at a time, or upload a file.")
            await request.body()
            if time.monotonic() > checked + _TRUSTED_SECONDS:  # A request that is held open must not outlast its key.
                self._caller(request)
            return await handler(request)

        return guarded

    def _caller(self, request: Request) -> Caller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        caller = access.caller_for(request.app.state.service, token)
        if caller is None and token.startswith(access.PREFIX):
            raise _unknown(
                "This API key is wrong, expired or revoked, or the key, token or user that made it has ended. "
                "Create a new one."
            )
        if caller is None:
            raise _unknown("Sign in, or send an API key as Authorization: Bearer KEY.")
        if caller.model and not (self.takes_model_keys and request.path_params["name"].lower() == caller.model):
            raise HTTPException(403, "This API key may only classify with its own model. Use another key.")
        return caller


class Classifying(Guarded):
    most_bytes = CLASSIFY_BYTES
    takes_model_keys = True


def _unknown(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def limited(request: Request, most_bytes: int, remedy: str) -> Request:
    """The request, refused as soon as its body is declared or found to be too large."""
    seen = 0

    def check(size: int) -> None:
        if size > most_bytes:
            raise HTTPException(413, f"The request is over the limit of {most_bytes:,} bytes. {remedy}")

    async def receive() -> Message:
        nonlocal seen
        message = await request.receive()
        seen += len(message.get("body", b""))
        check(seen)
        return message

    check(int(request.headers.get("content-length") or 0))
    return Request(request.scope, receive)


def new_router(tag: str, route_class: type[APIRoute] = Guarded) -> APIRouter:
    refusals: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error, "description": "Refused, with the remedy."}}
    return APIRouter(prefix="/v1", tags=[tag], route_class=route_class, responses=refusals)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


@dataclass(frozen=True)
class Paging:
    limit: Annotated[int, Query(ge=1, le=200)] = 50
    before: Annotated[float | None, Query(ge=1, le=1e12, description="The `next` of the page before.")] = None


TheService = Annotated[Service, Depends(_service)]
TheCaller = Annotated[Caller, Depends(_caller)]
Page = Annotated[Paging, Depends()]
Name = Annotated[str, Path(max_length=layout.NAME_CHARACTERS)]
ModelFilter = Annotated[str | None, Query(max_length=layout.NAME_CHARACTERS)]
Id = Annotated[str, Path(max_length=64)]
