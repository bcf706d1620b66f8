"""A model's one decision rule. `Terms` are what a user said; a `Rule` is what they come to for one model."""

from typing import Literal, TypeVar

import numpy as np
from pydantic import BaseModel

from rowcast.errors import InputError
from rowcast.messages import Setting
from rowcast.settings import Terms
from rowcast.tables.columns import Floats, Mask

_Amount = TypeVar("_Amount", float, np.ndarray)


class Rule(BaseModel):
    positive: str | None = None  # The outcome that is flagged. Without one, answers have no flag.
    cutoff: float | None = None  # The least probability that is flagged. None flags no row.
    set_by: Literal["user", "costs", "training"] = "training"
    cost: float | None = None
    gain: float | None = None
    success_rate: float = 1
    review_below: float | None = None

    @classmethod
    def of(cls, terms: Terms, positive: str | None, trained_cutoff: float | None) -> "Rule":
        """`trained_cutoff` is None for a model that ranks no better than chance, which only a typed one overrules."""
        check_terms(terms, positive is not None)
        rule = cls(positive=positive, cutoff=trained_cutoff, **terms.model_dump(include=_AS_GIVEN, exclude_none=True))
        if terms.cutoff is not None:
            rule.cutoff, rule.set_by = terms.cutoff, "user"
        elif rule.has_costs and trained_cutoff is not None:
            rule.cutoff, rule.set_by = rule.break_even if rule.break_even < 1 else None, "costs"
        return rule

    @property
    def terms(self) -> Terms:
        return Terms(
            cutoff=self.cutoff if self.set_by == "user" else None,
            cost=self.cost,
            gain=self.gain,
            success_rate=None if self.success_rate == 1 else self.success_rate,
            review_below=self.review_below,
        )

    def follows(self, terms: Terms) -> bool:
        return {"success_rate": 1} | terms.given == {"success_rate": 1} | self.terms.given

    @property
    def has_costs(self) -> bool:
        return self.gain is not None

    @property
    def break_even(self) -> float:
        """The probability from which acting on a row pays."""
        return (self.cost or 0) / self.gain_per_case

    @property
    def gain_per_case(self) -> float:
        return (self.gain or 0) * self.success_rate

    def flags(self, probabilities: Floats) -> Mask:
        """From each row's probability of the outcome."""
        return np.asarray(probabilities >= (np.inf if self.cutoff is None else self.cutoff))

    def profit(self, acted_on: _Amount, is_case: _Amount) -> _Amount:
        """Of each row, or of a number of rows of which `is_case` is the share or the probability."""
        profit: _Amount = acted_on * (is_case * self.gain_per_case - (self.cost or 0))
        return profit


_AS_GIVEN = {"cost", "gain", "success_rate", "review_below"}


def check_terms(terms: Terms, has_outcome: bool) -> None:
    cost, gain = Setting("cost"), Setting("gain")
    if (terms.cost is None) != (terms.gain is None):
        raise InputError("Give both ", cost, " (of acting on a row) and ", gain, " (from acting on a true case).")
    if terms.success_rate is not None and terms.gain is None:
        raise InputError(Setting("success_rate"), " scales the gain, so give ", cost, " and ", gain, " with it.")
    if terms.flag_rows and not has_outcome:
        raise no_outcome()


def no_outcome() -> InputError:
    return InputError(
        "With more than two classes, rows can be ranked and flagged only by a named outcome. Train with ",
        Setting("positive"),
        ".",
    )
