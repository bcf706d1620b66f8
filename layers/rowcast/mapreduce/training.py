"""One training run by partition: sample, deal, select, map, reduce, report.

The table, the settings and the history decide everything. The cluster's size counts only where a budget is given.
The driver holds the sample, the held-out rows and the partitions' graphs, each of which is bounded.
"""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rowcast.errors import InputError, counted
from rowcast.history.planning import Plan
from rowcast.history.store import History
from rowcast.mapreduce.cluster import Cluster
from rowcast.mapreduce.dealing import HELD_OUT, gather_held_out, training_examples
from rowcast.mapreduce.job import Job, Sizes
from rowcast.mapreduce.lines import check_sheet
from rowcast.mapreduce.members import Learned, Merger, learn_partition
from rowcast.mapreduce.sampling import take_sample
from rowcast.mapreduce.selecting import dropped_inputs
from rowcast.model.report import ExcludedColumn, LatestPeriod, Resources
from rowcast.preparing.examples import Examples, Prepared
from rowcast.settings import Settings
from rowcast.training.deep import planning as deep_planning
from rowcast.training.evaluation import scoring
from rowcast.training.evaluation.latest import latest_period
from rowcast.training.evaluation.reporting import assemble
from rowcast.training.fitting.trials import Progress, fit_plan, try_plan
from rowcast.training.pipeline import Trained, run_of
from rowcast.training.resources import Meter, one_thread_each
from rowcast.training.selection import policy
from rowcast.training.selection.choosing import DROPPED
from rowcast.training.structure import structure_of

_LEAST_ROWS = 100
_LATEST_FOLDS = 5, 2


def check_settings(settings: Settings) -> None:
    if settings.chosen_method == "classic":
        raise InputError(
            "The classic method cross-validates one model on one machine, so it cannot go with --spark. "
            "Use --method auto or deep."
        )
    check_sheet(settings.sheet)
    if settings.method == "deep":
        deep_planning.require_pytorch()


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
    with Meter() as meter, one_thread_each():
        progress(0, "Sampling the table")
        cluster, sizes = connect(), sizes or Sizes()
        sample = take_sample(cluster, settings, sizes.sampled(cluster))
        if sample.rows < _LEAST_ROWS:
            raise InputError(f"{counted(sample.rows, 'row')} are too few to train by partition. Leave out --spark.")
        job = Job.of(sample, settings, history, sizes, cluster)
        dealer, prepared = job.dealer, sample.prepared

        progress(0.15, "Dealing the rows")
        shuffled, partitions = cluster.shuffle(dealer.deal, dealer.partitions + 1), range(1, dealer.partitions + 1)
        [(held, checksum)] = shuffled.map(gather_held_out, [HELD_OUT])
        if not len(held):
            raise InputError("No row could be held out to score the model. Train it without --spark.")
        gather, unscored = partial(training_examples, dealer.reader, held.links), dealer.training_part(sample)

        structure, selection = structure_of(prepared, settings), None
        dropped: list[int] = []
        if policy.wanted(unscored, settings):
            progress(0.3, "Selecting columns")
            dropped, selection = dropped_inputs(shuffled, partitions, gather, unscored, structure, settings)
        inputs = [index for index in range(len(unscored.fields)) if index not in dropped]
        excluded = [ExcludedColumn(name=unscored.fields[index].name, reason=DROPPED) for index in dropped]

        teach = job.teacher(unscored.only(inputs), structure)
        progress(0.4, "Training on the partitions")
        learn = partial(learn_partition, gather, teach, inputs, settings.seed, sizes.model_bytes)
        learned = list(filter(None, shuffled.map(learn, partitions)))

        progress(0.85, "Merging the partitions' models")
        merger = Merger(teach.encoding, dealer.reader.examples(held).only(inputs), dealer.rates, settings.seed)
        fitted, first = merger.merge([one.lesson for one in learned], cluster), learned[0].lesson
        rows = sum(one.rows for one in learned) + len(held)
        fitted = replace(
            fitted,
            executions=[*fitted.executions, *first.networks],
            warnings=_warnings(rows, sample.rows, learned, bool(settings.budget)),
        )

        progress(0.95, "Writing the report")
        latest = _latest(prepared, prepared.examples.only(inputs), job.plan, settings.seed)
        model = assemble(replace(prepared, excluded=prepared.excluded + excluded), fitted, settings, latest)
        model.report.rows, model.report.selection, model.report.ensemble = rows, selection, first.ensemble
        model.manifest.data_hash = hashlib.sha256(f"{job.identity.data_hash} {checksum}".encode()).hexdigest()
        model.report.resources = used = _with_workers(meter.reading(), learned)
    run = run_of(prepared, fitted, settings, name, used, 0)
    # What a few candidates did on partitions is no advice for one machine, so the run recommends no portfolio.
    traits = prepared.traits.model_copy(update={"rows": sample.rows})
    return Trained(
        model, run.model_copy(update={"data_hash": job.identity.data_hash, "traits": traits, "portfolio": []})
    )


def _warnings(used: int, rows: int, learned: list[Learned], has_budget: bool) -> list[str]:
    warnings = []
    if used < rows:
        limit = "the time budget" if has_budget else "the limit on a model's size"
        warnings.append(
            f"{used:,} of the {rows:,} rows were used. The others belong with held-out rows, or are past {limit}."
        )
    if any(one.lesson.cut_short for one in learned):
        warnings.append("Training was stopped early to keep to the time budget. A larger --budget may do better.")
    return warnings


def _latest(prepared: Prepared, sample: Examples, plan: Plan, seed: int) -> LatestPeriod | None:
    """Judged within the sample on both sides, so that its fewer rows are not mistaken for a change over time."""
    if not prepared.time:
        return None
    plan = Plan(plan.candidates[:2], plan.rows, *_LATEST_FOLDS)
    mixed = try_plan(sample, plan, seed)
    accuracy = scoring.accuracy(mixed.blend.probabilities, mixed.y)
    return latest_period(sample, prepared.time, accuracy, lambda earlier: fit_plan(earlier, plan, seed))


def _with_workers(driver: Resources, learned: list[Learned]) -> Resources:
    """The driver's time, its and the training tasks' CPU, and the peak of the largest Python process."""
    return Resources(
        seconds=driver.seconds,
        cpu_seconds=round(driver.cpu_seconds + sum(one.used.cpu_seconds for one in learned), 3),
        peak_memory_mb=max(driver.peak_memory_mb, *(one.used.peak_memory_mb for one in learned)),
    )
