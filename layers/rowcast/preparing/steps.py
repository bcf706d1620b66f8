"""The steps from a table to its examples."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.category import CategoryField
from rowcast.columns.inference import anonymised, type_table
from rowcast.errors import InputError, counted, listed, quoted
from rowcast.messages import Message, Setting, discreetly
from rowcast.model.report import ExcludedColumn, LeftOutRows, left_out_lines
from rowcast.preparing import own_answers
from rowcast.preparing.amounts import read_amounts
from rowcast.preparing.dependence import declared_only, find_dependence
from rowcast.preparing.doubts import doubts_of
from rowcast.preparing.examples import Examples, Prepared
from rowcast.preparing.groups import count
from rowcast.preparing.privacy import as_input
from rowcast.preparing.roles import assign_roles
from rowcast.preparing.screening import spare_rows
from rowcast.preparing.target import LEAST_ROWS, class_named, read_target
from rowcast.preparing.weights import find_weighting
from rowcast.settings import Settings
from rowcast.tables.columns import Floats, Mask
from rowcast.tables.scanner import scan_table
from rowcast.tables.table import Table, name_key
from rowcast.tasks.classification import Classification

_FEW_ROWS_IN_A_CLASS = 5
_INDEPENDENT = {"independent_rows": True}


def prepare(table: Table, settings: Settings, figures: Sequence[str] = ()) -> Prepared:
    """`figures` are columns that were worked out from related tables, so they are numbers, and no ids or keys."""
    if len(table.names) < 2:
        raise InputError(
            f"{table.origin.name} has {counted(len(table.names), 'column')}, and training needs the column to predict "
            "and at least one more. Check the file's separator, or add columns."
        )
    if not table.rows:
        raise InputError(f"{table.origin.name} has no rows. Add some.")
    position = len(table.names) - 1 if settings.target is None else table.position(settings.target)
    if spare := spare_rows(table, position):
        table = table.take(np.arange(table.rows - spare))
    kinds = {table.names[table.position(name)]: kind for name, kind in settings.types.items()}
    kinds = dict.fromkeys(figures, "number") | kinds
    said = kinds.get(table.names[position])
    amounts = read_amounts(table, position, said, settings)
    target, y = amounts.in_bands() if amounts else read_target(table, position, said == "category")
    given: dict[str, Sequence[str | None]] = {
        "exclude": settings.exclude,
        "audit": settings.audit,
        "group": [settings.group],
        "time": [settings.time],
        "weight": [settings.weight],
    }
    named = {role: [table.names[table.position(n)] for n in names if n is not None] for role, names in given.items()}
    for role, names in named.items():
        if target.name in names:
            raise InputError(
                f"{quoted(target.name)} is the column to predict, so it cannot also be in ", Setting(role), "."
            )
    answers = [name for name in own_answers.names_in(table.names) if name not in {target.name, *kinds}]
    named["exclude"] += answers
    profile = scan_table(table).profile
    audited = _audited(table, named["audit"], kinds, settings)
    left_out = left_out_lines(table.origin)
    if spare:
        left_out.append(LeftOutRows(reason="nothing but formulas that were filled down past the data", count=spare))
    source_rows = np.flatnonzero(y >= 0)
    if unlabelled := table.rows - len(source_rows):
        left_out.append(LeftOutRows(reason=f"no value in {quoted(target.name)}", count=unlabelled))
        table, y = table.take(source_rows), y[source_rows]

    unread = {target.name, *named["exclude"]} - {*named["group"], *named["time"], *named["weight"]}
    order = sorted(
        (i for i, name in enumerate(table.names) if name not in unread), key=lambda i: _natural(table.names[i])
    )
    kinds |= dict.fromkeys(named["weight"], "number")
    columns = type_table(table.only(order), kinds, settings.date_order)
    weights: Floats = np.ones(len(y))
    if weighting := find_weighting(columns, y, named["weight"], {*kinds, *named["group"], *named["time"]}):
        rows, weights = weighting.cases(y)
        if weightless := len(y) - len(np.unique(rows)):
            left_out.append(LeftOutRows(reason=f"0 in {quoted(weighting.field.name)}", count=weightless))
        table, y, source_rows = table.take(rows), y[rows], source_rows[rows]
        target = target.model_copy(update={"counts": np.bincount(y, minlength=len(target.counts)).tolist()})
        order = [i for i in order if table.names[i] not in weighting.reasons]
        columns = type_table(table.only(order), kinds, settings.date_order)
        if weighting.are_counts:  # Its columns are what the cases were counted by, and the cases are independent.
            kinds, settings = {one.name: one.field.kind for one in columns}, settings.model_copy(update=_INDEPENDENT)
    nameless = table.origin.nameless if table.origin.has_header else ()
    roles = assign_roles(
        columns,
        target,
        y,
        excluded=named["exclude"],
        group=named["group"],
        kept=kinds,
        nameless=nameless,
        amounts=amounts.values[source_rows] if amounts else None,
    )
    roles.reasons |= dict.fromkeys(answers, own_answers.REASON)
    roles.reasons |= weighting.reasons if weighting else {}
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
    keys = dependence.keys
    if count(dependence.groups) < 2:
        raise InputError(f"Every row has the same {listed(keys)}, so none can be held out to score.")
    inputs = [as_input(column, y) for column in roles.inputs]
    fields, values = [column.field for column in inputs], [column.values for column in inputs]
    prepared = Prepared(
        examples=Examples(fields, values, Classification(target), y, dependence.groups, weights, source_rows),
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
        warnings=_warnings(
            table,
            roles.inputs,
            None if amounts else target,
            dependence.warnings + (weighting.warnings if weighting else []),
        ),
        findings=[finding.what for finding in dependence.findings],
        fingerprint=dependence.fingerprint,
        doubts=doubts_of(roles, dependence, settings),
        weighting=weighting,
        audited=audited,
    )
    prepared = amounts.in_place_of_bands(prepared) if amounts else prepared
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


def _audited(table: Table, names: Sequence[str], kinds: Mapping[str, str], settings: Settings) -> list[Typed]:
    """Free text has no groups but its different values."""
    columns = table.only(list(map(table.position, dict.fromkeys(names))))
    return [
        anonymised(one if one.field.is_quantity else CategoryField.of(one.name, one.column.coded()).typed(one.column))
        for one in type_table(columns, kinds, settings.date_order)
    ]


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


def _warnings(table: Table, inputs: Sequence[Typed], target: CategoryField | None, others: Sequence[str]) -> list[str]:
    warnings = [*map(discreetly, table.origin.warnings), *(column.warning for column in inputs if column.warning)]
    if doubled := list(dict.fromkeys(table.origin.doubled.values())):
        warnings.append(f"More than one column is called {listed(doubled)}. They are told apart by their order.")
    warnings += others
    counts = zip(target.categories, target.counts, strict=True) if target else ()
    if rare := [label for label, rows in counts if rows < _FEW_ROWS_IN_A_CLASS]:
        warnings.append(f"Fewer than {_FEW_ROWS_IN_A_CLASS} rows say {listed(rare, 'or')}, too few to learn it well.")
    return warnings
