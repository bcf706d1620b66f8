"""The further fits that put a model's score to the test: forward in time, and under other readings of the table."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from rowcast.model.report import Ranking
from rowcast.preparing.examples import Examples, Prepared
from rowcast.tasks.base import HeldOut
from rowcast.tasks.ranking import ranking
from rowcast.training.evaluation.forward import score_forward
from rowcast.training.evaluation.latest import Latest, score_latest
from rowcast.training.fitting.trials import Fitted

Refit = Callable[[Examples], Fitted]


@dataclass(frozen=True)
class Checked:
    held_out: HeldOut  # What the report's figures come from.
    validation: str
    ranking: Ranking | None
    latest: Latest | None = None
    mixed_ranking: Ranking | None = None  # That which the latest rows are judged against.

    @classmethod
    def of(cls, prepared: Prepared, held_out: HeldOut, validation: str) -> "Checked":
        labels = prepared.examples.labels
        return cls(held_out, validation, ranking(held_out, labels, prepared.positive) if labels else None)


def check(prepared: Prepared, fitted: Fitted, refit: Refit, is_sample: bool) -> Checked:
    """`is_sample` is whether the prepared rows are only some of those that the model was fitted on.

    Then the sample is judged against a fit of its own, so that its fewer rows are not taken for a change over time.
    That fit scores every row, so it also stands in where an outcome was too rare to be held out.
    """
    examples, time = prepared.examples, prepared.time
    checked = like_for_like = Checked.of(prepared, fitted.held_out, fitted.validation)
    unranked = checked.ranking is not None and not checked.ranking.rate
    if time and prepared.is_series and (forward := score_forward(examples, time, refit)):
        how = f"The latest {len(forward.y):,} rows were scored by models that had seen only earlier ones"
        checked = like_for_like = Checked.of(prepared, forward, f"{how} (forward validation).")
    elif is_sample and (time or unranked):
        held_out = refit(examples).held_out
        how = f"A sample of {len(held_out.y):,} rows was scored by models that had not seen them."
        like_for_like = Checked.of(prepared, held_out, how)
    latest = score_latest(examples, time, like_for_like.held_out, refit) if time else None
    return replace(like_for_like if unranked else checked, latest=latest, mixed_ranking=like_for_like.ranking)
