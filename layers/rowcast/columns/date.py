"""Dates, times of day and lengths of time, as seconds since 1970."""

import math
import re
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import ClassVar, Literal, Self, get_args

import numpy as np

from rowcast.columns import spelling
from rowcast.columns.base import Conventions, Slot, Typed
from rowcast.columns.quantity import QuantityField
from rowcast.columns.sample import Sample
from rowcast.errors import InputError, quoted
from rowcast.features.base import Feature
from rowcast.features.calendar import Cycle, cycle_features
from rowcast.features.numeric import Number
from rowcast.messages import Setting
from rowcast.tables.cells import Cell, tidy
from rowcast.tables.columns import Coded, Column, Floats
from rowcast.tables.parsing import dates, numbers
from rowcast.tables.parsing.dates import DateOrder, ShortYears
from rowcast.tables.table import Origin, SpellingClues, name_words
from rowcast.tables.values import Values

_DATE_WORDS = frozenset({"date", "datum", "fecha", "timestamp", "datetime", "dob", "created", "updated"})
_EVENT = re.compile(
    r"\w{3,}ed|start|end|due|since|until|at|on|when|deadline|expiry|signup|sent|born|month|week|day|time"
)
_AMOUNT = re.compile(
    r"(?:amount|amt|total|sum|price|cost|fee|balance|value|salary|wage|income|revenue|count|unit|mile|km|step)s?|sales"
)
_CLOCK = re.compile(r"\d{1,4}:\d\d(:\d\d(?:[.,]\d+)?)?")
_MARK = re.compile(r"\d\d?([-/.])\d\d?\1\d\d|(?:\d\d?[- ])?[^\W\d_]{3}")
_FAR = 3  # So many times beyond training's lengths of time, a clock is taken to have other parts than it seems.
_SWAP_EVIDENCE = 9  # Different days of the month, none past the 12th, that are no accident.
_UNITS = {"Y": 365 * dates.DAY, "M": 28 * dates.DAY, "D": dates.DAY, "h": 3600, "m": 60, "s": 0}  # As numpy has them.


