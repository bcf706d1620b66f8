"""The steps from a main table and related ones to examples, with the recipe that made their columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rowcast.columns.number import NumberField
from rowcast.errors import InputError, listed, quoted
from rowcast.messages import Message, Setting
from rowcast.model.report import JoinUse
from rowcast.preparing.examples import Prepared
from rowcast.preparing.keys import is_shared
from rowcast.preparing.related.as_of import as_of_column, as_of_reader, find_numbered_times
from rowcast.preparing.related.candidates import Proposer
from rowcast.preparing.related.choosing import Choice, Search
from rowcast.preparing.related.joins import Joiner, as_setting
from rowcast.preparing.related.profiles import Profile
from rowcast.preparing.steps import prepare
from rowcast.related import freshness
from rowcast.related.joining import Linked
from rowcast.related.keys import NONE
from rowcast.related.recipe import AND, MAIN, Recipe
from rowcast.related.sources import stem
from rowcast.related.summarising import Batch
from rowcast.settings import Settings
from rowcast.tables.table import Table, name_key

_LEAST_OWNERS = 20


def prepare_related(table: Table, related: Mapping[str, Table], settings: Settings, search: Search) -> Prepared:
    """As `prepare`, which it is if there are no related tables. `search` finds further summaries that help."""
    if not related:
        if given := [name for name in ("as_of", "join") if getattr(settings, name)]:
            raise InputError(Setting(given[0]), " is for related tables. Add them with ", Setting("related"), ".")
        return prepare(table, settings)
    if not table.rows or not table.names:
        return prepare(table, settings)
    if empty := [name for name, one in related.items() if not one.rows]:
        raise InputError(
            f"The related table {listed(empty)} has no rows to learn from. Export it again, or leave it out."
        )
    target = table.names[-1 if settings.target is None else table.position(settings.target)]
    main = Profile(table.origin.sheet or stem(table.origin.name.strip('"')), table, settings.date_order)
    tables = {name: Profile(name, one, settings.date_order) for name, one in related.items()}
    as_of = as_of_column(main, settings.as_of, target)
    step = find_numbered_times(main, as_of, list(tables.values())) if as_of and as_of != target else None
    recipe = Joiner(main, tables, [target]).join_all([text for text in settings.join if text.strip()])
    warnings = [warning for one in related.values() for warning in one.origin.warnings]
    warnings += _unjoined(recipe, list(tables))
    if as_of and step and any(join.time for join in recipe.joins):
        recipe.as_of, recipe.step = NumberField(name=as_of), step
    else:
        recipe.as_of = as_of_reader(main, recipe, as_of, target)
    batch = Batch(Linked(recipe, tables), main, recipe.as_of is not None)

    excluded = {
        name: found for name in settings.exclude if not table.matches(name) and (found := _column(name, tables))
    }
    answers = [  # In dated events they are earlier outcomes, which are fair to use.
        (join.table, tables[join.table].table.names[at])
        for index, join in enumerate(recipe.joins)
        if not recipe.is_dated(index) or tables[join.table].is_unique(join.key)
        for at in tables[join.table].table.matches(target)
    ]
    counters = [(name, column) for name, one in tables.items() for column in one.counters or ()]  # May lie ahead.
    proposer = Proposer(batch, tables, {*excluded.values(), *answers, *counters, *_withheld(table, target, settings)})
    choice = Choice(batch, proposer, is_classic=settings.chosen_method == "classic")
    group = settings.group or (None if settings.independent_rows else _owner(main, recipe, settings))
    settings = settings.model_copy(
        update={"target": target, "group": group, "exclude": [one for one in settings.exclude if one not in excluded]}
    )
    prepared = _prepared(choice, list(tables), settings)
    if choice.drop_comparisons({one.name for one in prepared.excluded} - set(prepared.keys)):
        prepared = _prepared(choice, list(tables), settings)
    if choice.extend(search, prepared.examples, settings.exclude):
        prepared = _prepared(choice, list(tables), settings)
    recipe.summaries = choice.summaries
    warnings += [*freshness.warnings_on(batch), *_undated(recipe)]
    for index, join in enumerate(recipe.joins):
        join.coverage = freshness.coverage_of(batch, index) if join.role == "events" else None
    joins = [_described(batch, index) for index in range(len(recipe.joins))]
    return replace(prepared, recipe=recipe, joins=joins, warnings=[*dict.fromkeys(warnings), *prepared.warnings])


def _withheld(table: Table, target: str, settings: Settings) -> list[tuple[str, str]]:
    """The main table's columns that no summary may read."""
    return [(MAIN, table.names[at]) for name in (target, *settings.exclude) for at in table.matches(name)]


