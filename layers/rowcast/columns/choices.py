"""Ticked choices, listed in one cell: "Email; Chat". Each choice counts by itself, so new combinations are known."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from rowcast.columns.base import Control, Conventions, Field, Slot, Typed
from rowcast.columns.sample import Sample
from rowcast.features.base import Feature
from rowcast.features.indicators import OneHot
from rowcast.features.numeric import Part
from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.cells import Cell, has_no_value, is_placeholder, label_key, tidy, written
from rowcast.tables.columns import Coded, Column, Floats, Mask
from rowcast.tables.contacts import has_contact
from rowcast.tables.values import BLANK, UNKNOWN, Bag, Values

# Not within brackets: "Social media (Facebook, Instagram)" is one choice.
_SEPARATORS = {mark: re.compile(rf"{re.escape(mark)}(?![^()]{{0,200}}\))") for mark in ";|\n,/+&"}
_LIST = re.compile(r"\[(.*)\]|\{(.*)\}", re.DOTALL)  # As programs and databases write one.
_MOST_CHOICES, _MOST_COLUMNS, _LEAST_COLUMNS, _MOST_OFFERED = 5000, 200, 30, 1000
_WORDS_OF_A_CLAUSE = 3


class ChoicesField(Field):
    precedence: ClassVar[int] = 15

    kind: str = "choices"
    separator: str = ";"
    choices: list[str] = []  # Those that five rows have, the commonest first.
    counts: list[int] = []

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        """Choices recur in different company, and lead some lists but not others. A town and its country do neither."""
        separator = _separator(sample)
        if sample.share([separator in written(cell) for cell in sample.cells]) < 0.05:
            return False
        lists = [_listed(cell, separator) for cell in sample.cells]
        keys = {tuple(map(label_key, listed)) for listed in lists}
        uses = Counter(choice for listed in keys for choice in set(listed))
        leading, following = {one for listed in keys for one in listed[:1]}, {o for listed in keys for o in listed[1:]}
        recurring = sample.share([all(uses[label_key(one)] > 1 for one in listed) for listed in lists])
        if recurring < 0.7 or len(leading & following) < max(2, 0.2 * len(following)):
            return False
        later = [one for listed in lists for one in listed[1:]]
        clauses = sum(one[0].islower() and len(one.split()) >= _WORDS_OF_A_CLAUSE for one in later)
        may_be_prose = separator == "," and len(keys) > 0.3 * sum(sample.counts)
        return not may_be_prose or clauses < len(later) / 2

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        separator, coded = _separator(sample), column.coded()
        spellings, rows = Counter[str](), Counter[str]()
        for cell, count in zip(coded.values, coded.counts().tolist(), strict=True):
            for text, choice in {label_key(one): one for one in _listed(cell, separator)}.items():
                spellings[choice] += count
                rows[text] += count
        usual = {label_key(choice): choice for choice, _ in reversed(spellings.most_common())}
        named = [(usual[text], count) for text, count in rows.most_common(_MOST_CHOICES) if count >= LEAST_HOLDERS]
        named = [(choice, count) for choice, count in named if not has_contact(choice)]
        return cls(
            name=sample.name,
            separator=separator,
            typical=named[0][0] if named else "",
            choices=[choice for choice, _ in named],
            counts=[count for _, count in named],
        ).typed(column)

    @property
    def width(self) -> int:
        return min(len(self.choices), _MOST_COLUMNS) + 1

    @property
    def may_be_key(self) -> bool:
        return False

    def features(self, slot: Slot) -> Sequence[Feature]:
        inputs, count = [slot.position], len(self.choices)
        own = min(count, _MOST_COLUMNS, max(_LEAST_COLUMNS, slot.most_columns))
        columns = [[item] for item in range(own)] + [[BLANK]] * (self.filled < 1)
        how_many = Part(inputs=inputs).standardised(slot.sample)
        features = [how_many, OneHot(inputs=inputs, count=count, columns=columns)]
        return [*features, slot.target_encoding(count)] if count > _LEAST_COLUMNS else features

    def read(self, column: Column) -> Values:
        coded = column.coded()
        ticked = list(map(self._ticked, coded.values))
        unknown = np.array([UNKNOWN in items for items in ticked], dtype=bool)[coded.codes]
        bag = Bag.of(sorted(set(items)) or [BLANK] for items in ticked).take(coded.codes)
        sizes = np.array(list(map(len, ticked)), dtype=np.float64)[coded.codes, None]
        return Values(coded, unknown if unknown.any() else None, bag, sizes)

    def ordinary(self, places: Floats) -> Values:
        if not self.choices:
            return super().ordinary(places)
        chosen = np.searchsorted(np.cumsum(self.counts), places * sum(self.counts))
        return self.read(Coded.of(self.choices[code] for code in chosen.tolist()))

    def unusual(self, values: Values) -> list[tuple[Mask, str]]:
        note = "has a choice that was seldom or never seen in training"
        return [] if values.unreadable is None else [(values.unreadable, note)]

    def control(self) -> Control:
        return {"categories": self.choices[:_MOST_OFFERED], "separator": self.separator}

    def reading(self, values: Values) -> str:
        assert values.bag
        return " and ".join(self.choices[item] for item in values.bag.items.tolist() if item >= 0)

    def _ticked(self, cell: Cell) -> list[int]:
        items: list[int] = []
        for choice in _listed(cell, self.separator):
            found = [self._items.get(label_key(choice), UNKNOWN)]
            for separator in _SEPARATORS:  # Another file, or a person, may part the choices in another way.
                if found == [UNKNOWN] and separator in choice:
                    found = [self._items.get(label_key(one), UNKNOWN) for one in _listed(choice, separator)]
                    found = found if set(found) - {UNKNOWN} else [UNKNOWN]
            items += [item for item in found if item == UNKNOWN or item not in items]
        return [] if items == [UNKNOWN] and is_placeholder(cell) else items

    @cached_property
    def _items(self) -> dict[str, int]:
        return {label_key(choice): item for item, choice in enumerate(self.choices)}


def _listed(cell: Cell, separator: str) -> list[str]:
    text = written(cell).strip()
    if inner := _LIST.fullmatch(text):
        text = inner[1] or inner[2] or ""
    pieces = [text] if is_placeholder(text) else _SEPARATORS[separator].split(text)
    choices = (tidy(piece).strip("\"'") for piece in pieces)
    return [choice for choice in choices if not has_no_value(choice)]


def _separator(sample: Sample) -> str:
    """The first mark that is about as common as any: between semicolons, a comma is part of a choice."""
    texts = list(map(written, sample.cells))
    cells = {
        mark: sum(mark in text and bool(found.search(text)) for text in texts) for mark, found in _SEPARATORS.items()
    }
    return next(mark for mark, count in cells.items() if count >= max(cells.values()) / 3)
