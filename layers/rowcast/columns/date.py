"""Dates, times of day and lengths of time, as seconds since 1970."""

import math
import re
from collections.abc import Sequence
from typing import ClassVar, Self, get_args

import numpy as np

from rowcast.columns import spelling
from rowcast.columns.base import Conventions, Slot, Typed
from rowcast.columns.quantity import QuantityField
from rowcast.columns.sample import Sample
from rowcast.errors import InputError, quoted
from rowcast.features.base import Feature
from rowcast.features.calendar import Cycle, DatePart
from rowcast.features.numeric import Number
from rowcast.messages import Setting
from rowcast.tables.cells import Cell
from rowcast.tables.columns import Coded, Column, Floats
from rowcast.tables.parsing import dates, numbers
from rowcast.tables.parsing.dates import DateOrder
from rowcast.tables.table import Origin, SpellingClues, name_words
from rowcast.tables.values import Values

_DATE_WORDS = frozenset({"date", "datum", "fecha", "timestamp", "datetime", "dob", "day", "created", "updated"})
_EVENT = re.compile(r"\w{3,}ed|start|end|due|since|until|at|on|when|deadline|expiry|signup|sent|born|month|week|time")
_UNITS = {"Y": 365 * dates.DAY, "M": 28 * dates.DAY, "D": dates.DAY, "h": 3600, "m": 60, "s": 0}  # As numpy has them.


class DateField(QuantityField):
    precedence: ClassVar[int] = 30
    classic_unit: ClassVar[float] = dates.DAY

    kind: str = "date"
    date_order: DateOrder | None = None
    is_clock: bool = False  # Whether it holds times of day or lengths of time, and no dates.

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        """A spreadsheet's serial numbers look like any amount, so the less the name says, the later they must be."""
        if sample.share(sample.dates) >= 0.8:
            return True
        if not (values := [one.value(".") for one in sample.quantities]):
            return False
        if _DATE_WORDS.intersection(words := name_words(sample.name)):
            return all(0 < dates.from_number(value) < 4e9 and value > 1 for value in values)
        return any(map(_EVENT.fullmatch, words)) and all(32_874 <= value < 51_136 for value in values)  # 1990 to 2039.

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        return cls(name=sample.name, date_order=conventions.date_order or _order(column, sample, conventions)).typed(
            column
        )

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
        parts = (DatePart(inputs=inputs, cycle=cycle) for cycle in get_args(Cycle))
        numeric = [instant, *(part for part in parts if part.varies(slot.sample))]
        return [*(feature.standardised(slot.sample) for feature in numeric), *self.blank_indicator(slot)]

    def read(self, column: Column) -> Values:
        if not self.is_clock and (bulk := column.plain_instants()):
            return Values(bulk.values)
        coded = column.coded()
        spelled = [dates.spelled_date(cell) for cell in coded.values]
        self._check_order(spelled, coded)
        from_number = dates.clock_from_number if self.is_clock else dates.from_number
        values = [
            one.value(self.date_order) if one else from_number(numbers.plain_number(cell) or math.nan)
            for one, cell in zip(spelled, coded.values, strict=True)
        ]
        if self.is_clock:  # Databases put a date, such as 1899-12-30, before a time of day.
            values = [value if 0 <= value < dates.LONGEST_CLOCK else value % dates.DAY for value in values]
        return self.spread(values, coded)

    def shown(self, value: float) -> str:
        return dates.clock_text(value) if self.is_clock else dates.iso_text(value)

    def may_differ(self, origin: Origin) -> bool:
        return True

    def gather_clues(self, clues: SpellingClues, column: Column) -> bool:
        return _gather(clues, column)

    def settled(self, clues: SpellingClues, column: Column) -> Self:
        proof = dates.spelled_date(clues.proof or "")
        if not proof or proof.shows == self.date_order:
            return self
        if not self.date_order:
            return self.model_copy(update={"date_order": proof.shows})
        for cell in column.coded().values:
            if (spelled := dates.spelled_date(cell)) and spelled.ambiguous:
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


def _gather(clues: SpellingClues, column: Column) -> bool:
    """Dates in order may show nothing for twelve days, so only a proof is enough."""
    return not column.plain_instants() and spelling.gather(clues, column, dates.spelled_date, needs_proof=True)


def _order(column: Column, sample: Sample, conventions: Conventions) -> DateOrder | None:
    if sample.orders:
        return sample.orders.most_common(1)[0][0]
    if _gather(clues := SpellingClues(), column) and (proof := dates.spelled_date(clues.proof or "")):
        return proof.shows  # By a row outside the sample.
    doubtful = [date for date in sample.dates if date and date.ambiguous]
    if len(conventions.date_orders) == 1 and doubtful:
        return next(iter(conventions.date_orders))
    for order in ("dmy", "mdy"):  # Monthly figures are dated on the first of the month.
        if len(doubtful) > 2 and all(dates.iso_text(date.value(order))[8:10] == "01" for date in doubtful):
            return order
    return None
