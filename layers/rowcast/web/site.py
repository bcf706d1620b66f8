"""The web app's files and settings as routes, under a strict content security policy.

The page keeps its place in the address's fragment, so `/` is its only page. None of these routes holds users' data,
and a browser must be able to load them before it has signed in.
"""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.types import Scope

_STATIC = Path(__file__).parent / "static"


class SignIn(BaseModel):
    """An OAuth client without a secret, whose allowed callback and sign-out address is the app's own, ending in `/`."""

    domain: str  # Of Cognito's hosted page, such as https://team.auth.eu-west-1.amazoncognito.com.
    client_id: str
    scope: str = "openid"


def mount(app: FastAPI, sign_in: SignIn | None = None, origins: Sequence[str] = ()) -> None:
    """Adds `/`, `/config.json`, `/example/penguins.csv` and `/static/` to the app.

    `origins` are the other hosts that the page may call, such as the bucket that takes uploads; the sign-in's domain
    is allowed already. Without `sign_in`, the page asks for a token when the API answers 401.
    """
    callable_ = ["'self'", *origins, *([sign_in.domain] if sign_in else [])]
    policy = (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        f"connect-src {' '.join(callable_)}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    headers = {
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-cache",
    }

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(_STATIC / "index.html", headers=headers)

    @app.get("/config.json", include_in_schema=False)
    def config() -> Response:
        return JSONResponse({"sign_in": sign_in and sign_in.model_dump()}, headers=headers)

    @app.get("/example/penguins.csv", include_in_schema=False)
    def example() -> Response:
        return Response(files("rowcast").joinpath("examples/penguins.csv").read_bytes(), media_type="text/csv")

    app.mount("/static", _Revalidated(directory=_STATIC), name="static")


class _Revalidated(StaticFiles):
    """Browsers ask before reusing a file, so an upgrade never leaves them with a mixture of old and new modules."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response
