"""What a user should know about the amounts before relying on a model of them."""

from collections.abc import Iterator

import numpy as np

from rowcast.columns.number import NumberField
from rowcast.errors import quoted
from rowcast.limits import LEAST_HOLDERS
from rowcast.model.amounts.scale import Scale
from rowcast.tables.columns import Floats, Integers

_FAR_OUT = 5  # Standard deviations.
_AT_AN_END = 0.005  # A share of the rows.
_NEIGHBOURS, _PILED = 5, 3  # An end holds so many times the rows of any of its so many neighbours.
_MANY_BLANK = 0.2


def cautions(field: NumberField, known: Floats, scale: Scale, blank_rows: int) -> Iterator[str]:
    name, (different, counts) = quoted(field.name), np.unique(known, return_counts=True)
    if len(different) > 2 * _NEIGHBOURS:
        yield from _piled_at_end(field, different[::-1], counts[::-1])
        if different[0] not in (0, 1):  # Where counts and claims pile up by nature.
            yield from _piled_at_end(field, different, counts)
    if np.abs(scale.standardised(known)).max() >= max(_FAR_OUT, (0.8 * len(known)) ** 0.5):
        yield (
            f"One amount in {name} is so far from the rest that it outweighs them all, in the answers and in the "
            "scores. If it is a slip, or stands for unknown, mend that row and train again."
        )
    if known.all() and not field.remarks and (share := blank_rows / (blank_rows + len(known))) > _MANY_BLANK:
        yield (
            f"{name} is blank in {share:.0%} of the rows and never 0, so the answers are for rows that have an amount. "
            "If a blank means 0, write 0 there and train again."
        )


def _piled_at_end(field: NumberField, different: Floats, counts: Integers) -> Iterator[str]:
    """The values are in order from that end."""
    end, inner = float(different[0]), different[1:]
    if not end or counts[0] < max(LEAST_HOLDERS, _AT_AN_END * counts.sum()):
        return
    name, share, value = quoted(field.name), f"{max(0.01, counts[0] / counts.sum()):.0%}", field.as_in_sheet(end)
    stands_apart = abs(end - inner[0]) > np.ptp(inner) or end < 0 <= inner.min()
    if stands_apart and set(f"{abs(end):.15g}") <= set("19."):
        yield (
            f"{name} is exactly {value} in {share} of the rows, unlike any other amount. If that stands for unknown, "
            "empty those cells and train again."
        )
    elif counts[0] >= _PILED * counts[1 : 1 + _NEIGHBOURS].max():
        extreme, beyond = ("largest", "higher") if end > inner[0] else ("smallest", "lower")
        yield (
            f"{name} seems to be capped: {share} of the rows have exactly its {extreme} value, {value}. If their true "
            f"amounts are {beyond}, so are those of new rows like them."
        )
