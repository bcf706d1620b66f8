"""Who is calling, and API keys.

A key is 256 random bits, so one round of SHA-256 keeps it as safe as a slow hash would. It ends no later than whoever
made it: it takes over its maker's expiry and user, and is revoked with its maker. So checking a key reads one record,
however long the line of its makers.
"""

import hashlib
import hmac
import re
import secrets
import time

from rowcast.errors import quoted
from rowcast.service.catalogue import models
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.ports import Records, Service
from rowcast.service.storage import store
from rowcast.service.storage.records import Caller, Key

PREFIX = "rck_"
_KEY = re.compile(PREFIX + "([0-9a-f]{16})_[0-9a-f]{64}")


def caller_for(service: Service, token: str) -> Caller | None:
    """None unless the bearer token, which may be empty, is a key that is in force or signs a user in."""
    if not token.startswith(PREFIX):
        user = service.users.signed_in(token)
        return None if user is None else Caller(user=user)
    key = store.keys(service.records).get(match[1]) if (match := _KEY.fullmatch(token)) else None
    if key is None or not hmac.compare_digest(key.secret_hash, _hash(token)) or not is_active(service, key):
        return None
    return Caller(user=key.user, key=key.id, model=key.model, expires=key.expires)


def is_active(service: Service, key: Key) -> bool:
    return not key.expired and (key.user is None or service.users.is_active(key.user))


def still_has_access(service: Service, caller: Caller) -> bool:
    """For what a caller set in motion earlier, such as an upload address."""
    if caller.key is None:
        return caller.user is None or service.users.is_active(caller.user)
    key = store.keys(service.records).get(caller.key)
    return key is not None and is_active(service, key)


def create_key(
    records: Records, name: str, model: str | None = None, days: float | None = None, maker: Caller | None = None
) -> tuple[Key, str]:
    """The record, and the key itself, which cannot be had again. With no maker, the key depends on nobody."""
    id_, keys, maker = secrets.token_hex(8), store.keys(records), maker or Caller()
    secret = f"{PREFIX}{id_}_{secrets.token_hex(32)}"
    named = None if model is None else models.get(records, model)
    ends = [maker.expires, None if days is None else time.time() + 86_400 * days]
    key = Key(
        id=id_,
        name=name,
        model=named.id if named else None,
        secret_hash=_hash(secret),
        expires=min((end for end in ends if end is not None), default=None),
        parent=maker.key,
        user=maker.user,
    )
    keys.add(key)
    try:  # Only now, so that a revocation or a deletion either finds this key or is seen here.
        if maker.key and ((parent := keys.get(maker.key)) is None or parent.expired):
            raise Conflict("The API key of this request has just ended, so it can make no other. Use another key.")
        if named:
            models.check_still_there(records, named)
    except (Conflict, NotFound):
        keys.delete(id_)
        records.erase_deleted()
        raise
    return key, secret


def revoke_key(records: Records, key_id: str) -> None:
    """With the keys that it made, and theirs. All are ended before any is removed, so that this can be repeated."""
    keys = store.keys(records)
    if keys.get(key_id) is None:
        raise NotFound(f"There is no key {quoted(key_id)}. It may have been revoked already.")
    ended: dict[str, None] = {}
    # Again until none is new, as one of them may have made another meanwhile.
    while found := [id_ for id_ in _with_descendants(records, [*ended] or [key_id]) if id_ not in ended]:
        for id_ in reversed(found):
            keys.update(id_, expires=0.0)
            ended[id_] = None
    for id_ in sorted(ended, key=lambda id_: id_ == key_id):
        keys.delete(id_)
    records.erase_deleted()


def _with_descendants(records: Records, key_ids: list[str]) -> list[str]:
    """Each key comes after its maker."""
    children: dict[str | None, list[str]] = {}
    for key in store.keys(records):
        children.setdefault(key.parent, []).append(key.id)
    family = list(key_ids)
    for id_ in family:
        family += children.pop(id_, [])
    return list(dict.fromkeys(family))


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
