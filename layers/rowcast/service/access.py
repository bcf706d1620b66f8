"""API keys. A key is 256 random bits, so one round of SHA-256 keeps it as safe as a slow hash would."""

import hashlib
import hmac
import re
import secrets
import time

from rowcast.errors import quoted
from rowcast.service import models, store
from rowcast.service.errors import NotFound
from rowcast.service.ports import Records
from rowcast.service.records import Key

PREFIX = "rck_"
_KEY = re.compile(PREFIX + "([0-9a-f]{16})_[0-9a-f]{64}")


def create_key(records: Records, name: str, model: str | None = None, days: float | None = None) -> tuple[Key, str]:
    """The record, and the key itself, which cannot be had again."""
    id_ = secrets.token_hex(8)
    secret = f"{PREFIX}{id_}_{secrets.token_hex(32)}"
    key = Key(
        id=id_,
        name=name,
        model=None if model is None else models.get(records, model).id,
        secret_hash=_hash(secret),
        expires=None if days is None else time.time() + 86_400 * days,
    )
    store.keys(records).add(key)
    return key, secret


def key_for(records: Records, token: str) -> Key | None:
    """None unless the token is a key that is in force."""
    key = store.keys(records).get(match[1]) if (match := _KEY.fullmatch(token)) else None
    if key is None or not hmac.compare_digest(key.secret_hash, _hash(token)):
        return None
    return key if key.expires is None or time.time() < key.expires else None


def revoke_key(records: Records, key_id: str) -> None:
    if store.keys(records).get(key_id) is None:
        raise NotFound(f"There is no key {quoted(key_id)}. It may have been revoked already.")
    store.keys(records).delete(key_id)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
