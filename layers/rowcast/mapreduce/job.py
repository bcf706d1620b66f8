"""The shape of a run: how many partitions of how many rows, and what each of them trains."""

import math
from dataclasses import dataclass, replace

from rowcast.history import planning
from rowcast.history.planning import Identity
from rowcast.history.plans import Plan
from rowcast.history.profiles import Traits, digest
from rowcast.history.store import History
from rowcast.mapreduce.cluster import Cluster
from rowcast.mapreduce.methods import DeepEnsemble, Portfolio
from rowcast.mapreduce.partitioning import Partitioner
from rowcast.mapreduce.sampling import Sample
from rowcast.preparing.examples import Examples
from rowcast.settings import Settings
from rowcast.training.deep import planning as deep_planning
from rowcast.training.deep.inputs import deep_encoding
from rowcast.training.fitting.trials import dataset_for, try_plan
from rowcast.training.landmarking import with_trials
from rowcast.training.methods import useful_members
from rowcast.training.structure import Structure

_DRIVER_SHARE = 0.2  # Of `Sizes.cells`, for the sample and again for the held-out rows.
_CELL_BYTES = 32  # Long text counts as a cell for every so many bytes.
_TRAINING_SHARE = 0.8  # Of a budget.
_CANDIDATES = 3  # Each is in the model file once for every partition.
_TRIAL_FOLDS = 5
_FOLDS = 10  # The first only tells a partition's learners when to stop.


@dataclass(frozen=True)
class Sizes:
    """The bounds on memory and on the model's size. Wide tables get fewer rows, to stay within `cells`."""

    sample_rows: int = 100_000
    held_rows: int = 100_000
    partition_rows: int = 400_000  # More, once there are `partitions` of them.
    partitions: int = 32
    cells: int = 25_000_000  # In a partition.
    model_bytes: int = 250_000_000  # Spark stops at 1 GB of results, which is also its driver's heap; ONNX at 2 GB.

    def on_driver(self, rows: int, width: int) -> int:
        return min(rows, int(_DRIVER_SHARE * self.cells) // width)

    def sampled(self, cluster: Cluster) -> int:
        return self.on_driver(self.sample_rows, max(len(cluster.header.names), cluster.row_bytes // _CELL_BYTES))


@dataclass(frozen=True)
class Job:
    """`traits`, `settings` and `plan` are those of one partition."""

    identity: Identity
    partitioner: Partitioner
    traits: Traits
    settings: Settings
    plan: Plan
    waves: int  # How many turns the cluster needs for all partitions.

    @classmethod
    def of(cls, sample: Sample, settings: Settings, history: History, sizes: Sizes, cluster: Cluster) -> "Job":
        prepared = sample.prepared
        identity = replace(prepared.identity, data_hash=digest(prepared.identity.data_hash, sample.rows))
        width = prepared.traits.width + prepared.traits.classes
        if any(field.kind == "text" for field in prepared.examples.fields):  # It travels as it was written.
            width = max(width, cluster.row_bytes // _CELL_BYTES)
        held_rows = sizes.on_driver(sizes.held_rows, width)
        rows = min(sizes.cells // width, max(sizes.partition_rows, math.ceil(sample.rows / sizes.partitions)))
        partitioner = Partitioner.of(sample, settings.seed, held_rows, rows, sizes.partitions)
        traits = prepared.traits.model_copy(update={"rows": partitioner.partition_rows})
        own, waves = settings, math.ceil(partitioner.partitions / cluster.cores)
        if settings.budget:
            own = settings.model_copy(update={"budget": _TRAINING_SHARE * settings.budget / waves})
        plan = planning.plan(with_trials(traits, prepared.examples, own), own, history, identity, 1)
        if plan.rows < traits.rows and settings.method != "deep":
            partitioner = Partitioner.of(sample, settings.seed, held_rows, plan.rows, partitioner.partitions)
        return cls(identity, partitioner, traits, own, plan, waves)

    def for_sample(self, sample: Sample) -> Plan | None:
        """The plan that the report's further fits copy."""
        rows = self.plan.rows if self.settings.budget else sample.prepared.examples.rows
        return None if self.settings.method == "deep" else Plan([], rows, _TRIAL_FOLDS, _TRIAL_FOLDS)

    def trainer(self, sample: Examples, structure: Structure | None, time_left: float) -> Portfolio | DeepEnsemble:
        """`sample` must hold no held-out row: the encoding may depend on its labels. `time_left` is a share."""
        settings = self.settings
        seconds = settings.budget and time_left * settings.budget
        if settings.method == "deep":
            budget = deep_planning.budget_seconds(self.traits, settings)
            return DeepEnsemble(deep_encoding(sample, structure), structure, budget, seconds)
        if self.partitioner.partitions == 1:
            return Portfolio(dataset_for(sample, self.plan, settings.seed).encoding, self.plan, seconds)
        # Partitions take the place of folds. A trial on the sample spares them the candidates that add nothing.
        trial = try_plan(sample, replace(self.plan, folds=_TRIAL_FOLDS, fitted_folds=1), settings.seed)
        leaders = useful_members(trial.executions())[:_CANDIDATES]
        plan = replace(self.plan.only(leaders), folds=_FOLDS, fitted_folds=1)
        return Portfolio(trial.dataset.encoding, plan, seconds)
