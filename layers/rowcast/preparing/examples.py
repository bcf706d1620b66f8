"""What a model is trained on, and the steps from a table to it."""

import dataclasses
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rowcast.columns.base import Field, Typed
from rowcast.columns.category import CategoryField
from rowcast.columns.inference import anonymised, type_table
from rowcast.errors import InputError, counted, listed, quoted
from rowcast.history.planning import Identity
from rowcast.history.profiles import Traits, columns_hash
from rowcast.messages import Message, Setting
from rowcast.model.report import ExcludedColumn, LeftOutRows, left_out_lines
from rowcast.preparing.dependence import declared_only, find_dependence
from rowcast.preparing.doubts import Doubt, doubts_of
from rowcast.preparing.groups import count
from rowcast.preparing.roles import assign_roles
from rowcast.preparing.target import LEAST_ROWS, class_named, read_target
from rowcast.settings import Settings
from rowcast.tables import hashing
from rowcast.tables.cells import key
from rowcast.tables.columns import Floats, Integers, Mask
from rowcast.tables.scanner import scan_table
from rowcast.tables.table import Table, name_key
from rowcast.tables.values import Values

_FEW_ROWS_IN_A_CLASS = 5


@dataclass(frozen=True)
class Examples:
    """The inputs are in the natural order of their names, so the order of a table's columns changes nothing."""

    fields: list[Field]
    values: list[Values]
    target: CategoryField
    y: Integers
    groups: Integers  # Rows with the same number stay in one fold.
    weights: Floats = dataclasses.field(default_factory=lambda: np.empty(0))  # Positive; 1 for each row unless given.

    def __post_init__(self) -> None:
        if not len(self.weights):
            object.__setattr__(self, "weights", np.ones(self.rows))

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def classes(self) -> int:
        return len(self.target.categories)

    def take(self, rows: Integers) -> "Examples":
        values = [values.take(rows) for values in self.values]
        return replace(self, values=values, y=self.y[rows], groups=self.groups[rows], weights=self.weights[rows])

    def has_gap(self) -> Mask:
        return np.asarray(np.any([values.missing() for values in self.values], axis=0))

    def only(self, inputs: Sequence[int]) -> "Examples":
        return replace(self, fields=[self.fields[i] for i in inputs], values=[self.values[i] for i in inputs])


@dataclass(frozen=True)
class Prepared:
    examples: Examples
    table: Table  # Its names and origin; the cells are let go.
    profile: dict[str, int]
    positive: str | None
    time: Typed | None  # The column that orders the rows in time.
    is_series: bool  # Then the groups are blocks of that time, and the score must come from forward validation.
    keys: list[str]  # Columns whose equal values mark rows that belong together.
    excluded: list[ExcludedColumn]
    left_out: list[LeftOutRows]
    warnings: list[str]
    findings: list[str]  # What else ties rows together, in sentences.
    fingerprint: list[str]  # Inputs that, taken together, act as one more key.
    doubts: list[Doubt]

    @cached_property
    def traits(self) -> Traits:
        return Traits.of(self.profile, self.examples.rows, self.examples.classes, self.examples.fields)

    @cached_property
    def identity(self) -> Identity:
        """The data's hash is of the values as read, so it is the same however the file was saved."""
        examples = self.examples
        names = columns_hash(examples.target.name, [field.name for field in examples.fields])
        data = hashlib.sha256(names.encode() + repr(list(map(key, examples.target.categories))).encode())
        data.update(examples.y.astype(np.int32).tobytes())
        data.update(hashing.of_rows(examples.values).tobytes())
        for field in examples.fields:
            data.update(repr(list(map(key, field.control().get("categories", ())))).encode())
        return Identity(names, data.hexdigest())


