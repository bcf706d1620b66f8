"""Whether a file holds rows that the model learned from, on which its score would flatter.

A Bloom filter of the training rows' inputs tells. It is wrong about one new row in ten, so that it proves nothing
about any one row, and it is heeded only when a file's hits are beyond chance.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from rowcast.tables.columns import Integers, Mask
from rowcast.tables.hashing import Hashes, mixed

_PROBES, _BITS_A_ROW = 3, 4.8  # One false hit in ten.
_LEAST_BYTES = 2
_SAMPLE_ROWS = 20_000
_SURPRISE = math.log(200)


class RowFilter(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)

    size: int = Field(gt=0)  # In bytes.
    coincidence: float = Field(0, ge=0, le=1)  # The share of new rows that have a training row's inputs anyway.
    bits: NDArray[np.uint8] = Field(default_factory=lambda: np.zeros(0, np.uint8), exclude=True)

    @classmethod
    def of(cls, hashes: Hashes, groups: Integers) -> Self:
        different, row_of = np.unique(hashes, return_inverse=True)
        coincidence = 0.0
        if len(different) < len(hashes):
            _, pairs = np.unique(mixed(hashes, groups), return_index=True)
            coincidence = float(np.mean(np.bincount(row_of[pairs])[row_of] > 1))  # Another group has the row too.
        size = max(_LEAST_BYTES, round(_BITS_A_ROW * len(different) / 8))
        learned = cls(size=size, coincidence=coincidence, bits=np.zeros(size, np.uint8))
        for byte, bit in learned._places(different):
            np.bitwise_or.at(learned.bits, byte, bit)
        return learned

    def hits(self, hashes: Hashes) -> Mask:
        return np.asarray(np.all([self.bits[byte] & bit for byte, bit in self._places(hashes)], axis=0))

    @property
    def chance(self) -> float:
        """That a new row hits."""
        false = (float(np.bitwise_count(self.bits).sum()) / (8 * self.size)) ** _PROBES
        return self.coincidence + (1 - self.coincidence) * false

    def _places(self, hashes: Hashes) -> list[tuple[Integers, NDArray[np.uint8]]]:
        places = (mixed(hashes, probe) % np.uint64(8 * self.size) for probe in range(_PROBES))
        return [(place // 8, (1 << place % 8).astype(np.uint8)) for place in places]


@dataclass(frozen=True)
class Overlap:
    """A bounded sample of a file's different rows: those with the least hashes, so that samples can be merged."""

    hashes: Hashes

    def merged(self, hashes: Hashes) -> "Overlap":
        return Overlap(np.union1d(self.hashes, hashes)[:_SAMPLE_ROWS])

    def learned_rows(self, learned: RowFilter | None, hit: int, missed: int) -> int:
        """About how many of a file's rows the model learned from, if the filter hit and missed so many."""
        if not learned or not self.is_beyond_chance(learned):
            return 0
        return max(1, round(hit - missed * learned.chance / (1 - learned.chance)))

    def is_beyond_chance(self, learned: RowFilter) -> bool:
        """By Chernoff's bound, a file of new rows is taken for one with training rows once in 200 times at most."""
        share, chance = float(learned.hits(self.hashes).mean()) if len(self.hashes) else 0.0, learned.chance
        if share <= chance:
            return False
        pairs = ((share, chance), (1 - share, 1 - chance))
        return len(self.hashes) * sum(p * math.log(p / max(q, 1e-12)) for p, q in pairs if p) > _SURPRISE