class DateField(QuantityField):
    precedence: ClassVar[int] = 30
    classic_unit: ClassVar[float] = dates.DAY

    kind: str = "date"
    date_order: DateOrder | None = None
    is_clock: bool = False  # Whether it holds times of day or lengths of time, and no dates.
    years: ShortYears = ShortYears()
    mark: str = ""  # Between day, month and year; a space for months in words, and none for ISO.
    serials: bool = False  # Whether training had a spreadsheet's serial numbers, so that any number is one.
    two_parts: Literal["h:mm", "m:ss"] | None = "h:mm"  # What 45:21 is. None if training had no such cell.
    three_parts: bool = True  # Whether training had a cell like 0:45:21.

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        """A spreadsheet's serial numbers look like any amount, so the less the name says, the later they must be."""
        serials = [one and not one.unit and 10_000 < one.value(".") < 60_000 for one in sample.numbers]
        if sample.share(sample.dates) >= max(0.2, 0.8 - sample.share(serials)):  # Some may have lost their format.
            return True
        if not (values := [one.value(".") for one in sample.quantities]) or _written_as_amounts(sample):
            return False
        words = name_words(sample.name)
        if "per" in words or words[-2:] == ["to", "date"]:
            return False
        if _DATE_WORDS.intersection(words) or ("day" in words and min(values) > 1e7):
            return all(0 < dates.from_number(value) < 4e9 and value > 1 for value in values)
        is_event = any(map(_EVENT.fullmatch, words)) and not any(map(_AMOUNT.fullmatch, words))
        return is_event and all(32_874 <= value < 51_136 for value in values)  # 1990 to 2039.

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        given = conventions.date_order if conventions.date_order != "ymd" else None
        field = cls(name=sample.name, years=sample.years, date_order=given or _order(column, sample, conventions))
        field.serials = bool(sample.quantities) and all(3000 < one.value(".") < 80_000 for one in sample.quantities)
        first = next((tidy(cell) for cell, date in zip(sample.cells, sample.dates, strict=True) if date), "")
        field.mark = (mark[1] or " ") if (mark := _MARK.match(first)) else ""
        hours: dict[int | None, list[float]] = {2: [], 3: [], None: []}
        for cell, date in zip(sample.cells, sample.dates, strict=True):
            hours[_clock_parts(cell)] += [date.value(None) / 3600] if date else []
        field.two_parts, field.three_parts = _two_parts(hours[2], hours[3]), bool(hours[3]) or not hours[2]
        field.is_clock = field.two_parts == "m:ss"
        return field.typed(column)

    def describe(self, ordered: Floats) -> None:
        self.is_clock = bool(len(ordered) and ordered[0] >= 0 and ordered[-1] < dates.LONGEST_CLOCK)
        super().describe(ordered)

    def rounded(self, value: float, precision: float, side: int = 0) -> float:
        unit = next(unit for unit, seconds in _UNITS.items() if seconds <= precision)
        start = np.array(math.floor(value), "datetime64[s]").astype(f"datetime64[{unit}]")
        below, above = (start + np.arange(2)).astype("datetime64[s]").astype(np.float64).tolist()
        return float(above if (side or value - below - (above - value)) > 0 else below)

    def reads_by_size(self, column: Column) -> bool:
        return self.is_clock

    @property
    def width(self) -> int:
        return 4

    def features(self, slot: Slot) -> Sequence[Feature]:
        inputs, ends = [slot.position], self.quantiles or [0]
        instant = Number(inputs=inputs, low=ends[0], high=ends[-1])  # Trends are not carried beyond training's dates.
        span = ends[-1] - ends[0]
        cycles = (one for cycle in get_args(Cycle) for one in cycle_features(slot.position, cycle, span, slot.sample))
        return [instant.standardised(slot.sample), *cycles, *self.blank_indicator(slot)]

    def read(self, column: Column) -> Values:
        if not self.is_clock and (bulk := column.plain_instants()):
            return Values(bulk.values)
        coded = column.coded()
        spelled = [dates.spelled_date(cell, self.years) for cell in coded.values]
        self._check_order(spelled, coded)
        values = [
            one.value(self.date_order) if one else self._from_number(numbers.plain_number(cell))
            for one, cell in zip(spelled, coded.values, strict=True)
        ]
        if not self.is_clock:
            self._check_not_swapped(spelled, values, coded)
        else:
            values = list(map(self._on_clock, values, coded.values))
        return self.spread(values, coded)

    def _check_not_swapped(self, spelled: Sequence[dates.Spelled | None], values: list[float], coded: Coded) -> None:
        """Opening 03/11 and 25/11 in a month-first spreadsheet makes 11 March of one, and leaves the other as text."""
        texts = [cell for one, cell in zip(spelled, coded.values, strict=True) if one and one.shows]
        if len(texts) < _SWAP_EVIDENCE or any(one and one.ambiguous for one in spelled):
            return
        stored = (value for one, value in zip(spelled, values, strict=True) if not (one and one.shows))
        days = {dates.moment_of(value).day for value in stored if not math.isnan(value)}
        if len(days) >= _SWAP_EVIDENCE and max(days) <= 12:
            raise InputError(
                f"Column {quoted(self.name)} has dates up to the 12th of a month, but later ones such as "
                f"{quoted(texts[0])} are text, so a spreadsheet has swapped day and month in the others. Use the "
                "original export, or import it again with the right order of day and month."
            )

    def _from_number(self, number: float | None) -> float:
        if number is None or not (number or self.is_clock):  # Programs write 0 for no date.
            return math.nan
        if self.is_clock:
            return dates.clock_from_number(number)
        # If the column holds amounts after all, one beyond the usual dates must still count as small or large.
        return dates.from_serial(number) if self.serials and abs(number) < 1e7 else dates.from_number(number)

    def _on_clock(self, seconds: float, cell: Cell) -> float:
        """`seconds` is the cell as read with hours first."""
        parts, (low, *_, high) = _clock_parts(cell), self.quantiles or [0, math.inf]
        if parts == 2 and (self.two_parts == "m:ss" or (self.two_parts is None and seconds > _FAR * high)):
            return seconds / 60
        if parts == 3 and not self.three_parts and high > dates.DAY and _FAR * seconds < low:
            return seconds * 60  # Training's 45:21 were minutes, though nothing showed it then.
        # Databases put a date, such as 1899-12-30, before a time of day.
        return seconds if 0 <= seconds < dates.LONGEST_CLOCK else seconds % dates.DAY

    def shown(self, value: float) -> str:
        return dates.clock_text(value) if self.is_clock else dates.iso_text(value)

    def as_in_sheet(self, value: float) -> str:
        text = self.shown(value)
        if self.is_clock:
            return text if self.three_parts else text.removesuffix(":00")
        if self.mark == " ":
            return dates.text_in_words(value)
        year, month, day = text[:10].split("-")
        if not self.mark or self.years.first:
            parts, mark = [year, month, day], self.mark or "-"
        elif self.date_order == "mdy":
            parts, mark = [month, day, year], self.mark.replace(".", "/")  # With points, the day is read first.
        elif self.date_order or self.mark == ".":
            parts, mark = [day, month, year], self.mark
        else:
            return text
        return mark.join(parts) + text[10:].removesuffix(":00")

    def reading(self, values: Values) -> str:
        value = float(values.array[0])
        return self.as_in_sheet(value) if self.is_clock else dates.text_in_words(value)

    def may_differ(self, origin: Origin) -> bool:
        return True

    def gather_clues(self, clues: SpellingClues, column: Column) -> bool:
        return _gather(clues, column, self.years)

    def settled(self, clues: SpellingClues, column: Column) -> Self:
        proof = dates.spelled_date(clues.proof or "", self.years)
        if not proof or proof.shows == self.date_order:
            return self
        if not self.date_order:
            return self.model_copy(update={"date_order": proof.shows})
        for cell in column.coded().values:
            if (spelled := dates.spelled_date(cell, self.years)) and spelled.ambiguous:
                raise self._mixed(clues.proof or "", cell)
        return self

    def _check_order(self, spelled: Sequence[dates.Spelled | None], coded: Coded) -> None:
        doubtful = next((cell for one, cell in zip(spelled, coded.values, strict=True) if one and one.ambiguous), None)
        if doubtful is None:
            return
        if not self.date_order:
            raise InputError(
                f"In column {quoted(self.name)}, {quoted(doubtful)} could have the day or the month first. ",
                "Write dates like 2024-01-31, or train with ",
                Setting("date_order", "dmy"),
                " or ",
                Setting("date_order", "mdy"),
                ".",
            )
        for one, cell in zip(spelled, coded.values, strict=True):
            if one and one.shows not in (None, self.date_order):
                raise self._mixed(cell, doubtful)

    def _mixed(self, contrary: Cell, doubtful: Cell) -> InputError:
        remedy = f"Write every date {'day' if self.date_order == 'dmy' else 'month'} first, or like 2024-01-31."
        return spelling.mixed_error(self.name, contrary, doubtful, remedy)


