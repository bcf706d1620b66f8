"""Records and execution profiles in DynamoDB. Both tables hold JSON documents by collection and id.

The index by time is a local one, because only those can be read consistently.
"""

import json
import secrets
from collections.abc import Collection
from contextlib import suppress

from pynamodb.attributes import NumberAttribute, UnicodeAttribute
from pynamodb.exceptions import DoesNotExist, PutError
from pynamodb.indexes import AllProjection, LocalSecondaryIndex
from pynamodb.models import Model

from rowcast.aws.clients import ATTEMPTS, QUICK_CONNECT_SECONDS, QUICK_READ_SECONDS
from rowcast.errors import LimitError
from rowcast.history.profiles import EVERY_RUN, Run
from rowcast.history.store import FORGOTTEN
from rowcast.service.ports import Stored

NEWEST = "newest"
_KEY_BYTES = 1024
_BODY_BYTES = 200_000  # An item and its copy in a local index share one limit of 400 KB.
_SMALLEST, _LARGEST = 1e-100, 1e100  # DynamoDB refuses numbers of much more or less than these.


class _Newest(LocalSecondaryIndex["Item"]):  # type: ignore[no-untyped-call]
    class Meta:
        index_name = NEWEST
        projection = AllProjection()

    collection = UnicodeAttribute(hash_key=True)
    created = NumberAttribute(range_key=True)


class Item(Model):
    collection = UnicodeAttribute(hash_key=True)
    id = UnicodeAttribute(range_key=True)
    created = NumberAttribute()
    body = UnicodeAttribute()
    revision = NumberAttribute(default=1)
    writer = UnicodeAttribute(null=True)
    newest = _Newest()


def table(name: str) -> type[Item]:
    class Named(Item):
        class Meta:
            table_name = name
            billing_mode = "PAY_PER_REQUEST"
            max_retry_attempts = ATTEMPTS - 1
            connect_timeout_seconds = QUICK_CONNECT_SECONDS
            read_timeout_seconds = QUICK_READ_SECONDS

    return Named


class DynamoRecords:
    def __init__(self, name: str) -> None:
        self.items = table(name)

    def get(self, collection: str, id_: str) -> Stored | None:
        with suppress(DoesNotExist):
            if _can_exist(collection, id_):
                return _stored(self.items.get(collection, id_, consistent_read=True))
        return None

    def put(self, collection: str, id_: str, body: str, created: float, replaces: int) -> bool:
        if len(body.encode()) > _BODY_BYTES:
            raise LimitError(
                f"The job's settings and names come to over {_BODY_BYTES // 1000} KB, more than can be stored. "
                "Shorten the longest column names and labels, or give fewer settings."
            )
        item = self.items(collection, id_, body=body, created=created, revision=replaces + 1)
        # botocore sends a write again when its answer was lost; the mark lets that one meet itself and still succeed.
        item.writer = secrets.token_hex(8)
        expected = Item.revision == replaces if replaces else Item.id.does_not_exist()
        try:
            item.save(condition=expected | (Item.writer == item.writer))
        except PutError as error:
            if error.cause_response_code != "ConditionalCheckFailedException":
                raise
            return False
        return True

    def delete(self, collection: str, id_: str) -> None:
        if _can_exist(collection, id_):
            self.items(collection, id_).delete()

    def erase_deleted(self) -> None:
        """DynamoDB's own files are out of anyone's reach. The table's backups expire by themselves."""

    def newest(self, collection: str, limit: int, before: float | None = None) -> list[Stored]:
        if not limit or not _can_exist(collection):
            return []
        earlier = None
        if before is not None:
            earlier = Item.created < (0 if abs(before) < _SMALLEST else max(-_LARGEST, min(_LARGEST, before)))
        found = self.items.query(
            collection, earlier, index_name=NEWEST, scan_index_forward=False, limit=limit, consistent_read=True
        )
        return [_stored(item) for item in found]


class DynamoHistory:
    """A run is copied under each of its topics, so that reading a topic's newest is one bounded query."""

    def __init__(self, name: str) -> None:
        self._records = DynamoRecords(name)

    def add(self, run: Run) -> None:
        self._store(run, run.topics)

    def runs(self, topic: str, limit: int) -> list[Run]:
        return [Run.model_validate_json(stored.body) for stored in self._records.newest(topic, limit)]

    def forget(self, tables: Collection[str] = (), run_ids: Collection[str] = ()) -> None:
        for item in self._records.items.query(EVERY_RUN, consistent_read=True):
            if item.id in run_ids or json.loads(item.body)["table"] in tables:
                run = Run.model_validate_json(item.body).model_copy(update={"table": FORGOTTEN})
                # The copy by which it is found goes last, so that this can be repeated.
                self._store(run, sorted(run.topics, key=lambda topic: topic == EVERY_RUN))

    def _store(self, run: Run, topics: list[str]) -> None:
        for topic in topics:
            self._records.items(topic, run.id, body=run.model_dump_json(), created=run.created).save()


def _stored(item: Item) -> Stored:
    return Stored(item.body, int(item.revision))


def _can_exist(*keys: str) -> bool:
    """Ids come from callers' URLs, and DynamoDB answers an impossible one with an error, not with nothing."""
    return all(0 < len(key.encode()) <= _KEY_BYTES for key in keys)
