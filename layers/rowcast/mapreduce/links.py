"""What ties a row to others, as hashes that any worker can compute from the row alone."""

from dataclasses import dataclass

import numpy as np

from rowcast.columns.base import Field
from rowcast.errors import InputError
from rowcast.mapreduce.draws import of_keys
from rowcast.mapreduce.sampling import Sample
from rowcast.messages import Setting
from rowcast.tables import hashing
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.hashing import Hashes
from rowcast.tables.table import Table


@dataclass(frozen=True)
class Key:
    name: str

    def hashes(self, positions: Integers, table: Table) -> Hashes:
        return of_keys(table.columns[table.position(self.name)].coded(), positions)


@dataclass(frozen=True)
class Fingerprint:
    fields: list[Field]

    def hashes(self, positions: Integers, table: Table) -> Hashes:
        return hashing.of_rows([field.read(table.columns[table.position(field.name)]) for field in self.fields])


@dataclass(frozen=True)
class Blocks:
    """Stretches of time, or of the file where the field has no name."""

    time: Field
    starts: Floats

    def hashes(self, positions: Integers, table: Table) -> Hashes:
        name = self.time.name
        moments = self.time.read(table.columns[table.position(name)]).array if name else positions
        return hashing.scrambled(self.starts.searchsorted(moments, "right"))


@dataclass(frozen=True)
class Listed:
    """The groups themselves, where the sample is the whole table. A row that it left out stands alone."""

    positions: Integers
    groups: Integers

    def hashes(self, positions: Integers, table: Table) -> Hashes:
        places = self.positions.searchsorted(positions).clip(max=len(self.positions) - 1)
        return hashing.scrambled(np.where(self.positions[places] == positions, self.groups[places], -1 - positions))


Link = Key | Fingerprint | Blocks | Listed


def links_of(sample: Sample) -> list[Link]:
    """The first one's groups are held out whole. Rows that another ties to held-out rows are not learned from."""
    prepared, keys = sample.prepared, [Key(name) for name in sample.keys]
    examples, positions = prepared.examples, sample.positions[prepared.source_rows]
    if not prepared.findings:
        return list(keys)
    if sample.is_whole:
        order = np.argsort(positions)
        return [Listed(positions[order], examples.groups[order]), *keys]
    found: list[Link] = []
    if prepared.is_series and prepared.time:
        moments = prepared.time.values.array if prepared.time.name else positions
        found.append(Blocks(prepared.time.field, np.nanquantile(moments, np.arange(1, 10) / 10)))
    if prepared.fingerprint:
        found.append(Fingerprint([field for field in examples.fields if field.name in prepared.fingerprint]))
    if len(found) < len(prepared.findings):
        raise InputError(
            f"{' '.join(prepared.findings)} They were found in a sample. Spark cannot keep such rows together beyond "
            "it, so the score would flatter. Add a column that says whose row it is and name it with ",
            Setting("group"),
            ", or train on one machine. If the rows have nothing to do with each other, say so with ",
            Setting("independent_rows", True),
            ".",
        )
    return [*found, *keys]
