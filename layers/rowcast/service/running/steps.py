"""The steps of a job, in their order.

    to train:     scan, select, [probe, offer, take_best], [place, admit], train, remember, publish
    to classify:  [place, admit], classify_file

Each may be repeated, and does nothing to a job that has ended. What the user can mend ends the job with its message;
any other error is raised, for the caller to retry and in the end to `jobs.fail`. Only probe, train, adopt and
classify_file need more than numpy and the table readers.
"""

import os
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from rowcast import limits
from rowcast.errors import InputError, LimitError, quoted
from rowcast.history.suggestions import from_history
from rowcast.preparing.steps import prepare
from rowcast.service import resources
from rowcast.service.catalogue import describing, held_out, models, rules
from rowcast.service.intake import inheriting, previewing, related, sampling, sources
from rowcast.service.ports import Service
from rowcast.service.resources import Capacity
from rowcast.service.running import choosing, jobs, leases
from rowcast.service.running.stepping import Progress, Stopped, step, unless_stopped
from rowcast.service.sentences import AS_FIELDS
from rowcast.service.storage import layout, store, traces
from rowcast.service.storage.records import Job, Upload
from rowcast.tables.table import Table

if TYPE_CHECKING:
    from rowcast.model.model import Model

CHOICE_SECONDS = 900
_STARTING_SECONDS = 900  # What a machine may take to start, on top of the job's own time.
_CLOUD_CORES = 2

Tables = dict[str, Table]  # By job. A caller that runs the steps in one process passes one, to read a small file once.


@step
def scan(service: Service, job: Job, tables: Tables | None = None) -> Job:
    if job.scanned or job.kind != "train":
        return job
    upload = _upload(job)
    jobs.change(service, job.id, _from_queued)
    if upload.size > limits.FILE_BYTES and not (service.capacity and service.capacity.spark):
        raise LimitError(
            f"{quoted(job.filename)} is over the limit of {limits.FILE_BYTES / 1e9:.0f} GB. Use fewer rows, or Spark."
        )
    sample = inheriting.sampled(service.files, job, upload)
    if job.earlier:  # The file alone need not be enough to learn from.
        rows = sample.rows * (upload.size + sum(part.upload.size for part in job.earlier)) // max(1, upload.size)
        sample = replace(sample, rows=rows, whole=False)
    job = jobs.advance(service, job.id, settings=inheriting.without_lost_outcome(job, sample))
    previewing.look_at_other_sheets(service, job, sample)
    prepared = previewing.look_at(service, job, sample)
    if tables is not None and sample.table and sample.whole:
        tables[job.id] = sample.table
    return jobs.advance(service, job.id, scanned=describing.scanned(sample, prepared, job.settings))


@step
def select(service: Service, job: Job) -> Job:
    if job.suggestions or not (seen := job.scanned):
        return job
    cores = _CLOUD_CORES if service.capacity else os.cpu_count() or 1
    found = from_history(seen.target, seen.traits, job.settings, service.history, seen.identity, cores)
    estimate = choosing.estimate(job.model_copy(update={"suggestions": found}))
    return jobs.advance(service, job.id, suggestions=traces.without_own_names(found), estimate=estimate, progress=0.05)


@step
def probe(service: Service, job: Job, tables: Tables | None = None) -> Job:
    """Add each suggestion's expected accuracy, from a trial on the part of the table that scanning read."""
    from rowcast.training.probing import suggestions_for

    if not job.choose or not job.suggestions or job.status == "choosing" or job.has_related:
        return job
    jobs.advance(service, job.id, doing="Trying each model on a sample")
    table = (tables or {}).get(job.id) or sampling.sample(service.files, _upload(job), job.settings, job.filename).table
    try:
        tried = table and suggestions_for(prepare(table, job.settings), job.settings, service.history)
    except InputError:  # Scanning has judged a whole table, so this is only a part that cannot stand for the rest.
        tried = None
    if not tried:
        return job
    accuracy = {one.model: one.expected_accuracy for one in (tried.auto, *tried.suggestions)}
    for one in (job.suggestions.auto, *job.suggestions.suggestions):
        one.expected_accuracy = accuracy.get(one.model)
    return jobs.advance(service, job.id, suggestions=job.suggestions)


@step
def offer(service: Service, job: Job, token: str | None = None) -> Job:
    """Wait for `choosing.choose`, which hands the token to the launcher."""

    def changes(job: Job) -> jobs.Changes:
        if job.ended or not job.choose:
            return {"token": token}
        until = job.choose_by or time.time() + CHOICE_SECONDS
        return {"token": token, "status": "choosing", "doing": "Waiting for your choice", "choose_by": until}

    job = jobs.change(service, job.id, changes)
    if not job.choose:  # The choice came between two tries of this step.
        service.launcher.resume(job)
    return job


@step
def take_best(service: Service, job: Job) -> Job:
    """Nobody chose: the history's portfolio is trained or, with the classic method, the best of five in a trial."""
    return jobs.change(service, job.id, lambda job: choosing.CHOSEN if job.choose and not job.ended else {})


@step
def place(service: Service, job: Job) -> Job:
    if job.placement:
        return job
    estimate = choosing.estimate(job)
    placement = resources.place(estimate, _capacity(service, job), job.machine == "separate")
    return jobs.advance(service, job.id, estimate=estimate, placement=placement)


