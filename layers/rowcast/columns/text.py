"""Free text. Most is learned from it by `features.text.TextScores`, which takes all of a table's texts together."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from rowcast.columns.base import Conventions, Field, Slot, Typed
from rowcast.columns.sample import Sample
from rowcast.features.base import Feature
from rowcast.features.indicators import OneHot
from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.cells import Cell, has_no_value, tidy
from rowcast.tables.columns import Coded, Column, Floats, Mask
from rowcast.tables.contacts import without_contacts
from rowcast.tables.parsing.words import tokens_of, words_of
from rowcast.tables.values import BLANK, UNKNOWN, Bag, Values

_VOCABULARY, _COUNTED_CELLS = 30_000, 100_000
_MOST_COLUMNS = 100
_SELDOM_BLANK = 0.05  # Of the training rows.
# Each `strange_below` that is tried, and the share of the training rows that it may mark. The first marks all.
_STRANGENESS = (2.0, 0.02), (0.7, 0.1)


class TextField(Field):
    precedence: ClassVar[int] = 10

    kind: str = "text"
    vocabulary: list[str] = []  # The commonest first.
    expects_text: bool = False  # Whether nearly every cell was filled.
    # A text with no word from the vocabulary is unusual, if under this share of its letter pairs occur there.
    strange_below: float = 0

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        cells = sample.cells
        varied = len(cells) > max(15, 0.3 * sum(sample.counts)) or len(cells) > 300
        return varied and not sample.quantities and sum(map(_is_prose, cells[:200])) > len(cells[:200]) / 3

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        cells = column.coded().values[:_COUNTED_CELLS]
        uses = Counter(word for cell in cells for word in words_of(without_contacts(tidy(cell))))
        vocabulary = [word for word, count in uses.most_common(_VOCABULARY) if count >= LEAST_HOLDERS]
        field = cls(name=sample.name, vocabulary=vocabulary)
        typed = field.typed(column)
        field.expects_text = 1 - field.filled < _SELDOM_BLANK
        familiar, filled = field._familiarity(typed.values), field.filled * len(column)
        field.strange_below = next(
            (below for below, most in _STRANGENESS if np.sum(familiar < below) < most * filled), 0
        )
        return typed

    @property
    def width(self) -> int:
        return 60

    def features(self, slot: Slot) -> Sequence[Feature]:
        """The commonest words, for learners that can see one matter only together with another column."""
        own = min(len(self.vocabulary), _MOST_COLUMNS, slot.most_columns, slot.rows // 20)
        columns = [[item] for item in (*range(own), BLANK)]
        return [OneHot(inputs=[slot.position], count=len(self.vocabulary), columns=columns, least_for_trees=0.01)]

    def read(self, column: Column) -> Values:
        coded = column.coded()
        return Values(coded, bag=Bag.of(map(self._items, coded.values)).take(coded.codes))

    def unusual(self, values: Values) -> list[tuple[Mask, str]]:
        """Only the vocabulary is consulted, so a word that few rows held is as strange as one that none did."""
        empty = [(values.blank(), "is empty, which it seldom was in training")] * self.expects_text
        return [*empty, (self._familiarity(values) < self.strange_below, "has no word that was common in training")]

    def _familiarity(self, values: Values) -> Floats:
        """Infinite for a blank or a text with a known word. Otherwise, the share of its letter pairs that are known."""
        assert values.bag and isinstance(values.data, Coded)
        shares = np.full(values.rows, np.inf)
        if len(rows := np.flatnonzero(values.bag.items[np.cumsum(values.bag.sizes) - 1] == UNKNOWN)):
            for row, cell in zip(rows, values.data.take(rows).cells(), strict=True):
                pairs = _letter_pairs(words_of(cell))
                shares[row] = len(pairs & self._known_pairs) / max(1, len(pairs))
        return shares

    @cached_property
    def _known_pairs(self) -> set[str]:
        return _letter_pairs(self.vocabulary)

    def _items(self, cell: Cell) -> list[int]:
        found = [self._numbers[word] for word in words_of(cell) if word in self._numbers]
        return found or [BLANK if has_no_value(cell) else UNKNOWN]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: item for item, word in enumerate(self.vocabulary)}


def holds_sentences(column: Typed) -> bool:
    """As a "subject" or an "email" may, where a name or an address would say whose row it is."""
    if not isinstance(column.field, TextField):
        return False
    cells = column.column.coded().values[:200]
    words = [token for cell in cells for token in tokens_of(tidy(cell)) if token[0].isalpha()]
    in_lower_case = sum(map(str.islower, words)) > 0.4 * len(words)
    return len(words) > (2.5 if in_lower_case else 6) * len(cells)


def mean_length(texts: Values) -> float:
    assert isinstance(texts.data, Coded)
    return float(np.array([len(str(cell)) for cell in texts.data.values])[texts.data.codes].mean())


def _letter_pairs(words: Sequence[str]) -> set[str]:
    return {word[i : i + 2] for word in words for i in range(len(word) - 1)}


def _is_prose(cell: Cell) -> bool:
    """Several words, and not the parts of one code, address or email."""
    text = tidy(cell)
    several = len(words_of(text)) > 1 and any(character.isalpha() for character in text)
    return several and (not text.isascii() or any(mark in text for mark in " ,;|"))
