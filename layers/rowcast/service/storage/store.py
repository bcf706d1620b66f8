"""The collections of records, typed, over the `Records` port."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from rowcast.messages import AS_PARTS
from rowcast.model.amounts.report import AnyReport
from rowcast.service.errors import NewerFormat
from rowcast.service.ports import Files, Records
from rowcast.service.storage import layout
from rowcast.service.storage.records import (
    FORMAT,
    Batch,
    DriftSample,
    Job,
    Key,
    Leases,
    NamedModel,
    Record,
    Tally,
    Version,
)

R = TypeVar("R", bound=Record)
T = TypeVar("T")
REMEMBERED = "remembered/"  # The collections that classifying may write to start with this.
_PAGE, _PAGES_SEARCHED = 100, 10


@dataclass(frozen=True)
class Collection(Generic[R]):
    records: Records
    name: str
    kind: type[R]

    def get(self, id_: str) -> R | None:
        stored = self.records.get(self.name, id_)
        return self._parse(stored.body) if stored else None

    def add(self, record: R) -> bool:
        """False, with nothing changed, if its id is taken."""
        return self._put(record, 0)

    def change(self, id_: str, edit: Callable[[R | None], R]) -> R:
        """Store what `edit` makes of the record. If another writer came between, `edit` is called again."""
        while True:
            stored = self.records.get(self.name, id_)
            old = self._parse(stored.body) if stored else None
            new = edit(old)
            if new == old or self._put(new, stored.revision if stored else 0):
                return new

    def update(self, id_: str, **changes: object) -> None:
        """Does nothing if the record is absent."""
        while stored := self.records.get(self.name, id_):
            if self._put(self._parse(stored.body).model_copy(update=changes), stored.revision):
                return

    def delete(self, id_: str) -> None:
        self.records.delete(self.name, id_)

    def clear(self) -> None:
        for record in list(self):
            self.delete(record.id)

    def newest(self, limit: int, before: float | None = None) -> list[R]:
        return [self._parse(stored.body) for stored in self.records.newest(self.name, limit, before)]

    def page(self, limit: int, before: float | None) -> tuple[list[R], float | None]:
        """Some records, and the `before` of the next page if there is one. Records of one instant are never parted."""
        found = self.newest(limit + 1, before)
        if len(found) > limit and found[limit].order == found[limit - 1].order:
            return self.page(limit + 1, before)
        return found[:limit], found[limit - 1].order if len(found) > limit else None

    def search(self, wanted: Callable[[R], bool], limit: int, before: float | None) -> tuple[list[R], float | None]:
        """A page of the wanted records. Only so many are looked at, so a page that is not the last may be short."""
        found: list[R] = []
        for _ in range(_PAGES_SEARCHED):
            some, before = self.page(_PAGE, before)
            found += filter(wanted, some)
            if full := full_page(found, limit, lambda record: record.order):
                return full
            if before is None:
                break
        return found, before

    def __iter__(self) -> Iterator[R]:
        found, before = self.page(_PAGE, None)
        yield from found
        while before is not None:
            found, before = self.page(_PAGE, before)
            yield from found

    def _put(self, record: R, replaces: int) -> bool:
        return self.records.put(self.name, record.id, record.model_dump_json(context=AS_PARTS), record.order, replaces)

    def _parse(self, body: str) -> R:
        try:
            record = self.kind.model_validate_json(body)
        except ValidationError:
            _check_format(Record.model_validate_json(body))
            raise
        _check_format(record)
        return record


def full_page(found: list[T], limit: int, order: Callable[[T], float]) -> tuple[list[T], float] | None:
    """The first page of a falling list and the `before` of the next, or None if it has no more than one page."""
    if len(found) > limit and order(found[-1]) < (last := order(found[limit - 1])):
        return [one for one in found if order(one) >= last], last
    return None


def _check_format(record: Record) -> None:
    if record.format > FORMAT:
        raise NewerFormat("These jobs and models were stored by a newer Rowcast. Upgrade Rowcast to use them.")


def jobs(records: Records) -> Collection[Job]:
    return Collection(records, "jobs", Job)


def jobs_of(records: Records, model: str) -> Collection[Record]:
    """The ids of one model's jobs."""
    return Collection(records, f"jobs/{model}", Record)


def unsettled(records: Records) -> Collection[Record]:
    """The ids of the jobs that still run, or have yet to be tidied up after."""
    return Collection(records, "unsettled", Record)


def deleted_jobs(records: Records) -> Collection[Record]:
    """The tombstones of the jobs that are being deleted."""
    return Collection(records, "deleted/jobs", Record)


def living_job(records: Records, job_id: str) -> Job | None:
    """None if it has been deleted, or is being. The tombstone is read first, since it outlasts the job."""
    return None if deleted_jobs(records).get(job_id) else jobs(records).get(job_id)


def migrations(records: Records) -> Collection[Record]:
    """The changes to stored data that are made only once, and have been."""
    return Collection(records, "migrations", Record)


def deleted_models(records: Records) -> Collection[Record]:
    """The tombstones of the names that are being deleted."""
    return Collection(records, "deleted/models", Record)


def models(records: Records) -> Collection[NamedModel]:
    return Collection(records, "models", NamedModel)


def versions(records: Records, model: str) -> Collection[Version]:
    return Collection(records, f"versions/{model}", Version)


def drops(records: Records, model: str) -> Collection[Tally]:
    """For each output of dropped files, the time of the upload that it now answers."""
    return Collection(records, f"drops/{model}", Tally)


def answers(records: Records, model: str) -> Collection[Batch]:
    return Collection(records, f"{REMEMBERED}answers/{model}", Batch)


def drift(records: Records, model: str) -> Collection[DriftSample]:
    return Collection(records, f"{REMEMBERED}drift/{model}", DriftSample)


def outcomes(records: Records, model: str) -> Collection[Batch]:
    return Collection(records, f"outcomes/{model}", Batch)


def alarms(records: Records, model: str) -> Collection[Tally]:
    """Up to which outcomes the model was last judged, and the version that was then failing, or 0."""
    return Collection(records, f"alarms/{model}", Tally)


def keys(records: Records) -> Collection[Key]:
    return Collection(records, "keys", Key)


def leases(records: Records) -> Collection[Leases]:
    return Collection(records, "leases", Leases)


def exploring(records: Records) -> Collection[Tally]:
    """The seconds spent in each month."""
    return Collection(records, "exploring", Tally)


_REPORTS: TypeAdapter[AnyReport] = TypeAdapter(AnyReport)


def write_json(files: Files, key: str, document: BaseModel, context: Mapping[str, object] = AS_PARTS) -> None:
    """Messages keep their parts, unless `context` spells them for a file that users read."""
    with files.write(key) as file:
        file.write(document.model_dump_json(context=context).encode())


def read_report(files: Files, model: str, job_id: str) -> AnyReport:
    return _REPORTS.validate_json(files.read(layout.version_file(model, job_id, "report.json")))
