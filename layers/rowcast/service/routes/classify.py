"""Classifying rows: the one route whose every microsecond counts, so it parses and writes its own JSON."""

import csv
import io
import time

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json

from rowcast import limits
from rowcast.errors import InputError, LimitError, quoted
from rowcast.model.decisions.asking import Asked
from rowcast.model.matching import aligned
from rowcast.model.predictions import Estimate, Prediction
from rowcast.service.catalogue import models, rules
from rowcast.service.health.ledger import figures_of
from rowcast.service.health.recording import Answered
from rowcast.service.health.records import PastDate, RowId, day_number
from rowcast.service.ports import Service
from rowcast.service.routes.guard import Classifying, Name, new_router
from rowcast.service.storage.records import VersionNumber
from rowcast.tables.reading import Source, read_table
from rowcast.tables.table import Table

_QUICK_BYTES, _QUICK_ROWS = 16_000, 4  # Up to here, handing the work to a thread would cost more than doing it.
_MOST_CELLS = 10_000_000
_MOST_WHAT_IFS = 200  # Each takes some hundreds of predictions.
_ASKED = {*Asked.model_fields, "readings"}
_MOST_READ_ROWS = 20

router = new_router("classify", Classifying)


Row = dict[str, str | int | float | bool | None]


class Question(Asked):
    rows: list[Row] = Field(fail_fast=True)
    related: dict[str, list[Row] | str] | None = Field(
        None, max_length=20, description="By table, its rows: as objects, or as the text of a CSV file."
    )
    readings: bool = Field(False, description=f"Add how each cell was read. For up to {_MOST_READ_ROWS} rows.")
    version: VersionNumber | None = Field(None, description="Default: the current one.")
    ids: list[RowId] | None = Field(None, fail_fast=True, description="One for each row, to remember its answer by.")
    date: PastDate | None = Field(None, description="The day that the answers are remembered under. Default: today.")


class Answers(BaseModel):
    predictions: list[Prediction] | list[Estimate]
    version: int
    warnings: list[str] = Field([], description="On the related rows, where some were given.")


@router.post(
    "/models/{name}/classify",
    response_model=Answers,
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/json": {"schema": Question.model_json_schema()}}}
    },
)
async def classify(name: Name, request: Request) -> Response:
    """Each row's class and probabilities, or its amount and range. Columns are matched by name."""
    state, body = request.app.state, await request.body()
    service: Service = state.service
    if state.warm is None:  # Only this route needs ONNX Runtime.
        from rowcast.service.catalogue.warm import WarmModels

        state.warm = WarmModels(service.files)
    named = models.get(service.records, name)
    small = len(body) <= _QUICK_BYTES
    question = _parsed(body) if small else await run_in_threadpool(_parsed, body)
    version = models.version(service.records, named, question.version)
    asked = {name: getattr(question, name) for name in question.model_fields_set & _ASKED}

    def answer() -> bytes:
        model = state.warm.get(named.id, version.job, rules.terms_for(named, version))
        rows: Source = question.rows
        noticed: dict[str, list[str]] = {}
        if question.related is not None:
            model = model.with_related({name: _table(name, given) for name, given in question.related.items()})
            rows = read_table(aligned(model.asked, question.rows))
            noticed["warnings"] = rows.origin.warnings
        predictions = model.classify(rows, **asked)
        if question.ids:
            day, figures = day_number(question.date), figures_of(predictions)
            watched = [] if noticed else question.rows  # Drift is judged on pooled rows, without their related ones.
            state.recorder.add(Answered(named, version.number, model, day, question.ids, watched, figures, time.time()))
        return to_json({"predictions": predictions.records(), "version": version.number} | noticed)

    quick = (
        small
        and len(question.rows) <= _QUICK_ROWS
        and not (question.reasons or question.what_if)
        and state.warm.ready(version.job)
    )
    return Response(answer() if quick else await run_in_threadpool(answer), media_type="application/json")


def _table(name: str, given: list[Row] | str) -> Table:
    """Text is a table's contents, and never a path or a URL. The readers of files are not in this route's bundle."""
    separator = max("\t;,", key=given.lstrip().partition("\n")[0].count) if isinstance(given, str) else None
    try:
        rows = (
            given
            if isinstance(given, list)
            else list(csv.DictReader(io.StringIO(given.lstrip(), None), delimiter=separator or ","))
        )
    except csv.Error:
        raise InputError(f"The rows of {quoted(name)} cannot be read. Look for a stray quotation mark.") from None
    if any(None in row for row in rows):
        raise InputError(f"A row of {quoted(name)} has more cells than the first row has names. Mend that row.")
    if len(rows) * len(set().union(*rows)) > _MOST_CELLS:
        raise LimitError(f"Related rows may have {_MOST_CELLS:,} cells. Send fewer, or upload them as a file.")
    table = read_table(rows)
    table.origin.name, table.origin.separator = quoted(name), separator
    return table


def _parsed(body: bytes) -> Question:
    try:
        question = Question.model_validate_json(body)
    except ValidationError as error:
        raise RequestValidationError([{**fault, "loc": fault["loc"][:3]} for fault in error.errors()[:1]]) from None
    rows = question.rows
    if len(rows) > limits.REQUEST_ROWS or (len(rows) > 1 and len(rows) * len(set().union(*rows)) > _MOST_CELLS):
        raise LimitError(
            f"A request may have {limits.REQUEST_ROWS:,} rows and {_MOST_CELLS:,} cells, and this one has more. "
            "Send them in parts, or upload them as a file."
        )
    if question.ids is not None and len(question.ids) != len(rows):
        raise InputError(f'There are {len(rows):,} rows and {len(question.ids):,} "ids". Send one id for each row.')
    if question.readings and len(rows) > _MOST_READ_ROWS:
        raise LimitError(f"Readings are given for up to {_MOST_READ_ROWS} rows. Send fewer, or leave readings out.")
    if question.what_if and min(len(rows), question.top or len(rows)) > _MOST_WHAT_IFS:
        raise LimitError(f"A request may ask for {_MOST_WHAT_IFS} what-ifs. Send fewer rows, or upload them as a file.")
    if question.ids and question.top:
        raise InputError('"ids" remember an answer for every row, so they cannot go with "top". Leave one out.')
    return question
