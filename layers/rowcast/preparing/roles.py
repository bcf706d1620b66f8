"""What each column of a table is: an input, a key, a row id, or something that new rows will not have."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from rowcast.columns.base import Typed
from rowcast.columns.category import CategoryField
from rowcast.errors import InputError, quoted
from rowcast.features.trend import counts_periods
from rowcast.messages import Message, Setting
from rowcast.preparing import screening
from rowcast.preparing.agreement import disorder
from rowcast.preparing.keys import judge_key
from rowcast.preparing.privacy import too_private
from rowcast.tables.columns import Floats, Integers

_TELLS_THE_LABEL = 0.7  # The disorder below which leaving a column out may have cost something.


@dataclass
class Roles:
    inputs: list[Typed] = field(default_factory=list)
    keys: list[Typed] = field(default_factory=list)
    ids: list[Typed] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)  # Why a column is no input, by its name.
    # The calls that the data could not settle:
    doubtful_keys: list[Typed] = field(default_factory=list)  # Among the keys.
    doubtful_ids: list[Typed] = field(default_factory=list)  # Among the ids.
    possible_keys: list[Typed] = field(default_factory=list)  # Among the inputs.
    filled_later: list[Typed] = field(default_factory=list)


def assign_roles(
    columns: Sequence[Typed],
    target: CategoryField,
    y: Integers,
    *,
    excluded: Collection[str],
    group: Collection[str],
    kept: Collection[str],
    nameless: Collection[str],
    amounts: Floats | None = None,
) -> Roles:
    """`excluded`, `group` and `kept` are the names that the user gave, and that no screening overrules.

    Where the target is an amount, `target` and `y` are its bands.
    """
    roles = Roles(reasons=dict.fromkeys(excluded, "you left it out"))
    for column in columns:
        if column.name in group:
            roles.keys.insert(0, column)
        elif column.name in excluded:
            continue
        elif column.name in kept and screening.is_misread(column):
            raise InputError(
                f"No cell of column {quoted(column.name)} is a {column.field.kind}. Give it another kind with ",
                Setting("types"),
                ", or leave it out with ",
                Setting("exclude", [*excluded, column.name]),
                ".",
            )
        elif reason := (
            screening.useless(column)
            or (
                column.name not in kept
                and _screened(column, columns, target, y, amounts, column.name in nameless, roles)
            )
            or too_private(column, y, column.name in kept)
        ):
            roles.reasons[column.name] = reason
        else:
            roles.inputs.append(column)
    roles.reasons |= dict.fromkeys((column.name for column in roles.keys), _WHY_KEY)
    return roles


_WHY_KEY = "it says whose row it is, which tells nothing about new ones"


def _screened(
    column: Typed,
    columns: Sequence[Typed],
    target: CategoryField,
    y: Integers,
    amounts: Floats | None,
    nameless: bool,
    roles: Roles,
) -> str | None:
    """Why the column is no input, if it is none. It is added to the lists of `roles` that it belongs in."""
    may_be_trend = amounts is not None and column.field.is_quantity and counts_periods(column.name)
    if not may_be_trend and (row_id := screening.judge_row_id(column, nameless)):
        roles.ids.append(column)
        if row_id == "likely" and disorder(column.values.array, y) < _TELLS_THE_LABEL:
            roles.doubtful_ids.append(column)
        return "it is different in every row, like an id, so it says nothing about new rows"
    if screening.copies_label(column, target, y) if amounts is None else screening.copies_amounts(column, amounts):
        return f"it is a copy of {quoted(target.name)}, which new rows will not have"
    if outcome := screening.filled_only_for(column, target, y):
        roles.filled_later.append(column)
        return Message(
            f"it is filled only for {quoted(outcome)}, so it seems to be written after the outcome; if it is known "
            "before, keep it with ",
            Setting("types", {column.name: column.field.kind}),
        )
    verdict = judge_key(column, columns, y)
    if verdict == "possible":
        roles.possible_keys.append(column)
    elif verdict:
        roles.keys.append(column)
        if verdict == "inferred":
            roles.doubtful_keys.append(column)
        return _WHY_KEY
    return None
