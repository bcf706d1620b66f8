"""A few cheap trials on a sample, whose losses say what sort of table this is better than its shape does.

Is there much to learn? Do straight lines learn it, or curves, or only trees, or a kernel? The history is searched for
tables on which the same trials went the same way. Meta-learning calls this landmarking.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rowcast.history.profiles import TRIAL_ROWS, Traits, Trials
from rowcast.learners.base import Learner
from rowcast.learners.boosting import Boosting
from rowcast.learners.kernel import Kernel
from rowcast.learners.linear import Linear
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Examples
from rowcast.settings import Settings
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.features import plain_encoding
from rowcast.training.fitting.folds import assign_folds, sample_rows
from rowcast.training.resources import one_openmp_thread

_LEARNERS: dict[str, Learner] = {
    "straight": Linear(ramps=0),
    "curved": Linear(ramps=5),
    "trees": Boosting(leaves=16, rate=0.35, rounds=20, least_rows=5, column_share=0.7, bins=63),
    "kernel": Kernel(landmarks=80, width=1.2, gaussian=True),
}
_LEAST_ROWS = 100
_MOST_WORK = 400_000  # Rows x columns x outputs.
_LEAST_BUDGET = 1  # Seconds.
_FOLDS, _SCORED_FOLDS = 4, 2


def with_trials(traits: Traits, examples: Examples, settings: Settings) -> Traits:
    """Ready for planning. Only `auto` heeds the trials, and the tightest budgets have no time for them."""
    if settings.chosen_method != "auto" or (settings.budget or math.inf) < _LEAST_BUDGET:
        return traits
    return traits.model_copy(update={"trials": landmark(examples, settings.seed)})


def landmark(examples: Examples, seed: int) -> Trials | None:
    """None for a table on which no trial would be both cheap and telling."""
    loss, width = examples.task.loss, sum(field.width for field in examples.fields)
    rows = min(TRIAL_ROWS, _MOST_WORK // max(1, width * loss.outputs))
    if rows < _LEAST_ROWS:
        return None
    sample = examples.take(sample_rows(examples.strata, rows, seed))
    encoding = plain_encoding(sample)
    if not encoding.width or len(np.unique(sample.groups)) < _FOLDS:
        return None
    dataset = Dataset(sample, encoding, assign_folds(sample.strata, sample.groups, _FOLDS, seed), seed)

    def losses(index: int) -> list[float]:
        fold, held_out = dataset.fold(index), sample.only([]).take(dataset.held_out(index))
        guessing = loss.total_of_guessing(fold.prior, held_out.y, held_out.weights)
        least = [one.while_improving(fold, held_out.y, held_out.weights)[0] for one in _LEARNERS.values()]
        return [guessing, *(min(guessing, total) for total in least)]

    with ThreadPoolExecutor(min(_SCORED_FOLDS, cores()), initializer=one_openmp_thread) as pool:
        guessing, *others = np.sum(list(pool.map(losses, range(_SCORED_FOLDS))), axis=0).tolist()
    if not guessing > 0:
        return None
    return Trials(**{name: round(total / guessing, 3) for name, total in zip(_LEARNERS, others, strict=True)})
