"""For a flagged row, the smallest plausible change that lifts the flag.

A plausible value is one that training saw often: a common category, or a number from the middle 90%. A change's size
is the share of training rows that it passes over. One column is tried first, then two. Every change is written as
text, read back and scored by the model itself, so typing it in gives the same answer.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rowcast.columns.base import Field
from rowcast.columns.category import CategoryField
from rowcast.columns.number import NumberField
from rowcast.limits import LEAST_HOLDERS
from rowcast.model.decisions.rule import Rule
from rowcast.model.predictions import Change, WhatIf
from rowcast.model.predictor import Predictor, replaced
from rowcast.tables.cells import written
from rowcast.tables.columns import Coded, Column, Floats, Integers
from rowcast.tables.values import Values

_COLUMNS, _CATEGORIES = 20, 12
_FIRST_OF_A_PAIR = 2  # Columns: those whose change alone helps most.
_ROUNDS = (0.06, 0.13, 0.27, 0.51, np.inf)  # How much larger than a row's smallest move those of each round may be.
_ANOTHER_CATEGORY = 0.5  # The size of a change between categories that have no order.


@dataclass(frozen=True)
class _Choices:
    """The values that one input may be changed to."""

    position: int
    texts: list[str]
    values: Values
    quantiles: list[float] | None

    @classmethod
    def of(cls, position: int, field: Field) -> "_Choices | None":
        if isinstance(field, NumberField):
            texts, quantiles = list(dict.fromkeys(map(field.shown, field.quantiles[1:-1]))), field.quantiles
        elif isinstance(field, CategoryField):
            common = zip(field.categories[:_CATEGORIES], field.counts, strict=False)
            texts, quantiles = [name for name, rows in common if rows >= LEAST_HOLDERS], None
        else:
            return None  # Nobody can choose another date for what has happened, or be told what to write.
        return cls(position, texts, field.read(Coded.of(texts)), quantiles) if texts else None

    def sizes(self, given: Values) -> Floats:
        """(rows, choices). Infinite where it is no change, or where the row has no value to change."""
        now, then = given.array[:, None], self.values.array[None]
        sizes = np.full((given.rows, len(self.texts)), _ANOTHER_CATEGORY)
        if self.quantiles:
            sizes = np.abs(self._place(then) - self._place(now))
        return np.where((now == then) | given.missing()[:, None], np.inf, sizes)

    def _place(self, numbers: Floats) -> Floats:
        points, step_of = np.unique(self.quantiles or [], return_inverse=True)
        middles = np.bincount(step_of, np.linspace(0, 1, len(step_of))) / np.bincount(step_of)
        return np.asarray(np.interp(numbers, points, middles))


class WhatIfSearch:
    """`inputs` are positions, the most important first; `outcome` is the flagged class's."""

    def __init__(self, predictor: Predictor, rule: Rule, outcome: int, inputs: Collection[int]) -> None:
        self._predictor, self._rule, self._outcome = predictor, rule, outcome
        self._choices = list(filter(None, (_Choices.of(i, predictor.fields[i]) for i in inputs)))[:_COLUMNS]
        # A move is one value of one column.
        moves = [(column, value) for column, one in enumerate(self._choices) for value in range(len(one.texts))]
        self._column_of, self._value_of = np.array(moves, dtype=np.intp).reshape(-1, 2).T

    def answers(self, columns: Sequence[Column], values: Sequence[Values], rows: Integers) -> dict[int, WhatIf]:
        found: dict[int, WhatIf] = {row: {"changes": [], "probability": None} for row in rows.tolist()}
        for batch in self._predictor.batches(rows, len(self._column_of)) if self._choices else ():
            for row, (moves, probability) in self._search([given.take(batch) for given in values]).items():
                changes = [self._change(move, columns, batch[row : row + 1]) for move in moves]
                found[int(batch[row])] = {"changes": changes, "probability": probability}
        return found

    def _search(self, values: Sequence[Values]) -> dict[int, tuple[list[int], float]]:
        sizes = np.hstack([one.sizes(values[one.position]) for one in self._choices])
        after = self._after(values, sizes)
        found = {row: ([move], float(after[row, move])) for row, move in self._smallest(sizes, after).items()}
        rest = np.setdiff1d(np.arange(len(sizes)), list(found))
        values, sizes, after = [given.take(rest) for given in values], sizes[rest], after[rest]
        least = np.full(len(rest), np.inf)
        for _ in range(_FIRST_OF_A_PAIR if len(rest) else 0):
            # Of the moves that help about as much as any, the smallest.
            first = np.where(after <= after.min(axis=1, keepdims=True) + 0.01, sizes, np.inf).argmin(axis=1)
            same_column = self._column_of == self._column_of[first, None]
            together = np.where(same_column, np.inf, sizes + sizes[np.arange(len(rest)), first, None])
            together[together >= least[:, None]] = np.inf
            after_both = self._after(self._moved(values, first), together)
            for row, move in self._smallest(together, after_both).items():
                least[row] = together[row, move]
                found[int(rest[row])] = [int(first[row]), move], float(after_both[row, move])
            after = np.where(same_column, np.inf, after)
        return found

    def _after(self, values: Sequence[Values], sizes: Floats) -> Floats:
        """(rows, moves): the outcome's probability after each move that has a size, and otherwise infinity.

        Small moves are tried first. Once one lifts a row's flag, its larger ones are left untried.
        """
        after, smallest = np.full(sizes.shape, np.inf), sizes.min(axis=1, keepdims=True)
        for larger in _ROUNDS:
            still_flagged = self._rule.flags(after).all(axis=1, keepdims=True)
            rows, moves = np.nonzero(still_flagged & np.isinf(after) & (sizes < smallest + larger))
            moved = self._moved([given.take(rows) for given in values], moves)
            after[rows, moves] = self._predictor.probabilities(moved)[:, self._outcome]
        return after

    def _moved(self, values: Sequence[Values], moves: Integers) -> list[Values]:
        """Each row after its own move."""
        moved = list(values)
        for column, one in enumerate(self._choices):
            own = self._column_of[moves] == column
            moved[one.position] = replaced(moved[one.position], own, one.values, self._value_of[moves])
        return moved

    def _smallest(self, sizes: Floats, after: Floats) -> dict[int, int]:
        """By row, the smallest move that lifts the flag; of equal ones, that which helps most."""
        ranks = np.where(self._rule.flags(after), np.inf, sizes + 1e-6 * after)
        return {row: int(ranks[row].argmin()) for row in np.flatnonzero(np.isfinite(ranks).any(axis=1)).tolist()}

    def _change(self, move: int, columns: Sequence[Column], row: Integers) -> Change:
        one = self._choices[self._column_of[move]]
        now = written(columns[one.position].take(row).coded().cells()[0])
        return {
            "column": self._predictor.fields[one.position].name,
            "value": now,
            "to": one.texts[self._value_of[move]],
        }
