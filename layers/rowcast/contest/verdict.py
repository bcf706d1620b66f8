"""How a contest ended."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from rowcast.model.amounts.report import AnyReport

Verdict = Literal["better", "same", "worse", "cannot_tell"]
Cause = Literal["callers", "flipped", "leak", "cut_short", "unripe", "lacks_columns", "useless", "worse"]


class Objection(BaseModel):
    cause: Cause
    reason: str


class Figures(BaseModel):
    """One model's, on the rows of the contest."""

    log_loss: float
    accuracy: float
    auc: float | None
    profit: float | None = None


class AmountFigures(BaseModel):
    mae: float
    rmse: float
    r2: float


class Gain(BaseModel):
    """What the new model has over the old one. Above zero, it is the better."""

    value: float
    interval: tuple[float, float]  # 95%, from the differences row by row.


class Contest(BaseModel):
    """Two models on the same rows, which neither had learned from.

    >>> rowcast.compare(model, model, PENGUINS).objections
    []
    """

    verdict: Verdict  # On the new model's score.
    summary: str
    objections: list[Objection] = []  # Why it should not replace the old one. Empty if it may.
    rows: int = 0
    old: Figures | AmountFigures | None = None
    new: Figures | AmountFigures | None = None
    log_loss_gain: Gain | None = None
    profit_gain: Gain | None = None
    mae_gain: Gain | None = None

    @property
    def reason_to_hold(self) -> str:
        return " ".join(objection.reason for objection in self.objections)


class Rivals(NamedTuple):
    old: AnyReport
    new: AnyReport
    old_name: str  # In a sentence, such as "version 3".
