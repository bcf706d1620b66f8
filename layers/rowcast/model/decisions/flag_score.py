"""How a rule's flags compare with true outcomes."""

from pydantic import BaseModel

from rowcast.errors import counted, quoted
from rowcast.model.decisions.rule import Rule
from rowcast.model.decisions.words import amount


class FlagScore(BaseModel):
    cases: int
    flagged: int
    found: int  # Cases that were flagged.
    profit: float | None

    @classmethod
    def of(cls, rule: Rule, confusion: list[list[int]]) -> "FlagScore":
        """`confusion` is laid out as the report's decision has it."""
        (_, false_alarms), (missed, found) = confusion
        flagged = false_alarms + found
        profit = rule.profit(float(flagged), found / (flagged or 1)) if rule.has_costs else None
        return cls(cases=missed + found, flagged=flagged, found=found, profit=profit)

    def in_words(self, rule: Rule) -> str:
        profit = "" if self.profit is None else f", for a profit of {amount(self.profit)}"
        return (
            f"The flags found {self.found:,} of the {counted(self.cases, 'known case')} of {quoted(rule.positive)}, "
            f"with {counted(self.flagged - self.found, 'false alarm')}{profit}."
        )
