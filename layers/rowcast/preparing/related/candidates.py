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
from rowcast.preparing.related.menus import Item
from rowcast.preparing.related.profiles import Profile, bare, is_named_as_id, sampled
from rowcast.related.history import History
from rowcast.related.joining import View
from rowcast.related.keys import NONE, Keys
from rowcast.related.recipe import Operand, Summary, key_columns
from rowcast.related.summarising import Batch
from rowcast.tables.columns import Coded
from rowcast.tables.contacts import holds_contacts
from rowcast.tables.table import name_words

_SKEW = 4  # A column is skewed if its upper half spans so many times the range of its lower half.
_MOST_COLUMNS, _CATEGORIES, _FEW_CATEGORIES, _PRODUCTS = 30, 6, 30, 3
_QUANTITY = re.compile(r"quantity|qty|units|pieces|nights|hours|weight|menge|anzahl|cantidad")
_RATE = re.compile(r"(unit)?price|cost|rate|fee|score|mark|grade|preis|precio|prix")


class Candidate(NamedTuple):
    rank: float  # Where there is room for only some, the lowest are kept.
    summary: Summary


class _Measure(NamedTuple):
    words: str
    operands: list[Operand]
    category: str | None = None
    above: float | None = None
    is_skewed: bool = False


@dataclass
class _Columns:
    numbers: list[_Measure] = field(default_factory=list)
    shares: list[list[_Measure]] = field(default_factory=list)  # By column, the commonest category first.
    highs: list[_Measure] = field(default_factory=list)
    countable: list[_Measure] = field(default_factory=list)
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
        columns, most = self._columns(history.events, [index, *lookups], history), history.count().max()
        if most <= 1:
            yield from (_made(index, noun, one) for one in menus.of_single_rows(history.is_dated) if most)
            for place, one in enumerate(columns.values):
                yield _made(index, noun, Item(place / 20, "value", None, "{} in {table}"), one)
            return
        windows = menus.windows_of(history)
        yield from (_made(index, noun, item) for item in menus.of_rows(windows))
        for measures, menu in (
            (columns.numbers, menus.of_amount),
            (columns.highs, menus.of_condition),
            (columns.countable, menus.of_labels),
        ):
            for place, one in enumerate(measures):
                yield from (_made(index, noun, item, one, place / 10) for item in menu(windows, one.is_skewed))
        for place, one in (each for shares in columns.shares for each in enumerate(shares)):
            yield from (
                _made(index, noun, item, one, 0.5 + windows.is_busy + place / 3)
                for item in menus.of_condition(windows, False)
            )
            if history.is_dated and not place:
                latest = _Measure(one.operands[0].column, one.operands)
                yield _made(index, noun, Item(1.5, "value", None, "latest {} of {table}"), latest)

    def _columns(self, view: View, indices: list[int], history: History | None) -> _Columns:
        found = _Columns()
        for index in indices:
            join = self._recipe.joins[index]
            table, rows = self._tables[join.table], view.rows(index)
            own_keys = {name for one in self._recipe.joins if one.table == join.table for name in key_columns(one.key)}
            keys = {join.key, *(one.parent_key for one in self._recipe.joins if one.parent == index)}
            names = [name for name in table.table.names if name not in own_keys and name != join.time]
            names = [name for name in names if (join.table, name) not in self._unusable]
            if not names or not (rows != NONE).any():
                continue
            for column in table.typed(rows[rows != NONE], names)[: _MOST_COLUMNS * (1 if history else 10)]:
                if not screening.useless(column):
                    operand = Operand(index, column.name)
                    self._sort(found, column, operand, is_named_as_id(column.name) or column.name in keys, history)
        amounts = [one for one in found.numbers if one.words == one.operands[0].column]
        quantities, rates = (
            [one for one in amounts if any(map(pattern.fullmatch, name_words(one.words)))]
            for pattern in (_QUANTITY, _RATE)
        )
        products = [
            _Measure(
                f"{one.words} times {other.words}",
                one.operands + other.operands,
                is_skewed=one.is_skewed or other.is_skewed,
            )
            for one, other in product(quantities, rates)
            if one is not other
        ]
        found.numbers = products[:_PRODUCTS] + found.numbers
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
            found.numbers.append(measure._replace(is_skewed=(above := _threshold(column.field)) is not None))
            if above is not None:
                found.highs.append(_Measure(f"{name} above {column.field.shown(above)}", [operand], above=above))
            found.values.append(measure)
        else:
            found.values.append(measure)
            if (
                history
                and column.field.kind != "text"
                and column.column.different() < max(2, 0.999 * len(column.column))
            ):
                found.countable.append(measure)
                found.shares.append(self._shares(column, operand, history))

    def _shares(self, column: Typed, operand: Operand, history: History) -> list[_Measure]:
        """A category is named only if the rows of five owners have it, or, where owners are few, of five main rows."""
        if not isinstance(column.field, CategoryField) or holds_contacts(
            column.name, column.column, ~column.values.blank()
        ):
            return []
        counts = column.field.counts
        if len(counts) > _FEW_CATEGORIES and sum(counts[:_CATEGORIES]) < 0.3 * sum(counts):
            return []
        categories = column.field.categories[:_CATEGORIES]
        places = sampled(np.arange(len(history.owners)), 100_000)
        codes, owners = history.events.take(places).keys(operand), history.owners[places]
        wanted = Keys.of(Coded.of(categories)).codes_in(self._batch.linked.table(operand.join).keys(operand.column))
        least = LEAST_HOLDERS if len(np.unique(owners)) >= 2 * LEAST_HOLDERS else 1
        return [
            _Measure(f"{column.name} {category[:40]}", [operand], category)
            for category, code in zip(categories, wanted.tolist(), strict=True)
            if code != NONE
            and np.sum(codes == code) >= LEAST_HOLDERS
            and len(np.unique(owners[codes == code])) >= least
        ]

    def _noun(self, index: int) -> str:
        join = self._recipe.joins[index]
        noun = join.table.replace("_", " ")
        if sum(one.table == join.table for one in self._recipe.joins) == 1:
            return noun
        return f"{noun} by {' and '.join(key_columns(join.parent_key))}" if join.key else f"all {noun}"


def _made(join: int, noun: str, item: Item, of: _Measure | None = None, later: float = 0) -> Candidate:
    given = {"name": item.name(noun, of.words if of else ""), "join": join} | (of._asdict() if of else {})
    return Candidate(item.rank + later, Summary.model_validate(item._asdict() | given))


def _threshold(number: NumberField) -> float | None:
    """What marks out the high values of a skewed column: any discount at all, or a delay that one in five exceeds."""
    low, *_, high = quantiles = number.quantiles
    if high - quantiles[10] <= _SKEW * (quantiles[10] - low) or quantiles[16] == high or number.variety <= 2:
        return None
    return low if quantiles[6] == low else quantiles[16]
