"""Upload addresses that carry their own permission, as S3's presigned ones do."""

import hmac
import secrets
import time
from functools import cached_property

from rowcast.service.ports import UPLOAD_FORM_SECONDS, Records, UploadForm
from rowcast.service.storage import layout


class Signer:
    def __init__(self, records: Records) -> None:
        self._records = records

    def upload_form(self, key: str) -> UploadForm:
        job_id, expires = key.removeprefix(layout.INCOMING), round(time.time() + UPLOAD_FORM_SECONDS)
        query = f"expires={expires}&signature={self._signature(job_id, expires)}"
        return UploadForm(url=f"/v1/uploads/{job_id}?{query}", fields={})

    def allows(self, job_id: str, expires: int, signature: str) -> bool:
        return (
            hmac.compare_digest(signature.encode(), self._signature(job_id, expires).encode()) and time.time() < expires
        )

    def _signature(self, job_id: str, expires: int) -> str:
        return hmac.new(self._secret, f"{job_id} {expires}".encode(), "sha256").hexdigest()

    @cached_property
    def _secret(self) -> bytes:
        """Stored, so that an address outlives a restart."""
        while (stored := self._records.get("secrets", "uploads")) is None:
            self._records.put("secrets", "uploads", f'"{secrets.token_hex(32)}"', time.time(), 0)
        return stored.body.encode()
