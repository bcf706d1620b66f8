"""From values to probabilities: the one path, for new rows and for the report's own questions alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rowcast.columns.base import Field
from rowcast.features.encoding import Encoding
from rowcast.model.amounts.scale import SPREAD_IN_DEVIATIONS
from rowcast.model.runtime import Runtime
from rowcast.tables.columns import Floats, Integers, Mask
from rowcast.tables.values import Values

_DRAWS = 12
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Predictor:
    fields: Sequence[Field]
    encoding: Encoding
    runtime: Runtime
    classes: int
    averages_unknown: bool = True  # Otherwise a value that says nothing gets what its features give for a gap.

    def probabilities(self, values: Sequence[Values]) -> Floats:
        """A row with values that say nothing gets the mean of its answers with ordinary values in their place."""
        if not values[0].rows:
            return np.zeros((0, self.classes))
        probabilities = self._run(values)
        if not self.averages_unknown:
            return probabilities
        masks = (field.uninformative(given) for field, given in zip(self.fields, values, strict=True))
        unknown = {index: mask for index, mask in enumerate(masks) if mask is not None and np.count_nonzero(mask)}
        if unknown:
            for rows in self.batches(np.flatnonzero(np.any(list(unknown.values()), axis=0)), _DRAWS):
                repeated, draws = np.tile(rows, _DRAWS), np.repeat(np.arange(_DRAWS), len(rows))
                filled = [given.take(repeated) for given in values]
                for index, mask in unknown.items():
                    filled[index] = replaced(filled[index], mask[repeated], self._draws[index], draws)
                probabilities[rows] = self._pooled(self._run(filled).reshape(_DRAWS, len(rows), -1))
        return probabilities

    def batches(self, rows: Integers, copies: int) -> list[Integers]:
        """The rows in batches of which so many copies fit in bounded memory."""
        step = max(1, _BATCH_CELLS // (copies * max(self.encoding.width, self.classes)))
        return [rows[start : start + step] for start in range(0, len(rows), step)]

    def _run(self, values: Sequence[Values]) -> Floats:
        return self._finished(self.runtime.run(self.encoding.matrix(values)).astype(np.float64))

    def _finished(self, outputs: Floats) -> Floats:
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True))

    def _pooled(self, draws: Floats) -> Floats:
        """From (draws, rows, outputs)."""
        return np.asarray(draws.mean(axis=0))

    @cached_property
    def _draws(self) -> list[Values]:
        """Evenly over each field's training values, but out of step with those of its neighbours."""
        strides = (1, 5, 7, 11)  # Each visits all twelve places.
        return [
            field.ordinary(ordinary_places(_DRAWS)).take((np.arange(_DRAWS) * strides[index % 4] + index) % _DRAWS)
            for index, field in enumerate(self.fields)
        ]


@dataclass(frozen=True)
class AmountPredictor(Predictor):
    """Its `probabilities` are each row's standardised amount and spread."""

    classes: int = 2  # Those two.

    def _finished(self, outputs: Floats) -> Floats:
        return outputs

    def _pooled(self, draws: Floats) -> Floats:
        """Not knowing a value widens the range, by as much as the answers differ over that column's values."""
        values, spreads = draws[:, :, 0], draws[:, :, 1]
        spread = np.sqrt(np.square(spreads).mean(axis=0) + SPREAD_IN_DEVIATIONS**2 * values.var(axis=0))
        return np.column_stack([values.mean(axis=0), spread])


def ordinary_places(count: int) -> Floats:
    """The middles of so many equal shares of the training rows."""
    return (2 * np.arange(count) + 1) / (2 * count)


def replaced(values: Values, rows: Mask, others: Values, chosen: Integers) -> Values:
    """In the masked rows, the one of `others` that is chosen for that row."""
    return Values.joined([values, others]).take(np.where(rows, values.rows + chosen, np.arange(values.rows)))
