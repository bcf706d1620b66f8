"""Putting a fitted model, its figures and their words together."""

from collections import Counter

from rowcast.errors import quoted
from rowcast.model.archive import Contents, Manifest
from rowcast.model.model import Model
from rowcast.model.report import LatestPeriod, Member, Metrics, Ranking, Report
from rowcast.model.runtime import Runtime
from rowcast.preparing.examples import Prepared
from rowcast.settings import Settings
from rowcast.tables.table import name_key
from rowcast.training import scoring
from rowcast.training.fitting import Fitted
from rowcast.training.importance import column_uses, suspicions


def assemble(prepared: Prepared, fitted: Fitted, settings: Settings, latest: LatestPeriod | None = None) -> Model:
    examples, runtime = fitted.examples, Runtime(fitted.graph)
    labels = examples.target.categories
    probabilities, y, units = fitted.probabilities, examples.y[fitted.scored], examples.units[fitted.scored]
    metrics = scoring.metrics(probabilities, y, units)
    confusion = scoring.confusion(probabilities, y)
    ranking = scoring.ranking(probabilities, y, labels, prepared.positive)
    useful = scoring.beats_guessing(probabilities, y, units)
    uses = column_uses(fitted, runtime)
    commonest = labels[int(confusion.sum(axis=1).argmax())]
    report = Report(
        target=examples.target.name,
        classes=labels,
        rows=examples.rows,
        method=settings.chosen_method,
        headline=_headline(metrics, commonest, useful, ranking, latest),
        better_than_guessing=useful,
        validation=fitted.validation,
        metrics=metrics,
        by_class=scoring.class_scores(confusion, labels),
        confusion=confusion.tolist(),
        ranking=ranking,
        automation=scoring.automation(probabilities, y),
        latest_period=latest,
        columns=uses,
        excluded_columns=prepared.excluded,
        dropped_rows=sum(rows.count for rows in prepared.left_out if not rows.lines),
        left_out_rows=prepared.left_out,
        warnings=[*suspicions(fitted, uses), *prepared.warnings, *fitted.warnings],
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
        sheet=prepared.table.origin.sheet,
    )
    names = [name_key(prepared.table.origin.doubled.get(name, name)) for name in prepared.table.names]
    manifest = Manifest(
        data_hash=prepared.identity.data_hash,
        settings=settings,
        portfolio=[one.candidate for one in fitted.executions],
        contains_training_rows=fitted.holds_rows,
        target=examples.target,
        fields=examples.fields,
        repeats=[name for name, uses in Counter(names).items() if uses > 1],
        encoding=fitted.encoding,
        report=report,
    )
    return Model(Contents(manifest, fitted.graph, fitted.evidence), runtime)


def _in_100(share: float) -> int:
    """Never rounded up to a perfect 100."""
    return min(round(100 * share), 100 if share == 1 else 99)


def _headline(
    metrics: Metrics, commonest: str, useful: bool, ranking: Ranking | None, latest: LatestPeriod | None
) -> str:
    right = f"about {_in_100(metrics.accuracy)} times in 100"
    guessing = f"always guessing {quoted(commonest)} gets {_in_100(metrics.baseline_accuracy)}"
    if not useful:
        return f"This model is no better than guessing. It is right {right}; {guessing}."
    if latest and latest.clearly_worse:
        return (
            f"On the latest rows, right about {_in_100(latest.accuracy)} times in 100; guessing gets "
            f"{_in_100(latest.baseline_accuracy)}. Expect that, "
            f"not the {_in_100(metrics.accuracy)} of all periods mixed."
        )
    if ranking and ranking.rare:
        return (
            f"The likeliest 10% of rows hold {_in_100(ranking.top_tenth_recall)}% of all {quoted(ranking.positive)}, "
            f"which is {100 * ranking.rate:.2g}% of the table."
        )
    return f"Right {right}; {guessing}."