def _written_as_amounts(sample: Sample) -> bool:
    """No serial number has a unit or a mark between thousands, and few are round hundreds."""
    found = sample.quantities
    is_round = len(found) > 4 and all(one.value(".") % 100 == 0 and one.value(".") < 1e6 for one in found)
    return bool(sample.unit) or is_round or sum(one.ambiguous for one in found) > len(found) / 2


def _clock_parts(cell: Cell) -> int | None:
    match = _CLOCK.fullmatch(cell.strip()) if isinstance(cell, str) else None
    return None if match is None else 3 if match[1] else 2


def _two_parts(short: Sequence[float], long: Sequence[float]) -> Literal["h:mm", "m:ss"] | None:
    """From clocks of two parts and of three, all read with hours first. 59:51 beside 1:00:09 is no 59 hours."""
    if not short:
        return None
    if (
        long
        and (max(short) > 24 or len(long) >= 5)
        and median(short) > 1.5 * median(long)
        and max(short) > 2 * max(long)
    ):
        return "m:ss"
    return "h:mm"


def _gather(clues: SpellingClues, column: Column, years: ShortYears) -> bool:
    """Dates in order may show nothing for twelve days, so only a proof is enough."""
    spell = partial(dates.spelled_date, years=years)
    return not column.plain_instants() and spelling.gather(clues, column, spell, needs_proof=True)


def _order(column: Column, sample: Sample, conventions: Conventions) -> DateOrder | None:
    if sample.orders:
        return sample.orders.most_common(1)[0][0]
    if _gather(clues := SpellingClues(), column, sample.years) and (
        proof := dates.spelled_date(clues.proof or "", sample.years)
    ):
        return proof.shows  # By a row outside the sample.
    doubtful = [date for date in sample.dates if date and date.ambiguous]
    if len(conventions.date_orders) == 1 and doubtful:
        return next(iter(conventions.date_orders))
    for order in ("dmy", "mdy"):  # Monthly figures are dated on the first of the month.
        if len(doubtful) > 2 and all(dates.iso_text(date.value(order))[8:10] == "01" for date in doubtful):
            return order
    return None
