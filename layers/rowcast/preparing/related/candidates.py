"""The summaries worth making of each join, plainly named, the most promising first."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.category import CategoryField
from rowcast.columns.number import NumberField
from rowcast.limits import LEAST_HOLDERS
from rowcast.preparing import screening
from rowcast.preparing.related import menus
from rowcast.preparing.related.menus import SPARE, Item, Windows
from rowcast.preparing.related.profiles import Profile, bare, is_named_as_id, sampled
from rowcast.related.history import History
from rowcast.related.joining import View
from rowcast.related.keys import NONE, Keys
from rowcast.related.recipe import MAIN, Condition, Join, Operand, Summary, key_columns
from rowcast.related.summarising import Batch
from rowcast.tables.columns import Coded
from rowcast.tables.contacts import holds_contacts
from rowcast.tables.table import Table, name_key, name_words

_SKEW = 4  # A column is skewed if its upper half spans so many times the range of its lower half.
_MOST_COLUMNS, _CATEGORIES, _FEW_CATEGORIES, _PRODUCTS = 300, 6, 30, 3
_CROSSED = 6  # So many numbers are summarised under each condition.
_NEARLY_ALL, _LEAST_SUBSET = 0.98, 0.05
_QUANTITY = re.compile(r"quantity|qty|units|pieces|nights|hours|weight|menge|anzahl|cantidad")
_RATE = re.compile(r"(unit)?price|cost|rate|fee|score|mark|grade|preis|precio|prix")


class Candidate(NamedTuple):
    rank: float  # Where there is room for only some, the lowest are kept.
    summary: Summary


class _Measure(NamedTuple):
    words: str
    operands: list[Operand]
    is_skewed: bool = False


class _Subset(NamedTuple):
    """The events that meet a condition."""

    words: str
    where: Condition
    later: float  # Added to the ranks of its counts and shares.
    numbers_later: float  # And to those of its numbers.


@dataclass
class _Columns:
    numbers: list[_Measure] = field(default_factory=list)
    weighted: list[_Measure] = field(default_factory=list)
    subsets: list[_Subset] = field(default_factory=list)
    countable: list[_Measure] = field(default_factory=list)
    categories: list[_Measure] = field(default_factory=list)
    values: list[_Measure] = field(default_factory=list)


class Proposer:
    """Only rows that some main row may see are looked at, so later ones have no say in the recipe either."""

    def __init__(self, batch: Batch, tables: dict[str, Profile], unusable: Collection[tuple[str, str]]) -> None:
        self._batch, self._recipe, self._tables, self._unusable = batch, batch.linked.recipe, tables, unusable

    def candidates(self, index: int) -> Iterator[Candidate]:
        if self._recipe.joins[index].role == "events":
            yield from self._of_events(index, self._batch.history(index))
        elif self._recipe.anchor(index) is None:
            for place, one in enumerate(self._columns(self._batch.view, [index], None).values):
                yield _made(index, self._noun(index), Item(place / 20, "value", None, "{} in {table}"), one)

    def _of_events(self, index: int, history: History) -> Iterator[Candidate]:
        joins, noun = self._recipe.joins, self._noun(index)
        lookups = [at for at, one in enumerate(joins) if one.role == "lookup" and self._recipe.anchor(at) == index]
        most, only_exist = history.count().max(), self._is_dated_early(joins[index])
        columns = _Columns() if only_exist else self._columns(history.events, [index, *lookups], history)
        if most <= 1:
            yield from (_made(index, noun, one) for one in menus.of_single_rows(history.is_dated) if most)
            for place, one in enumerate(columns.values):
                yield _made(index, noun, Item(place / 20, "value", None, "{} in {table}"), one)
            return
        windows, period = menus.windows_of(history), joins[index].period
        has_days = not self._recipe.step and period in (None, "day")
        has_hours = joins[index].time in joins[index].fields and period is None
        yield from (_made(index, noun, item) for item in menus.of_rows(windows, has_days, has_hours))
        for place, one in enumerate(columns.numbers):
            items = menus.of_amount(windows, one.is_skewed)
            yield from (_made(index, noun, item, one, _later(place)) for item in items)
        for measures, menu in ((columns.weighted, menus.of_weighted), (columns.countable, menus.of_labels)):
            for place, one in enumerate(measures):
                yield from (_made(index, noun, item, one, _later(place)) for item in menu(windows))
        if history.is_dated:
            latest = Item(1.5 + 2 * windows.is_busy, "value", None, "latest {} of {table}")
            yield from (_made(index, noun, latest, one) for one in columns.categories)
        for subset in columns.subsets:
            yield from _of_subset(index, f"{noun} with {subset.words}", subset, columns.numbers, windows)

    def _columns(self, view: View, indices: list[int], history: History | None) -> _Columns:
        found = _Columns()
        for index in indices:
            join = self._recipe.joins[index]
            table, rows = self._tables[join.table], view.rows(index)
            own_keys = {name for one in self._recipe.joins if one.table == join.table for name in key_columns(one.key)}
            keys = {join.key, *(one.parent_key for one in self._recipe.joins if one.parent == index)}
            names = [
                name for name in table.table.names if name not in own_keys and name not in key_columns(join.time or "")
            ]
            names = sorted((name for name in names if (join.table, name) not in self._unusable), key=name_key)
            if not names or not (rows != NONE).any():
                continue
            for column in table.typed(rows[rows != NONE], names)[:_MOST_COLUMNS]:
                if not screening.useless(column):
                    operand = Operand(index, column.name)
                    self._sort(found, column, operand, is_named_as_id(column.name) or column.name in keys, history)
        amounts = [one for one in found.numbers if one.words == one.operands[0].column]
        quantities, rates = (
            [one for one in amounts if any(map(pattern.fullmatch, name_words(one.words)))]
            for pattern in (_QUANTITY, _RATE)
        )
        pairs = [(one, other) for one, other in product(quantities, rates) if one is not other][:_PRODUCTS]
        found.numbers[:0] = [
            _Measure(f"{one.words} times {rate.words}", one.operands + rate.operands, one.is_skewed or rate.is_skewed)
            for one, rate in pairs
        ]
        found.weighted = [_Measure(f"{rate.words} by {one.words}", one.operands + rate.operands) for one, rate in pairs]
        return found

    def _sort(self, found: _Columns, column: Typed, operand: Operand, is_id: bool, history: History | None) -> None:
        name, join = column.name, self._recipe.joins[operand.join]
        measure, dates = _Measure(name, [operand]), self._tables[join.table].dates
        if name in dates:
            join.fields[name] = bare(dates[name].field)
            found.values.append(_Measure(f"days since {name}" if self._recipe.as_of else f"year of {name}", [operand]))
            if history and history.is_dated:
                found.numbers.append(_Measure(f"days after {name}", [operand]))
        elif isinstance(column.field, NumberField) and not is_id:
            join.fields[name] = column.field
            above = _threshold(column.field)
            found.subsets += _extremes(column, operand, above, _later(len(found.numbers)))
            found.numbers.append(measure._replace(is_skewed=above is not None))
            found.values.append(measure)
        else:
            found.values.append(measure)
            repeats = column.column.different() < max(2, 0.999 * len(column.column))
            if history and column.field.kind != "text" and repeats:
                self._sort_labels(found, column, measure, history)

    def _sort_labels(self, found: _Columns, column: Typed, measure: _Measure, history: History) -> None:
        (operand,) = measure.operands
        for join, own in self._namesakes(column.name):
            where = Condition(operand=operand, same_as=(join, own))
            same = self._batch.under(history, where).count()
            if same.sum() > _NEARLY_ALL * history.count().sum():
                return  # It only repeats what the main row says.
            if np.mean(same > 0) > 1 - _NEARLY_ALL:
                found.subsets.append(_Subset(f"the same {own}", where, 0, 1))
        found.countable.append(measure)
        if subsets := self._by_category(column, operand, history):
            found.subsets += subsets
            found.categories += [measure] * (subsets[0].later < SPARE)

    def _namesakes(self, name: str) -> Iterator[tuple[int | None, str]]:
        """The columns of that name which a main row has, itself or by a lookup, as an offer has a category."""
        tables: dict[int | None, tuple[str, Table]] = {None: (MAIN, self._batch.main.table)}
        for at, join in enumerate(self._recipe.joins):
            if join.role == "lookup" and self._recipe.anchor(at) is None:
                tables[at] = join.table, self._tables[join.table].table
        for index, (own, table) in tables.items():
            names = (table.names[at] for at in table.matches(name))
            yield from ((index, one) for one in names if (own, one) not in self._unusable)

    def _by_category(self, column: Typed, operand: Operand, history: History) -> list[_Subset]:
        """A category is named only if the rows of five owners have it, or, where owners are few, of five main rows."""
        if not isinstance(column.field, CategoryField) or holds_contacts(
            column.name, column.column, ~column.values.blank()
        ):
            return []
        counts, categories = column.field.counts, column.field.categories[:_FEW_CATEGORIES]
        is_scattered = len(counts) > _FEW_CATEGORIES and sum(counts[:_CATEGORIES]) < 0.3 * sum(counts)
        places = sampled(np.arange(len(history.timeline.rows)), 100_000)
        codes, owners = history.events.take(places).keys(operand), history.timeline.codes[places]
        wanted = Keys.of(Coded.of(categories)).codes_in(self._batch.linked.table(operand.join).keys(operand.column))
        least = LEAST_HOLDERS if len(np.unique(owners)) >= 2 * LEAST_HOLDERS else 1
        subsets = []
        for place, (category, code) in enumerate(zip(categories, wanted.tolist(), strict=True)):
            if code != NONE and np.sum(codes == code) >= LEAST_HOLDERS and len(set(owners[codes == code])) >= least:
                later = SPARE if is_scattered or place >= _CATEGORIES else 0.5 + is_named_as_id(column.name) + place / 3
                where = Condition(operand=operand, category=category)
                is_lopsided = not _LEAST_SUBSET < counts[place] / sum(counts) < 1 - _LEAST_SUBSET
                numbers_later = later + (SPARE if is_lopsided else 1.5)
                subsets.append(_Subset(f"{column.name} {category[:40]}", where, later, numbers_later))
        return subsets

    def _is_dated_early(self, join: Join) -> bool:
        """Whether another join waits for the same rows to be complete. Until then, only that they exist is known."""
        complete = self._tables[join.table].time_column(is_lookup=False)
        return join.time != complete and any(
            (one.table, one.key, one.time) == (join.table, join.key, complete) for one in self._recipe.joins
        )

    def _noun(self, index: int) -> str:
        """The table's name, with what tells this join of it from the others."""
        join = self._recipe.joins[index]
        noun, alike = join.table.replace("_", " "), [one for one in self._recipe.joins if one.table == join.table]
        if any(one.parent_key != join.parent_key for one in alike):
            noun = f"{noun} by {' and '.join(key_columns(join.parent_key))}" if join.key else f"all {noun}"
        if any(one.parent_key == join.parent_key and one.key != join.key for one in alike):
            noun = f"{noun} as {' and '.join(key_columns(join.key))}"
        return f"{noun} dated by {join.time}" if self._is_dated_early(join) else noun


