"""The account of a model of an amount. Errors are in the amount's own unit, and no figure is a single row's."""

import math
from typing import Any, Literal, Self

from pydantic import BaseModel

from rowcast.columns.number import NumberField
from rowcast.errors import InputError, quoted
from rowcast.model.report import Report, ReportBase
from rowcast.tables.parsing import units
from rowcast.tables.parsing.numbers import is_money, same_money

_MOST_ZEROS = 14  # Beyond them, an amount is written with an exponent.


class Unit(BaseModel):
    """How the training table wrote its amounts."""

    before: str = ""
    after: str = ""
    decimal: str = "."
    thousands: str = ","
    factor: int = 1  # 100 for a percentage, which answers give as a fraction.

    @classmethod
    def of(cls, field: NumberField) -> Self:
        marks = {"decimal": field.decimal, "thousands": field.thousands or ("," if field.decimal == "." else ".")}
        symbol = field.symbol or field.unit
        if field.unit == "%":
            return cls.model_validate({"after": "%", "factor": 100, **marks})
        if field.symbol_first:
            return cls.model_validate({"before": symbol + " " * symbol.isalpha(), **marks})
        return cls.model_validate({"after": f" {symbol}".rstrip(), **marks})

    @property
    def symbol(self) -> str:
        return (self.before + self.after).strip()

    def differs_from(self, other: "Unit") -> bool:
        """A unit that is no longer written, or is spelled another way, is the same one."""
        own, theirs = self.symbol, other.symbol
        if not own or not theirs or same_money(own.casefold(), theirs.casefold()):
            return False
        factor = units.converted(1, own, theirs)
        return factor is None or not math.isclose(factor, 1)

    def written(self, amount: float, error: float | None = None) -> str:
        """To the second digit of the `error`, which by default is the amount itself."""
        size = abs(self.factor * (error or amount))
        decimals = 1 - math.floor(math.log10(size)) if size else 0
        decimals += decimals == 1 and is_money(self.symbol)
        rounded = round(self.factor * float(amount), decimals)
        digits = f"{abs(rounded):,.{max(0, decimals)}f}" if abs(decimals) <= _MOST_ZEROS else f"{abs(rounded):.6g}"
        digits = digits.translate({ord(","): self.thousands, ord("."): self.decimal})
        return f"{'-' * (rounded < 0)}{self.before}{digits}{self.after}"

    def brief(self, amount: float, error: float) -> str:
        """Short enough for a chart's axis."""
        for size, word in ((1e12, "tn"), (1e9, "bn"), (1e6, "m"), (1e3, "k")):
            if error >= 10 * size or (5 * error >= size > 1e3):
                return self.model_copy(update={"after": word}).written(amount / size, error / size)
        return self.model_copy(update={"after": self.after if len(self.after) <= 3 else ""}).written(amount, error)


class AmountMetrics(BaseModel):
    """The baselines are those of always guessing the average."""

    mae: float  # The mean absolute error.
    mae_interval: tuple[float, float]  # Where it falls on as many new rows, 95 times in 100.
    rmse: float
    r2: float
    baseline_mae: float
    baseline_rmse: float
    baseline_r2: float


class Band(BaseModel):
    """Rows with about the same answer, and their true amounts."""

    rows: int
    predicted: float  # The mean.
    actual: float
    actual_quartiles: tuple[float, float]  # The middle half lies between these.


class LatestAmounts(BaseModel):
    """The latest rows, scored by a model that saw only the earlier ones."""

    column: str
    start: str
    rows: int
    metrics: AmountMetrics
    clearly_worse: bool


class AmountAlternative(BaseModel):
    """As `Alternative`."""

    action: str
    columns: list[str]
    mae: float
    summary: str
    in_headline: bool
    settings: dict[str, Any]


class Segment(BaseModel):
    """The held-out rows with one value of a column, or one band of its values. Too few to judge have no figures."""

    value: str
    rows: int
    predicted: float | None = None  # The mean answer.
    actual: float | None = None
    mae: float | None = None
    in_range: float | None = None  # The share of their true amounts that lay in their ranges.


class Breakdown(BaseModel):
    column: str
    ordered: bool
    segments: list[Segment]


class AmountMember(BaseModel):
    name: str
    family: str
    parameters: dict[str, Any]
    weight: float
    r2: float


class AmountReport(ReportBase):
    """How good a model of an amount is. docs/amounts.md explains each field."""

    task: Literal["amount"]
    unit: Unit
    metrics: AmountMetrics
    range_width: float  # The middle one among the held-out rows'.
    predicted_against_actual: list[Band]
    effects: list[Breakdown]  # Of the leading inputs.
    audit: list[Breakdown]
    latest_period: LatestAmounts | None
    alternatives: list[AmountAlternative]
    members: list[AmountMember]

    @property
    def promised(self) -> AmountMetrics:
        """What to expect of new rows."""
        latest = self.latest_period
        return latest.metrics if latest and latest.clearly_worse else self.metrics

    @property
    def decimals(self) -> int:
        """For a column of answers: cents, or as many more as keep three digits of the mean error."""
        return max(2, 2 - math.floor(math.log10(self.metrics.mae or self.metrics.baseline_mae * 1e-6 or 1)))

    def written(self, amount: float) -> str:
        """No more exactly than the model knows it."""
        return self.unit.written(amount, min(self.metrics.mae, abs(amount)))

    def figures(self) -> list[tuple[str, str, str]]:
        """Each score's name, the model's, and that of guessing the average."""
        metrics, written = self.metrics, self.unit.written
        return [
            ("Mean error (MAE)", written(metrics.mae), written(metrics.baseline_mae)),
            ("Root mean squared error (RMSE)", written(metrics.rmse), written(metrics.baseline_rmse)),
            ("Share of the variance explained (R²)", f"{metrics.r2:z.3f}", f"{metrics.baseline_r2:z.3f}"),
        ]


AnyReport = Report | AmountReport


def of_classes(report: AnyReport, what: str) -> Report:
    """For `what` applies only to classes, which a model of an amount refuses."""
    if isinstance(report, AmountReport):
        raise only_for_classes(what, report.target)
    return report


def only_for_classes(what: str, target: str) -> InputError:
    return InputError(f"{what} is only for classes, and this model predicts an amount, {quoted(target)}.")
