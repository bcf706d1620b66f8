"""Scoring the readings of a table that its data cannot rule out, so that the report can give both figures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rowcast.model.report import Alternative, Metrics, Ranking
from rowcast.preparing.doubts import Doubt
from rowcast.preparing.examples import Examples
from rowcast.preparing.privacy import as_input
from rowcast.tasks.base import HeldOut
from rowcast.tasks.class_metrics import class_shares
from rowcast.tasks.ranking import top_tenth_recall
from rowcast.training.evaluation.checks import Refit
from rowcast.training.evaluation.headline import claim

_MOST_FITS = 3
_POINTS, _TOP_TENTH_POINTS = 0.04, 0.1  # Smaller differences are not worth a user's choice.


def score_doubts(
    doubts: Sequence[Doubt], examples: Examples, metrics: Metrics, ranking: Ranking | None, refit: Refit
) -> list[Alternative]:
    """Those that would change the headline's figure. `metrics` and `ranking` are the model's own."""
    rare = ranking if ranking and ranking.rare else None
    alternatives = []
    for doubt, held_out in scored_doubts(doubts, examples, refit):
        figures = examples.task.summary(held_out)
        top_tenth = top_tenth_recall(held_out, examples.labels.index(rare.positive)) if rare else None
        moved = abs(figures["accuracy"] - metrics.accuracy) >= min(_POINTS, (1 - metrics.baseline_accuracy) / 4)
        if not moved and not (
            rare and top_tenth is not None and abs(top_tenth - rare.top_tenth_recall) >= _TOP_TENTH_POINTS
        ):
            continue
        own, other = claim(metrics.accuracy, rare), claim(figures["accuracy"], rare, top_tenth)
        alternatives.append(
            Alternative(
                assumed=doubt.assumed,
                otherwise=doubt.otherwise,
                action=doubt.action,
                columns=doubt.columns,
                accuracy=figures["accuracy"],
                baseline_accuracy=class_shares(held_out).max(),
                log_loss=figures["log_loss"],
                top_tenth_recall=top_tenth,
                summary=f"{doubt.assumed} As it is, {own}. {doubt.otherwise}, {other}.",
                in_headline=doubt.may_leak,
                settings=doubt.settings,
            )
        )
    return alternatives


def scored_doubts(doubts: Sequence[Doubt], examples: Examples, refit: Refit) -> Iterator[tuple[Doubt, HeldOut]]:
    for doubt in doubts[:_MOST_FITS]:
        if held_out := _held_out(_as_if(examples, doubt), refit):
            yield doubt, held_out


def _as_if(examples: Examples, doubt: Doubt) -> Examples:
    kept = examples.only([index for index, field in enumerate(examples.fields) if field.name not in doubt.removed])
    added = [as_input(column, examples.strata) for column in doubt.added]
    return replace(
        kept,
        fields=[*kept.fields, *(column.field for column in added)],
        values=[*kept.values, *(column.values for column in added)],
        groups=examples.groups if doubt.groups is None else doubt.groups,
    )


def _held_out(examples: Examples, refit: Refit) -> HeldOut | None:
    """None if the time budget spoiled them."""
    if not examples.fields:
        return examples.held_out(examples.task.loss.guesses(examples.y, examples.weights))
    fitted = refit(examples)
    return None if fitted.cut_short else fitted.held_out
