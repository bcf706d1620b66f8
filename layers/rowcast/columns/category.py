"""Categories: a value that many rows share. Any column that no other kind detects is one."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import ClassVar, Literal, Self

import numpy as np

from rowcast.columns.base import Control, Conventions, Field, Slot, Typed
from rowcast.columns.sample import Sample
from rowcast.errors import quoted
from rowcast.features.base import Feature
from rowcast.features.indicators import OneHot
from rowcast.features.numeric import NumericFeature, Ordinal, Part
from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.cells import TRUTH, Cell, is_placeholder, key, label_key, tidy, written
from rowcast.tables.columns import Coded, Column, Floats, Integers, Mask, code_type
from rowcast.tables.contacts import has_contact
from rowcast.tables.hashing import short_hash
from rowcast.tables.parsing import numbers, ordinals
from rowcast.tables.scanner import BOOLEANS, GENDERS
from rowcast.tables.values import BLANK, UNKNOWN, Values

_MANY = 6  # From here, a category also enters by target encoding.
_LONG_ROWS = 100
_FEW_TO_NAME = 10  # Up to here, rare categories are choices from a list, and single no one out.
_MOST_AVERAGED = 12
_MOST_COLUMNS, _MOST_BINS, _MOST_OFFERED = 60, 12, 1000


class CategoryField(Field):
    precedence: ClassVar[int] = -100

    kind: str = "category"
    categories: list[str] = []  # The commonest first.
    counts: list[int] = []
    ranks: list[float | None] | None = None  # Each category's place, where they have an order.
    case_matters: bool = False  # As in codes that run from a to Z.
    unnamed: tuple[int, int] = (0, 0)  # The categories that were too rare to be named, and their rows.
    hashed: dict[int, int] = {}  # Some of those, by their hashes, with their rows. Their codes follow the named.
    by_digits: bool = False  # Whether a code also counts as a number, named or not.
    yes_or_no: bool = False  # Whether Yes, TRUE, Y and 1 are one category.
    # Of a target:
    no_answers: list[str] = []  # Placeholders that count as blank, by their keys.
    stored_as: Literal["text", "number", "boolean"] = "text"

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        return True

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        return cls.of(sample.name, column.coded()).typed(column)

    @classmethod
    def of(cls, name: str, coded: Coded) -> Self:
        """Categories in their commonest spelling. Their order depends on counts and first rows, never on spelling."""
        keys = [key(cell) for cell in coded.values]
        pairs = len({tidy(cell) for cell, text in zip(coded.values, keys, strict=True) if len(text) == 1})
        if case_matters := pairs - len({text for text in keys if len(text) == 1}) >= 8:
            keys = [text and tidy(cell) for text, cell in zip(keys, coded.values, strict=True)]
        yes_or_no = not case_matters and _is_yes_or_no(set(keys) - {""})
        meanings = keys if case_matters else [_meaning(text, yes_or_no) for text in keys]
        counts = coded.counts().tolist()
        first_rows = np.full(len(keys), len(coded))
        first_rows[coded.codes[::-1]] = np.arange(len(coded))[::-1]
        spellings: dict[str, list[int]] = {}
        for index in np.argsort(first_rows, kind="stable").tolist():
            if keys[index] and counts[index]:
                spellings.setdefault(meanings[index], []).append(index)
        totals = {text: sum(counts[index] for index in indices) for text, indices in spellings.items()}
        ordered = sorted(totals, key=lambda text: -totals[text])
        commonest = [coded.values[max(spellings[text], key=counts.__getitem__)] for text in ordered]
        categories = [unicodedata.normalize("NFC", written(cell).strip()) for cell in commonest]
        return cls(
            name=name,
            typical=categories[0] if categories else "",
            categories=categories,
            counts=[totals[text] for text in ordered],
            ranks=_ranks([keys[spellings[text][0]] for text in ordered]),
            case_matters=case_matters,
            yes_or_no=yes_or_no,
        )

    def anonymised(self, hash_rare: bool = False) -> Self:
        """Rare categories and contact details become as unknown as new ones. A single row's is never even hashed."""
        digits = bool(self.ranks) and all(_is_digits(key(name)) for name in self.categories)
        is_scale = self.ranks and None not in self.ranks and not digits
        few = len(self.counts) <= min(_FEW_TO_NAME, max(LEAST_HOLDERS, sum(self.counts) / 2))
        # What one row of a long table holds is a comment or a name, however few other values the column has.
        is_long = sum(self.counts) >= _LONG_ROWS * self.filled
        least = 1 if is_scale else 1 + is_long if few else LEAST_HOLDERS
        counted = list(zip(self.categories, self.counts, strict=True))
        named = [rows >= least and not has_contact(name) for name, rows in counted]
        if all(named):
            return self
        categories, counts = list(compress(self.categories, named)), list(compress(self.counts, named))
        rare = [(name, rows) for name, rows in counted if 1 < rows < least] if hash_rare else []
        return type(self)(
            name=self.name,
            filled=self.filled,
            typical=categories[0] if categories else "",
            categories=categories,
            counts=counts,
            ranks=list(compress(self.ranks, named)) if self.ranks and not digits else None,
            case_matters=self.case_matters,
            yes_or_no=self.yes_or_no,
            unnamed=(named.count(False), sum(self.counts) - sum(counts)),
            hashed={short_hash(self._key(name)): rows for name, rows in rare if not has_contact(name)},
            by_digits=digits,
        )

    @property
    def known(self) -> int:
        """How many codes there are."""
        return len(self.categories) + len(self.hashed)

    @property
    def cardinality(self) -> int:
        return len(self.categories) + self.unnamed[0]

    @property
    def width(self) -> int:
        return max(1, min(self.cardinality - 1, 20))

    def features(self, slot: Slot) -> Sequence[Feature]:
        inputs, count = [slot.position], self.known
        if self.cardinality <= 2:
            either = Ordinal(inputs=inputs, numbers=[0.0, 1.0][:count])
            return [either.standardised(slot.sample), *self.blank_indicator(slot)]
        numeric: list[NumericFeature] = [Part(inputs=inputs)] if self.by_digits else []
        if self.ranks:
            places: dict[float | None, int] = {
                rank: place for place, rank in enumerate(sorted({r for r in self.ranks if r is not None}))
            }
            numeric.append(Ordinal(inputs=inputs, numbers=[*map(places.get, self.ranks), *[None] * len(self.hashed)]))
        many = self.cardinality >= _MANY
        counts = [*self.counts, *self.hashed.values()]
        own = [uses for uses in counts[: min(_MOST_COLUMNS, slot.most_columns)] if uses >= 3 or not many]
        columns = [[code] for code in range(len(own))] + [[BLANK]] * (self.filled < 1)
        features: list[Feature] = [feature.standardised(slot.sample) for feature in numeric]
        features.append(OneHot(inputs=inputs, count=count, columns=columns, least_for_trees=0.04 * many))
        if many and count:
            covered = 1 - self.filled * (1 - sum(own) / (sum(self.counts) + self.unnamed[1]))
            features.append(slot.target_encoding(count, beside_one_hot=covered >= 0.97))
        return features

    def classic_feature(self, position: int, values: Values) -> NumericFeature:
        """A gap in a new row gets the commonest category, and the unnamed ones share a number."""
        if self.by_digits:
            return Part(inputs=[position], compress=False)
        keys = [name if self.case_matters else key(name) for name in self.categories]
        alphabetical = {text: place for place, text in enumerate(sorted(keys))}
        known = (BOOLEANS, GENDERS, ordinals.WEEKDAY_NUMBERS, ordinals.MONTH_NUMBERS, alphabetical)
        number_of = next(one for one in known if one.keys() >= set(keys))
        fill = -1 if self.unnamed[0] or not keys else number_of[keys[0]]
        return Ordinal(
            inputs=[position],
            numbers=[*map(number_of.get, keys), *[None] * len(self.hashed)],
            fill=fill,
            compress=False,
        )

    def read(self, column: Column) -> Values:
        coded = column.coded()
        found = [self.code_of(cell) for cell in coded.values]
        codes = np.array(found, dtype=code_type(self.known + 2))[coded.codes]
        parts = None
        if self.by_digits:
            digits = [float(text) if _is_digits(text) else np.nan for text in map(key, coded.values)]
            parts = np.array(digits)[coded.codes, None]
        return Values(codes, codes == UNKNOWN if UNKNOWN in found else None, parts=parts)

    def code_of(self, cell: Cell) -> int:
        """The category's position, BLANK or UNKNOWN."""
        if (code := self._codes.get(cell)) is not None:
            return code
        if not (text := key(cell)) or text in self.no_answers:
            return BLANK
        if (code := self._codes_by_key.get(text := self._key(cell))) is not None:
            return code
        if self.hashed and (code := self._codes_by_hash.get(short_hash(text))) is not None:
            return code
        if (code := self._codes_by_meaning.get(_meaning(text, self.yes_or_no))) is not None:
            return code
        return self._codes_by_number.get(_number_in(key(cell)), UNKNOWN)

    def as_stored(self) -> Sequence[str | float]:
        """The categories in the Python type that the training table had them in."""
        if self.stored_as == "number":
            return [int(name) if name.lstrip("-").isdecimal() else float(name) for name in self.categories]
        return [name == "True" for name in self.categories] if self.stored_as == "boolean" else self.categories

    def lacking(self, values: Values) -> Mask:
        """A new category is still a value."""
        return values.blank()

    def ordinary(self, places: Floats) -> Values:
        if not self.categories:
            return self.read(Coded.of([""] * len(places)))
        codes = np.searchsorted(np.cumsum(self.counts), places * sum(self.counts))
        if len(self.counts) > 1 and codes[-1] == 0:
            codes[-1] = 1  # With nothing else to compare, the commonest value could never be a reason.
        return self.read(Coded(list(self.categories), codes).take(np.arange(len(codes))))

    def uninformative(self, values: Values) -> Mask | None:
        """Among many categories, the target encoding has a neutral value, which serves better than a few draws."""
        if self.cardinality > _MOST_AVERAGED or self.unnamed[0]:
            return None
        return values.unreadable if self.filled < 1 else values.missing()

    def unusual(self, values: Values) -> list[tuple[Mask, str]]:
        """The note must not tell a rare category from a new one, or it would tell who was in the table."""
        if self.unnamed[0]:
            unnamed = (values.array == UNKNOWN) | (values.array >= len(self.categories))
            return [(unnamed, "was seldom or never seen in training")]
        return [] if values.unreadable is None else [(values.unreadable, "was never seen in training")]

    def histogram(self, values: Values) -> Integers:
        codes = values.array[values.array != BLANK]
        has_bin = (codes >= 0) & (codes < min(len(self.categories), _MOST_BINS))
        return np.bincount(np.where(has_bin, codes, _MOST_BINS), minlength=_MOST_BINS + 1)

    def drift(self, shares: Floats) -> tuple[float, str]:
        bins = np.append(np.arange(len(self.counts)).clip(max=_MOST_BINS), _MOST_BINS)
        before = np.bincount(bins, [*self.counts, self.unnamed[1]])
        before = before / before.sum()
        gaps, note = shares - before, "has another mix of values than in training"
        if named := [code for code, count in enumerate(self.counts[:_MOST_BINS]) if count >= LEAST_HOLDERS]:
            most = max(named, key=lambda code: (round(abs(gaps[code]), 6), gaps[code]))
            note += f": {quoted(self.categories[most])} went from {before[most]:.0%} to {shares[most]:.0%} of the rows"
        return float(np.abs(gaps).sum() / 2), note

    def control(self) -> Control:
        categories = self.categories[:_MOST_OFFERED]
        if self.ranks:
            ranks = dict(zip(self.categories, self.ranks, strict=True))
            categories.sort(key=lambda name: (ranks[name] is None, ranks[name]))
        return {"categories": categories, "ordered": bool(self.ranks)}

    def reading(self, values: Values) -> str:
        code = int(values.array[0])
        return self.categories[code] if 0 <= code < len(self.categories) else ""

    def _key(self, cell: Cell) -> str:
        return tidy(cell) if self.case_matters else key(cell)

    @cached_property
    def _codes_by_hash(self) -> dict[int, int]:
        return {hashed: code for code, hashed in enumerate(self.hashed, len(self.categories))}

    @cached_property
    def _codes(self) -> dict[Cell, int]:
        return {name: code for code, name in enumerate(self.categories)}

    @cached_property
    def _codes_by_key(self) -> dict[str, int]:
        return {self._key(name): code for code, name in enumerate(self.categories)}

    @cached_property
    def _codes_by_meaning(self) -> dict[str, int]:
        named = [] if self.case_matters else list(enumerate(self.categories))
        return {_meaning(name, self.yes_or_no): code for code, name in reversed(named)}

    @cached_property
    def _codes_by_number(self) -> dict[float | None, int]:
        """Spreadsheets turn the code 00412 into 412, and yes into true; they match if only one can be meant."""
        codes: dict[float | None, int] = {}
        for code, name in enumerate(self.categories):
            number = _number_in(key(name))
            codes[number] = UNKNOWN if number in codes else code
        if not all(key(name) in TRUTH or is_placeholder(name) for name in self.categories):
            codes = {n: c for n, c in codes.items() if c < 0 or key(self.categories[c])[:1] not in "tfyn"}
        return codes | {None: UNKNOWN}


def _is_yes_or_no(keys: set[str]) -> bool:
    """Beside other letters or numbers, N and 1 are codes of their own."""
    if any(len(text) == 1 or _is_digits(text) for text in keys - TRUTH.keys() if not is_placeholder(text)):
        return False
    words = {TRUTH[text] for text in keys & TRUTH.keys() if len(text) > 1}
    return len(words) == 2 or keys >= {"y", "n", "1", "0"} or (bool(words) and keys <= TRUTH.keys())


def _meaning(cell: Cell, yes_or_no: bool) -> str:
    text = label_key(cell)
    return ("yes" if TRUTH[text] else "no") if yes_or_no and text in TRUTH else text


def _is_digits(text: str) -> bool:
    return text.isdecimal() and len(text) < 16


def _number_in(text: str) -> float | None:
    if text in TRUTH:
        return TRUTH[text]
    spelled = numbers.spelled_number(text)
    return spelled.value(".") if spelled and not spelled.unit and len(text) < 16 else None


def _ranks(keys: list[str]) -> list[float | None] | None:
    if len(keys) > 2 and all(map(_is_digits, keys)):
        return [float(text) for text in keys]  # Neighbouring postcodes are alike.
    return ordinals.ranks(keys) if len(keys) <= 30 else None
