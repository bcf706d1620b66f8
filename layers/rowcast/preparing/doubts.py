"""Readings of a table that its data cannot rule out. Training scores them too, so that the user can choose."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rowcast.columns.base import Typed
from rowcast.errors import listed, quoted
from rowcast.preparing import groups
from rowcast.preparing.dependence import Dependence
from rowcast.preparing.keys import named_groups
from rowcast.preparing.roles import Roles
from rowcast.settings import Settings
from rowcast.tables.columns import Integers


@dataclass(frozen=True)
class Doubt:
    """The words and settings are those of `report.Alternative`. The rest is how the examples would differ."""

    assumed: str
    otherwise: str
    action: str
    columns: list[str]
    settings: dict[str, Any]
    added: list[Typed] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    groups: Integers | None = None
    may_leak: bool = False  # Then the model's own score is the flattering one, and the headline gives both.

    def take(self, rows: Integers) -> "Doubt":
        added = [column.take(rows) for column in self.added]
        return replace(self, added=added, groups=None if self.groups is None else self.groups[rows])


def doubts_of(roles: Roles, dependence: Dependence, settings: Settings) -> list[Doubt]:
    doubts = []
    if not settings.independent_rows and (roles.doubtful_keys or dependence.findings):
        doubts.append(_independent(roles.doubtful_keys, dependence, settings))
    if later := roles.filled_later:
        assumed = f"{_named(later)} left out, being filled for one outcome only."
        doubts.append(_kept(later, assumed, "If that is known before the outcome", settings))
    if ids := roles.doubtful_ids:
        doubts.append(_kept(ids, f"{_named(ids)} left out as an id.", "If that is a measurement", settings))
    if not settings.group and not settings.independent_rows:
        possible = [column for column in (*dependence.categories, *roles.possible_keys) if len(roles.inputs) > 1]
        doubts += [_as_key(column, dependence) for column in possible[:1]]
    return doubts


def without_columns(names: list[str], settings: Settings, others: Sequence[Doubt] = ()) -> Doubt:
    """For columns that give the answer away, which a true rule does just as a leak does, and so does a key."""
    one = len(names) == 1
    as_key = ", or new rows will have other values in it" * any(doubt.removed == names for doubt in others)
    return Doubt(
        assumed=f"{listed(names)} nearly {'gives' if one else 'give'} the answer away.",
        otherwise=f"If {'it is' if one else 'they are'} only known after the outcome{as_key}",
        action=f"Train without {'it' if one else 'them'}",
        columns=names,
        settings={"exclude": [*settings.exclude, *names]},
        removed=names,
        may_leak=True,
    )


def _independent(keys: list[Typed], dependence: Dependence, settings: Settings) -> Doubt:
    said = [f"{quoted(column.name)} seems to say whose row it is." for column in keys]
    columns = [*(column.name for column in keys), *(name for one in dependence.findings for name in one.columns)]
    return Doubt(
        assumed=" ".join([*said, *(one.what for one in dependence.findings), "The score is for new ones."]),
        otherwise="If new rows will come from among the same customers, things or days",
        action="Treat the rows as independent",
        columns=list(dict.fromkeys(columns)),
        settings={"independent_rows": True} | (_types(keys, settings) if keys else {}),
        added=keys,
        groups=dependence.declared,
    )


def _kept(columns: list[Typed], assumed: str, otherwise: str, settings: Settings) -> Doubt:
    names = [column.name for column in columns]
    action = f"Train with {'it' if len(names) == 1 else 'them'}"
    return Doubt(assumed, otherwise, action, names, _types(columns, settings), added=columns)


def _as_key(column: Typed, dependence: Dependence) -> Doubt:
    own = named_groups(column)
    both = groups.joined(own, dependence.groups)
    return Doubt(
        assumed=f"{quoted(column.name)} is taken for a category, whose values new rows will share.",
        otherwise="If it says whose row it is, and new rows will have other values",
        action=f"Group the rows by {quoted(column.name)}",
        columns=[column.name],
        settings={"group": column.name},
        removed=[column.name],
        groups=both if groups.largest(both) <= groups.LARGEST_SHARE * len(both) else own,
    )


def _types(columns: Sequence[Typed], settings: Settings) -> dict[str, Any]:
    return {"types": settings.types | {column.name: column.field.kind for column in columns}}


def _named(columns: Sequence[Typed]) -> str:
    return f"{listed([column.name for column in columns])} {'was' if len(columns) == 1 else 'were'}"
