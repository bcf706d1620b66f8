"""The likeliest cases of a whole file, found in flat memory."""

import numpy as np
from pydantic import BaseModel

from rowcast.errors import counted
from rowcast.model.decisions import words
from rowcast.model.decisions.rule import Rule
from rowcast.model.predictions import Predictions
from rowcast.tables.columns import Floats, Integers, Mask
from rowcast.tables.table import Table


class Expectation(BaseModel):
    """What acting on some rows should bring, by their probabilities."""

    rows: int
    cases: float
    profit: float | None = None
    below_break_even: int | None = None  # Rows on which acting is expected to lose.

    @staticmethod
    def totals(predictions: Predictions, rows: Mask | None = None) -> Floats:
        """Rows, expected cases and losing rows, which can be added up over the parts of a file."""
        if predictions.risks is None:
            return np.zeros(3)
        some = slice(None) if rows is None else rows
        risks, profits = predictions.risks[some], predictions.profits
        return np.array([len(risks), risks.sum(), 0 if profits is None else np.sum(profits[some] < 0)])

    @classmethod
    def of(cls, rule: Rule, totals: Floats) -> "Expectation":
        rows, cases, losing = totals.tolist()
        if not rule.has_costs:
            return cls(rows=rows, cases=cases)
        return cls(rows=rows, cases=cases, profit=rule.profit(rows, cases / (rows or 1)), below_break_even=losing)

    def in_words(self, which: str, outcome: str) -> str:
        if not self.rows:
            return f"No row is {which}."
        profit = "" if self.profit is None else f", for an expected profit of {words.amount(self.profit)}"
        losing = f" Acting on {self.below_break_even:,} of them is expected to lose." if self.below_break_even else ""
        cases = counted(round(self.cases), "case")
        return f"Expect about {cases} of {outcome} in the {counted(self.rows, f'{which} row')}{profit}.{losing}"


def likeliest(probabilities: Floats, count: int) -> Integers:
    """Positions, the likeliest first. Equal rows keep their order."""
    return np.argsort(-probabilities, kind="stable")[:count]


class Shortlist:
    """The `count` likeliest of the rows that it has been offered."""

    def __init__(self, count: int) -> None:
        self.tables: list[Table] = []  # One, once any has been offered.
        self.positions: Integers = np.arange(0)  # Among all the rows offered.
        self._probabilities: Floats = np.zeros(0)
        self._count, self._offered = count, 0

    def offer(self, table: Table, probabilities: Floats) -> None:
        best = likeliest(probabilities, self._count)
        joined = np.concatenate([self._probabilities, probabilities[best]])
        kept = likeliest(joined, self._count)
        self.tables = [Table.joined([*self.tables, table.take(best)]).take(kept)]
        self.positions = np.concatenate([self.positions, self._offered + best])[kept]
        self._probabilities, self._offered = joined[kept], self._offered + table.rows
