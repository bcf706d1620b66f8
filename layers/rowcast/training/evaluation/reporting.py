"""Putting a fitted model, its figures and their words together."""

from collections import Counter

from rowcast.errors import listed
from rowcast.model.archive import Contents, Manifest
from rowcast.model.model import Model
from rowcast.model.overlap import RowFilter
from rowcast.model.report import LatestPeriod, Member, Metrics, Ranking, Report
from rowcast.preparing.doubts import without_columns
from rowcast.preparing.examples import Prepared
from rowcast.settings import Settings
from rowcast.tables import hashing
from rowcast.tables.table import name_key
from rowcast.training.evaluation import leaks, scoring
from rowcast.training.evaluation.alternatives import Refit, score_doubts
from rowcast.training.evaluation.headline import headline
from rowcast.training.evaluation.importance import column_uses
from rowcast.training.evaluation.scoring import HeldOut
from rowcast.training.fitting.trials import Fitted

_FORWARD = "The latest {:,} rows were scored by models that had seen only earlier ones (forward validation)."


def assemble(
    prepared: Prepared,
    fitted: Fitted,
    settings: Settings,
    latest: LatestPeriod | None = None,
    refit: Refit | None = None,
    forward: HeldOut | None = None,
) -> Model:
    """With `refit`, the other readings of the table are scored too, if any is in doubt.

    The `forward` answers of a series are reported in place of the cross-validated ones.
    """
    examples = fitted.examples
    labels = examples.target.categories
    probabilities, y, groups = forward or held_out(fitted)
    metrics = scoring.metrics(probabilities, y, groups)
    confusion = scoring.confusion(probabilities, y)
    ranking = scoring.ranking(probabilities, y, groups, labels, prepared.positive)
    useful = claimed = _is_useful(scoring.beats_guessing(probabilities, y, groups), metrics, ranking)
    latest = latest and latest.model_copy(update={"clearly_worse": latest.clearly_worse and useful})
    if latest and latest.clearly_worse and not latest.better_than_guessing:
        useful = False
    if ranking and not useful:
        ranking.better_than_chance = False
    uses = column_uses(fitted)
    clock = prepared.time.name if prepared.is_series and prepared.time else None
    suspects = [name for name in leaks.suspects(examples, uses, metrics) if name != clock] if claimed else []
    doubts = [without_columns(suspects, settings), *prepared.doubts] if suspects else prepared.doubts
    alternatives = score_doubts(doubts, prepared.examples, metrics, ranking, refit) if refit else []
    # Suspects are cleared only by a full fit that does as well without them.
    harmless = refit and not settings.budget and not any(one.in_headline for one in alternatives)
    suspicions = [leaks.warning(suspects, settings.exclude)] if suspects and not harmless else []
    report = Report(
        target=examples.target.name,
        classes=labels,
        rows=examples.rows,
        method=settings.chosen_method,
        headline="",
        better_than_guessing=useful,
        validation=" ".join([_FORWARD.format(len(y)) if forward else fitted.validation, *_kept_together(prepared)]),
        metrics=metrics,
        by_class=scoring.class_scores(confusion, labels),
        confusion=confusion.tolist(),
        ranking=ranking,
        automation=scoring.automation(probabilities, y),
        latest_period=latest,
        alternatives=alternatives,
        columns=uses,
        excluded_columns=prepared.excluded,
        dropped_rows=sum(rows.count for rows in prepared.left_out if not rows.lines),
        left_out_rows=prepared.left_out,
        warnings=[*suspicions, *prepared.warnings, *fitted.warnings],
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
    report.headline = headline(report)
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
        averages_unknown=fitted.averages_unknown,
        learned_rows=RowFilter.empty(hashes := hashing.of_rows(examples.values), examples.groups).holding(hashes),
        report=report,
    )
    return Model(Contents(manifest, fitted.graph), fitted.predictor.runtime)


def held_out(fitted: Fitted) -> HeldOut:
    return HeldOut(fitted.probabilities, fitted.examples.y[fitted.scored], fitted.examples.groups[fitted.scored])


def _is_useful(lowers_the_loss: bool, metrics: Metrics, ranking: Ranking | None) -> bool:
    """Where an outcome is rare, a model that cannot rank it is of use only if it is clearly more often right."""
    if ranking and ranking.rare and not ranking.better_than_chance:
        return lowers_the_loss and metrics.accuracy_interval[0] > metrics.baseline_accuracy
    return lowers_the_loss


def _kept_together(prepared: Prepared) -> list[str]:
    keys = [f"Rows that share {listed(prepared.keys, 'or')} were held out together."] if prepared.keys else []
    return [*keys, *prepared.findings, *(["Such rows were held out together."] if prepared.findings else [])]
