"""The web app's files and settings as routes, under a strict content security policy.

The page keeps its place in the address's fragment, so `/` is its only page. None of these routes holds users' data,
and a browser must be able to load them before it has signed in.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.types import Scope

from rowcast.history.candidates import CLASSIC_MODELS
from rowcast.history.families import FAMILIES

_STATIC = Path(__file__).parent / "static"


class SignIn(BaseModel):
    """An OAuth client without a secret, whose allowed callback and sign-out address is the app's own, ending in `/`."""

    domain: str  # Of Cognito's hosted page, such as https://team.auth.eu-west-1.amazoncognito.com.
    client_id: str
    scope: str = "openid"


def mount(app: FastAPI, sign_in: SignIn | None = None, origins: Sequence[str] = ()) -> None:
    """Adds `/`, `/config.json` and `/static/` to the app.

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

    paths = sorted(path for path in _STATIC.rglob("*") if path.is_file())
    # The folder is named after its contents, so browsers keep the files, and an upgrade never mixes old with new.
    folder = "static/" + hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]
    index = (_STATIC / "index.html").read_text(encoding="utf-8").replace("{static}", folder)
    modules = [path.relative_to(_STATIC).as_posix() for path in paths if path.suffix == ".js"]
    families = {
        name: {"label": family.label, "description": family.description, "classic": name in CLASSIC_MODELS}
        for name, family in FAMILIES.items()
    }
    settings = {"sign_in": sign_in and sign_in.model_dump(), "modules": modules, "families": families}

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return HTMLResponse(index, headers=headers)

    @app.get("/config.json", include_in_schema=False)
    def config() -> Response:
        return JSONResponse(settings, headers=headers)

    app.mount(f"/{folder}", _Kept(directory=_STATIC), name="static")


class _Kept(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
        if path.endswith(".js"):  # Python takes types from the Windows registry, which may call a module plain text.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response
