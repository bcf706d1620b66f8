"""The options of a dropped file, from its S3 metadata."""

import difflib
import email.errors
import email.header
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rowcast.errors import InputError, quoted
from rowcast.service.errors import described

_M = TypeVar("_M", bound=BaseModel)


def from_metadata(kind: type[_M], metadata: Mapping[str, str]) -> _M:
    """Tools add metadata of their own, so an unknown name is ignored unless it looks like a misspelt setting."""
    given: dict[str, Any] = {}
    for name, value in metadata.items():
        name = name.lower().replace("-", "_")
        if name in kind.model_fields:
            given[name] = _metadata_value(name, value)
        elif name != "mtime" and (close := difflib.get_close_matches(name, kind.model_fields, 1, 0.8)):
            raise InputError(f"The metadata {quoted(name)} is no setting. Did you mean {quoted(close[0])}?")
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise InputError(f"In the file's metadata, {described(error.errors()[0])}") from None


def _metadata_value(name: str, value: str) -> object:
    try:  # S3 hands back anything but ASCII in the encoding of RFC 2047.
        text = str(email.header.make_header(email.header.decode_header(value))) if value.startswith("=?") else value
    except (LookupError, UnicodeError, email.errors.MessageError):
        raise InputError(f"The metadata {quoted(name)} is in no known encoding. Write it as UTF-8.") from None
    if name not in ("exclude", "audit", "fixed", "types"):
        return text or None
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(text), list | dict):
            return parsed
    parts = [part.strip() for part in text.split(",") if part.strip()]
    return parts if name != "types" else dict(part.rpartition("=")[::2] for part in parts)