def _later(place: int) -> float:
    """Earlier columns go first, but in a wide table the last one's mean still goes before the first one's trend."""
    return float(np.tanh(place / 15)) * 1.5


def _of_subset(join: int, noun: str, subset: _Subset, numbers: list[_Measure], windows: Windows) -> Iterator[Candidate]:
    where = subset.where
    later = windows.is_busy * (where.category is not None)
    yield from (_made(join, noun, item, None, later + subset.later, where) for item in menus.of_condition(windows))
    for place, one in enumerate(numbers[:_CROSSED]):
        if where.operand not in one.operands:
            rank = 2 * later + subset.numbers_later + place / 5
            yield from (_made(join, noun, item, one, rank, where) for item in menus.of_amount_under_condition(windows))


def _made(
    join: int, noun: str, item: Item, of: _Measure | None = None, later: float = 0, where: Condition | None = None
) -> Candidate:
    given = {"name": item.name(noun, of.words if of else ""), "operands": of.operands if of else []}
    return Candidate(item.rank + later, Summary.model_validate(item._asdict() | given | {"join": join, "where": where}))


def _extremes(column: Typed, operand: Operand, above: float | None, later: float) -> Iterator[_Subset]:
    """The rows with any discount at all or with a long delay, and the refunds among amounts that are mostly paid."""
    assert isinstance(column.field, NumberField)
    if above is not None:
        where, is_any = Condition(operand=operand, above=above), above == column.field.quantiles[0]
        yield _Subset(f"{column.name} above {column.field.shown(above)}", where, later + (not is_any) / 2, SPARE + 1)
    if LEAST_HOLDERS <= np.sum(column.values.array < 0) < 0.2 * len(column.column):
        yield _Subset(f"{column.name} below 0", Condition(operand=operand, below=0), later + 1, SPARE + 1)


def _threshold(number: NumberField) -> float | None:
    """What marks out the high values of a skewed column: any discount at all, or a delay that one in five exceeds."""
    low, *_, high = quantiles = number.quantiles
    if high - quantiles[10] <= _SKEW * (quantiles[10] - low) or quantiles[16] == high or number.variety <= 2:
        return None
    return low if quantiles[6] == low else quantiles[16]
