"""Scoring the readings of a table that its data cannot rule out, so that the report can give both figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rowcast.columns.inference import anonymised
from rowcast.model.report import Alternative, Metrics, Ranking
from rowcast.preparing.doubts import Doubt
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats, Integers
from rowcast.training.evaluation import scoring
from rowcast.training.evaluation.headline import claim
from rowcast.training.fitting.trials import Fitted

Refit = Callable[[Examples], Fitted]
_MOST_FITS = 3
_POINTS, _TOP_TENTH_POINTS = 0.04, 0.1  # Smaller differences are not worth a user's choice.


def score_doubts(
    doubts: Sequence[Doubt], examples: Examples, metrics: Metrics, ranking: Ranking | None, refit: Refit
) -> list[Alternative]:
    """Those that would change the headline's figure. `metrics` and `ranking` are the model's own."""
    rare = ranking if ranking and ranking.rare else None
    alternatives = []
    for doubt in doubts[:_MOST_FITS]:
        if not (answers := _held_out(_as_if(examples, doubt), refit)):
            continue
        probabilities, y = answers
        figures = scoring.summary(probabilities, y)
        top_tenth = rare and scoring.top_tenth_recall(probabilities, y, examples.target.categories.index(rare.positive))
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
                baseline_accuracy=np.bincount(y).max() / len(y),
                log_loss=figures["log_loss"],
                top_tenth_recall=top_tenth,
                summary=f"{doubt.assumed} As it is, {own}. {doubt.otherwise}, {other}.",
                in_headline=doubt.may_leak,
                settings=doubt.settings,
            )
        )
    return alternatives


def _as_if(examples: Examples, doubt: Doubt) -> Examples:
    kept = examples.only([index for index, field in enumerate(examples.fields) if field.name not in doubt.removed])
    added = list(map(anonymised, doubt.added))
    return replace(
        kept,
        fields=[*kept.fields, *(column.field for column in added)],
        values=[*kept.values, *(column.values for column in added)],
        groups=examples.groups if doubt.groups is None else doubt.groups,
    )


def _held_out(examples: Examples, refit: Refit) -> tuple[Floats, Integers] | None:
    """Held-out probabilities and their true classes; None if the time budget spoiled them."""
    if not examples.fields:
        shares = np.bincount(examples.y, minlength=examples.classes) / examples.rows
        return np.tile(shares, (examples.rows, 1)), examples.y
    fitted = refit(examples)
    return None if fitted.cut_short else (fitted.probabilities, fitted.examples.y[fitted.scored])
