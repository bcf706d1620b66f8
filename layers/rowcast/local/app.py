"""The API on one machine, and who may reach it."""

import ipaddress
from urllib.parse import urlsplit

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from rowcast.local.home import Home
from rowcast.local.receiving import upload_router
from rowcast.service.catalogue.warm import WarmModels
from rowcast.service.health.recording import Recorder
from rowcast.service.routes.app import create_app, refusal

_GATHERING_SECONDS = 0.2  # Waiting for the disk would take a request longer than answering it.


def local_app(home: Home) -> FastAPI:
    """With no token anyone on this machine is signed in, so the server must listen only on loopback."""
    app = create_app(home.service)
    app.state.warm = WarmModels(home.service.files)
    app.state.recorder = Recorder(home.service, _GATHERING_SECONDS)
    app.router.on_shutdown.append(app.state.recorder.flush)
    app.include_router(upload_router(home))
    app.add_middleware(OwnPagesOnly, any_host=home.has_token)
    return app


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class OwnPagesOnly:
    """Keeps other sites' pages, open in the user's browser, from using the server.

    Origin gives away a request from such a page. Host gives away a site that has pointed its own name at 127.0.0.1,
    which gains nothing where a token is needed.
    """

    def __init__(self, app: ASGIApp, any_host: bool) -> None:
        self._app, self._any_host = app, any_host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        problem = self._problem(Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal(403, problem) if problem else self._app)(scope, receive, send)

    def _problem(self, headers: Headers) -> str | None:
        host = headers.get("host", "").lower()
        if not self._any_host and not _names_loopback(host):
            return "This server answers only as localhost. To reach it by another name, start it with ROWCAST_TOKEN."
        if (origin := headers.get("origin")) is not None and origin.lower() not in (
            f"http://{host}",
            f"https://{host}",
        ):
            return "Pages from other sites may not call this server. Call it from a program, or from its own page."
        return None


def _names_loopback(host: str) -> bool:
    try:
        return "@" not in host and is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False
