"""What earlier runs, and similar tables, have taught."""

import math
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from rowcast.history.portfolios import nearest_runs
from rowcast.history.profiles import EVERY_RUN, Run, RunKind
from rowcast.history.store import History, shipped
from rowcast.service.routes.guard import Page, TheService, new_router
from rowcast.service.running import jobs
from rowcast.service.storage import store
from rowcast.service.storage.records import Job

_EXECUTIONS, _SIMILAR = 8, 5

router = new_router("history")


class ExecutionView(BaseModel):
    candidate: str
    model: str
    accuracy: float
    log_loss: float
    r2: float | None = Field(description="In place of those two, for an amount.")
    cpu_seconds: float
    weight: float


class RunVersion(BaseModel):
    model: str
    number: int
    target: str
    accuracy: float | None = Field(None, description="Null for an amount.")
    baseline_accuracy: float | None = None
    r2: float | None = None


class RunView(BaseModel):
    table: str
    kind: RunKind
    created: float
    rows: int
    classes: int
    width: int
    seconds: float
    portfolio: list[str]
    executions: list[ExecutionView]
    version: RunVersion | None = Field(description="The one that it made, while its job is kept.")


class Lessons(BaseModel):
    runs: list[RunView]
    next: float | None
    similar: list[RunView]
    similar_to: str | None
    shipped_tables: int


def _view(run: Run, job: Job | None = None) -> RunView:
    best = sorted(run.executions, key=lambda one: one.error)[:_EXECUTIONS]
    version = None
    if job and job.outcome and job.version:
        made = {"model": job.model, "number": job.version, "target": job.outcome.target}
        version = RunVersion.model_validate(dict(job.outcome.metrics) | made)
    return RunView.model_validate(
        dict(run) | dict(run.traits) | {"executions": list(map(dict, best)), "version": version}
    )


def _own_runs(history: History, page: Page, exploration: bool) -> tuple[list[Run], float | None]:
    """A history gives only its newest runs, so ever more are asked for until the page is full."""
    asked = page.limit + 1
    while True:
        runs = history.runs(EVERY_RUN, asked)
        earlier = [run for run in runs if run.created < (page.before or math.inf)]
        found = [run for run in earlier if exploration or run.kind != "explore"]
        if full := store.full_page(found, page.limit, lambda run: run.created):
            return full
        if len(runs) < asked:
            return found, None
        asked *= 2


@router.get("/history")
def get_history(
    service: TheService,
    page: Page,
    job: Annotated[str | None, Query(min_length=1, max_length=64, description="Default: the latest run.")] = None,
    exploration: Annotated[bool, Query(description="Whether to list the runs of idle exploration.")] = True,
) -> Lessons:
    """Your own runs, and the shipped tables that are most like one job's."""
    own, next_ = _own_runs(service.history, page, exploration)
    subject, traits = (own[0].table, own[0].traits) if own else (None, None)
    if job and (named := jobs.get(service, job)).scanned:
        subject, traits = named.filename, named.scanned.traits
    surveys = [run for run in shipped().runs if run.kind == "survey"]
    nearest = nearest_runs(traits, surveys) if traits else []
    nearest_of_each = {run.table: run for run in reversed(nearest)}
    similar = [run for run in nearest if nearest_of_each[run.table] is run][:_SIMILAR]
    return Lessons(
        runs=[_view(run, store.jobs(service.records).get(run.id)) for run in own],
        next=next_,
        similar=list(map(_view, similar)),
        similar_to=subject,
        shipped_tables=len({run.table for run in surveys}),
    )
