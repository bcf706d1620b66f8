"""Numbers made from several columns. A table gets those that `training.construction` finds to help."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from rowcast.features.base import Feature
from rowcast.features.encoding import Encoding
from rowcast.features.numeric import NumericFeature
from rowcast.tables.columns import Floats
from rowcast.tables.values import Values


class Constructed(Feature):
    """A feature that the report names."""

    wording: ClassVar[str]  # With a place for the name of each input.

    def in_words(self, names: Sequence[str]) -> str:
        """`names` are those of every input of the model."""
        return self.wording.format(*(names[index] for index in self.inputs))


def constructed_in(encoding: Encoding) -> list[Constructed]:
    return [feature for feature in encoding.features if isinstance(feature, Constructed)]


class Formula(NumericFeature, Constructed):
    """Arithmetic on numbers. A result that is not finite, as of dividing by zero, is a gap."""

    def of(self, *numbers: Floats) -> Floats:
        raise NotImplementedError

    def raw(self, values: Sequence[Values]) -> Floats:
        with np.errstate(all="ignore"):
            result = self.of(*[values[index].array.astype(np.float64) for index in self.inputs])
        result[np.isinf(result)] = np.nan
        return result


class Sum(Formula):
    kind: str = "sum"
    wording: ClassVar[str] = "{} plus {}"

    def of(self, *numbers: Floats) -> Floats:
        return numbers[0] + numbers[1]


class Difference(Formula):
    kind: str = "difference"
    wording: ClassVar[str] = "{} minus {}"

    def of(self, *numbers: Floats) -> Floats:
        return numbers[0] - numbers[1]


class Product(Formula):
    kind: str = "product"
    wording: ClassVar[str] = "{} times {}"

    def of(self, *numbers: Floats) -> Floats:
        return numbers[0] * numbers[1]


class Ratio(Formula):
    kind: str = "ratio"
    wording: ClassVar[str] = "{} divided by {}"

    def of(self, *numbers: Floats) -> Floats:
        return numbers[0] / numbers[1]


class Closeness(Formula):
    """About how many leading digits two numbers share, up to six."""

    kind: str = "closeness"
    wording: ClassVar[str] = "how close {} is to {}"

    def of(self, *numbers: Floats) -> Floats:
        first, second = numbers
        return np.asarray(-np.log10(np.abs(first - second) / (np.abs(first) + np.abs(second) + 1e-300) + 1e-6))


class Distance(Formula):
    """Between the point of the first two inputs and that of the last two."""

    kind: str = "distance"
    wording: ClassVar[str] = "the distance from ({}, {}) to ({}, {})"

    def of(self, *numbers: Floats) -> Floats:
        return np.asarray(np.hypot(numbers[0] - numbers[2], numbers[1] - numbers[3]))


class Radius(Formula):
    """The distance of a point from `origin`, with each axis in its own `units`."""

    kind: str = "radius"
    wording: ClassVar[str] = "the distance of ({}, {}) from the middle"
    origin: tuple[float, float]
    units: tuple[float, float]

    def of(self, *numbers: Floats) -> Floats:
        across, up = ((numbers[axis] - self.origin[axis]) / self.units[axis] for axis in (0, 1))
        return np.asarray(np.hypot(across, up))


class Rotation(Formula):
    """A point's place along a slanted axis, which a tree could otherwise follow only in steps."""

    kind: str = "rotation"
    wording: ClassVar[str] = "({}, {}) along a diagonal"
    direction: tuple[float, float]

    def of(self, *numbers: Floats) -> Floats:
        return numbers[0] * self.direction[0] + numbers[1] * self.direction[1]


class GroupDeviation(NumericFeature, Constructed):
    """A number, the first input, less its mean among the rows of the same category, the second."""

    kind: str = "group_deviation"
    wording: ClassVar[str] = "{} against the average for its {}"
    means: list[float | None]  # For each category; None where too few rows have the number.

    def raw(self, values: Sequence[Values]) -> Floats:
        number, category = (values[index].array for index in self.inputs)
        return np.asarray(number - self._means[category])

    @cached_property
    def _means(self) -> Floats:
        return np.array([*self.means, None, None], dtype=np.float64)  # The last serve UNKNOWN and BLANK.


class SameCategory(NumericFeature, Constructed):
    """1 where two columns name the same category, such as the countries of a card and of a delivery."""

    kind: str = "same_category"
    wording: ClassVar[str] = "whether {} is the same as {}"
    twins: list[int | None]  # For each category of the first input, its code in the second.

    def raw(self, values: Sequence[Values]) -> Floats:
        first, second = (values[index].array for index in self.inputs)
        return np.where((first < 0) | (second < 0), np.nan, self._twins[first] == second)

    @cached_property
    def _twins(self) -> Floats:
        return np.array([*self.twins, None, None], dtype=np.float64)
