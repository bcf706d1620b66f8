"""The constructed features that a table could have. Nothing here looks at a label."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from rowcast.columns.category import CategoryField
from rowcast.features import constructed
from rowcast.features.numeric import Number, NumericFeature
from rowcast.limits import LEAST_HOLDERS
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats

_LEAST_VALUES = 5  # Arithmetic on a number with fewer tells a tree nothing new.
_LEADING = 8  # Numbers tried as coordinates, and categories tried as groups.
_MOST_GROUPS = 2000
_OUTLYING = 20  # Deviations.
_ANGLES = (30, 60, 120, 150)


def numeric_candidates(examples: Examples, order: Sequence[int], most_numbers: int) -> list[NumericFeature]:
    """Not yet standardised. `order` has the inputs, the most relevant first, for where not all can be tried."""
    numbers = [index for index in order if _is_measure(examples, index)][:most_numbers]
    categories = {index: field for index in order if isinstance(field := examples.fields[index], CategoryField)}
    scaled = {index: _scaled(examples, index) for index in numbers}
    mismatches = {
        (one, other): _mismatch(scaled[one], scaled[other]) for one, other in combinations(sorted(numbers), 2)
    }
    alike = sorted((pair for pair, mismatch in mismatches.items() if mismatch < 1), key=mismatches.__getitem__)
    groups = [index for index, field in categories.items() if 2 < len(field.categories) <= _MOST_GROUPS]
    return [
        *_arithmetic(examples, sorted(numbers)),
        *(constructed.Closeness(inputs=list(pair)) for pair in alike),
        *_distances(alike[: 2 * _LEADING]),
        *(one for x, y in combinations(sorted(numbers[:_LEADING]), 2) for one in _planar(scaled[x], scaled[y])),
        *(
            _group_deviation(examples, scaled[number], group, categories[group].known)
            for number, group in product(numbers[:_LEADING], groups[:_LEADING])
        ),
        *_same_categories({index: categories[index] for index in sorted(groups[: 2 * _LEADING])}),
    ]


def crossable(examples: Examples, order: Sequence[int]) -> list[int]:
    """The inputs, in `order`, whose values repeat."""

    def repeats(index: int) -> bool:
        field = examples.fields[index]
        if field.kind == "number":
            return len(np.unique(examples.values[index].array)) <= examples.rows / 2
        return isinstance(field, CategoryField) and field.known > 1

    return list(filter(repeats, order))


def _is_measure(examples: Examples, index: int) -> bool:
    if examples.fields[index].kind != "number":
        return False
    numbers = examples.values[index].array
    return len(np.unique(numbers[np.isfinite(numbers)])) >= _LEAST_VALUES


def _scaled(examples: Examples, index: int) -> Number:
    """For its `centre` and `scale`, which are rounded and in the column's own unit."""
    numbers = examples.values[index].array.astype(np.float64)
    low, middle, high = np.quantile(np.clip(numbers[np.isfinite(numbers)], -1e150, 1e150), [0.1, 0.5, 0.9]).tolist()
    scale = float(f"{max((high - low) / 2.5, 1e-150) if high > low else 1:.2g}")
    return Number(inputs=[index], centre=_to_a_tenth(middle, scale), scale=scale)


def _to_a_tenth(value: float, scale: float) -> float:
    return round(value, 1 - math.floor(math.log10(scale)))


def _mismatch(first: Number, second: Number) -> float:
    """Near 0 for two numbers that lie in the same range, as two measures of one thing do."""
    apart = abs(first.centre - second.centre) / (first.scale + second.scale)
    return apart + abs(math.log(first.scale) - math.log(second.scale))


def _arithmetic(examples: Examples, numbers: Sequence[int]) -> Iterator[NumericFeature]:
    zeros = {index: np.count_nonzero(examples.values[index].array == 0) for index in numbers}
    for pair in combinations(numbers, 2):
        yield constructed.Ratio(inputs=sorted(pair, key=lambda index: -zeros[index]))
        for formula in (constructed.Difference, constructed.Product, constructed.Sum):
            yield formula(inputs=list(pair))


def _distances(alike: Sequence[tuple[int, int]]) -> Iterator[NumericFeature]:
    """Each pair of alike numbers may be one coordinate of two points."""
    for across, up in combinations(sorted(alike), 2):
        if not set(across) & set(up):
            yield constructed.Distance(inputs=[across[0], up[0], across[1], up[1]])


def _planar(across: Number, up: Number) -> Iterator[NumericFeature]:
    inputs = across.inputs + up.inputs
    yield constructed.Radius(inputs=inputs, origin=(across.centre, up.centre), units=(across.scale, up.scale))
    for angle in map(math.radians, _ANGLES):
        direction = math.cos(angle) / across.scale, math.sin(angle) / up.scale
        yield constructed.Rotation(inputs=inputs, direction=direction)


def _group_deviation(examples: Examples, number: Number, group: int, categories: int) -> NumericFeature:
    numbers, codes = number.raw(examples.values), examples.values[group].array
    known = np.isfinite(numbers) & (codes >= 0)
    numbers, codes, weights = numbers[known], codes[known], examples.weights[known]
    reach = _OUTLYING * number.scale  # Or one row's outlandish value could be read from its group's mean.
    numbers = numbers.astype(np.float64).clip(number.centre - reach, number.centre + reach)
    totals = np.bincount(codes, weights * numbers, categories)
    means: Floats = totals / np.maximum(np.bincount(codes, weights, categories), 1e-100)
    enough = np.bincount(codes, minlength=categories) >= LEAST_HOLDERS
    rounded = [_to_a_tenth(mean, number.scale / 10) for mean in means.tolist()]
    return constructed.GroupDeviation(
        inputs=[*number.inputs, group], means=[mean if ok else None for mean, ok in zip(rounded, enough, strict=True)]
    )


def _same_categories(fields: dict[int, CategoryField]) -> Iterator[NumericFeature]:
    for first, second in combinations(fields, 2):
        twins = [fields[second].code_of(name) for name in fields[first].categories[:_LEADING]]
        if sum(code >= 0 for code in twins) > len(twins) / 2:
            named = [code if code >= 0 else None for code in map(fields[second].code_of, fields[first].categories)]
            unnamed = [None] * (fields[first].known - len(named))
            yield constructed.SameCategory(inputs=[first, second], twins=[*named, *unnamed])
