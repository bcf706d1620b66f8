"""The service's files in one versioned S3 bucket."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, urlsplit

from botocore.exceptions import ClientError

from rowcast import limits
from rowcast.aws.clients import client, error_code
from rowcast.service.ports import DOWNLOAD_SECONDS, UPLOAD_FORM_SECONDS, UploadForm

SCRATCH = "scratch/"  # A folder for each job on Spark, removed when its machine is stopped.
_ABSENT = {"404", "NoSuchKey", "NoSuchVersion"}  # An answer to HEAD has no body, so its code is its status.


class S3Files:
    def __init__(self, bucket: str) -> None:
        self.bucket = bucket

    @contextmanager
    def write(self, key: str) -> Iterator[BinaryIO]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "file")
            with path.open("w+b") as file:
                yield file
            kind = "application/json" if key.endswith(".json") else "application/octet-stream"
            client("s3").upload_file(str(path), self.bucket, key, {"ContentType": kind})

    def read(self, key: str, version: str | None = None, start: int = 0, length: int | None = None) -> bytes:
        if length == 0:
            return b""
        part = {"Range": f"bytes={start}-{'' if length is None else start + length - 1}"} if start or length else {}
        try:
            with _absence(key):
                return bytes(self._call("get_object", Key=key, **_version(version), **part)["Body"].read())
        except ClientError as error:
            if error_code(error) != "InvalidRange":  # Which is every range of an empty file.
                raise
            return b""

    @contextmanager
    def local(self, key: str, version: str | None = None) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "file")
            with _absence(key):
                client("s3").download_file(self.bucket, key, str(path), _version(version))
            yield path

    def metadata(self, key: str, version: str | None) -> dict[str, str]:
        """What the uploader gave with `--metadata`."""
        with _absence(key):
            return dict(self._call("head_object", Key=key, **_version(version))["Metadata"])

    def copy(self, key: str, version: str | None, to: str) -> None:
        """Without the uploader's tags, since copying those takes rights of its own."""
        source = {"Bucket": self.bucket, "Key": key, **_version(version)}
        with _absence(key):
            client("s3").copy(source, self.bucket, to, {"TaggingDirective": "REPLACE"})

    def delete(self, key: str, version: str | None = None) -> None:
        self._delete(key, whole_key=True, version=version)

    def delete_folder(self, prefix: str) -> None:
        self._delete(prefix)

    def upload_form(self, key: str) -> UploadForm:
        size = ["content-length-range", 0, limits.FILE_BYTES]
        return UploadForm(**client("s3").generate_presigned_post(self.bucket, key, None, [size], UPLOAD_FORM_SECONDS))

    def download(self, key: str, filename: str, seconds: float = DOWNLOAD_SECONDS) -> str:
        saved_as = f"attachment; filename*=UTF-8''{quote(filename, safe='')}"
        request = {"Bucket": self.bucket, "Key": key, "ResponseContentDisposition": saved_as}
        return str(client("s3").generate_presigned_url("get_object", request, max(1, int(seconds))))

    @property
    def origin(self) -> str:
        """Of the addresses that `upload_form` and `download` give."""
        address = urlsplit(self.download("any", "any"))
        return f"{address.scheme}://{address.netloc}"

    def _call(self, operation: str, **request: Any) -> Any:
        return getattr(client("s3"), operation)(Bucket=self.bucket, **request)

    def _delete(self, prefix: str, whole_key: bool = False, version: str | None = None) -> None:
        """A plain DELETE would only hide the data behind a marker, so each version is named."""
        pages = client("s3").get_paginator("list_object_versions").paginate(Bucket=self.bucket, Prefix=prefix)
        for page in list(pages):  # A page holds up to 1,000, which is also the most that one request deletes.
            doomed = [
                {"Key": one["Key"], "VersionId": one["VersionId"]}
                for one in [*page.get("Versions", []), *page.get("DeleteMarkers", [])]
                if (one["Key"] == prefix or not whole_key) and version in (None, one["VersionId"])
            ]
            # The request answers 200 even when some of them stay.
            if doomed and (refused := self._call("delete_objects", Delete={"Objects": doomed}).get("Errors")):
                raise ClientError({"Error": refused[0]}, "DeleteObjects")


def _version(version: str | None) -> dict[str, str]:
    return {"VersionId": version} if version else {}


@contextmanager
def _absence(key: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error_code(error) in _ABSENT:
            raise FileNotFoundError(key) from None
        raise
