"""What earlier runs, and similar tables, have taught."""

import math
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel

from rowcast.history.profiles import EVERY_RUN, Run, RunKind
from rowcast.history.store import shipped
from rowcast.service import jobs
from rowcast.service.routes.guard import TheService, new_router

_EXECUTIONS, _SIMILAR = 8, 5

router = new_router("history")


class ExecutionView(BaseModel):
    candidate: str
    model: str
    accuracy: float
    log_loss: float
    cpu_seconds: float
    weight: float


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


class Lessons(BaseModel):
    runs: list[RunView]
    similar: list[RunView]
    shipped_tables: int


def _view(run: Run) -> RunView:
    best = sorted(run.executions, key=lambda one: one.log_loss)[:_EXECUTIONS]
    return RunView.model_validate(dict(run) | dict(run.traits) | {"executions": list(map(dict, best))})


@router.get("/history")
def get_history(
    service: TheService,
    job: Annotated[str | None, Query(min_length=1, max_length=64, description="Default: the latest run.")] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> Lessons:
    """Your own runs, and the shipped tables that are most like one job's."""
    own = service.history.runs(EVERY_RUN, limit)
    scanned = jobs.get(service, job).scanned if job else None
    traits = scanned.traits if scanned else own[0].traits if own else None
    surveys = [run for run in shipped().runs if run.kind == "survey"]
    if traits:
        surveys.sort(key=lambda run: math.dist(traits.position, run.traits.position), reverse=True)
    nearest_of_each = {run.table: run for run in surveys}
    similar = [run for run in reversed(surveys) if nearest_of_each[run.table] is run][:_SIMILAR] if traits else []
    return Lessons(runs=list(map(_view, own)), similar=list(map(_view, similar)), shipped_tables=len(nearest_of_each))
