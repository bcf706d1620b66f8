"""The route that uploads are posted to, which on AWS is S3's. The file goes straight to its place on disk."""

from typing import BinaryIO

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from fastapi.routing import APIRoute
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from rowcast import limits
from rowcast.local.home import Home
from rowcast.service.errors import Conflict
from rowcast.service.intake import uploads
from rowcast.service.routes.guard import Id, limited, new_router
from rowcast.service.running import jobs
from rowcast.service.storage import layout
from rowcast.service.storage.records import Upload

_FORM_BYTES = 20_000  # Beside the file.
_HOW = 'Post a multipart form whose field "file" is the table.'
_SCHEMA = {"type": "object", "required": ["file"], "properties": {"file": {"type": "string", "format": "binary"}}}


def upload_router(home: Home) -> APIRouter:
    router, service = new_router("jobs", APIRoute), home.service
    body = {"required": True, "content": {"multipart/form-data": {"schema": _SCHEMA}}}

    @router.post("/uploads/{id}", status_code=204, openapi_extra={"requestBody": body, "security": []})
    async def upload(id: Id, request: Request, expires: int = 0, signature: str = "") -> None:
        """A job's `upload.url`. Its signature is the only credential that it takes."""
        if not home.signer.allows(id, expires, signature):
            raise HTTPException(403, "This upload address is wrong or has expired. Start a new job.")
        job_id, related = layout.slot_of(id)
        job = jobs.get(service, job_id)
        if await run_in_threadpool(uploads.end_if_access_ended, service, job):
            raise HTTPException(403, "This upload address ended with the key or token that made it. Start a new job.")
        request = limited(request, limits.FILE_BYTES + _FORM_BYTES, "Use fewer rows, or gzip the file.")
        key = layout.new_table_file(job.model, job.id)
        async with contextmanager_in_threadpool(service.files.write(key)) as file:
            # Only now, so that a deletion either finds the half-written file or is seen here.
            if jobs.get(service, job_id).status != "awaiting_upload":
                raise _too_late()
            size = await _receive(request, file)
        await run_in_threadpool(start, job_id, Upload(key=key, size=size), related)

    def start(job_id: str, upload: Upload, related: int | None) -> None:
        try:
            job = uploads.attach(service, job_id, upload, related)
        except OSError:  # The file has filled the disk.
            service.files.delete(upload.key)
            raise
        if job is None:
            raise _too_late()
        if job.status != "awaiting_upload":
            service.launcher.start(job)

    return router


def _too_late() -> Conflict:
    return Conflict("This job already has its file, or has ended. Start a new job.")


async def _receive(request: Request, file: BinaryIO) -> int:
    boundary = parse_options_header(request.headers.get("content-type"))[1].get(b"boundary")
    if not boundary:
        raise HTTPException(400, f"The body is not a multipart form. {_HOW}")
    try:
        form = _Form(boundary, file)
        async for chunk in request.stream():
            await run_in_threadpool(form.parser.write, chunk)
    except FormParserError:
        raise HTTPException(400, f"The form is malformed. {_HOW}") from None
    if not form.ended or form.files != 1:
        raise HTTPException(400, f"The form is cut short, or has not exactly one file. {_HOW}")
    return file.tell()


class _Form:
    """Writes the part called "file" and passes over the others."""

    def __init__(self, boundary: bytes, file: BinaryIO) -> None:
        self.files, self.ended = 0, False
        self._file, self._header, self._wanted = file, b"", False
        self.parser = MultipartParser(
            boundary,
            {
                "on_header_value": self._header_value,
                "on_header_end": self._header_end,
                "on_part_data": self._data,
                "on_part_end": lambda: setattr(self, "_wanted", False),
                "on_end": lambda: setattr(self, "ended", True),
            },
        )

    def _header_value(self, data: bytes, start: int, end: int) -> None:
        self._header = (self._header + data[start:end])[:_FORM_BYTES]

    def _header_end(self) -> None:
        kind, options = parse_options_header(self._header)
        self._header = b""
        if kind == b"form-data" and options.get(b"name") == b"file":
            self._wanted = True
            self.files += 1

    def _data(self, data: bytes, start: int, end: int) -> None:
        if self._wanted:
            self._file.write(data[start:end])
