"""What the service needs from the place where it runs."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from pydantic import BaseModel

from rowcast.history.store import History
from rowcast.service.resources import Capacity
from rowcast.service.storage.records import Job

UPLOAD_FORM_SECONDS, DOWNLOAD_SECONDS = 3600, 300


class UploadForm(BaseModel):
    """Post the fields, then `file`, as a multipart form to the URL. It needs no other credentials."""

    url: str
    fields: dict[str, str]


class Files(Protocol):
    """Files by key, as in `layout`. A `version` of None is the newest. An absent file raises FileNotFoundError."""

    def write(self, key: str) -> AbstractContextManager[BinaryIO]:
        """A seekable file that appears under the key, whole, only if the block ends well."""

    def read(self, key: str, version: str | None = None, start: int = 0, length: int | None = None) -> bytes:
        """The bytes from `start`, which is inside the file; fewer than `length` if it ends sooner."""

    def local(self, key: str, version: str | None = None) -> AbstractContextManager[Path]:
        """The file on this machine's disk, to be read until the block ends."""

    def delete(self, key: str, version: str | None = None) -> None:
        """Remove that version for good, or with None every version. An absent file is no error."""

    def delete_folder(self, prefix: str) -> None:
        """Remove for good every version of every file under a prefix, which ends in a slash."""

    def upload_form(self, key: str) -> UploadForm:
        """Good for `UPLOAD_FORM_SECONDS` and `limits.FILE_BYTES`. Its arrival must reach `uploads`."""

    def download(self, key: str, filename: str, seconds: float = DOWNLOAD_SECONDS) -> str | Path:
        """A URL that needs no credentials for so long and saves as `filename`, or a path to send the file from."""


class Stored(NamedTuple):
    body: str  # JSON, under 200 KB.
    revision: int


class Records(Protocol):
    """Small documents by collection and id. Every read sees every write that has returned."""

    def get(self, collection: str, id_: str) -> Stored | None: ...

    def put(self, collection: str, id_: str, body: str, created: float, replaces: int) -> bool:
        """Store the body as revision `replaces + 1` if the stored one is `replaces` (0: absent); else return False."""

    def delete(self, collection: str, id_: str) -> None:
        """An absent record is no error."""

    def erase_deleted(self) -> None:
        """Leave nothing of deleted records in the store's own files, such as its log and its free pages."""

    def newest(self, collection: str, limit: int, before: float | None = None) -> list[Stored]:
        """Up to `limit` records whose `created` is below `before`, the highest first; fewer only if none is left."""


class Launcher(Protocol):
    """Has the steps of a job run. Each call may come more than once."""

    def start(self, job: Job) -> None:
        """The job has its upload. It may not have been scanned yet."""

    def resume(self, job: Job) -> None:
        """The user has chosen; `job.token` is what `steps.offer` was given."""

    def stop(self, job: Job) -> None:
        """The job was cancelled: end whatever still runs for it."""


class Users(Protocol):
    """Those who may sign in. Both calls are made for each request, so an answer from afar must be remembered."""

    def signed_in(self, token: str) -> str | None:
        """The id of the active user whom a bearer token stands for. It is empty if the request had none."""

    def is_active(self, user: str) -> bool:
        """Whether that user could still sign in."""


@dataclass(frozen=True)
class Service:
    files: Files
    records: Records
    launcher: Launcher
    history: History
    users: Users
    capacity: Capacity | None = None  # None where everything runs on one machine.