@step
def retry_larger(service: Service, job: Job) -> Job:
    """After an attempt that ran out of memory or time."""
    larger = job.placement and resources.one_size_up(job.placement, _capacity(service, job))
    if not larger:
        raise InputError(
            f"{quoted(job.filename)} needs more memory or time than the largest machine has. Use fewer rows or columns."
        )
    again = {"placement": larger, "attempt": job.attempt + 1, "progress": 0.05, "doing": "Moving to a larger machine"}
    return jobs.change(service, job.id, lambda now: {} if now.ended or now.attempt != job.attempt else again)


def admit(service: Service, job_id: str) -> bool:
    """Whether the job may go on. If not, too many are running: ask again later."""
    job = jobs.get(service, job_id)
    if job.ended:
        return True
    seconds = _STARTING_SECONDS + (job.placement.seconds if job.placement else 0)
    admitted = leases.acquire(service.records, job_id, seconds, _capacity(service, job).concurrent_jobs)
    doing = "Starting" if admitted else "Waiting for other jobs to end"
    if jobs.advance(service, job_id, status="queued", doing=doing).ended:
        leases.release(service.records, job_id)
    return admitted


@step
def train(service: Service, job: Job, tables: Tables | None = None) -> Job:
    from rowcast.service.catalogue.contesting import Incumbent
    from rowcast.training.pipeline import train_model

    if job.outcome:
        return job
    progress, named = Progress(service, job, "training"), store.models(service.records).get(job.model)
    progress(0, "Reading the table")
    incumbent, table = named and Incumbent(service, named), (tables or {}).pop(job.id, None)
    if table or incumbent or job.earlier or job.has_related or not job.has_preview:
        table = table or sources.read(service, job)
        if not job.has_preview:
            previewing.look_at(service, job, sampling.Sample.of(table))
        if incumbent and job.inherited_from:
            job = jobs.advance(service, job.id, settings=incumbent.keeping_kinds(job.settings, table))
        others = related.tables_of(service.files, job, table)
        trained = train_model(table, job.settings, service.history, progress, job.filename, others)
        if incumbent:
            progress(1, "Comparing with the version in use")
            jobs.advance(
                service, job.id, rival=incumbent.named.current.job, contest=incumbent.contest(trained, table, others)
            )
    else:  # From the path, so that the cells of a large table are let go while it trains.
        with service.files.local(_upload(job).key, _upload(job).version) as path:
            trained = train_model(path, job.settings, service.history, progress, job.filename)
    progress(1, "Saving the model")
    with unless_stopped(service, job):
        traces.keep_run(service.files, job, trained.run)
        held_out.keep(service.files, job.id, trained.held_out)
        with service.files.write(layout.version_file(job.model, job.id, "model.rowcast")) as file:
            file.write(trained.model.to_bytes())
        return _describe(service, job, trained.model)


@step
def adopt(service: Service, job: Job) -> Job:
    """In place of `train`, for a model file that something else, such as Spark, has put where `train` would."""
    from rowcast.service.catalogue.warm import read_model

    if job.outcome:
        return job
    with unless_stopped(service, job):
        return _describe(service, job, read_model(service.files, job.model, job.id))


@step
def remember(service: Service, job: Job) -> Job:
    """Write the run's execution profiles back to the history."""
    if run := traces.run_of(service, job):
        service.history.add(run)
        traces.forget_run_if_deleted(service, job, run)
    return job


@step
def publish(service: Service, job: Job) -> Job:
    if job.outcome is None:
        raise RuntimeError(f"Job {job.id} has no model to publish.")
    if jobs.advance(service, job.id, status="publishing", doing="Publishing").ended:
        raise Stopped
    version, held = models.publish(service, job, job.outcome)
    report = rules.report_of(service.files, models.get(service.records, job.model), version)
    store.write_json(service.files, layout.report_file(job.model, version.number), report, AS_FIELDS)
    return jobs.succeed(service, job.id, version=version.number, held=held)


@step
def classify_file(service: Service, job: Job) -> Job:
    from rowcast.service.health.files import take_outcomes
    from rowcast.service.running.scoring import score

    Progress(service, job, "classifying")(0, "Reading the file")
    upload = _upload(job)
    with unless_stopped(service, job), service.files.local(upload.key, upload.version) as path:
        if job.held_out_of:
            from rowcast.service.running.suspects import write_held_out

            done = write_held_out(service, job, job.held_out_of, path)
        elif job.outcome_file:
            done = {"taken": take_outcomes(service, job, job.outcome_file, path)}
        else:
            done = {"result": score(service, job, path)}
    return jobs.succeed(service, job.id, **done)


def _describe(service: Service, job: Job, model: "Model") -> Job:
    store.write_json(service.files, layout.version_file(job.model, job.id, "report.json"), model.report)
    store.write_json(service.files, layout.version_file(job.model, job.id, "form.json"), describing.form(model))
    return jobs.advance(service, job.id, outcome=describing.outcome(model))


def _from_queued(job: Job) -> jobs.Changes:
    return {"status": "scanning", "doing": "Reading the table"} if job.status == "queued" else {}


def _upload(job: Job) -> Upload:
    if job.upload is None:
        raise RuntimeError(f"Job {job.id} was started before its upload.")
    return job.upload


def _capacity(service: Service, job: Job) -> Capacity:
    capacity = service.capacity or Capacity()
    return (
        capacity
        if job.kind == "train" and not (job.earlier or job.has_related)
        else capacity.model_copy(update={"spark": False})
    )
