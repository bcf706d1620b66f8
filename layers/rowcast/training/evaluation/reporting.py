"""Putting a fitted model, its figures and their words together."""

from collections import Counter
from typing import Any

import numpy as np

from rowcast.errors import listed, quoted
from rowcast.model.amounts.report import AnyReport
from rowcast.model.archive import Contents, Manifest
from rowcast.model.model import Model
from rowcast.model.overlap import RowFilter
from rowcast.model.report import Member, Metrics, Ranking, Report
from rowcast.preparing.doubts import without_columns
from rowcast.preparing.examples import Prepared
from rowcast.preparing.weights import Weighting
from rowcast.settings import Settings
from rowcast.tables import hashing
from rowcast.tables.table import name_key
from rowcast.tasks import class_metrics
from rowcast.tasks.regression import Regression
from rowcast.training.evaluation import leaks
from rowcast.training.evaluation.alternatives import score_doubts
from rowcast.training.evaluation.amounts.reporting import AmountEvaluation
from rowcast.training.evaluation.checks import Checked, Refit
from rowcast.training.evaluation.headline import headline
from rowcast.training.evaluation.importance import column_uses, constructed_features
from rowcast.training.evaluation.latest import latest_period
from rowcast.training.evaluation.totals import add_totals
from rowcast.training.methods import Result

_NEARLY_PERFECT = 0.04  # Of the errors of guessing.


def assemble(prepared: Prepared, result: Result, settings: Settings, checked: Checked, refit: Refit | None) -> Model:
    """With `refit`, the other readings of the table are scored too, if any is in doubt."""
    fitted, examples, whole = result.fitted, result.fitted.examples, result.partitioned
    names = [name_key(prepared.table.origin.doubled.get(name, name)) for name in prepared.table.names]
    shared = _shared(prepared, result, settings, checked)
    report: AnyReport
    if isinstance(examples.task, Regression):
        report, ranges = AmountEvaluation(examples.task, prepared, fitted, checked, settings).report(shared, refit)
    else:
        report, ranges = _class_report(shared, prepared, result, settings, checked, refit), None
    manifest = Manifest(
        data_hash=whole.checksum if whole else prepared.identity.data_hash,
        settings=settings,
        portfolio=[one.candidate for one in fitted.executions],
        contains_training_rows=fitted.holds_rows,
        target=examples.target,
        fields=examples.fields,
        repeats=[name for name, uses in Counter(names).items() if uses > 1],
        recipe=prepared.recipe and prepared.recipe.only({field.name for field in examples.fields}),
        encoding=fitted.encoding,
        averages_unknown=fitted.averages_unknown,
        learned_rows=whole.learned_rows if whole else RowFilter.of(hashing.of_rows(examples.values), examples.groups),
        ranges=ranges,
        report=report,
    )
    return Model(Contents(manifest, fitted.graph), fitted.predictor.runtime)


def _shared(prepared: Prepared, result: Result, settings: Settings, checked: Checked) -> dict[str, Any]:
    """The fields of `ReportBase` that do not depend on the task."""
    fitted, examples, weighting = result.fitted, result.fitted.examples, prepared.weighting
    rows = len(np.unique(prepared.source_rows)) if weighting and weighting.are_counts else examples.rows
    return {
        "target": examples.target.name,
        "rows": result.partitioned.rows if result.partitioned else rows,
        "weight": weighting.field.name if weighting else None,
        "method": settings.chosen_method,
        "validation": " ".join([checked.validation, *_kept_together(prepared), *_weighed(weighting)]),
        "columns": column_uses(fitted),
        "constructed_features": constructed_features(fitted),
        "joins": prepared.joins,
        "as_of": prepared.recipe.as_of.name if prepared.recipe and prepared.recipe.as_of else None,
        "excluded_columns": prepared.excluded,
        "dropped_rows": sum(rows.count for rows in prepared.left_out if not rows.lines),
        "left_out_rows": prepared.left_out,
        "warnings": [*prepared.warnings, *fitted.warnings],
        "sheet": prepared.table.origin.sheet,
    }


def _class_report(
    shared: dict[str, Any],
    prepared: Prepared,
    result: Result,
    settings: Settings,
    checked: Checked,
    refit: Refit | None,
) -> Report:
    fitted, examples = result.fitted, result.fitted.examples
    labels, held_out, ranking = examples.labels, checked.held_out, checked.ranking
    latest = latest_period(checked.latest, checked.mixed_ranking) if checked.latest else None
    metrics, confusion = class_metrics.metrics(held_out), class_metrics.confusion(held_out)
    useful = claimed = _is_useful(examples.task.beats_guessing(held_out), metrics, ranking)
    latest = latest and latest.model_copy(update={"clearly_worse": latest.clearly_worse and useful})
    if latest and latest.clearly_worse and not latest.better_than_guessing:
        useful = False
    if ranking and not useful:
        ranking.better_than_chance = False
    nearly_perfect = 1 - metrics.accuracy < _NEARLY_PERFECT * (1 - metrics.baseline_accuracy)
    clock = prepared.time.name if prepared.is_series and prepared.time else None
    suspects = (
        [name for name in leaks.suspects(examples, shared["columns"], nearly_perfect) if name != clock]
        if claimed
        else []
    )
    doubts = [without_columns(suspects, settings, prepared.doubts), *prepared.doubts] if suspects else prepared.doubts
    alternatives = score_doubts(doubts, prepared.examples, metrics, ranking, refit) if refit else []
    # Suspects are cleared only by a full fit that does as well without them.
    harmless = refit and not settings.budget and not any(one.in_headline for one in alternatives)
    suspicions = [leaks.warning(suspects, settings.exclude)] if suspects and not harmless else []
    report = Report(
        **shared,
        classes=labels,
        headline="",
        better_than_guessing=useful,
        metrics=metrics,
        by_class=class_metrics.class_scores(confusion, labels),
        confusion=class_metrics.in_whole_rows(confusion),
        ranking=ranking,
        automation=class_metrics.automation(held_out),
        latest_period=latest,
        alternatives=alternatives,
        members=[
            Member(
                name=one.candidate,
                family=one.model,
                parameters=one.hyperparameters,
                weight=one.weight,
                accuracy=one.accuracy,
                log_loss=one.log_loss,
            )
            for one in fitted.executions
        ],
    )
    report.warnings[:0] = suspicions
    report.headline = headline(report)
    add_totals(report, prepared, fitted, held_out, settings)
    return report


def _is_useful(lowers_the_loss: bool, metrics: Metrics, ranking: Ranking | None) -> bool:
    """Where an outcome is rare, a model that cannot rank it is of use only if it is clearly more often right."""
    if ranking and ranking.rare and not ranking.better_than_chance:
        return lowers_the_loss and metrics.accuracy_interval[0] > metrics.baseline_accuracy
    return lowers_the_loss


def _kept_together(prepared: Prepared) -> list[str]:
    keys = [f"Rows that share {listed(prepared.keys, 'or')} were held out together."] if prepared.keys else []
    return [*keys, *prepared.findings, *(["Such rows were held out together."] if prepared.findings else [])]


def _weighed(weighting: Weighting | None) -> list[str]:
    return [f"Each row counts by its {quoted(weighting.field.name)}."] if weighting else []