def _prepared(choice: Choice, tables: Sequence[str], settings: Settings) -> Prepared:
    wide, nouns = choice.widened(), list(map(name_key, tables))

    def applies(name: str) -> bool:
        """A summary that an earlier training made, and this one does not, is no mistake in a setting."""
        words = f" {name_key(name).replace(',', '')} "
        return bool(wide.matches(name)) or not any(f" {noun} " in words for noun in nouns)

    changes = {
        "exclude": list(filter(applies, settings.exclude)),
        "types": {name: kind for name, kind in settings.types.items() if applies(name)},
    }
    figures = [one.name for one in choice.summaries if one.statistic != "value"]
    return prepare(wide, settings.model_copy(update=changes), figures)


def _unjoined(recipe: Recipe, names: Sequence[str]) -> list[str]:
    if not (left := [name for name in names if name not in {join.table for join in recipe.joins}]):
        return []
    remedy = "Say how it joins, like ", Setting("join", [f"{left[0]}.customer={MAIN}.id"]), "."
    fault = f"No column of {listed(left, 'or')} holds the keys of another table"
    if not recipe.joins:
        raise InputError(f"{fault}. ", *remedy)
    return [Message(f"{fault}, so it was not used. ", *remedy)]


def _column(name: str, tables: Mapping[str, Profile]) -> tuple[str, str] | None:
    """The related column that "orders.status" stands for."""
    for own, profile in tables.items():
        if name.startswith(f"{own}.") and (found := profile.table.matches(name[len(own) + 1 :])):
            return own, profile.table.names[found[0]]
    return None


def _undated(recipe: Recipe) -> Iterator[str]:
    for index, join in enumerate(recipe.joins):
        if join.role == "events" and not recipe.is_dated(index):
            yield (
                f"{quoted(join.table)} has no dates, so all its rows count. If some were written after the outcome, "
                "the score is too good to be true: add the date of each row."
            )


def _owner(main: Profile, recipe: Recipe, settings: Settings) -> str | None:
    """A key with several rows, such as a household: they share their history, so they must share a fold."""
    names = {join.parent_key for join in recipe.joins if join.parent is None and join.role == "events"}
    names &= set(main.table.names)
    sizes = {name: len(main.keys(name).values) for name in sorted(names - {*settings.types, settings.weight})}
    owners = [name for name, size in sizes.items() if _LEAST_OWNERS <= size < np.sum(main.keys(name).codes != NONE)]
    typed = main.typed(np.arange(main.table.rows), owners)
    return max((one.name for one in typed if not is_shared(one)), key=sizes.__getitem__, default=None)


def _described(batch: Batch, index: int) -> JoinUse:
    recipe = batch.linked.recipe
    join, anchor = recipe.joins[index], recipe.anchor(index)
    if join.role == "events":
        found = batch.history(index).count() > 0
    else:
        found = (batch.view if anchor is None else batch.history(anchor).events).rows(index) != NONE
    return JoinUse(
        table=join.table,
        key=join.key.replace(AND, "+"),
        parent=MAIN if join.parent is None else recipe.joins[join.parent].table,
        parent_key=join.parent_key.replace(AND, "+"),
        role=join.role,
        time=join.time and join.time.replace(AND, "+"),
        match_rate=round(float(found.mean()), 3) if len(found) else 0,
        setting=as_setting(recipe, join),
    )
