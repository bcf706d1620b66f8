"""Several copies of one learner on each fold, each with a seed of its own. Their mean has less of each one's luck."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rowcast.learners.base import Fold, Stage, Wrapper
from rowcast.learners.graph import Graph

_SEED_STEP = 1009  # Neighbouring seeds are the other folds'.


@dataclass(frozen=True)
class Bagged(Wrapper):
    """The copies advance in step, so they stop when their mean does, which is later than one alone would."""

    bags: int

    def stages(self, fold: Fold) -> Iterator[Stage]:
        copies = [self.inner.stages(replace(fold, seed=fold.seed + _SEED_STEP * bag)) for bag in range(self.bags)]
        for stages in zip(*copies, strict=False):
            yield Stage(np.mean([one.scores for one in stages], axis=0), [one.state for one in stages])

    def export(self, graph: Graph, states: Sequence[list[Any]]) -> str:
        return self.inner.export(graph, [state for bags in states for state in bags])
