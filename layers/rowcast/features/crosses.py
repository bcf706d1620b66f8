"""Combinations of categories, or of numbers that repeat, with how common each is and what it says of the target.

A combination is known by a 32-bit hash. One that enough rows hold is an item of its own. All others share buckets,
which are ranges of the hash, drawn so that enough rows fall in each. So nothing is stored of any rare combination.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, SerializeAsAny

from rowcast.features.base import Feature, Labels, Matrix, SupervisedFeature, Writer
from rowcast.features.constructed import Constructed
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.values import UNKNOWN, Values

_MOST_ITEMS = 6000  # Of common combinations, and again of buckets.
_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], dtype=np.uint64)
_HALF = np.uint64(32)
_BLOCK_ROWS = 8192


class Cross(SupervisedFeature, Constructed):
    """The `encoder`'s columns, and one more for how many rows hold the combination."""

    kind: str = "cross"
    common: list[int]  # Hashes, in order.
    sizes: list[int]  # The rows of each, as twice their logarithm to base 2.
    starts: list[int]  # The first hash of each bucket, in order.
    encoder: Annotated[SerializeAsAny[SupervisedFeature], BeforeValidator(Feature.of_stored)]  # Its input 0: the items.

    @classmethod
    def of(cls, inputs: list[int], values: Sequence[Values], least: int, encoder: Callable[[int], Feature]) -> Self:
        """Of one to three inputs, with at least `least` rows to an item. `encoder` is given the number of items."""
        hashes, rows = np.unique(combination_hashes(values, inputs), return_counts=True)
        is_common = rows >= max(least, np.sort(rows)[-_MOST_ITEMS:][0] + 1 if len(rows) > _MOST_ITEMS else 0)
        rare_rows = rows[~is_common]
        starts = _bucket_starts(hashes[~is_common], rare_rows, max(least, int(rare_rows.sum()) // _MOST_ITEMS))
        return cls(
            inputs=inputs,
            common=hashes[is_common].tolist(),
            sizes=np.rint(2 * np.log2(rows[is_common])).astype(int).tolist(),
            starts=starts,
            encoder=encoder(int(is_common.sum()) + len(starts)),
        )

    def in_words(self, names: Sequence[str]) -> str:
        first, *others = (names[index] for index in self.inputs)
        return f"{first} together with {' and '.join(others)}" if others else f"{first} as a category"

    @property
    def width(self) -> int:
        return self.encoder.width + 1

    @property
    def table_shape(self) -> tuple[int, ...]:
        return self.encoder.table_shape

    def statistics(self, values: Sequence[Values], labels: Labels) -> Floats:
        return self.encoder.statistics([Values(self.items(values))], labels)

    def tables_of(self, statistics: Floats) -> Floats:
        return self.encoder.tables_of(statistics)

    def look_up(self, values: Sequence[Values], tables: Floats, table_of_row: Integers | None = None) -> Floats:
        return self._columns(self.items(values), tables, table_of_row)

    def items(self, values: Sequence[Values]) -> Integers:
        """Each row's common combination or, numbered after those, its bucket. UNKNOWN if there are no buckets."""
        borders, items = self._ranges
        return items[borders.searchsorted(combination_hashes(values, self.inputs), "right") - 1]

    def _columns(self, items: Integers, tables: Floats, table_of_row: Integers | None = None) -> Floats:
        sizes = np.concatenate([self.sizes, np.zeros(len(self.starts) - UNKNOWN)])
        return np.column_stack([self.encoder.look_up([Values(items)], tables, table_of_row), sizes[items] / 8])

    @cached_property
    def _ranges(self) -> tuple[Integers, Integers]:
        """Where each range of hashes starts, and its item. A common combination is a range of one."""
        common, starts = np.array(self.common, dtype=np.int64), np.array(self.starts, dtype=np.int64)
        borders = np.unique(np.concatenate([[0], starts, common, common + 1]))
        items = len(common) + starts.searchsorted(borders, "right") - 1 if len(starts) else 0 * borders + UNKNOWN
        items[borders.searchsorted(common)] = np.arange(len(common))
        return borders, items

    @classmethod
    def writer(cls, run: Sequence[Self]) -> Writer:
        """All in one search and one look-up, so that a row costs a few calls of numpy however many there are."""
        inputs = sorted({index for one in run for index in one.inputs})
        multipliers = np.zeros((len(inputs), len(run)), dtype=np.uint64)
        offsets, all_borders, all_columns = np.arange(len(run), dtype=np.int64) << 33, [], []
        for place, one in enumerate(run):
            assert one.table is not None
            multipliers[[inputs.index(index) for index in one.inputs], place] = _MULTIPLIERS[: len(one.inputs)]
            borders, items = one._ranges
            all_borders.append(borders + offsets[place])
            all_columns.append(one._columns(items, one.table[None]))
        borders, columns = np.concatenate(all_borders)[1:], np.concatenate(all_columns).astype(np.float32)

        def write(values: Sequence[Values], out: Matrix) -> None:
            scrambled = _scrambled(values, inputs)
            for start in range(0, len(out), _BLOCK_ROWS):
                rows = slice(start, start + _BLOCK_ROWS)
                hashes = (scrambled[rows] @ multipliers >> _HALF).astype(np.int64) + offsets
                # Cross after cross, so that each one's borders stay in the processor's cache.
                out[rows] = columns[borders.searchsorted(hashes.T, "right").T].reshape(len(hashes), -1)

        return write


def combination_hashes(values: Sequence[Values], inputs: Sequence[int]) -> Integers:
    """Stored models depend on these numbers."""
    return (_scrambled(values, inputs) @ _MULTIPLIERS[: len(inputs)] >> _HALF).astype(np.int64)


def _scrambled(values: Sequence[Values], inputs: Sequence[int]) -> NDArray[np.uint64]:
    """(rows, inputs): the same bits for equal numbers or codes, and for every gap."""
    numbers = np.array([values[index].array for index in inputs], dtype=np.float64).T
    bits = np.where(np.isnan(numbers), np.inf, numbers + 0.0).view(np.uint64)  # Adding 0 turns -0 into 0.
    bits = (bits ^ (bits >> _HALF)) * _MULTIPLIERS[0]
    return np.asarray(bits ^ (bits >> _HALF), dtype=np.uint64)


def _bucket_starts(hashes: Integers, rows: Integers, least: int) -> list[int]:
    """Each start is the roundest binary number between two hashes. Their midpoint would give both away."""
    starts, held, previous = [0], 0, 0
    for current, count in zip(hashes.tolist(), rows.tolist(), strict=True):
        if held >= least:
            shift = (previous ^ current).bit_length() - 1
            starts.append(current >> shift << shift)
            held = 0
        held, previous = held + count, current
    return starts if held >= least else starts[:-1]
