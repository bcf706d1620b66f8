"""A training job beside the current version: keeping its column kinds, and the contest with it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rowcast.columns.inference import kind_of
from rowcast.contest.judging import Entrant, Schooling, judge
from rowcast.contest.verdict import Contest
from rowcast.errors import InputError
from rowcast.model.model import Model
from rowcast.service.catalogue import held_out, rules
from rowcast.service.catalogue.warm import read_model
from rowcast.service.intake import sources
from rowcast.service.ports import Service
from rowcast.service.storage import store
from rowcast.service.storage.records import NamedModel
from rowcast.settings import Settings
from rowcast.tables.table import Table, name_key
from rowcast.training.pipeline import Trained

_STILL_READ = 0.9  # The share of its filled cells that the current version must be able to read.


@dataclass(frozen=True)
class Incumbent:
    service: Service
    named: NamedModel

    @cached_property
    def model(self) -> Model:
        current = self.named.current
        return read_model(self.service.files, self.named.id, current.job, rules.terms_for(self.named, current))

    def keeping_kinds(self, settings: Settings, table: Table) -> Settings:
        """Codes that were categories stay so in a month when they look like amounts. Bands do not become numbers."""
        said, kept = set(map(name_key, [*settings.types, *settings.exclude, settings.target or ""])), {}
        for field in self.model.fields:
            if name_key(field.name) in said or len(found := table.matches(field.name)) != 1:
                continue
            name, column = table.names[found[0]], table.columns[found[0]]
            with suppress(InputError):
                if kind_of(name, column) != field.kind:
                    values = field.read(column)
                    filled, read = np.sum(~values.blank()), np.sum(~values.missing())
                    # Among many categories, new ones are usual.
                    if filled and read >= (_STILL_READ / 2 if field.cardinality else _STILL_READ) * filled:
                        kept[name] = field.kind
        return settings.model_copy(update={"types": settings.types | kept})

    def contest(self, trained: Trained, table: Table, related: dict[str, Table]) -> Contest:
        old, new = self.model, trained.model.with_related(related or None)
        with suppress(InputError):  # The contest then says that this version cannot answer for the rows.
            old = old.with_related(related)
        entrant = Entrant(old, f"version {self.named.current.number}", self._schooling)
        return judge(entrant, Entrant(new, "the new version"), table, trained.held_out)

    def _schooling(self) -> Schooling | None:
        with suppress(FileNotFoundError, InputError):
            if job := store.living_job(self.service.records, self.named.current.job):
                return Schooling(sources.read(self.service, job), held_out.read(self.service.files, job.id))
        return None
