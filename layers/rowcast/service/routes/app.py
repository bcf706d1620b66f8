"""The application, and the one mapping from errors to HTTP."""

from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

import rowcast
from rowcast.errors import InputError, LimitError
from rowcast.service.errors import Conflict, NotFound, described, is_full_disk
from rowcast.service.health.recording import Recorder
from rowcast.service.ports import Service
from rowcast.service.routes import classify
from rowcast.service.routes.guard import Guarded
from rowcast.service.sentences import Said

_STATUSES = ((NotFound, 404), (Conflict, 409), (LimitError, 413), (InputError, 422))


def create_app(service: Service, only_classify: bool = False) -> FastAPI:
    """Every route takes an API key, or a bearer token that signs a user in."""
    app = _Api(title="Rowcast", version=rowcast.__version__, openapi_url=None, redirect_slashes=False)
    app.state.service, app.state.warm, app.state.recorder = service, None, Recorder(service)
    for kind in (InputError, RequestValidationError, HTTPException, ClientDisconnect, OSError):
        app.add_exception_handler(kind, _refusal)
    app.add_exception_handler(Exception, _fault)
    app.include_router(classify.router)
    if not only_classify:
        from rowcast.service.routes import decisions, health, history, jobs, keys, models

        document = APIRouter(route_class=Guarded, include_in_schema=False)
        document.add_api_route("/openapi.json", lambda: JSONResponse(app.openapi()))
        for router in (
            jobs.router,
            models.router,
            decisions.router,
            health.router,
            history.router,
            keys.router,
            document,
        ):
            app.include_router(router)
    return app


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"bearer": []}]
        return document


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and isinstance(error.__cause__, ValueError | RecursionError):
        return refusal(400, "The body cannot be read as JSON. Send a JSON object in UTF-8.")  # FastAPI's has no remedy.
    if isinstance(error, HTTPException):
        known = {404: "There is no such route. See /openapi.json.", 405: "This route takes another method."}
        return refusal(error.status_code, known.get(error.status_code, error.detail), dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        return refusal(422, f"In the request, {described(error.errors()[0])}")
    if isinstance(error, InputError):
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        return refusal(status, error.message)
    if isinstance(error, ClientDisconnect):
        return refusal(400, "The request broke off. Send it again.")
    if isinstance(error, FileNotFoundError):
        return refusal(404, "This has been deleted, or has expired. Run its job again.")
    if is_full_disk(error):
        return refusal(507, "The disk is full, so this was not saved. Free some space and try again.")
    raise error


async def _fault(_: Request, error: Exception) -> Response:
    """Starlette sends this answer, then raises the error again for the server to log."""
    return refusal(500, "Rowcast ran into a fault of its own, which is in its log. Try again.")


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse(Said.of(message).model_dump(), status, headers)
