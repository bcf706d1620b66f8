"""What a column kind is."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, NamedTuple, Self, TypedDict

import numpy as np
import pydantic
from pydantic import BeforeValidator, SerializeAsAny

from rowcast.columns.sample import Sample
from rowcast.features.base import Feature
from rowcast.features.indicators import BlankIndicator
from rowcast.features.numeric import NumericFeature
from rowcast.registry import Registered
from rowcast.tables.columns import Coded, Column, Floats, Integers, Mask
from rowcast.tables.parsing.dates import DateOrder
from rowcast.tables.parsing.numbers import Decimal
from rowcast.tables.table import Origin, SpellingClues
from rowcast.tables.values import Values


@dataclass(frozen=True)
class Conventions:
    """How the rest of the table is spelled, and what the user said."""

    separator: str | None = None
    decimals: Counter[Decimal] = dataclasses.field(default_factory=Counter)
    date_orders: Counter[DateOrder] = dataclasses.field(default_factory=Counter)
    date_order: DateOrder | None = None


class Slot(NamedTuple):
    """An input's place among all of them, which is what its features are made from."""

    position: int
    sample: Sequence[Values]  # Some rows of every input.
    rows: int  # Of the whole table.
    most_columns: int  # For one-hot features.
    target_encoding: Callable[..., Feature]  # From `count`, and optionally `most_classes` and `beside_one_hot`.


class Control(TypedDict, total=False):
    """What the form needs to know. With none of it, a field gets a box for one line of text."""

    unit: str
    decimal: str
    usual: tuple[str, str]
    range: tuple[str, str]
    written_typical: str  # As `typical` and `usual`, but in the sheet's own spelling.
    written_usual: tuple[str, str]
    categories: list[str]
    ordered: bool
    separator: str  # Between categories, where a cell may hold several.


@dataclass(frozen=True)
class Typed:
    """A training column with what was learned about it. `values` are `field.read(column)`."""

    field: "Field"
    values: Values
    column: Column
    warning: str | None = None
    all_different: bool = False  # Then a long column's categories are not even listed.

    @property
    def name(self) -> str:
        return self.field.name

    def take(self, rows: Integers) -> "Typed":
        return dataclasses.replace(self, values=self.values.take(rows), column=self.column.take(rows))


class Field(Registered):
    """What training learned about one column. It is the only reader of that column, in training and ever after."""

    precedence: ClassVar[int] = 0  # Of the kinds that detect a column, the one with the highest gets it.
    is_quantity: ClassVar[bool] = False  # Whether its values lie on a line, so that near ones are alike.

    name: str
    filled: Annotated[float, pydantic.Field(ge=0, le=1)] = 1.0  # The share of training rows that had a value.
    typical: str = ""  # The middle or commonest value, written so that it reads back.

    # Training

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        raise NotImplementedError

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        return cls(name=sample.name).typed(column)  # type: ignore[call-arg]

    def typed(self, column: Column) -> Typed:
        """Reads the training column, and notes how full it is."""
        values = self.read(column)
        self.filled = 1 - float(values.blank().mean()) if values.rows else 0.0
        return Typed(self, values, column)

    def anonymised(self, hash_rare: bool = False) -> Self:
        """Without what only a few rows hold, or with only its hashes. Nothing after screening may see more."""
        return self

    @property
    def width(self) -> int:
        """About how many numbers a cell becomes, for planning."""
        return 1

    @property
    def cardinality(self) -> int:
        """How many categories the training column had."""
        return 0

    @property
    def variety(self) -> int:
        """How many different values it had, if they are categories or only a few. Otherwise 0, or about 20."""
        return self.cardinality

    @property
    def may_be_key(self) -> bool:
        """Whether its values are such as could say whose row it is."""
        return True

    def features(self, slot: Slot) -> Sequence[Feature]:
        raise NotImplementedError

    def classic_feature(self, position: int, values: Values) -> NumericFeature | None:
        """The column as one unscaled number, for the classic method. None to have it taken as a category."""
        return None

    def blank_indicator(self, slot: Slot) -> list[Feature]:
        has_blanks = self.filled < 0.999 or slot.sample[slot.position].blank().any()
        return [BlankIndicator(inputs=[slot.position])] if has_blanks else []

    # Reading

    def read(self, column: Column) -> Values:
        """For another file than training's, `spelling.settled` gives the field to read with."""
        raise NotImplementedError

    def may_differ(self, origin: Origin) -> bool:
        """Whether a file may spell the column another way, which its cells then have to show."""
        return False

    def gather_clues(self, clues: SpellingClues, column: Column) -> bool:
        """Adds what some cells show of their file's spelling, and says whether that is enough."""
        return True

    def settled(self, clues: SpellingClues, column: Column) -> Self:
        """With the file's spelling."""
        return self

    def lacking(self, values: Values) -> Mask:
        """The rows that have no value."""
        return values.missing()

    # Answering

    def ordinary(self, places: Floats) -> Values:
        """The values at these shares of the training rows. By default, the typical one."""
        return self.read(Coded.of([self.typical] * len(places)))

    def uninformative(self, values: Values) -> Mask | None:
        """The rows whose value says nothing, and that are best answered as the mean over ordinary values."""
        return None

    def unusual(self, values: Values) -> list[tuple[Mask, str]]:
        """Rows with a value unlike any in training, and a note that tells nothing about any training row."""
        return [] if values.unreadable is None else [(values.unreadable, f"could not be read as a {self.kind}")]

    def histogram(self, values: Values) -> Integers:
        """Counts of the filled cells in a few bins, which can be added up over the parts of a file."""
        return np.zeros(0, dtype=np.intp)

    def drift(self, shares: Floats) -> tuple[float, str]:
        """Given `histogram`'s shares, about how many rows would have to change to look as in training; and a note."""
        return 0, ""

    def control(self) -> Control:
        return {}

    def reading(self, values: Values) -> str:
        """One filled row's value, in words that leave no doubt how its cell was read. Empty if there is no doubt."""
        return ""


AnyField = Annotated[SerializeAsAny[Field], BeforeValidator(Field.of_stored)]
