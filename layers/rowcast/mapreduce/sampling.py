"""The first pass: count the rows and the labels exactly, and draw a bounded sample for the core to judge."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rowcast import limits
from rowcast.columns.inference import kind_of
from rowcast.columns.number import NumberField
from rowcast.errors import quoted
from rowcast.mapreduce.cluster import Cluster, Split, merged_left_out
from rowcast.mapreduce.draws import fractions
from rowcast.model.report import LeftOutRows, left_out_lines
from rowcast.preparing.amounts import read_amounts
from rowcast.preparing.examples import Prepared
from rowcast.preparing.steps import prepare
from rowcast.settings import Settings
from rowcast.tables.cells import Cell, key
from rowcast.tables.columns import Coded, Integers
from rowcast.tables.reading import no_rows, without_unused_columns
from rowcast.tables.scanner import Scan, sample_size, scan_sample
from rowcast.tables.table import Table
from rowcast.tasks.classification import Classification
from rowcast.tasks.regression import Regression

LEAST_OF_A_CLASS = 5  # Rows of each label that the sample holds, however rare the label is.
_MOST_LABELS = 10 * limits.CLASSES + 1  # The core refuses so many, so there is no need to count more.
_RUNS = 1000  # A sample is runs of consecutive rows: ids that count up and customers' rows show only in those.


@dataclass
class Counts:
    rows: int = 0
    drawn: list[tuple[Integers, Table]] = field(default_factory=list)  # With the rows' positions.
    labels: Counter[Cell] = field(default_factory=Counter)
    exemplars: dict[Cell, list[tuple[int, list[Cell]]]] = field(default_factory=dict)  # By label: position and cells.
    left_out: list[LeftOutRows] = field(default_factory=list)


@dataclass(frozen=True)
class Draw:
    """Takes each run of `run` rows with probability `share`."""

    share: float
    run: int = 1
    target: int | None = None  # The position of the column whose labels are counted.

    def takes(self, positions: Integers) -> np.ndarray:
        return fractions(positions // self.run, 0, "sample") < self.share


def count_split(draw: Draw, split: Split) -> Counts:
    found = Counts()
    for positions, table in split.blocks():
        found.rows += table.rows
        if len(taken := np.flatnonzero(draw.takes(positions))):
            found.drawn.append((positions[taken], table.take(taken)))
        if draw.target is not None:
            _count_labels(found, table.columns[draw.target].coded(), positions, table)
    found.left_out = left_out_lines(split.origin)
    return found


def _count_labels(found: Counts, labels: Coded, positions: Integers, table: Table) -> None:
    wanted: list[int] = []
    for code, (label, count) in enumerate(zip(labels.values, labels.counts().tolist(), strict=True)):
        if count and (label in found.labels or len(found.labels) < _MOST_LABELS):
            if (lacking := LEAST_OF_A_CLASS - found.labels[label]) > 0:
                wanted += np.flatnonzero(labels.codes == code)[:lacking].tolist()
            found.labels[label] += count
    rows = np.sort(np.array(wanted, dtype=np.intp))
    cells = zip(*(column.coded().cells() for column in table.take(rows).columns), strict=True) if wanted else ()
    for row, own in zip(rows.tolist(), cells, strict=True):
        found.exemplars.setdefault(labels.values[labels.codes[row]], []).append((int(positions[row]), list(own)))


def merge_counts(one: Counts, other: Counts) -> Counts:
    labels = Counter(dict((one.labels + other.labels).most_common(_MOST_LABELS)))
    exemplars = {
        label: sorted(one.exemplars.get(label, []) + other.exemplars.get(label, []))[:LEAST_OF_A_CLASS]
        for label in labels
    }
    left_out = merged_left_out(one.left_out + other.left_out)
    return Counts(one.rows + other.rows, one.drawn + other.drawn, labels, exemplars, left_out)


def _counted(cluster: Cluster, draw: Draw) -> tuple[Counts, Integers, Table]:
    found = cluster.reduce(partial(count_split, draw), merge_counts)
    if not found.rows:
        raise no_rows(cluster.header.origin)
    parts = sorted(found.drawn, key=lambda drawn: drawn[0][0])
    exemplars = sorted(row for rows in found.exemplars.values() for row in rows)
    if undrawn := [row for row in exemplars if not draw.takes(np.array(row[:1]))[0]]:
        positions, rows = zip(*undrawn, strict=True)
        parts.append((np.array(positions), Table([], list(map(Coded.of, zip(*rows, strict=True))), len(rows))))
    table = Table.joined([table for _, table in parts])
    target = [] if draw.target is None else [cluster.header.names[draw.target]]
    table = without_unused_columns(replace(cluster.header, columns=table.columns, rows=table.rows, lines=None), target)
    return found, np.concatenate([positions for positions, _ in parts]), table


def scan(cluster: Cluster) -> Scan:
    found, _, drawn = _counted(cluster, Draw(1.1 * sample_size(cluster.lines) / max(1, cluster.lines)))
    rows = np.random.default_rng(0).permutation(drawn.rows)[: sample_size(found.rows)]
    return scan_sample(drawn.take(np.sort(rows)), found.rows, kind_of)


@dataclass(frozen=True)
class Sample:
    """`prepared` has the sample's examples and fields, but the whole table's class counts and left-out rows."""

    positions: Integers
    table: Table
    prepared: Prepared
    keys: list[str]  # The columns whose repeats mark rows that belong together, the surest first.
    is_whole: bool
    independent: bool  # Whether the user said that the rows are.
    rows: int  # Of the whole table, with a label.


def take_sample(cluster: Cluster, settings: Settings, rows: int) -> Sample:
    header = cluster.header
    position = len(header.names) - 1 if settings.target is None else header.position(settings.target)
    draw = Draw(rows / max(1, cluster.lines), max(1, rows // _RUNS), position)
    found, positions, table = _counted(cluster, draw)
    target = header.names[position]
    kinds = {header.names[header.position(name)]: kind for name, kind in settings.types.items()}
    if read_amounts(table, table.position(target), kinds.get(target), settings):
        # Every amount is a rare label, so the rows that were added for those would swamp the sample.
        drawn = np.flatnonzero(draw.takes(positions))
        positions, table = positions[drawn], table.take(drawn)
        settings = settings.model_copy(update={"types": kinds | {target: "number"}})
    prepared = prepare(table, settings)
    task, labelled = _for_whole_table(prepared.examples.task, found, cluster)
    left_out = merged_left_out(found.left_out)
    if unlabelled := found.rows - labelled:
        left_out.append(LeftOutRows(reason=f"no value in {quoted(task.target.name)}", count=unlabelled))
    examples = replace(prepared.examples, task=task)
    prepared = replace(prepared, examples=examples, left_out=left_out)
    group = settings.group and header.names[header.position(settings.group)]
    keys = sorted(prepared.keys, key=lambda name: name != group)
    if table.rows < found.rows:
        chosen = {header.names[header.position(name)] for name in settings.exclude} | set(keys)
        chosen |= {prepared.weighting.field.name} if prepared.weighting else set()
        screened = [column.name for column in prepared.excluded if column.name not in chosen]
        if not settings.independent_rows:
            keys += [name for name in screened if _repeats_seldom(table.columns[table.position(name)].coded())]
        note = f"Columns were judged, and odd cells and repeats counted, in a sample of {table.rows:,} rows."
        prepared = replace(prepared, warnings=[*prepared.warnings, note] if screened or prepared.warnings else [])
    return Sample(positions, table, prepared, keys, table.rows >= found.rows, settings.independent_rows, labelled)


def _for_whole_table(
    task: Classification | Regression, found: Counts, cluster: Cluster
) -> tuple[Classification | Regression, int]:
    """The sample's task with what only all rows can tell, and how many of them have a label."""
    if isinstance(task, Regression):
        rows, negative = cluster.reduce(partial(_count_amounts, task.field), lambda one, other: one + other).tolist()
        return replace(task, scale=task.scale.model_copy(update={"never_negative": not negative})), rows
    counts = [0] * len(task.field.categories)
    for label, count in found.labels.items():
        if (code := task.field.code_of(label)) >= 0:
            counts[code] += count
    return Classification(task.field.model_copy(update={"counts": counts})), sum(counts)


def _count_amounts(target: NumberField, split: Split) -> Integers:
    """The rows that have one, and those where it is negative."""
    counts = np.zeros(2, dtype=np.int64)
    for _, table in split.blocks():
        amounts = target.read(table.columns[table.position(target.name)]).array
        counts += np.isfinite(amounts).sum(), (amounts < 0).sum()
    return counts


def _repeats_seldom(cells: Coded) -> bool:
    """A key whose rows lie scattered looks like a row id in a sample, except that it repeats now and then."""
    uses = Counter[str]()
    for cell, count in zip(cells.values, cells.counts().tolist(), strict=True):
        uses[key(cell)] += count
    del uses[""]
    return uses.total() / 2 < len(uses) < uses.total()
