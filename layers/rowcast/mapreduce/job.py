"""The shape of a run: how many partitions of how many rows, and what each of them trains."""

import math
from dataclasses import dataclass, replace

from rowcast.history import planning
from rowcast.history.planning import Identity, Plan
from rowcast.history.profiles import Traits, digest
from rowcast.history.store import History
from rowcast.mapreduce.cluster import Cluster
from rowcast.mapreduce.dealing import Dealer
from rowcast.mapreduce.methods import DeepEnsemble, Portfolio
from rowcast.mapreduce.sampling import Sample
from rowcast.preparing.examples import Examples
from rowcast.settings import Settings
from rowcast.training.deep import planning as deep_planning
from rowcast.training.deep.inputs import deep_encoding
from rowcast.training.fitting.trials import dataset_for, try_plan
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
    dealer: Dealer
    traits: Traits
    settings: Settings
    plan: Plan

    @classmethod
    def of(cls, sample: Sample, settings: Settings, history: History, sizes: Sizes, cluster: Cluster) -> "Job":
        prepared = sample.prepared
        identity = replace(prepared.identity, data_hash=digest(prepared.identity.data_hash, sample.rows))
        width = prepared.traits.width + prepared.traits.classes
        if any(field.kind == "text" for field in prepared.examples.fields):  # It is dealt as it was written.
            width = max(width, cluster.row_bytes // _CELL_BYTES)
        held_rows = sizes.on_driver(sizes.held_rows, width)
        rows = min(sizes.cells // width, max(sizes.partition_rows, math.ceil(sample.rows / sizes.partitions)))
        dealer = Dealer.of(sample, settings.seed, held_rows, rows, sizes.partitions)
        traits = prepared.traits.model_copy(update={"rows": dealer.partition_rows})
        own = settings
        if settings.budget:
            waves = math.ceil(dealer.partitions / cluster.cores)
            own = settings.model_copy(update={"budget": _TRAINING_SHARE * settings.budget / waves})
        plan = planning.plan(traits, own, history, identity, 1)
        if plan.rows < traits.rows and settings.method != "deep":
            dealer = Dealer.of(sample, settings.seed, held_rows, plan.rows, dealer.partitions)
        return cls(identity, dealer, traits, own, plan)

    def teacher(self, sample: Examples, structure: Structure | None) -> Portfolio | DeepEnsemble:
        """`sample` must hold no held-out row: the encoding may depend on its labels."""
        settings = self.settings
        if settings.method == "deep":
            budget = deep_planning.budget_seconds(self.traits, settings)
            return DeepEnsemble(deep_encoding(sample, structure), structure, budget, settings.budget)
        if self.dealer.partitions == 1:
            return Portfolio(dataset_for(sample, self.plan, settings.seed).encoding, self.plan, settings.budget)
        # Partitions take the place of folds. A trial on the sample spares them the candidates that add nothing.
        trial = try_plan(sample, replace(self.plan, folds=_TRIAL_FOLDS, fitted_folds=1), settings.seed)
        leaders = useful_members(trial.executions())[:_CANDIDATES]
        plan = replace(self.plan, candidates=leaders, folds=_FOLDS, fitted_folds=1)
        return Portfolio(trial.dataset.encoding, plan, settings.budget)
