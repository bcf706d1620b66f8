"""The back end that trains by partition: sample, shuffle, select, map, reduce.

The table, the settings and the history decide everything. The cluster's size counts only where a budget is given.
The driver holds the sample, the held-out rows, the partitions' graphs and a hash of each row that was learned.
"""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rowcast.errors import InputError, counted
from rowcast.history.store import History
from rowcast.mapreduce.cluster import Cluster
from rowcast.mapreduce.job import Job, Sizes
from rowcast.mapreduce.lines import check_sheet
from rowcast.mapreduce.members import Merger, PartitionResult, train_partition
from rowcast.mapreduce.partitioning import HELD_OUT, gather_held_out, training_examples
from rowcast.mapreduce.sampling import Sample, take_sample
from rowcast.mapreduce.selecting import select_by_partition
from rowcast.messages import Setting
from rowcast.model.overlap import RowFilter
from rowcast.preparing.examples import Prepared
from rowcast.settings import Settings
from rowcast.training.fitting.trials import STOPPED_EARLY, Progress
from rowcast.training.methods import Fitter, Partitioned, Result
from rowcast.training.pipeline import Trained, check_method, train

_LEAST_ROWS = 100


def check_settings(settings: Settings) -> None:
    if settings.chosen_method == "classic":
        raise InputError(
            "The classic method cross-validates one model on one machine, so it cannot run on Spark. Use ",
            Setting("method", "auto"),
            " or ",
            Setting("method", "deep"),
            ".",
        )
    if settings.as_of or settings.join:
        raise InputError("Related tables are joined on one machine, and not on Spark. Train without Spark.")
    if settings.audit:
        raise InputError(Setting("audit"), " is not offered on Spark. Audit a sample of the table on one machine.")
    check_sheet(settings.sheet)
    check_method(settings)


def train_by_partition(
    connect: Callable[[], Cluster],
    settings: Settings,
    history: History,
    progress: Progress = lambda *_: None,
    name: str = "a table in memory",
    sizes: Sizes | None = None,
) -> Trained:
    """`connect` opens the table, which is part of the run's time."""
    check_settings(settings)
    return train(PartitionedBackend(connect, sizes or Sizes()), settings, history, progress, name)


@dataclass
class PartitionedBackend:
    connect: Callable[[], Cluster]
    sizes: Sizes
    _cluster: Cluster = field(init=False)
    _sample: Sample = field(init=False)

    def prepare(self, settings: Settings) -> Prepared:
        self._cluster = self.connect()
        self._sample = take_sample(self._cluster, settings, self.sizes.sampled(self._cluster))
        if self._sample.rows < _LEAST_ROWS:
            raise InputError(f"{counted(self._sample.rows, 'row')} are too few for Spark. Train them on one machine.")
        return replace(self._sample.prepared, sampled_share=len(self._sample.positions) / self._sample.rows)

    def fit(self, fitter: Fitter, budget: float, deadline: float, progress: Progress) -> Result:
        cluster, sample, settings = self._cluster, self._sample, fitter.settings
        if settings.budget:
            settings = settings.model_copy(update={"budget": budget})
        job = Job.of(sample, settings, fitter.history, self.sizes, cluster)
        partitioner, reader = job.partitioner, job.partitioner.reader

        progress(0.05, "Sharing out the rows")
        shuffled, partitions = cluster.shuffle(partitioner.assign, partitioner.partitions + 1), partitioner.numbers
        [(held, checksum)] = shuffled.map(gather_held_out, [HELD_OUT])
        if not len(held):
            raise InputError("No row could be held out to score the model. Train it on one machine.")
        gather, unscored = partial(training_examples, reader, held.links), partitioner.training_part(sample)
        unscored = replace(unscored, text_plan=fitter.prepared.examples.text_plan)

        select = partial(select_by_partition, shuffled, partitions, gather, job.waves)
        selection = fitter.select(unscored, deadline if settings.budget else math.inf, progress, select)
        inputs = selection.inputs if selection else list(range(len(unscored.fields)))

        trainer = job.trainer(unscored.only(inputs), fitter.structure, fitter.left_after(selection))
        progress(0.4, "Training on the partitions")
        task = partial(train_partition, gather, trainer, inputs, settings.seed, self.sizes.model_bytes)
        results = list(filter(None, shuffled.map(task, partitions)))

        progress(0.95, "Merging the partitions' models")
        merger = Merger(trainer.encoding, reader.examples(held).only(inputs), partitioner.rates, settings.seed)
        fitted, first = merger.merge([one.model for one in results], cluster), results[0].model
        rows, cut_short = sum(one.rows for one in results) + len(held), any(one.model.cut_short for one in results)
        fitted = replace(
            fitted,
            executions=[*fitted.executions, *first.networks],
            warnings=_unused(rows, sample.rows, bool(settings.budget)) + [STOPPED_EARLY] * cut_short,
            cut_short=cut_short,
        )
        whole = Partitioned(
            rows=rows,
            table_rows=sample.rows,
            data_hash=job.identity.data_hash,
            checksum=hashlib.sha256(f"{job.identity.data_hash} {checksum}".encode()).hexdigest(),
            learned_rows=_filter_of(results, reader.twins),
            workers=[one.used for one in results],
        )
        return Result(fitted, 0, selection, job.for_sample(sample), first.ensemble, whole)


def _filter_of(results: Sequence[PartitionResult], twins: bool) -> RowFilter:
    hashes = np.concatenate([one.hashes for one in results])
    return RowFilter.of(hashes, hashes if twins else np.arange(len(hashes)))


def _unused(used: int, rows: int, has_budget: bool) -> list[str]:
    if used >= rows:
        return []
    limit = "the time budget" if has_budget else "the limit on a model's size"
    return [f"{used:,} of the {rows:,} rows were used. The others belong with held-out rows, or are past {limit}."]
