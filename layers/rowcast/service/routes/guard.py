"""What every route shares: who may call it, how much it reads, and how it names things."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.types import Message

from rowcast.service import access, layout
from rowcast.service.ports import Service

# Whether a bearer token that is no API key, or the lack of one, stands for a signed-in user.
SignedIn = Callable[[str | None], bool]
BODY_BYTES, CLASSIFY_BYTES = 64_000, 32_000_000


class Error(BaseModel):
    message: str


class Guarded(APIRoute):
    """The caller is checked before any of the body is read, which FastAPI's own dependencies cannot do."""

    most_bytes = BODY_BYTES
    takes_model_keys = False

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            self._check_caller(request)
            return await handler(limited(request, self.most_bytes, "Send less at a time, or upload a file."))

        return guarded

    def _check_caller(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        state = request.app.state
        if not token.startswith(access.PREFIX):
            if not state.signed_in(token or None):
                raise _unknown("Sign in, or send an API key as Authorization: Bearer KEY.")
        elif (key := access.key_for(state.service.records, token)) is None:
            raise _unknown("This API key is wrong, expired or revoked. Create a new one.")
        elif key.model and not (self.takes_model_keys and request.path_params["name"].lower() == key.model):
            raise HTTPException(403, "This API key may only classify with its own model. Use another key.")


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


@dataclass(frozen=True)
class Paging:
    limit: Annotated[int, Query(ge=1, le=200)] = 50
    before: Annotated[float | None, Query(ge=1, le=1e12, description="The `next` of the page before.")] = None


TheService = Annotated[Service, Depends(_service)]
Page = Annotated[Paging, Depends()]
Name = Annotated[str, Path(max_length=layout.NAME_CHARACTERS)]
Id = Annotated[str, Path(max_length=64)]
