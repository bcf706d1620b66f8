"""The text scores as a member of the blend. They are already fitted and calibrated, and are passed on as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rowcast.history import families
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.graph import Graph
from rowcast.tables.columns import Floats, Integers


@dataclass(frozen=True)
class Text(Learner):
    family = families.TEXT

    def stages(self, fold: Fold) -> Iterator[Stage]:
        if len(columns := fold.columns.scores):
            yield Stage(fold.valid[:, columns] + fold.prior, (columns, fold.prior))

    def export(self, graph: Graph, states: Sequence[tuple[Integers, Floats]]) -> str:
        prior = np.mean([prior for _, prior in states], axis=0, dtype=np.float32)
        return graph.op("Add", graph.columns(states[0][0]), prior)
