"""Numbers, with a decimal mark and perhaps a unit. Other units are converted, and <5 is a little less than 5."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import ClassVar, Self

import numpy as np

from rowcast.columns import spelling
from rowcast.columns.base import Control, Conventions, Slot, Typed
from rowcast.columns.quantity import STEPS, QuantityField
from rowcast.columns.sample import Sample
from rowcast.errors import quoted
from rowcast.features.base import Feature
from rowcast.features.numeric import Number
from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.cells import TRUTH, Cell, key, tidy, written
from rowcast.tables.columns import Coded, Column, Floats, Integers, Mask, Numeric
from rowcast.tables.parsing import numbers, units
from rowcast.tables.parsing.durations import elapsed_minutes
from rowcast.tables.parsing.measures import beyond, spelled_measure
from rowcast.tables.parsing.numbers import Decimal
from rowcast.tables.parsing.sides import SOLL_AND_HABEN, Sides, signed
from rowcast.tables.table import Origin, SpellingClues, name_words
from rowcast.tables.values import Values

_CODE_WORDS = frozenset({"id", "code", "zip", "zipcode", "postcode", "plz", "sku"})
_USUAL_DECIMAL: dict[str | None, Decimal] = {";": ",", ",": "."}  # By separator.
_TAIL_ROWS = 25
_MOST_LIMITS = 4
_THOUSANDS = {".": re.compile(r"\d([,' ])\d{3}(?!\d)"), ",": re.compile(r"\d([.' ])\d{3}(?!\d)")}  # By decimal mark.


class NumberField(QuantityField):
    precedence: ClassVar[int] = 20

    kind: str = "number"
    decimal: Decimal = "."
    unit: str = ""
    symbol: str = ""  # The unit as it was written.
    symbol_first: bool = False
    sides: Sides | None = None  # The words for debit and credit, if the column had them.
    thousands: str = ""  # The mark between them, if the column had one.
    limits: list[tuple[float, int]] = []  # Of the measuring range, each with the side that is beyond it: <5 is (5, -1).
    zeros: list[str] = []  # In a column to predict, what stands for 0, such as an accountant's dash.
    elapsed: bool = False  # In a column to predict, whether 1:30 is a duration.
    whole: bool = False  # Whether nearly all training values were whole numbers.
    bounds: tuple[float, float] | None = None  # A value beyond them is unusual.

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        found = sample.quantities
        is_code = is_named_as_code(sample.name) and all(one.value(".").is_integer() for one in found)
        padded, repeats = any(one.padded for one in found), len(found) < sum(sample.counts) / 2
        return bool(found) and not ((padded and (repeats or is_code)) or (is_code and repeats))

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        if sample.cells and all(key(cell) in TRUTH for cell in sample.cells) and not all(sample.numbers):
            truths = column.coded()  # As next month's workbook has what was 1 and 0.
            column = Numeric(np.array([TRUTH.get(key(cell), np.nan) for cell in truths.values])[truths.codes])
        field = cls(name=sample.name, decimal=_decimal(sample, conventions), sides=sample.sides)
        if sample.unit:
            field._learn_unit(sample)
        if mark := _THOUSANDS[field.decimal].search(tidy("|".join(map(written, sample.cells[:100])))):
            field.thousands = mark[1]
        limits = Counter[tuple[float, int]]()
        for one, cell, count in zip(sample.numbers, sample.cells, sample.counts, strict=True):
            if one and one.side and "%" not in (one.unit, field.unit):
                limits[field._number(one._replace(side=0), cell), one.side] += count
        common = limits.most_common(_MOST_LIMITS)
        field.limits = [limit for limit, rows in common if rows >= LEAST_HOLDERS and math.isfinite(limit[0])]
        return field.typed(column)

    def _learn_unit(self, sample: Sample) -> None:
        """A word that few rows have after their number, and that is no known unit, may be somebody's name."""
        has_it = [bool(one and one.unit == sample.unit) for one in sample.numbers]
        is_shared = sum(compress(sample.counts, has_it)) >= LEAST_HOLDERS
        if is_shared or sample.symbol == "%" or numbers.is_money(sample.symbol) or units.meanings(sample.symbol):
            self.unit, self.symbol = sample.unit, sample.symbol
            example = next(compress(sample.cells, has_it), "")
            self.symbol_first = tidy(example).lstrip("(-+<> ").casefold().startswith(self.symbol.casefold())

    def describe(self, ordered: Floats) -> None:
        some = ordered[:: max(1, len(ordered) // 100)]
        self.whole = bool(len(some) and np.mean(some == np.floor(some)) > 0.97)
        super().describe(ordered)
        if self.quantiles:
            self.bounds = self._bounds(ordered.astype(np.float64).clip(-1e299, 1e299))

    def _bounds(self, ordered: Floats) -> tuple[float, float]:
        """Beyond each end by twice its tail's length, which a new row passes a fifth as often as it sets a record."""
        low, high = np.clip([self.quantiles[0], self.quantiles[-1]], -1e299, 1e299).tolist()
        if len(ordered) < 4 * LEAST_HOLDERS:
            margins = [10 * (high - low or abs(high) or 1)] * 2
        else:
            depth = min(_TAIL_ROWS, len(ordered) // 2) - 1
            margins = [max(0.1 * (high - low), 2 * tail) for tail in (ordered[depth] - low, high - ordered[-1 - depth])]
        below, above = (
            self.rounded(float(end + side * margin), float(margin), side) if margin else end
            for end, side, margin in zip((low, high), (-1, 1), margins, strict=True)
        )
        return below, above

    def rounded(self, value: float, precision: float, side: int = 0) -> float:
        return super().rounded(value, max(precision, self.whole), side)

    @property
    def may_be_key(self) -> bool:
        return self.whole and max(map(abs, self.quantiles)) < 1e30

    def reads_by_size(self, column: Column) -> bool:
        bulk = None if self.unit == "%" else column.plain_numbers(self.decimal, self.unit)
        if bulk is not None and bulk.rest is None:
            return False
        rest = column if bulk is None or bulk.rest is None else column.take(bulk.rest)
        signs = {"%" in written(cell) for cell in rest.coded().values if cell != ""}
        return (self.unit != "%") in signs

    def features(self, slot: Slot) -> Sequence[Feature]:
        """With a step at each limit, since a result past it is often another thing than one just within."""
        inputs = [slot.position]
        steps = [sorted((limit, beyond(limit, side))) for limit, side in self.limits]
        return [
            Number(inputs=inputs).standardised(slot.sample),
            *(Number(inputs=inputs, low=low, high=high, centre=low, scale=high - low or 1) for low, high in steps),
            *self.blank_indicator(slot),
        ]

    def read(self, column: Column) -> Values:
        return self._in_bulk(column) or self._by_cell(column.coded())

    def shown(self, value: float) -> str:
        text = written(float(f"{value * 100 if self.unit == '%' else value:.12g}"))
        return text.replace(".", self.decimal) + ("%" if self.unit == "%" else "")

    def as_in_sheet(self, value: float) -> str:
        return self._written(value, self.thousands)

    def reading(self, values: Values) -> str:
        """Without a mark between thousands, which could be taken for a decimal one."""
        return self._written(float(values.array[0]), "")

    def _written(self, value: float, thousands: str) -> str:
        for limit, side in self.limits:
            if value == beyond(limit, side) != limit:
                return ("<" if side < 0 else ">") + self._written(limit, thousands)
        if self.unit == "%" or "e" in self.shown(value) or not math.isfinite(value):
            return self.shown(value)
        whole, _, fraction = self.shown(abs(value)).partition(self.decimal)
        symbol = self.symbol or self.unit
        fraction = fraction.ljust(2, "0") if fraction and numbers.is_money(symbol) else fraction
        text = f"{int(whole):,}".replace(",", thousands) + (self.decimal + fraction if fraction else "")
        text = symbol + " " * symbol.isalpha() + text if self.symbol_first else f"{text} {symbol}".rstrip()
        return "-" * (value < 0) + text

    def may_differ(self, origin: Origin) -> bool:
        """Only a file that may have been saved under other regional settings can overrule training's decimal mark."""
        return bool(origin.separator or origin.sheet) and _USUAL_DECIMAL.get(origin.separator) != self.decimal

    def gather_clues(self, clues: SpellingClues, column: Column) -> bool:
        return spelling.gather(clues, column, spelled_measure, needs_proof=False)  # Their size can tell.

    def settled(self, clues: SpellingClues, column: Column) -> Self:
        low, high = (self.quantiles or [0])[0], (self.quantiles or [0])[-1]

        def like_training(decimal: Decimal) -> int:
            values = (one.value(decimal) for one in map(spelled_measure, clues.doubtful) if one)
            return sum((low <= value <= high) + (self.whole and value.is_integer()) for value in values)

        proof = spelled_measure(clues.proof or "")
        # The first wins a tie. So a proof stands, unless it looks like a slip among cells that fit training's own mark.
        marks: tuple[Decimal, ...] = (proof.shows, self.decimal) if proof and proof.shows else (self.decimal, ".", ",")
        return self.model_copy(update={"decimal": max(marks, key=like_training)})

    def uninformative(self, values: Values) -> Mask | None:
        return values.unreadable if self.filled < 1 else values.missing()

    def unusual(self, values: Values) -> list[tuple[Mask, str]]:
        return [*super().unusual(values), (self.outside(values.array), "is outside the training range")]

    def outside(self, values: Floats) -> Mask:
        low, high = self._bounds_in_float64
        return (values < low) | (values > high)

    def histogram(self, values: Values) -> Integers:
        return np.bincount(self._edges.searchsorted(values.array[~values.missing()]), minlength=len(self._edges) + 1)

    def drift(self, shares: Floats) -> tuple[float, str]:
        at_or_below = (np.searchsorted(self.quantiles, self._edges, side="right") - 1) / STEPS
        gaps = np.cumsum(shares)[:-1] - at_or_below
        if not len(gaps):
            return 0, ""
        place = int(np.abs(gaps).argmax())
        gap, before = float(gaps[place]), 1 - float(at_or_below[place])
        size = f"{before - gap:z.0%} are above a level that {before:.0%} were above then"
        return abs(gap), f"has {'lower' if gap > 0 else 'higher'} values than in training: {size}"

    def control(self) -> Control:
        return super().control() | {"unit": self.unit, "decimal": self.decimal}

    @cached_property
    def _may_be_money(self) -> bool:
        return numbers.is_money(self.symbol) or not (self.unit or units.in_name(self.name))

    @cached_property
    def _edges(self) -> Floats:
        return np.unique(self.quantiles)

    @cached_property
    def _bounds_in_float64(self) -> list[np.float64]:
        return list(map(np.float64, self.bounds or (-np.inf, np.inf)))

    def _in_bulk(self, column: Column) -> Values | None:
        bulk = None if self.unit == "%" else column.plain_numbers(self.decimal, self.unit)
        if bulk is None or bulk.rest is None or not len(bulk.rest):
            return bulk and Values(bulk.values)
        rest = column.take(bulk.rest).coded()
        if any(one and one.shows not in (None, self.decimal) for one in map(spelled_measure, rest.values)):
            return None  # The other decimal mark casts doubt on the cells that seemed plain.
        read = self._by_cell(rest)
        values, unreadable = bulk.values.copy(), np.zeros(len(bulk.values), dtype=bool)
        values[bulk.rest] = read.array
        unreadable[bulk.rest] = False if read.unreadable is None else read.unreadable
        return Values(values, None if read.unreadable is None else unreadable)

    def _by_cell(self, coded: Coded) -> Values:
        spelled = list(map(self._spelled, coded.values))
        contrary = next((i for i, one in enumerate(spelled) if one and one.shows not in (None, self.decimal)), None)
        doubtful = None if contrary is None else next((i for i, s in enumerate(spelled) if s and s.ambiguous), None)
        if contrary is not None and doubtful is not None:
            remedy = f"Write {quoted(self.decimal)} before the decimals."
            raise spelling.mixed_error(self.name, coded.values[contrary], coded.values[doubtful], remedy)
        return self.spread(list(map(self._number, spelled, coded.values)), coded)

    def _spelled(self, cell: Cell) -> numbers.Spelled | None:
        number = spelled_measure(signed(cell, self.sides))
        if number and number.symbol in SOLL_AND_HABEN and self._may_be_money:
            return spelled_measure(signed(cell, SOLL_AND_HABEN))  # A statement, for a model of signed amounts.
        if number or not self.symbol_first:
            return number
        # RM 400 could be a room, but not in a column of RM 12.50.
        return spelled_measure(tidy(cell).removeprefix(self.symbol).lstrip(". "))

    def _number(self, spelled: numbers.Spelled | None, cell: Cell) -> float:
        if spelled is None:
            if key(cell) in self.zeros:
                return 0
            if self.elapsed and (minutes := elapsed_minutes(cell)) is not None:
                return minutes
            return TRUTH.get(key(cell), math.nan) if set(self.quantiles) <= {0, 1} and self.quantiles else math.nan
        value = spelled.value(self.decimal)
        value = beyond(value, spelled.side) if spelled.side else value
        if spelled.unit and spelled.symbol != self.symbol:
            own = self.symbol or self.unit or units.in_name(self.name)
            if (converted := units.converted(value, spelled.symbol, own)) is not None:
                return converted
            is_price = self.unit.startswith("/") and numbers.is_money(spelled.symbol)  # $40, among $35/month.
            if self.unit and not (is_price or numbers.same_money(spelled.unit, self.unit)):
                return math.nan
        if "%" not in (spelled.unit, self.unit):
            return value
        fraction = float(f"{value / 100:.15g}")
        if spelled.unit == self.unit:
            return fraction
        # 12.5% is 0.125 in a workbook and 12.5 on a form, so where one side lacks the sign, the nearer reading counts.
        top = max(map(abs, self.quantiles), default=1.0)
        return fraction if (abs(value) > 2 * top if self.unit else top <= 2) else value


def is_named_as_code(name: str) -> bool:
    return bool(_CODE_WORDS.intersection(name_words(name)[-1:]))


def _decimal(sample: Sample, conventions: Conventions) -> Decimal:
    """The decimal mark that the column shows, or else the rest of the table, or else the file's separator."""
    elsewhere, separator = conventions.decimals, conventions.separator
    doubtful = [written(cell) for cell, one in zip(sample.cells, sample.numbers, strict=True) if one and one.ambiguous]
    if sample.decimals:
        return sample.decimals.most_common(1)[0][0]
    if not doubtful:
        return "," if elsewhere[","] > elsewhere["."] else "."
    commas = "," in doubtful[0]
    if not commas and separator == ",":
        return "."
    if len(elsewhere) == 1:
        return next(iter(elsewhere))
    # Beside 950, "1.234" is a thousand and more: a column with three decimals would have them in every cell.
    grouped = any(one and not one.ambiguous and abs(one.value(".")) >= 100 for one in sample.numbers)
    return "," if separator == ";" and commas != grouped else "."
