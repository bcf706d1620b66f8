"""The second pass: read every row with the sample's fields, and assign it to the held-out rows or to a partition.

A group (one key's rows, or the copies of one row) is held out whole or not at all. The others are assigned at random
one by one, so partitions are alike and equally large however the file is sorted and however large a group is.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rowcast.columns.base import Field
from rowcast.mapreduce.cluster import Split
from rowcast.mapreduce.draws import fractions
from rowcast.mapreduce.links import Link, links_of
from rowcast.mapreduce.sampling import LEAST_OF_A_CLASS, Sample
from rowcast.preparing.examples import Examples
from rowcast.preparing.groups import copy_groups
from rowcast.preparing.weights import checked_weights
from rowcast.tables import hashing
from rowcast.tables.columns import Floats, Integers, Mask, Targets
from rowcast.tables.hashing import Hashes
from rowcast.tables.table import Table
from rowcast.tables.values import Values
from rowcast.tasks.classification import Classification
from rowcast.tasks.regression import Regression
from rowcast.training.deep.planning import LEAST_GROUPS

HELD_OUT = 0  # The partitions that train are numbered from 1.
_MOST_HELD_SHARE = 0.2
_LEAST_HELD_GROUPS = 50  # Where groups are few and large, a score must still rest on many.
_CLASS_ROWS = 1000  # A class that would have fewer rows in a partition is copied to several ...
_COPIED_SHARE = 0.25  # ... while such copies stay within this share of a partition.
_MOST_PURGED_SHARE = 0.5


@dataclass(frozen=True)
class Rows:
    values: list[Values]
    y: Targets
    weights: Floats
    positions: Integers
    links: Hashes  # (rows, ways of belonging together). The first way is the group.
    counted: Mask  # False in every copy of a row but one.

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Integers) -> "Rows":
        values = [one.take(rows) for one in self.values]
        return Rows(
            values, self.y[rows], self.weights[rows], self.positions[rows], self.links[rows], self.counted[rows]
        )

    @classmethod
    def joined(cls, pieces: Iterable["Rows"]) -> "Rows":
        """In the table's order, whatever the order in which the pieces arrived."""
        ordered = sorted(pieces, key=lambda piece: piece.positions[:1].tolist())
        return cls(
            [Values.joined(parts) for parts in zip(*(piece.values for piece in ordered), strict=True)],
            np.concatenate([piece.y for piece in ordered]),
            np.concatenate([piece.weights for piece in ordered]),
            np.concatenate([piece.positions for piece in ordered]),
            np.concatenate([piece.links for piece in ordered]),
            np.concatenate([piece.counted for piece in ordered]),
        )


@dataclass(frozen=True)
class Reader:
    fields: list[Field]
    task: Classification | Regression
    weight: Field | None
    links: list[Link]
    twins: bool  # Whether rows with the same inputs belong together, as they do unless they coincide by chance.

    @classmethod
    def of(cls, sample: Sample) -> "Reader":
        examples, weighting = sample.prepared.examples, sample.prepared.weighting
        different = len(np.unique(hashing.of_rows(examples.values)))
        twins = not sample.independent and copy_groups(examples.values, examples.strata).max() < different
        twins = twins or (weighting is not None and weighting.are_counts)
        return cls(
            examples.fields, examples.task, weighting.field if weighting else None, links_of(sample), bool(twins)
        )

    def read(self, positions: Integers, table: Table) -> tuple[Rows, int]:
        """The rows that have a label and some weight, and a sum of their hashes."""
        y, usable = self.task.read(table.columns[table.position(self.task.target.name)])
        weights = np.ones(len(y), dtype=np.float32)
        if self.weight:
            given = self.weight.read(table.columns[table.position(self.weight.name)]).array
            weights[usable] = checked_weights(self.weight, given[usable])
        if len(kept := np.flatnonzero(usable & (weights > 0))) < len(y):
            table, positions, y, weights = table.take(kept), positions[kept], y[kept], weights[kept]
        values = [field.read(table.columns[table.position(field.name)]) for field in self.fields]
        contents = hashing.of_rows(values)
        links = [link.hashes(positions, table) for link in self.links]
        links = [*links, contents] if self.twins else links or [hashing.mixed(positions, 0)]
        rows = Rows(values, y, weights, positions, np.column_stack(links), np.ones(len(y), dtype=bool))
        return rows, int(hashing.mixed(contents, y.view(np.int64) if y.dtype == np.float64 else y).sum())

    def examples(self, rows: Rows) -> Examples:
        groups = np.unique(rows.links[:, 0], return_inverse=True)[1]
        weights = rows.weights / rows.weights.mean(dtype=np.float64)
        y = rows.y if isinstance(self.task, Regression) else rows.y.astype(np.intp)
        return Examples(self.fields, rows.values, self.task, y, groups, weights)


