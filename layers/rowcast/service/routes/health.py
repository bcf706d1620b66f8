"""True outcomes, and what they say about a model."""

import numpy as np
from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field

from rowcast import limits
from rowcast.service.catalogue import models
from rowcast.service.health import outcomes, reporting
from rowcast.service.health.records import OutcomeFile, PastDate, Reporting, RowId, Taken, day_number
from rowcast.service.routes.guard import CLASSIFY_BYTES, Guarded, Name, TheCaller, TheService, new_router
from rowcast.service.routes.jobs import Filename, StartedJob, awaiting
from rowcast.service.running import jobs
from rowcast.service.storage import layout
from rowcast.service.storage.records import Job
from rowcast.tables.columns import Coded


class _Roomy(Guarded):
    most_bytes = CLASSIFY_BYTES


router = new_router("health", _Roomy)


class TrueOutcome(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: RowId
    outcome: str | int | float | bool | None
    acted: bool = Field(False, description="Whether something was done about the answer. Such rows are shown apart.")
    date: PastDate | None = None


class Outcomes(Reporting):
    outcomes: list[TrueOutcome] = Field(max_length=limits.REQUEST_ROWS, fail_fast=True)


class NewOutcomeFile(OutcomeFile):
    filename: Filename


@router.post("/models/{name}/outcomes")
def send_outcomes(name: Name, body: Outcomes, service: TheService, request: Request) -> Taken:
    """What came of rows that were classified with `ids`, or in a file with an id column."""
    request.app.state.recorder.flush()
    sent = outcomes.Sent(
        Coded.of(str(one.id) for one in body.outcomes),
        outcomes.as_table([one.outcome for one in body.outcomes]),
        np.array([one.acted for one in body.outcomes], dtype=bool),
        np.array([day_number(one.date) if one.date else outcomes.NO_DAY for one in body.outcomes], dtype=np.int64),
    )
    return outcomes.take(service, models.get(service.records, name), sent, body)


@router.post("/models/{name}/outcomes/files", status_code=201)
def send_outcome_file(
    name: Name, body: NewOutcomeFile, service: TheService, caller: TheCaller, request: Request
) -> StartedJob:
    """A job that takes a file of ids and outcomes once it has been posted to `upload`."""
    request.app.state.recorder.flush()
    job = Job(
        id=jobs.new_id(),
        kind="classify",
        model=models.get(service.records, name).id,
        filename=layout.base_name(body.filename),
        outcome_file=OutcomeFile(**body.model_dump(exclude={"filename"})),
    )
    return awaiting(service, job, caller, request)


@router.get("/models/{name}/health")
def get_health(name: Name, service: TheService, request: Request) -> reporting.Health:
    """The score and the drift of remembered answers, month by month."""
    request.app.state.recorder.flush_if_possible()
    return reporting.health(service, models.get(service.records, name))
