"""Free text, as its words."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from rowcast.columns.base import LEAST_HOLDERS, Conventions, Field, Slot, Typed
from rowcast.columns.sample import Sample
from rowcast.features.base import Feature
from rowcast.features.indicators import OneHot
from rowcast.tables.cells import Cell, has_no_value, tidy
from rowcast.tables.columns import Column
from rowcast.tables.contacts import without_contacts
from rowcast.tables.parsing.words import words_of
from rowcast.tables.values import BLANK, UNKNOWN, Bag, Values

_VOCABULARY, _COUNTED_CELLS = 30_000, 100_000
_MOST_COLUMNS, _MOST_CLASSES = 200, 60
_HASHES = 2**20  # So few that any long list of names has a false match for each.


class TextField(Field):
    precedence: ClassVar[int] = 10

    kind: str = "text"
    vocabulary: list[str] = []  # The commonest first.
    rare_words: list[int] = []  # Hashes of the words that too few cells hold. They are numbered after the vocabulary.

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        cells = sample.cells
        varied = len(cells) > max(15, 0.3 * sum(sample.counts)) or len(cells) > 300
        return varied and not sample.quantities and sum(map(_is_prose, cells[:200])) > len(cells[:200]) / 3

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        cells = column.coded().values[:_COUNTED_CELLS]
        uses = Counter(word for cell in cells for word in words_of(without_contacts(tidy(cell))))
        repeated = [(word, count) for word, count in uses.most_common(_VOCABULARY) if count > 1]
        return cls(
            name=sample.name,
            vocabulary=[word for word, count in repeated if count >= LEAST_HOLDERS],
            rare_words=sorted({_hashed(word) for word, count in repeated if count < LEAST_HOLDERS}),
        ).typed(column)

    @property
    def width(self) -> int:
        return 150

    def features(self, slot: Slot) -> Sequence[Feature]:
        count = len(self.vocabulary) + len(self.rare_words)
        own = min(len(self.vocabulary), _MOST_COLUMNS, slot.most_columns, slot.rows // 4)
        columns = [[item] for item in (*range(own), BLANK)]
        one_hot = OneHot(inputs=[slot.position], count=count, columns=columns, least_for_trees=0.01)
        return [one_hot, slot.target_encoding(count, most_classes=_MOST_CLASSES)]

    def read(self, column: Column) -> Values:
        coded = column.coded()
        return Values(coded, bag=Bag.of(map(self._items, coded.values)).take(coded.codes))

    def _items(self, cell: Cell) -> list[int]:
        numbers = self._numbers
        found = (numbers[word] if word in numbers else numbers.get(_hashed(word)) for word in words_of(cell))
        return [item for item in found if item is not None] or [BLANK if has_no_value(cell) else UNKNOWN]

    @cached_property
    def _numbers(self) -> dict[str | int, int]:
        words: list[str | int] = [*self.vocabulary, *self.rare_words]
        return {word: item for item, word in enumerate(words)}


def _hashed(word: str) -> int:
    return zlib.crc32(word.encode(errors="surrogatepass")) % _HASHES


def _is_prose(cell: Cell) -> bool:
    """Several words, and not the parts of one code, address or email."""
    text = tidy(cell)
    several = len(words_of(text)) > 1 and any(character.isalpha() for character in text)
    return several and (not text.isascii() or any(mark in text for mark in " ,;|"))
