"""Handing out a stored file."""

import time
from pathlib import Path
from typing import Annotated, Any

from fastapi import Query, Response
from fastapi.responses import FileResponse, JSONResponse, RedirectResponse
from pydantic import BaseModel

from rowcast.service.ports import DOWNLOAD_SECONDS, Files
from rowcast.service.storage.records import Caller

AsLink = Annotated[bool, Query(description="Answer with an address that needs no credentials, where there is one.")]


class Link(BaseModel):
    url: str | None


RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": Link, "content": {"application/octet-stream": {}}, "description": "The file, or its link."},
    307: {"description": "Where to fetch the file."},
}


def download(files: Files, key: str, filename: str, link: bool, caller: Caller) -> Response:
    left = DOWNLOAD_SECONDS if caller.expires is None else caller.expires - time.time()
    place = files.download(key, filename, min(left, DOWNLOAD_SECONDS))
    if link:
        return JSONResponse({"url": None if isinstance(place, Path) else place})
    if isinstance(place, Path):
        headers = {"X-Content-Type-Options": "nosniff"}
        return FileResponse(place, headers=headers, media_type="application/octet-stream", filename=filename)
    return RedirectResponse(place)
