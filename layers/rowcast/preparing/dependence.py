"""The rows that must not be parted between training and scoring, from every sign that the table gives of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.text import holds_sentences
from rowcast.errors import listed, quoted
from rowcast.preparing import groups, series
from rowcast.preparing.agreement import agreement, agreement_within
from rowcast.preparing.clumps import find_clumps
from rowcast.preparing.fingerprints import find_edited_copies, find_fingerprint
from rowcast.preparing.keys import ends_in_id, is_shared, key_inside, named_groups
from rowcast.preparing.near_copies import find_near_copies
from rowcast.preparing.reworded import find_reworded
from rowcast.preparing.roles import Roles
from rowcast.preparing.space import Space, own_neighbours_tell
from rowcast.settings import Settings
from rowcast.tables.columns import Integers, Mask
from rowcast.tables.table import Table

_BLOCKS, _BLOCKS_FOR_DEEP = 10, 28
_MATTERS = 0.1  # The kappa of labels within groups from which parting them would flatter the score.
_IDS_TRIED, _TEXTS_TRIED, _CLOCKS = 3, 2, 4
_CATEGORY_ROWS, _CATEGORY_KAPPA = 8, 0.8


class Finding(NamedTuple):
    """Dependence that was inferred from the values, and that the user may know better about."""

    what: str  # A sentence.
    columns: list[str]


@dataclass
class Dependence:
    groups: Integers
    declared: Integers  # By the user's key alone.
    purged: Mask  # Rows to leave out, because they would tie the groups into one.
    copies: Integers  # The sets of copies that were purged.
    keys: list[str]  # The key columns whose rows do stay together.
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    categories: list[Typed] = field(default_factory=list)  # Inputs that might have been keys.
    fingerprint: list[str] = field(default_factory=list)
    has_kinds: bool = False  # Whether some inputs together sort the rows into kinds that recur.
    time: Typed | None = None  # Of a series.

    @property
    def explains_likeness(self) -> bool:
        """Whether rows are alike for a reason that will hold for new rows too."""
        return self.has_kinds or bool(self.categories)

    def join(self, others: Integers) -> bool:
        """Whether the groups could be joined without chaining much of the table into one."""
        rows = len(others)
        if groups.count(others) == rows:
            return True
        others = groups.separated(others, self.purged)
        both = groups.joined(self.groups, others)
        if groups.largest(both) > max(groups.largest(self.groups), groups.largest(others), groups.LARGEST_SHARE * rows):
            return False
        self.groups = both
        return True

    def join_or_purge(self, copies: Integers) -> None:
        """Where copies would chain the groups together, each set of them is kept only in the group of its first."""
        if not self.join(copies):
            self.purged |= self.groups != self.groups[groups.first_rows(copies)[copies]]
            self.copies = groups.joined(self.copies, copies)


def declared_only(group: Typed | None, rows: int) -> Dependence:
    declared = named_groups(group) if group else np.arange(rows)
    return Dependence(declared, declared, np.zeros(rows, dtype=bool), np.arange(rows), [group.name] if group else [])


def find_dependence(
    table: Table, roles: Roles, y: Integers, group: Typed | None, time: Typed | None, settings: Settings
) -> Dependence:
    """Keys come first, then what the inputs show. Each search looks only for what the earlier ones left."""
    found = declared_only(group, len(y))
    keys = [(column, named_groups(column)) for column in roles.keys if column is not group]
    strength = {column.name: agreement_within(same, y) for column, same in keys}
    keys.sort(key=lambda one: -strength[one[0].name].kappa)
    for column, same in keys:
        if strength[column.name].exceeds(_MATTERS) and not found.join(same):
            found.warnings.append(
                f"Rows that share {quoted(column.name)} could not be kept together as well, since the keys link most "
                f"of the table. The score holds for a {quoted(column.name)} that is in the table, not for a new one."
            )
    space = Space.of(roles.inputs)
    _join_parts_of_ids(found, table, roles, y, space)

    copies = groups.copy_groups([column.values for column in roles.inputs], y)
    if agreement_within(copies, y).exceeds(_MATTERS):
        found.join_or_purge(copies)
    elif not found.join(copies):
        copies = np.arange(len(y))
    if (repeats := len(y) - groups.count(copies)) >= 0.05 * len(y):
        found.warnings.append(
            f"{repeats:,} rows repeat another row's inputs. No row was scored by a model that saw its twin."
        )

    _join_lookalikes(found, space, roles, y)
    # Keys with no bearing on the label give way to all the above.
    found.keys += [column.name for column, same in keys if found.join(same)]
    clocks = [time] if time and settings.time else [*_clocks(roles, time)[:_CLOCKS], series.file_order(len(y))]
    _cut_into_blocks(found, space, clocks, y, _BLOCKS_FOR_DEEP if settings.chosen_method == "deep" else _BLOCKS)
    if not (found.findings or found.explains_likeness) and (clumps := find_clumps(space, y, found.groups)) is not None:
        found.groups = clumps
        what = "The rows lie in tight clumps, as repeated measurements or a shuffled series do."
        found.findings.append(Finding(what, []))
    return found


def _join_parts_of_ids(found: Dependence, table: Table, roles: Roles, y: Integers, space: Space) -> None:
    for column in roles.ids[:_IDS_TRIED]:
        if not (inside := key_inside(table.columns[table.position(column.name)], y)):
            continue
        (same, marked_off), before = inside, groups.count(found.groups)
        if not marked_off and not own_neighbours_tell(same, found.groups, y, space, np.ones(len(space.arrays))):
            continue  # In a file sorted by its label, any ids that count up share labels by tens.
        if found.join(same) and groups.count(found.groups) < before:
            what = f"Rows that share a part of {quoted(column.name)} seem to be about the same thing."
            found.findings.append(Finding(what, [column.name]))


def _join_lookalikes(found: Dependence, space: Space, roles: Roles, y: Integers) -> None:
    def known() -> Integers:
        """Purged rows are still in the table, and must not be found a second time."""
        return found.copies if found.purged.any() else found.groups

    def join(same: Integers, finding: Finding) -> bool:
        if category := _category_behind(same, roles.inputs, y):
            found.categories.append(category)
            return False
        found.join_or_purge(same)
        if finding not in found.findings:
            found.findings.append(finding)
        return True

    fingerprint = find_fingerprint(space, y, known())
    found.has_kinds = bool(fingerprint and fingerprint.marks_kinds)
    if fingerprint and not fingerprint.marks_kinds:
        what = f"Rows with the same {listed(fingerprint.columns)} seem to be about the same customer or thing."
        if join(fingerprint.groups, Finding(what, fingerprint.columns)):
            found.fingerprint = fingerprint.columns
    finding = Finding("Many rows are near-copies of others, and seem to be about the same thing.", [])
    for find in (find_edited_copies, find_near_copies):
        if not found.explains_likeness and (near := find(space, y, known())) is not None:
            join(near, finding)
    for text in [column for column in roles.inputs if holds_sentences(column)][:_TEXTS_TRIED]:
        if (versions := find_reworded(text, y, known())) is not None:
            join(versions, Finding(f"Many texts in {quoted(text.name)} seem to be versions of others.", [text.name]))


def _category_behind(same: Integers, inputs: Sequence[Typed], y: Integers) -> Typed | None:
    """An input, such as a product, whose values are these groups and whose attributes the other columns merely list.

    A customer's own postcode marks the groups just as well, so small groups with one label each are never explained.
    """
    pairs, count = groups.pairs_within(same), groups.count(same)
    if len(y) <= _CATEGORY_ROWS * count and agreement(y, pairs).kappa > _CATEGORY_KAPPA:
        return None
    for column in inputs:
        names_things = column.field.cardinality or is_shared(column) or ends_in_id(column.name)
        if names_things and agreement(column.values.array, pairs).kappa > 0.95:
            values = groups.key_groups(column.values)
            if agreement_within(values, same).kappa > 0.9:
                return column
    return None


def _clocks(roles: Roles, time: Typed | None) -> list[Typed]:
    """The columns that may put the rows in time order, the likeliest first."""
    dates = [one for one in roles.inputs if series.is_calendar(one) and one.field.filled > 0.9]
    counters = [one for one in roles.ids if one.field.is_quantity]
    stamps = [one for one in roles.inputs[:100] if one.field.kind == "number" and _is_timestamp(one)]
    return [*([time] if time else []), *(one for one in (*dates, *counters, *stamps) if one is not time)]


def _is_timestamp(column: Typed) -> bool:
    """Seconds or milliseconds since 1970, in the years 2001 to 2033."""
    ends = column.field.ordinary(np.array([0.0, 1.0])).array
    return any(all(1e9 * unit <= end < 2e9 * unit for end in ends) for unit in (1, 1000))


def _cut_into_blocks(found: Dependence, space: Space, clocks: Sequence[Typed], y: Integers, count: int) -> None:
    if drift := series.find_series(space, clocks, y, found.groups, count):
        order = f"by {quoted(drift.time.name)}" if drift.time.name else "in the file's order"
        found.groups, found.time = drift.blocks, drift.time if drift.runs_forward else None
        what = f"The rows seem to be a series {order}, in which neighbours give each other's answer away."
        found.findings.append(Finding(what, drift.drifting))