def prepare(table: Table, settings: Settings) -> Prepared:
    if len(table.names) < 2:
        raise InputError(
            f"{table.origin.name} has {counted(len(table.names), 'column')}, and training needs the column to predict "
            "and at least one more. Check the file's separator, or add columns."
        )
    if not table.rows:
        raise InputError(f"{table.origin.name} has no rows. Add some.")
    kinds = {table.names[table.position(name)]: kind for name, kind in settings.types.items()}
    position = len(table.names) - 1 if settings.target is None else table.position(settings.target)
    target, y = read_target(table, position, kinds.get(table.names[position]) == "category")
    named = {
        role: [table.names[table.position(name)] for name in names if name is not None]
        for role, names in (("exclude", settings.exclude), ("group", [settings.group]), ("time", [settings.time]))
    }
    for role, names in named.items():
        if target.name in names:
            raise InputError(
                f"{quoted(target.name)} is the column to predict, so it cannot also be in ", Setting(role), "."
            )
    profile = scan_table(table).profile
    left_out = left_out_lines(table.origin)
    if unlabelled := int(np.sum(y < 0)):
        left_out.append(LeftOutRows(reason=f"no value in {quoted(target.name)}", count=unlabelled))
        table, y = table.take(np.flatnonzero(y >= 0)), y[y >= 0]

    unread = {target.name, *named["exclude"]} - {*named["group"], *named["time"]}
    order = sorted(
        (i for i, name in enumerate(table.names) if name not in unread), key=lambda i: _natural(table.names[i])
    )
    columns = type_table(table.only(order), kinds, settings.date_order)
    nameless = table.origin.nameless if table.origin.has_header else ()
    roles = assign_roles(
        columns, target, y, excluded=named["exclude"], group=named["group"], kept=kinds, nameless=nameless
    )
    if not roles.inputs:
        why = "; ".join(f"{quoted(name)}: {reason.split(';')[0]}" for name, reason in list(roles.reasons.items())[:4])
        raise InputError(
            f"No column is left to learn from ({why}). Add columns, or keep one with ", Setting("types"), "."
        )
    group, time = roles.keys[0] if named["group"] else None, _time_column(columns, named["time"])
    if settings.independent_rows:
        dependence = declared_only(group, len(y))
    else:
        dependence = find_dependence(table, roles, y, group, time, settings)
    keys = [column.name for column in roles.keys if column is group or not settings.independent_rows]
    if count(dependence.groups) < 2:
        raise InputError(f"Every row has the same {listed(keys)}, so none can be held out to score.")
    inputs = list(map(anonymised, roles.inputs))
    fields, values = [column.field for column in inputs], [column.values for column in inputs]
    prepared = Prepared(
        examples=Examples(fields, values, target, y, dependence.groups),
        table=replace(table, columns=[]),
        profile=profile,
        positive=None if settings.positive is None else class_named(target, settings.positive),
        time=dependence.time or time,
        is_series=dependence.time is not None,
        keys=keys,
        excluded=[
            ExcludedColumn(name=name, reason=roles.reasons[name]) for name in table.names if name in roles.reasons
        ],
        left_out=left_out,
        warnings=_warnings(table, roles.inputs, target, dependence.warnings),
        findings=[finding.what for finding in dependence.findings],
        fingerprint=dependence.fingerprint,
        doubts=doubts_of(roles, dependence, settings),
    )
    if dependence.purged.any():
        why = "a repeat of a row that has another key, which would have given that row's answer away"
        return _without_rows(prepared, dependence.purged, why)
    return prepared


def without_gaps(prepared: Prepared) -> Prepared:
    """The classic method drops every row that has a missing value."""
    examples = prepared.examples
    complete = np.flatnonzero(~examples.has_gap())
    if len(complete) == examples.rows:
        return prepared
    if len(np.unique(examples.groups[complete])) < LEAST_ROWS or len(np.unique(examples.y[complete])) < 2:
        emptiest = min(examples.fields, key=lambda field: field.filled).name
        raise InputError(
            f"The classic method drops rows with a blank cell, which leaves {counted(len(complete), 'row')} and too "
            "little to learn from. Use ",
            Setting("method", "auto"),
            ", or ",
            Setting("exclude", [emptiest]),
            ".",
        )
    if len(complete) < 0.8 * examples.rows:
        warning = Message(
            "The scores cover only rows without blanks. Others may fare worse; ",
            Setting("method", "auto"),
            " learns them.",
        )
        prepared = replace(prepared, warnings=[*prepared.warnings, warning])
    return _without_rows(prepared, examples.has_gap(), "a blank cell, which the classic method cannot use")


def _without_rows(prepared: Prepared, dropped: Mask, reason: str) -> Prepared:
    kept = np.flatnonzero(~dropped)
    return replace(
        prepared,
        examples=prepared.examples.take(kept),
        time=prepared.time and prepared.time.take(kept),
        left_out=[*prepared.left_out, LeftOutRows(reason=reason, count=len(dropped) - len(kept))],
        doubts=[doubt.take(kept) for doubt in prepared.doubts],
    )


def _natural(name: str) -> tuple[list[str | int], str]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]{1,18})", name_key(name)))], name


def _time_column(columns: Sequence[Typed], named: Sequence[str]) -> Typed | None:
    for column in columns:
        if column.name in named:
            if not (column.field.is_quantity and column.field.variety):
                raise InputError(
                    f"Column {quoted(column.name)} holds no dates or numbers, so it cannot be ", Setting("time"), "."
                )
            return column
    for column in columns:
        if column.field.kind == "date" and column.field.filled > 0.9 and column.field.variety > 4:
            steps = np.diff(column.values.array)
            forward, back = int(np.sum(steps > 0)), int(np.sum(steps < 0))
            if min(forward, back) <= 0.05 * (forward + back):
                return column
    return None


def _warnings(table: Table, inputs: Sequence[Typed], target: CategoryField, others: Sequence[str]) -> list[str]:
    warnings = table.origin.warnings + [column.warning for column in inputs if column.warning]
    if doubled := list(dict.fromkeys(table.origin.doubled.values())):
        warnings.append(f"More than one column is called {listed(doubled)}. They are told apart by their order.")
    warnings += others
    counts = zip(target.categories, target.counts, strict=True)
    if rare := [label for label, rows in counts if rows < _FEW_ROWS_IN_A_CLASS]:
        warnings.append(f"Fewer than {_FEW_ROWS_IN_A_CLASS} rows say {listed(rare, 'or')}, too few to learn it well.")
    return warnings
