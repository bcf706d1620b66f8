"""The report's records about decisions. None holds a row: figures for any rule are worked out from running totals."""

from pydantic import BaseModel

LEAST_ROWS_TO_JUDGE = 30


class Rate(BaseModel):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Profit(BaseModel):
    """On the held-out rows. Acting on none brings 0."""

    expected: float
    low: float  # Where it falls on as many new rows, 95 times in 100.
    high: float
    acting_on_all: float


class Coverage(BaseModel):
    """The rows that reach the confidence for being decided without a person."""

    confidence: float
    share: float
    accuracy: float | None
    cases_dismissed: int | None  # Real cases of the outcome among them that get no flag: exact for two classes.


class GroupTotals(BaseModel):
    """One group's held-out rows. A group that is too small to judge has only its name and its count."""

    name: str
    rows: int
    accuracy: float | None = None
    base_rate: float | None = None
    effective_rows: tuple[float, float] = (0, 0)  # Of the rows without the outcome, and of those with it.
    false_positive_rates: list[float] = []  # At each cut-off of the ranking's curve.
    true_positive_rates: list[float] = []


class AuditTotals(BaseModel):
    column: str
    is_input: bool
    groups: list[GroupTotals]  # In the column's own order.


class AuditedGroup(BaseModel):
    name: str
    rows: int
    too_small: bool
    accuracy: Rate | None = None  # Of the likeliest class. Given only where no outcome is flagged.
    base_rate: Rate | None = None
    flag_rate: Rate | None = None
    flag_ratio: Rate | None = None  # To the reference group's.
    false_positive_rate: Rate | None = None  # Flagged, of the rows without the outcome.
    false_negative_rate: Rate | None = None  # Not flagged, of the rows with it.


class Audit(BaseModel):
    column: str
    is_input: bool
    reference: str | None  # The largest group.
    groups: list[AuditedGroup]


class Decision(BaseModel):
    """What the rule does on held-out rows."""

    summary: str = ""  # The rule, its results and its assumptions, in sentences.
    rows: int  # Those that were scored, by weight.
    confusion: list[list[int]] | None = None  # By the flag: other rows, then cases; each not flagged, then flagged.
    profit: Profit | None = None
    review: Coverage | None = None
    audit: list[Audit] = []


class EffectPoint(BaseModel):
    value: str  # A category, or a band of numbers or dates.
    rows: int
    probability: float  # The mean of those rows' held-out answers.


class Effect(BaseModel):
    """How the probability of one class differs between the rows with each value of a column."""

    column: str
    label: str
    ordered: bool
    points: list[EffectPoint]
    summary: str