@dataclass(frozen=True)
class Partitioner:
    reader: Reader
    seed: int
    held_below: float  # Groups whose fraction is less are held out ...
    held_kept: float  # ... and this share of their rows is scored, which is less than all only if groups are large.
    partitions: int
    step: float  # The share of the training rows that a partition gets.
    partition_rows: int

    @classmethod
    def of(cls, sample: Sample, seed: int, held_rows: int, partition_rows: int, most_partitions: int) -> "Partitioner":
        reader = Reader.of(sample)
        drawn, _ = reader.read(sample.positions, sample.table)
        draws = fractions(drawn.links[:, 0], seed, "hold out")
        groups = np.unique(draws)
        wanted = min(_LEAST_HELD_GROUPS, math.ceil(_MOST_HELD_SHARE * len(groups)))
        least = groups[min(wanted, len(groups) - 1)]
        below = min(groups[-1], max(least, min(_MOST_HELD_SHARE, held_rows / sample.rows)))
        held = max(1.0, np.mean(draws < below) * sample.rows)
        needed = max(1.0, (sample.rows - held) / partition_rows)
        partitions = min(most_partitions, math.ceil(needed))
        step = 1 / max(partitions, needed)
        kept = min(1.0, 1.25 * held_rows / max(held, below * sample.rows))  # Either estimate may be short.
        return cls(reader, seed, float(below), kept, partitions, step, max(1, round(step * (sample.rows - held))))

    @property
    def numbers(self) -> range:
        """Of the partitions that train."""
        return range(1, self.partitions + 1)

    @property
    def rates(self) -> Floats:
        """For each stratum, the share of its training rows that one partition gets."""
        if isinstance(task := self.reader.task, Regression):
            return np.full(len(task.edges) + 1, self.step)
        counts = np.maximum(1, task.target.counts)
        least = max(LEAST_OF_A_CLASS, min(_CLASS_ROWS, _COPIED_SHARE * self.partition_rows / len(counts)))
        return np.asarray(np.clip(least / counts, self.step, 1))

    def holds_out(self, rows: Rows) -> Mask:
        """A class of a few rows cannot spare one: held out, it might never be learned."""
        task, drawn = self.reader.task, fractions(rows.links[:, 0], self.seed, "hold out") < self.held_below
        if isinstance(task, Regression):
            return np.asarray(drawn)
        return np.asarray(drawn & (np.array(task.target.counts) >= LEAST_OF_A_CLASS)[rows.y])

    def training_part(self, sample: Sample) -> Examples:
        rows, _ = self.reader.read(sample.positions, sample.table)
        return self.reader.examples(rows.take(np.flatnonzero(~self.holds_out(rows))))

    def assign(self, split: Split) -> Iterator[tuple[int, Rows | tuple[Rows, int]]]:
        rates = self.rates
        for positions, table in split.blocks():
            rows, checksum = self.reader.read(positions, table)
            held, draws = self.holds_out(rows), fractions(rows.positions, self.seed, "assign")
            yield HELD_OUT, (rows.take(np.flatnonzero(held & (draws < self.held_kept))), checksum)
            rate, assigned = np.where(held, 0, rates[self.reader.task.strata(rows.y)]), np.zeros(len(rows), dtype=bool)
            for index in range(self.partitions):
                taken = np.flatnonzero((draws - index * self.step) % 1 < rate)
                if len(taken):
                    yield index + 1, replace(rows.take(taken), counted=~assigned[taken])
                    assigned[taken] = True


def gather_held_out(_: int, pieces: Iterable[tuple[Rows, int]]) -> tuple[Rows, int]:
    """The held-out rows, and a checksum of the whole table's values."""
    rows, checksums = zip(*pieces, strict=True)
    return Rows.joined(rows), sum(checksums) % 2**64


def training_examples(reader: Reader, held_links: Hashes, pieces: Iterable[Rows]) -> tuple[Examples, int]:
    """A partition, less the rows that belong with held-out rows in some way other than the group; and its own rows.

    As on one machine, a way that would tie up much of the table is no sign of a leak, and is ignored.
    """
    rows = Rows.joined(pieces)
    linked = [np.isin(own, held) for own, held in zip(rows.links.T[1:], held_links.T[1:], strict=True)]
    if purged := [mask for mask in linked if 0 < mask.mean() <= _MOST_PURGED_SHARE]:
        rows = rows.take(np.flatnonzero(~np.any(purged, axis=0)))
    examples = reader.examples(rows)
    if examples.groups.max() < LEAST_GROUPS:  # These folds only decide when to stop, and need rows on both sides.
        examples = replace(examples, groups=np.arange(examples.rows))
    return examples, int(rows.counted.sum())
