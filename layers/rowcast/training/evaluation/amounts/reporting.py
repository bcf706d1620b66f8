"""Putting the ranges and the report of a model of an amount together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rowcast.errors import listed
from rowcast.features.trend import counts_periods
from rowcast.model.amounts.report import (
    AmountAlternative,
    AmountMember,
    AmountMetrics,
    AmountReport,
    Breakdown,
    LatestAmounts,
    Unit,
)
from rowcast.model.amounts.scale import Ranges
from rowcast.model.report import ColumnUse
from rowcast.preparing.doubts import Doubt, without_columns
from rowcast.preparing.examples import Prepared
from rowcast.settings import Settings
from rowcast.tables import hashing
from rowcast.tasks.regression import Regression
from rowcast.training.evaluation import leaks
from rowcast.training.evaluation.alternatives import scored_doubts
from rowcast.training.evaluation.amounts import figures
from rowcast.training.evaluation.amounts.calibrating import balanced, calibrated, widened
from rowcast.training.evaluation.checks import Checked, Refit
from rowcast.training.evaluation.latest import Latest
from rowcast.training.fitting.trials import Fitted

_CLEARLY = 0.2  # Of the mean error. A smaller difference is not worth a user's attention.
_NEARLY_PERFECT = 0.998  # R squared.
_NEARLY_ALL = 0.9
_EFFECTS, _LEAST_IMPORTANCE = 6, 0.02


@dataclass(frozen=True)
class AmountEvaluation:
    task: Regression
    prepared: Prepared
    fitted: Fitted
    checked: Checked
    settings: Settings

    def report(self, shared: dict[str, Any], refit: Refit | None) -> tuple[AmountReport, Ranges]:
        """`shared` has the fields that every report has."""
        task, held_out, scored_latest = self.task, self.checked.held_out, self.checked.latest
        metrics, ranges, unit = figures.metrics(task.scale, held_out), calibrated(task, held_out), Unit.of(task.field)
        ranges = balanced(ranges) if self.prepared.is_series else ranges
        useful, latest = task.beats_guessing(held_out), scored_latest and self._latest(scored_latest)
        suspects = self._suspects(shared["columns"], metrics) if useful else []
        if scored_latest and latest and latest.clearly_worse:
            ranges = widened(ranges, scored_latest.scored)
            useful = useful and latest.metrics.rmse < latest.metrics.baseline_rmse
        doubts = [without_columns(suspects, self.settings)] * bool(suspects) + self.prepared.doubts
        alternatives = list(self._alternatives(doubts, metrics, unit, refit)) if refit else []
        bounded = ranges.bounded(held_out.answers)
        report = AmountReport(
            **shared,
            task="amount",
            headline="",
            better_than_guessing=useful,
            unit=unit,
            metrics=metrics,
            range_width=float(np.median(bounded.high - bounded.low)),
            predicted_against_actual=figures.bands(task.scale, held_out),
            effects=self._effects(shared["columns"], ranges) if useful else [],
            audit=[
                figures.breakdown(column.field, column.values.take(held_out.source_rows), held_out, ranges)
                for column in self.prepared.audited
                if held_out.source_rows is not None
            ],
            latest_period=latest,
            alternatives=alternatives,
            members=[
                AmountMember(
                    name=one.candidate,
                    family=one.model,
                    parameters=one.hyperparameters,
                    weight=one.weight,
                    r2=one.r2 or 0,
                )
                for one in self.fitted.executions
            ],
        )
        cleared = refit and not self.settings.budget and not any(one.in_headline for one in alternatives)
        if suspects and not cleared:
            report.warnings.insert(0, leaks.warning(suspects, self.settings.exclude))
        report.headline = _headline(report)
        return report, ranges

    def _latest(self, latest: Latest) -> LatestAmounts:
        scored, claimed, earlier = latest.scored, latest.claimed, latest.earlier
        errors, usual = figures.misses(scored), claimed.mean(figures.misses(claimed))
        return LatestAmounts(
            column=latest.column,
            start=latest.start,
            rows=len(errors),
            metrics=figures.metrics(self.task.scale, scored, float(np.average(earlier.y, weights=earlier.weights))),
            clearly_worse=scored.mean(errors) - usual > max(_CLEARLY * usual, 2 * scored.standard_error(errors)),
        )

    def _suspects(self, uses: list[ColumnUse], metrics: AmountMetrics) -> list[str]:
        """A date that goes with the amount is a trend, and no leak."""
        found = leaks.suspects(self.fitted.examples, uses, metrics.r2 > _NEARLY_PERFECT)
        clocks = {use.name for use in uses if use.kind == "date" or counts_periods(use.name)} | {
            self.prepared.time and self.prepared.time.name
        }
        return [name for name in found if name not in clocks and not self._names_series(name)]

    def _names_series(self, name: str) -> bool:
        """Such as the shop, in a table with a row for each shop and week. That is known before its sales are."""
        examples, time = self.prepared.examples, self.prepared.time
        index = [field.name for field in examples.fields].index(name)
        if not time or examples.fields[index].kind != "category":
            return False
        values = examples.values[index]
        pairs = len(np.unique(hashing.of_rows([time.values, values])))
        full = len(np.unique(time.values.array)) * len(np.unique(values.array))
        return pairs >= _NEARLY_ALL * max(full, examples.rows)

    def _alternatives(
        self, doubts: Sequence[Doubt], metrics: AmountMetrics, unit: Unit, refit: Refit
    ) -> Iterator[AmountAlternative]:
        for doubt, held_out in scored_doubts(doubts, self.prepared.examples, refit):
            mae = figures.metrics(self.task.scale, held_out).mae
            if abs(mae - metrics.mae) > max(_CLEARLY * metrics.mae, 0.02 * metrics.baseline_mae):
                own, other = (f"usually within {unit.written(one)}" for one in (metrics.mae, mae))
                yield AmountAlternative(
                    action=doubt.action,
                    columns=doubt.columns,
                    mae=mae,
                    summary=f"{doubt.assumed} As it is, it is {own}. {doubt.otherwise}, it is {other}.",
                    in_headline=doubt.may_leak,
                    settings=doubt.settings,
                )

    def _effects(self, uses: Sequence[ColumnUse], ranges: Ranges) -> list[Breakdown]:
        examples, held_out = self.fitted.examples, self.fitted.held_out
        given = {field.name: (field, values) for field, values in zip(examples.fields, examples.values, strict=True)}
        leading = (given[use.name] for use in uses[:_EFFECTS] if use.importance >= _LEAST_IMPORTANCE)
        found = [
            figures.breakdown(field, values.take(self.fitted.scored), held_out, ranges) for field, values in leading
        ]
        for effect in found:
            effect.segments = [one for one in effect.segments if one.predicted is not None]
        return [effect for effect in found if len(effect.segments) > 1]


def _headline(report: AmountReport) -> str:
    """It leads with whatever would most mislead a user who did not know it."""
    written, metrics = report.unit.written, report.promised
    within, guessing = (
        f"within {written(metrics.mae)}",
        f"always guessing the average is off by {written(metrics.baseline_mae)}",
    )
    if leak := next((one for one in report.alternatives if one.in_headline), None):
        them = "it" if len(leak.columns) == 1 else "them"
        return (
            f"Usually {within} with {listed(leak.columns)}, and {written(leak.mae)} without {them}; {guessing}. If "
            f"{'it is' if them == 'it' else 'they are'} only known after the outcome, expect the second."
        )
    if metrics is not report.metrics:
        verdict = "," if report.better_than_guessing else " this model is no better than guessing:"
        mixed = written(report.metrics.mae)
        return f"On the latest rows{verdict} usually {within}; {guessing}. Expect that, not the {mixed} of all periods."
    if not report.better_than_guessing:
        return f"This model is no better than guessing. It is usually {within}; {guessing}."
    if metrics.mae >= metrics.baseline_mae:  # As where most amounts are 0, which is then hard to beat.
        own, other = (written(one, metrics.rmse / 10) for one in (metrics.rmse, metrics.baseline_rmse))
        return f"Usually {within}; {guessing}. Its lead is in the large misses: an RMSE of {own} against {other}."
    return f"Usually {within}; {guessing}."
