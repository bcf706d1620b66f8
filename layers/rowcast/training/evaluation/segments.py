"""A column's rows in a few named segments: its categories, or bands of its numbers or dates."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rowcast.columns.base import Field
from rowcast.columns.category import CategoryField
from rowcast.columns.quantity import QuantityField
from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.columns import Integers
from rowcast.tables.values import Values

BLANK, OTHERS = "(blank)", "(others)"
_FEW_VALUES = 8  # Up to so many different numbers are codes, and each is a segment.


class Segments(NamedTuple):
    names: list[str]  # Each is held by five rows at least.
    of_row: Integers  # -1 for a row in none of them.
    ordered: bool


def segments(field: Field, values: Values, bands: int, categories: int) -> Segments | None:
    """None for a kind that has neither order nor categories. Past the most `categories`, the rest are pooled."""
    if isinstance(field, QuantityField) and field.quantiles:
        names, codes = _banded(field, values, bands)
        ordered = True
    elif isinstance(field, CategoryField):
        ordered = bool(field.ranks) and len(field.categories) <= categories
        names = field.control()["categories"] if ordered else field.categories[:categories]
        places = [names.index(name) for name in field.categories[:categories]]
        codes = np.array([*places, -1])[np.where(values.array < len(places), values.array, -1).clip(-1)]
    else:
        return None
    names, codes = [*names, BLANK, OTHERS], np.where(values.blank(), len(names), codes)
    rare = np.bincount(codes[codes >= 0], minlength=len(names)) < LEAST_HOLDERS
    codes = np.where((codes < 0) | rare[codes], len(names) - 1, codes)
    kept = np.bincount(codes, minlength=len(names)) >= LEAST_HOLDERS
    renumbered = np.where(kept, kept.cumsum() - 1, -1)
    return Segments([name for name, keep in zip(names, kept, strict=True) if keep], renumbered[codes], ordered)


def _banded(field: QuantityField, values: Values, bands: int) -> tuple[list[str], Integers]:
    """The edges are among the field's quantiles, which give no single row's value away."""
    numbers, known = values.array, ~values.missing()
    if field.variety <= _FEW_VALUES and len(different := np.unique(numbers[known])) <= _FEW_VALUES:
        return [field.shown(one) for one in different.tolist()], np.where(known, different.searchsorted(numbers), -1)
    steps = np.linspace(0, len(field.quantiles) - 1, bands + 1)[1:-1].round().astype(int)
    edges = np.unique(np.array(field.quantiles)[steps])
    shown = list(map(field.shown, edges.tolist()))
    first = f"up to {shown[0]}" if np.any(numbers[known] < edges[0]) else shown[0]
    names = [first, *(f"over {low}, to {high}" for low, high in pairwise(shown)), f"over {shown[-1]}"]
    return names, np.where(known, edges.searchsorted(numbers), -1)
