"""A model's answers for an amount, and their forms as JSON and as added columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from rowcast.errors import InputError, quoted
from rowcast.features.trend import counts_periods
from rowcast.messages import Setting
from rowcast.model import explaining
from rowcast.model.amounts.report import AmountReport
from rowcast.model.amounts.scale import SPREAD_IN_DEVIATIONS, Bounded, Ranges
from rowcast.model.decisions.asking import Asked
from rowcast.model.predictions import Answers, Estimate, Reason, Unusual
from rowcast.tables.columns import Coded, Column, Floats, Numeric
from rowcast.tables.values import Values

if TYPE_CHECKING:
    from rowcast.model.model import Model


@dataclass(frozen=True)
class Estimates(Answers):
    bounded: Bounded
    unusual: dict[int, list[Unusual]]
    report: AmountReport
    reasons: list[list[Reason]] | None = None
    readings: list[dict[str, str | None]] | None = None

    def records(self) -> list[Estimate]:
        records: list[Estimate] = [
            {"value": value, "low": low, "high": high} for value, low, high in np.column_stack(self.bounded).tolist()
        ]
        for row, unusual in self.unusual.items():
            records[row]["unusual"] = unusual
        for name, by_row in (("reasons", self.reasons), ("readings", self.readings)):
            for record, own in zip(records, by_row or (), strict=False):
                record[name] = own  # type: ignore[literal-required]
        return records

    def added_columns(self) -> dict[str, Column]:
        names = ("prediction", "low", "high")
        rounded = (one.round(self.report.decimals) + 0.0 for one in self.bounded)  # Adding 0 turns -0 into 0.
        added: dict[str, Column] = dict(zip(names, map(Numeric, rounded), strict=True))
        if self.reasons is not None:
            added["reasons"] = Coded.of("; ".join(map(self._reason_text, reasons)) for reasons in self.reasons)
        return added | {"unusual": self._notes(len(self.bounded.value))}

    def _reason_text(self, reason: Reason) -> str:
        effect = self.report.unit.written(reason["effect"], self.report.metrics.mae)
        return f"{reason['column']}: {reason['value'] or 'blank'} ({'+' * (effect[0] != '-')}{effect})"


@dataclass(frozen=True)
class AmountAnswerer:
    """From values that have been read to amounts."""

    model: "Model"
    asked: Asked
    ranges: Ranges
    report: AmountReport

    def __post_init__(self) -> None:
        for name, value in self.asked.model_dump(exclude={"reasons"}, exclude_defaults=True).items():
            raise InputError(
                f"This model predicts an amount, {quoted(self.report.target)}, and ",
                Setting(name, value),
                " is only for classes. Leave it out.",
            )

    def answer(self, columns: Sequence[Column], values: Sequence[Values]) -> Estimates:
        """For what `Model.read` returned."""
        model, scale = self.model, self.ranges.scale
        answers = model.predictor.probabilities(values)
        unusual = explaining.unusual_values(model.fields, columns, values)
        estimates = Estimates(
            self.ranges.bounded(self._doubted(answers, values) if unusual else answers), unusual, self.report
        )
        if not self.asked.reasons or not len(answers):
            return estimates
        tried = [model.inputs.index(column.name) for column in self.report.columns[: explaining.COLUMNS_TRIED]]
        first = np.zeros(len(answers), np.intp)
        effects = scale.deviation * explaining.effects_of(model.predictor, tried, values, answers, first)
        found = explaining.reasons_from(effects, model.predictor, tried, columns, answers[:, :1], first, scale.decimals)
        return replace(estimates, reasons=found)

    def _doubted(self, answers: Floats, values: Sequence[Values]) -> Floats:
        """No held-out error tells of a value unlike any in training, so its column's share of the answer is in doubt.

        The predictor has already allowed for values that say nothing, and time is meant to move on.
        """
        importance, variance = {one.name: one.importance for one in self.report.columns}, np.square(answers[:, 1])
        for field, given in zip(self.model.fields, values, strict=True):
            if field.kind != "date" and not counts_periods(field.name):
                rows = np.any([np.zeros(given.rows, dtype=bool), *(mask for mask, _ in field.unusual(given))], axis=0)
                rows &= True if (unknown := field.uninformative(given)) is None else ~unknown
                variance += rows * (SPREAD_IN_DEVIATIONS * importance[field.name]) ** 2
        return np.column_stack([answers[:, 0], np.sqrt(variance)])
