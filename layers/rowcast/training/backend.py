"""Where a run's rows are: here, or spread over partitions. `pipeline.train` does the rest, alike for both."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from rowcast.preparing.examples import Prepared
from rowcast.preparing.related.steps import prepare_related
from rowcast.related.sources import Related, read_related
from rowcast.settings import Settings
from rowcast.tables.reading import Source, read_table
from rowcast.tables.table import Table
from rowcast.training.construction.screening import helpful_columns
from rowcast.training.fitting.trials import Progress
from rowcast.training.methods import Fitter, Result


class Backend(Protocol):
    def prepare(self, settings: Settings) -> Prepared:
        """The table's examples, or a sample of them."""

    def fit(self, fitter: Fitter, budget: float, deadline: float, progress: Progress) -> Result:
        """Selects and fits on all the rows. The `fitter` can do so on the prepared ones."""


@dataclass(frozen=True)
class LocalBackend:
    source: Source
    name: str | None = None  # What messages call the table.
    related: Related | None = None

    def prepare(self, settings: Settings) -> Prepared:
        expected = [] if settings.target is None else [settings.target]
        table = read_table(self.source, settings.sheet, expected, self.name, encoding=settings.encoding)
        related = read_related(self.related or (), self.source, settings.encoding, table.origin.sheet)
        return prepare_tables(table, related, settings)

    def fit(self, fitter: Fitter, budget: float, deadline: float, progress: Progress) -> Result:
        return fitter.fit(fitter.prepared.examples, budget, deadline, progress)


def prepare_tables(table: Table, related: Mapping[str, Table], settings: Settings) -> Prepared:
    return prepare_related(table, related, settings, partial(helpful_columns, seed=settings.seed))
