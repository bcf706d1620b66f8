"""Finding how tables join, from their values and names, where the user has not said."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rowcast.errors import InputError, listed, quoted
from rowcast.messages import Setting
from rowcast.preparing.related.matching import are_roles, decides, judge
from rowcast.preparing.related.profiles import Profile, bare, is_named_as_id
from rowcast.preparing.related.times import period_of
from rowcast.related.keys import NONE
from rowcast.related.recipe import AND, MAIN, Join, Recipe, key_columns
from rowcast.tables.table import Table, name_key

_DEPTH, _JOINS_A_TABLE = 3, 3
_BUSY = 2000  # Rows for each key, from which a second key has a state of its own, such as a congested airport.
_FEW_KEYS = 5  # So few are learned as categories, and looking them up adds nothing.
_ROWS_OF_A_PART = 5  # With so many rows for each value, a column may be only a part of the key.
_UNDATED = "none"


class _Link(NamedTuple):
    """A way in which a table might join."""

    parent: int | None
    parent_key: str
    key: str
    is_sure: bool = True
    score: float = 0
    time: str | None = None  # As the user gave it.


class Joiner:
    def __init__(self, main: Profile, tables: Mapping[str, Profile], unusable: Sequence[str]) -> None:
        """`unusable` are the main table's columns that new rows will not have."""
        self._main, self._tables, self._unusable = main, tables, unusable
        self.recipe = Recipe(joins=[])
        self._links: dict[tuple[str, int | None], list[_Link]] = {}

    def join_all(self, given: Sequence[str]) -> Recipe:
        """The surest join first, then the surest of what is left, which may now join the table that was added."""
        told = [self._parsed(text) for text in given]
        waiting = [name for name in self._tables if name not in {one[0] for one in told}]
        while True:
            if ready := next((one for one in told if one[2] is None or self._index(one[2]) is not None), None):
                told.remove(ready)
                table, key, parent, parent_key, time = ready
                self._add(table, _Link(self._index(parent), parent_key, key, time=time))
                continue
            found = [(name, link) for name in waiting for link in self._links_of(name)]
            if not found:
                break
            name, best = max(found, key=lambda one: self._rank(*one))
            waiting.remove(name)
            for link in self._in_full(name, best):
                self._add(name, link)
            created = self._tables[name].creation_column()
            if created and best.parent is None and not self._tables[name].is_unique(best.key):
                self._add(name, best._replace(time=created))
        for name in waiting:
            if self._is_series(self._tables[name]):
                self._add(name, _Link(None, "", ""))
        if told:
            raise InputError(
                f"{quoted(told[0][2])} is not itself joined to the main table. Add its ", Setting("join"), "."
            )
        return self.recipe

    @staticmethod
    def _is_series(table: Profile) -> bool:
        """One row for each time and no key, as with exchange rates."""
        time = table.time_column(is_lookup=False)
        if time is None or any(
            is_named_as_id(name) or kind not in ("number", "date")
            for name, kind in table.kinds.items()
            if table.column(name).different() > 2 * _FEW_KEYS
        ):
            return False
        return len(table.keys(time).values) == table.table.rows

    def _rank(self, name: str, link: _Link) -> tuple[bool, int, float]:
        """An order's undated lines must hang from the order, which has the date, even if they name the customer."""
        table = self._tables[name]
        needs_a_date = not table.dates and not table.is_unique(link.key)
        if not table.is_unique(link.key) and self._role(table, link) == "lookup":
            return False, -1, link.score
        if link.parent is None:
            return link.is_sure, 1 if needs_a_date else 3, link.score
        return link.is_sure, 2 if self.recipe.is_dated(link.parent) else 0, link.score

    def _in_full(self, name: str, best: _Link) -> list[_Link]:
        """A price list may need both the store and the item, and the sales of that pair say more than the item's."""
        table, parent, further = self._tables[name], self._profile(best.parent), self._further(name, best)
        theirs = parent.keys(best.parent_key)
        if further or table.is_unique(best.key) or len(theirs.codes) < _ROWS_OF_A_PART * len(theirs.values):
            return [best, *further]
        for key in (key for key in table.possible_keys if key != best.key):
            for own in (parent.table.names[at] for at in parent.table.matches(key)):
                if own in (best.parent_key, *self._unusable) or decides(table.keys(best.key), table.keys(key)):
                    continue
                pair = best._replace(parent_key=best.parent_key + AND + own, key=best.key + AND + key)
                if np.mean(parent.keys(pair.parent_key).codes_in(table.keys(pair.key)) != NONE) >= 0.5:
                    if table.is_unique(pair.key) and not table.is_dated:
                        return [pair]
                    if table.is_dated and best.parent is None:
                        return [pair, best]
        return [best]

    def _further(self, name: str, best: _Link) -> list[_Link]:
        """A flight has two airports, and earlier departures from its airport as well as by its plane."""
        if best.parent is not None:
            return []
        table, keys = self._tables[name], self._main.keys(best.parent_key)
        others = sorted((one for one in self._links[name, None] if one != best), key=lambda one: -one.score)
        if roles := [one for one in others if self._is_role(table, one, best)]:
            return roles[: _JOINS_A_TABLE - 1]
        if table.is_unique(best.key) or not table.is_dated or len(keys.values) >= 0.9 * len(keys.codes):
            return []
        others = [one for one in others if one.key != best.key and one.parent_key != best.parent_key]
        others = [one for one in others if name_key(one.key) == name_key(one.parent_key)]
        busy = [one for one in others if np.mean(table.keys(one.key).counts()) >= _BUSY]
        return [*busy[: _JOINS_A_TABLE - 1], _Link(None, "", "")] if busy else []  # Then the whole table has a state.

    def _is_role(self, table: Profile, one: _Link, best: _Link) -> bool:
        """The same join but for one side's column: a match's away team, or a payment's receiver."""
        if (best.is_sure and not one.is_sure) or len(self._main.keys(one.parent_key).values) <= _FEW_KEYS:
            return False
        if one.key == best.key:
            return are_roles(self._main, one.parent_key, best.parent_key)
        is_other_side = one.parent_key == best.parent_key and not table.is_unique(best.key)
        return is_other_side and are_roles(table, one.key, best.key)

    def _links_of(self, name: str) -> Iterator[_Link]:
        for parent in (None, *range(len(self.recipe.joins))):
            if (name, parent) not in self._links:
                deep = len(self.recipe.lineage(parent)) >= _DEPTH
                self._links[name, parent] = [] if deep else list(self._possible(self._tables[name], parent))
            yield from self._links[name, parent]

    def _possible(self, table: Profile, index: int | None) -> Iterator[_Link]:
        parent = self._profile(index)
        taken = self._unusable if index is None else [one.key for one in self.recipe.joins if one.table == parent.name]
        for parent_key in (name for name in parent.possible_keys if name not in taken):
            for key in table.possible_keys:
                if judged := judge(parent, parent_key, table, key):
                    link = _Link(index, parent_key, key, *judged)
                    if (index is None or link.is_sure) and self._role(table, link):
                        yield link

    def _role(self, table: Profile, link: _Link) -> str | None:
        """None where the rows could be given to no one main row, as with a product's reviews under order lines."""
        is_unique = table.is_unique(link.key)
        is_dated = self._time(table, link, is_unique) is not None
        if is_unique and not is_dated:
            return "lookup"
        above = [at for at in self.recipe.lineage(link.parent) if self.recipe.joins[at].role == "events"]
        if not above:
            return "events"
        parent = self._profile(link.parent)
        if above[0] == link.parent and decides(
            parent.keys(link.parent_key), parent.keys(self.recipe.joins[above[0]].key)
        ):
            return "events"
        return "lookup" if is_dated else None

    def _time(self, table: Profile, link: _Link, is_unique: bool) -> str | None:
        if link.time is None and not table.dates and link.parent is not None and self.recipe.is_dated(link.parent):
            return None  # An order's date is better than a year among its lines.
        return table.time_column(is_unique) if link.time is None else link.time or None

    def _add(self, name: str, link: _Link) -> None:
        table = self._tables[name]
        if not (role := self._role(table, link)):
            raise InputError(
                f"Several rows of {quoted(name)} share a {quoted(link.key)}, and so do rows of different owners in "
                f"{quoted(self._profile(link.parent).name)}. Give one row for each, or another ",
                Setting("join"),
                ".",
            )
        join = Join.model_validate({"table": name, "role": role, **link._asdict()})
        time = self._time(table, link, table.is_unique(link.key))
        if time and time != table.numbered_time:
            dates = table.dates.get(time) or table.date_field(time)
            if dates.values.missing().all():
                raise InputError(
                    f"Column {quoted(time)} of {quoted(name)} holds no dates. Change ", Setting("join"), "."
                )
            join.fields, join.period = {time: bare(dates.field)}, period_of(time, dates.values.array, role == "events")
        join.time = time
        self.recipe.joins.append(join)

    def _profile(self, index: int | None) -> Profile:
        return self._main if index is None else self._tables[self.recipe.joins[index].table]

    def _index(self, table: str | None) -> int | None:
        return next((at for at, join in enumerate(self.recipe.joins) if join.table == table), None)

    def _parsed(self, text: str) -> tuple[str, str, str | None, str, str | None]:
        """From TABLE.KEY=PARENT.KEY@TIME. The time is None if it is to be found, and empty if there is to be none."""
        left, equals, right = text.partition("=")
        right, at, time = right.rpartition("@") if "@" in right else (right, "", "")
        if not equals:
            raise _miswritten(text, self._tables)
        (table, key), (parent, parent_key) = sorted(
            (self._column(side.strip(), text) for side in (left, right)), key=lambda side: side[0] is None
        )
        if (
            table is None
            or table == parent
            or len(key_columns(key)) != len(key_columns(parent_key))
            or (parent and not key)
        ):
            raise _miswritten(text, self._tables)
        own, time = self._tables[table].table, time.strip()
        if at and time == _UNDATED and not own.matches(time):
            time = ""
        elif at:
            time = _columns_named(own, time)
            self._tables[table].date_by(time)
        return table, key, parent, parent_key, time if at else None

    def _column(self, side: str, text: str) -> tuple[str | None, str]:
        tables = [*self._tables.items(), (MAIN, self._main), (self._main.name, self._main)]
        for name, profile in sorted(tables, key=lambda one: -len(one[0])):
            if name_key(side[: len(name) + 1]) == name_key(f"{name}."):
                return None if profile is self._main else name, _columns_named(profile.table, side[len(name) + 1 :])
        raise _miswritten(text, self._tables)


def _columns_named(table: Table, text: str) -> str:
    """One column, or several with + between them."""
    parts = [text] if table.matches(text) else filter(None, text.split("+"))
    return AND.join(table.names[table.position(part.strip())] for part in parts)


def as_setting(recipe: Recipe, join: Join) -> str:
    """What a user would give to get this very join."""
    parent = MAIN if join.parent is None else recipe.joins[join.parent].table
    return f"{join.table}.{join.key}={parent}.{join.parent_key}@{join.time or _UNDATED}".replace(AND, "+")


def _miswritten(text: str, tables: Mapping[str, Profile]) -> InputError:
    return InputError(
        f"{quoted(text)} is no join of two of the tables {listed([MAIN, *tables], most=12)}. Write it like ",
        Setting("join", [f"{next(iter(tables), 'orders')}.customer={MAIN}.id"]),
        ".",
    )
