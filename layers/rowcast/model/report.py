"""The account of how good a model is. Every score is from rows that the scored model had not seen."""

from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from rowcast.errors import counted
from rowcast.messages import Sentence
from rowcast.model.decisions.figures import AuditTotals, Decision, Effect
from rowcast.model.decisions.rule import Rule
from rowcast.settings import Method
from rowcast.tables.table import Origin

_LINES_LISTED = 10


class Metrics(BaseModel):
    """Precision, recall, F1 and AUC are means over the classes."""

    accuracy: float
    accuracy_interval: tuple[float, float]  # 95%
    baseline_accuracy: float  # Of always guessing the commonest class.
    precision: float
    recall: float
    f1: float
    auc: float | None
    log_loss: float
    baseline_log_loss: float


class ClassScore(BaseModel):
    label: str
    rows: int
    precision: float
    recall: float
    f1: float


class ColumnUse(BaseModel):
    name: str
    kind: str
    importance: float  # Its share in how far the answers move when one column at a time is shuffled.


class ConstructedFeature(BaseModel):
    """Something that the model works out from its columns, whose importance counts as theirs."""

    name: str  # Such as "debt divided by income".
    columns: list[str]


class JoinUse(BaseModel):
    """How a related table was joined."""

    table: str
    key: str
    parent: str  # "main", or another related table.
    parent_key: str
    role: Literal["lookup", "events"]  # One row is looked up, or any number are summarised.
    time: str | None  # The column that dates its rows.
    match_rate: float  # The share of rows that found one.
    setting: str  # The `join` setting that gives this very join.


class ExcludedColumn(BaseModel):
    name: str
    reason: Sentence


class LeftOutRows(BaseModel):
    reason: str
    count: int
    lines: list[int] = []  # The first few, where the file's lines are known.

    def in_words(self) -> str:
        lines = f" (line {', '.join(map(str, self.lines))})" if self.lines else ""
        return f"Left out {counted(self.count, 'row')}{lines}: {self.reason}."


def left_out_lines(origin: Origin) -> list[LeftOutRows]:
    by_reason: dict[str, list[int]] = {}
    for line, reason in origin.left_out:
        by_reason.setdefault(reason, []).append(line)
    return [LeftOutRows(reason=why, count=len(lines), lines=lines[:_LINES_LISTED]) for why, lines in by_reason.items()]


class CutoffPoint(BaseModel):
    cutoff: float
    flagged: float  # The share of rows at or above the cut-off.
    precision: float
    recall: float


class Ranking(BaseModel):
    """How well the rows are ranked by their chance of the outcome that matters most."""

    positive: str
    rate: float
    rare: bool
    top_tenth_recall: float
    chosen: CutoffPoint  # At the rule's cut-off.
    curve: list[CutoffPoint]  # The highest cut-off first.
    better_than_chance: bool = True  # If not, no row is flagged unless a cut-off is typed.
    trained_cutoff: float | None = None  # That with the best F1.
    effective_rows: float | None = None  # How many rows of equal weight would say as much as the scored ones.

    @model_validator(mode="after")
    def _starts_as_trained(self) -> Self:
        self.trained_cutoff = self.chosen.cutoff if self.trained_cutoff is None else self.trained_cutoff
        return self


class AutomationPoint(BaseModel):
    confidence: float
    share: float  # Of the rows that reach this confidence.
    accuracy: float


class LatestPeriod(BaseModel):
    """The latest rows, scored by a model that saw only the earlier ones."""

    column: str  # Empty where the order is the file's own.
    start: str  # Only as exact as five rows share: a day, a month, a year, or empty.
    rows: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    baseline_accuracy: float
    log_loss: float
    top_tenth_recall: float | None = None  # Where the report ranks an outcome.
    better_than_guessing: bool = True
    clearly_worse: bool  # Than all periods mixed, in what the headline would claim.


class Alternative(BaseModel):
    """Another reading of the table, which the data cannot rule out, with the score that it gets."""

    assumed: str  # What this model takes to be so.
    otherwise: str  # When the other reading is the right one: a clause that starts with "If".
    action: str  # The switch in a few words, for a button.
    columns: list[str]
    accuracy: float
    baseline_accuracy: float
    log_loss: float
    top_tenth_recall: float | None
    summary: str  # All of it in sentences, with both scores.
    in_headline: bool
    settings: dict[str, Any]  # Each replaces the setting of that name.


class Member(BaseModel):
    name: str
    family: str
    parameters: dict[str, Any]
    weight: float
    accuracy: float
    log_loss: float


class SelectionSummary(BaseModel):
    """What feature selection did. The columns that it dropped are among the report's excluded ones."""

    considered: int  # Columns. Those of an image or a sequence are never in question.
    kept: int
    rows: int  # Those that it chose on. None of them was scored.
    partitions: int


class EnsembleSummary(BaseModel):
    """How the deep method's members are combined. Their own scores are the report's `members`."""

    structure: str  # What the columns were taken for, in words.
    rule: Literal["cascade", "vote"]
    validation_log_loss: dict[str, float]  # Of each rule; the lower one was chosen.
    device: str


class Resources(BaseModel):
    seconds: float = 0
    cpu_seconds: float = 0
    peak_memory_mb: float = 0


class ReportBase(BaseModel):
    """What is told of every model, whether of classes or of an amount."""

    target: str
    rows: int  # Those that were learned from.
    weight: str | None = None  # The column that says how many cases a row stands for.
    method: Method
    headline: Sentence
    better_than_guessing: bool
    validation: str  # How the scores were obtained, in words.
    columns: list[ColumnUse]  # The most important first.
    constructed_features: list[ConstructedFeature] = []
    joins: list[JoinUse] = []
    as_of: str | None = None
    excluded_columns: list[ExcludedColumn]
    dropped_rows: int
    left_out_rows: list[LeftOutRows]
    warnings: list[Sentence]
    selection: SelectionSummary | None = None
    ensemble: EnsembleSummary | None = None
    advice: list[Sentence] = []  # What may give a better model.
    expected_gain: float | None = None  # The share by which a budget of a minute usually lowers log loss, or RMSE.
    sheet: str | None = None
    resources: Resources = Resources()


class Report(ReportBase):
    """How good a model of classes is. docs/report.md explains each field.

    >>> model.report.headline
    'Right about ... times in 100; always guessing "Adelie" gets 44.'
    """

    classes: list[str]
    metrics: Metrics
    by_class: list[ClassScore]
    confusion: list[list[int]]  # A row for each true class, a column for each answer.
    ranking: Ranking | None = None
    spare_ranking: Ranking | None = None  # Of two classes that need none: it becomes `ranking` once a rule asks.
    rule: Rule = Rule()
    decision: Decision | None = None  # With `rule` and `ranking.chosen`, it is set by `deciding.under`.
    audit_totals: list[AuditTotals] = []
    effects: list[Effect] = []
    automation: list[AutomationPoint]
    latest_period: LatestPeriod | None = None
    alternatives: list[Alternative] = []
    members: list[Member]
