"""The small model that the search asks what is still unexplained, and whether some features help."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rowcast.features.encoding import Encoding
from rowcast.learners.basis import relevance
from rowcast.learners.boosting import Boosting
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats, Integers
from rowcast.tasks.base import HeldOut
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.folds import assign_folds
from rowcast.training.resources import one_openmp_thread

# Trees on top of curves, so that a candidate gets no credit for what either sort of learner finds by itself.
_MODEL = Boosting(leaves=12, rate=0.25, rounds=40, least_rows=20, column_share=1, bins=63, from_curves=True)
_PARTS = 8  # Four to a half, across which its target encodings are fitted.
_LEAST_GAIN = 0.01  # Of the loss.
_CLEARLY = 1.5  # Standard errors. Luck has been ruled out once already, when the features were chosen.


@dataclass(frozen=True)
class Baseline:
    """Each half of the rows, as answered by a model of the other half."""

    examples: Examples
    scores: Floats
    relevant: list[int]  # The inputs, the most relevant first.

    @classmethod
    def of(cls, examples: Examples, encoding: Encoding, seed: int) -> "Baseline":
        part_of, loss = assign_folds(examples.strata, examples.groups, _PARTS, seed), examples.task.loss
        scores, relevances = np.zeros((examples.rows, loss.outputs)), np.zeros((2, len(examples.fields)))

        def answer(half: int) -> None:
            held_out = part_of % 2 == half
            fold = Dataset(examples, encoding, np.where(held_out, 0, 1 + part_of // 2), seed).fold(0)
            _, scores[held_out] = _MODEL.while_improving(fold, examples.y[held_out], examples.weights[held_out])
            relevances[half, fold.columns.owners] = relevance(fold)

        with ThreadPoolExecutor(min(2, cores()), initializer=one_openmp_thread) as pool:
            list(pool.map(answer, range(2)))
        return cls(examples, scores, np.argsort(-relevances.sum(axis=0), kind="stable").tolist())

    @property
    def errors(self) -> Floats:
        """(rows, outputs): the targets less what was expected, weighted."""
        examples, loss = self.examples, self.examples.task.loss
        return np.asarray((loss.targets(examples.y) - loss.means(self.scores)) * examples.weights[:, None])

    def matches(self, other: "Baseline") -> bool:
        """Whether its loss is lower, or higher by less than a standard error."""
        own, before = self._held_out, other._losses
        return own.mean(self._losses - before) <= own.standard_error(self._losses - before)

    def beats(self, other: "Baseline", fold_of: Integers) -> bool:
        """Whether its loss is lower, by enough to matter and by more than luck explains, whichever fold is left out."""
        own, before = self._held_out, other._losses
        gains = before - self._losses
        for fold in np.unique(fold_of):
            rows = fold_of != fold
            rest = own.take(rows)
            least = max(_CLEARLY * rest.standard_error(gains[rows]), _LEAST_GAIN * rest.mean(before[rows]))
            if not rest.mean(gains[rows]) > least:
                return False
        return True

    @cached_property
    def _held_out(self) -> HeldOut:
        return self.examples.held_out(self.examples.task.loss.answers(self.scores))

    @cached_property
    def _losses(self) -> Floats:
        return self.examples.task.loss.by_row(self._held_out.answers, self._held_out.y)
