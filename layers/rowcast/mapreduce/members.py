"""The map that trains on one partition, and the reduce that makes one graph of all partitions' graphs.

Every partition trains the same candidates on the same encoding. A candidate's scores are averaged over the partitions,
as one machine averages them over folds, and the candidates are then blended on the held-out rows.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import onnx
import onnx.compose

from rowcast.errors import InputError, counted
from rowcast.features.base import Matrix
from rowcast.features.encoding import Encoding
from rowcast.history.candidates import Candidate
from rowcast.history.profiles import Execution
from rowcast.learners.graph import Graph
from rowcast.mapreduce.cluster import Cluster
from rowcast.mapreduce.partitioning import Rows
from rowcast.model.report import EnsembleSummary, Resources
from rowcast.model.runtime import Runtime
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats
from rowcast.tables.hashing import Hashes, of_rows
from rowcast.training.fitting import spreads
from rowcast.training.fitting.blending import blend
from rowcast.training.fitting.folds import assign_folds
from rowcast.training.fitting.trials import Fitted, execution
from rowcast.training.resources import Meter, one_thread_each

_BLENDING_FOLDS = 5
_SCORING_TASKS = 4  # Not the cluster's cores: another batch could change a score's last bit.


class Member(NamedTuple):
    """One candidate as one partition trained it."""

    candidate: Candidate
    graph: bytes  # To scores, shaped as a learner's are.
    outputs: int
    seconds: float
    cpu_seconds: float
    holds_rows: bool


class PartitionModel(NamedTuple):
    """What a method made of one partition."""

    members: list[Member]
    tables: dict[int, Floats]  # Of the supervised features.
    cut_short: bool
    networks: Sequence[Execution] = ()  # Those inside a deep ensemble.
    ensemble: EnsembleSummary | None = None

    @property
    def size(self) -> int:
        return sum(len(member.graph) for member in self.members) + sum(one.nbytes for one in self.tables.values())


class PartitionResult(NamedTuple):
    model: PartitionModel
    rows: int  # Not counting those that an earlier partition also had.
    used: Resources
    hashes: Hashes  # Of its rows' inputs.


Trainer = Callable[[Examples, int], PartitionModel]  # From a partition's examples and a seed.
Gather = Callable[[Iterable[Rows]], tuple[Examples, int]]


def train_partition(
    gather: Gather,
    trainer: Trainer,
    inputs: Sequence[int],
    seed: int,
    room: int,
    partition: int,
    pieces: Iterable[Rows],
) -> PartitionResult | None:
    """None for a later partition if so many models of its size would pass `room` bytes."""
    with Meter() as meter, one_thread_each():
        examples, rows = gather(pieces)
        model = trainer(examples := examples.only(inputs), seed + 20 * partition)
        if partition > max(1, room // max(1, model.size)):
            return None
        return PartitionResult(model, rows, meter.reading(), of_rows(examples.values))


class _Outer(Graph):
    def included(self, graph: bytes) -> str:
        """Adds a finished graph that has the same input, and returns the name of its output."""
        prefix = f"g{len(self._graph.node)}_"
        inner = onnx.compose.add_prefix_graph(onnx.load_from_string(graph).graph, prefix, inplace=True)
        self._graph.node.add(op_type="Identity", input=[self.x], output=[inner.input[0].name])
        self._graph.node.extend(inner.node)
        self._graph.initializer.extend(inner.initializer)
        return str(inner.output[0].name)


def as_scores(probabilities: bytes, width: int, classes: int) -> bytes:
    graph = _Outer(width)
    return graph.finish(graph.op("Log", graph.op("Max", graph.included(probabilities), 1e-7)), classes)


def _averaged(members: Sequence[Member], width: int, rates: Floats) -> Member:
    """A class that was copied to several partitions seemed commoner than it is, which Bayes' rule undoes."""
    graph, outputs = _Outer(width), members[0].outputs
    shift = np.log(rates.min() / rates).astype(np.float32)
    mean = graph.mean([graph.included(member.graph) for member in members])
    return members[0]._replace(
        graph=graph.finish(graph.op("Add", mean, shift[-1:] - shift[0] if outputs == 1 else shift), outputs),
        seconds=sum(member.seconds for member in members),
        cpu_seconds=sum(member.cpu_seconds for member in members),
    )


def _scores(graphs: Sequence[bytes], matrix: Matrix) -> list[Matrix]:
    return [Runtime(graph).run(matrix) for graph in graphs]


@dataclass(frozen=True)
class Merger:
    encoding: Encoding
    held_out: Examples
    rates: Floats  # For each class, the share of its rows that a partition got.
    seed: int

    def merge(self, models: Sequence[PartitionModel], cluster: Cluster) -> Fitted:
        by_name: dict[str, list[Member]] = {}
        for member in (member for model in models for member in model.members):
            by_name.setdefault(member.candidate.name, []).append(member)
        if not by_name:
            raise InputError("No model could be fitted to the table's values. Train it on one machine.")
        width = self.encoding.width
        means = [_averaged(members, width, self.rates) for members in by_name.values()]
        tables = {index: np.mean([one.tables[index] for one in models], axis=0) for index in models[0].tables}
        encoding = self.encoding.with_tables(tables)
        fold_of = assign_folds(self.held_out.strata, self.held_out.groups, _BLENDING_FOLDS, self.seed)
        scored = np.argsort(fold_of, kind="stable")
        rows, task = self.held_out.take(scored), self.held_out.task
        matrix = encoding.matrix(rows.values)
        chunks = np.array_split(matrix, min(_SCORING_TASKS, len(models), len(matrix)))
        answers = cluster.map(partial(_scores, [mean.graph for mean in means]), chunks)
        scores = [np.concatenate(parts) for parts in zip(*answers, strict=True)]
        bounds, prior = np.cumsum([0, *np.bincount(fold_of)]), task.loss.prior(rows.y, rows.weights)
        blended = blend(task.loss, scores, rows.y, rows.weights, bounds, prior)
        weights = blended.weights.tolist()
        kept = [pair for pair in zip(means, weights, strict=True) if pair[1] > 0] or [(means[0], 0.0)]
        graph = _Outer(width)
        output = blended.export(graph, [(graph.included(mean.graph), mean.outputs, weight) for mean, weight in kept])
        finished, held_out = spreads.finished(graph, output, rows, blended.answers, encoding, lambda: matrix, self.seed)
        return Fitted(
            examples=self.held_out,
            encoding=encoding,
            graph=finished,
            scored=scored,
            answers=held_out,
            executions=[execution(*one, rows) for one in zip(means, scores, weights, strict=True)],
            holds_rows=any(mean.holds_rows for mean, _ in kept),
            validation=f"{len(scored):,} rows were held out and scored. The others were trained on in "
            f"{counted(len(models), 'partition')}.",
            warnings=[],
        )
