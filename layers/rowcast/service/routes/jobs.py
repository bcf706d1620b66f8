"""Starting, following and ending jobs."""

import asyncio
import time
from collections.abc import Sequence
from typing import Annotated, Literal
from urllib.parse import urljoin

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

import rowcast
from rowcast import limits
from rowcast.contest.verdict import Contest
from rowcast.errors import InputError, quoted
from rowcast.history.suggestions import Suggestions
from rowcast.messages import Sentence
from rowcast.model.amounts.report import AnyReport
from rowcast.model.summary import FileSummary
from rowcast.service.catalogue import models, rules
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.health.records import Taken
from rowcast.service.intake import uploads
from rowcast.service.ports import Service, UploadForm
from rowcast.service.resources import Place
from rowcast.service.routes import downloads
from rowcast.service.routes.guard import Id, ModelFilter, Name, Page, TheCaller, TheService, new_router
from rowcast.service.running import choosing, jobs, notices
from rowcast.service.sentences import Worded
from rowcast.service.storage import deleting, layout, store
from rowcast.service.storage.records import Caller, Job, Machine, RelatedFile, Scoring, Status
from rowcast.service.views import Preview
from rowcast.settings import Settings
from rowcast.tables.table import name_key

router = new_router("jobs")

Filename = Annotated[
    str,
    Field(min_length=1, max_length=255),
    AfterValidator(lambda text: "".join(character if character.isprintable() else " " for character in text)),
]


RelatedNames = Annotated[
    list[Filename], Field(max_length=20, description="The names of files with related tables, each posted separately.")
]


class NamedOptions(uploads.Options):
    name: str | None = Field(None, description="The model's name. Default: the file's.")


class NewJob(NamedOptions):
    filename: Filename
    related: RelatedNames = []
    new: bool = Field(False, description="Refuse the job if a model has its name already.")


class NewFile(Scoring):
    filename: Filename
    related: RelatedNames = []


class Choice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: choosing.Pick
    machine: Machine | None = None
    keep: bool = Field(True, description="Whether later uploads under this name inherit the pick.")


class JobView(Worded):
    id: str
    kind: Literal["train", "classify", "outcomes", "held_out"]
    model: str
    filename: str
    status: Status
    progress: float
    doing: str
    created: float
    finished: float | None
    error: Sentence | None
    settings: Settings | None
    inherited_from: int | None
    inherited: list[str]
    added_to: list[str]
    related: list[str]
    related_sheets: bool
    has_preview: bool
    expected_seconds: float | None
    place: Place | None
    suggestions: Suggestions | None
    choose: bool
    choose_by: float | None
    version: int | None
    held: str | None
    contest: Contest | None
    scoring: Scoring | None
    id_column: str | None
    taken: Taken | None
    sheets: list[str]
    suspect_rows: int | None
    report: AnyReport | None = None
    summary: FileSummary | None = None


class StartedJob(JobView):
    upload: UploadForm
    related_uploads: list[UploadForm]  # One for each of `related`. The job starts once every file has been posted.


class Jobs(BaseModel):
    jobs: list[JobView]
    next: float | None


class About(BaseModel):
    version: str
    separate_machine: bool
    deep: bool
    file_bytes: int = limits.FILE_BYTES
    request_rows: int = limits.REQUEST_ROWS


def view_of(job: Job, **results: object) -> JobView:
    pace = job.suggestions.pace if job.suggestions else 1
    derived = {
        "kind": "outcomes" if job.outcome_file else "held_out" if job.held_out_of else job.kind,
        "related": [one.filename for one in job.related],
        "added_to": [part.filename for part in job.earlier],
        "settings": job.settings if job.kind == "train" else None,
        "scoring": job.scoring if job.kind == "classify" and not job.outcome_file else None,
        "expected_seconds": job.estimate.seconds * pace if job.estimate else None,
        "place": job.placement.place if job.placement else None,
    }
    return JobView.model_validate(dict(job) | derived | results).worded()


def _report(service: Service, job: Job) -> AnyReport:
    model = models.get(service.records, job.model)
    return rules.report_of(service.files, model, models.version(service.records, model, job.version))


def _full_view(service: Service, job: Job) -> JobView:
    if job.status != "succeeded" or job.outcome_file or job.held_out_of:
        return view_of(job)
    if job.kind == "train":
        return view_of(job, report=_report(service, job))
    summary = service.files.read(layout.job_file(job.id, "summary.json"))
    return view_of(job, summary=FileSummary.model_validate_json(summary))


def awaiting(service: Service, job: Job, caller: Caller, request: Request, related: Sequence[str] = ()) -> StartedJob:
    files = [RelatedFile(filename=layout.base_name(name)) for name in related]
    if len({name_key(layout.stem(one.filename)) for one in files}) < len(files):
        raise InputError("Two related files have the same name. Rename one.")
    forms = [service.files.upload_form(layout.incoming(job.id, place)) for place in (None, *range(len(files)))]
    for form in forms:
        form.url = urljoin(str(request.base_url), form.url)
    job = uploads.add(service, job.model_copy(update={"uploader": caller, "related": files}))
    return StartedJob(**dict(view_of(job)), upload=forms[0], related_uploads=forms[1:])


@router.get("/service")
def about(service: TheService) -> About:
    """What this installation offers."""
    return About(
        version=rowcast.__version__, separate_machine=service.capacity is not None, deep=uploads.offers_deep(service)
    )


@router.post("/jobs", status_code=201)
def create_job(body: NewJob, service: TheService, caller: TheCaller, request: Request) -> StartedJob:
    """A job that trains on the file once it has been posted to `upload`."""
    job = uploads.training_job(service, body.filename, body.name, body)
    if body.new and store.models(service.records).get(job.model):
        raise Conflict(f"There is a model {quoted(job.model)} already. Choose another name, or make a version of it.")
    return awaiting(service, job, caller, request, body.related)


@router.post("/jobs/example", status_code=201)
def start_example(service: TheService, body: NamedOptions | None = None) -> JobView:
    """Train on the packaged table of penguins."""
    body = body or NamedOptions()
    return view_of(uploads.start_example(service, body.name, body))


@router.post("/models/{name}/files", status_code=201)
def classify_file(name: Name, body: NewFile, service: TheService, caller: TheCaller, request: Request) -> StartedJob:
    """A job that classifies the whole file once it has been posted to `upload`."""
    scoring = Scoring(**body.model_dump(exclude={"filename", "related"}))
    return awaiting(service, uploads.scoring_job(service, body.filename, name, scoring), caller, request, body.related)


@router.get("/jobs")
def list_jobs(
    service: TheService,
    page: Page,
    model: ModelFilter = None,
    without_version: Annotated[
        bool, Query(description="Only training that runs, or ended badly and was left.")
    ] = False,
) -> Jobs:
    every = store.jobs(service.records)

    def wanted(job: Job) -> bool:
        if job.kind != "train" or job.status == "succeeded":
            return False
        return not (job.ended and job.retried_as and every.get(job.retried_as))

    if model is not None:
        entries, next_ = store.jobs_of(service.records, model.lower()).page(page.limit, page.before)
        found = [job for entry in entries if (job := every.get(entry.id)) and (not without_version or wanted(job))]
    elif without_version:
        found, next_ = every.search(wanted, page.limit, page.before)
    else:
        found, next_ = every.page(page.limit, page.before)
    return Jobs(jobs=list(map(view_of, found)), next=next_)


@router.get("/jobs/{id}")
async def get_job(
    id: Id,
    service: TheService,
    wait: Annotated[float, Query(ge=0, le=20, description="Seconds to wait for a running job to change.")] = 0,
) -> JobView:
    started = time.monotonic()
    job = first = await run_in_threadpool(jobs.get, service, id)
    while job == first and not job.ended and job.status not in ("awaiting_upload", "choosing"):
        if (waited := time.monotonic() - started) >= wait:
            break
        await asyncio.sleep(min(0.02 + waited / 20, wait - waited))
        job = await run_in_threadpool(jobs.get, service, id)
    return await run_in_threadpool(_full_view, service, job)


@router.get("/jobs/{id}/preview")
def get_preview(
    id: Id,
    service: TheService,
    sheet: Annotated[str | None, Query(max_length=255, description="Another of `sheets`.")] = None,
) -> Preview:
    """The first rows, and what each column was taken for."""
    if not jobs.get(service, id).has_preview:
        raise NotFound("This job's table has not been read, so it has no preview. See the job's status.")
    preview = Preview.model_validate_json(service.files.read(layout.preview_file(id)))
    if sheet not in (None, preview.sheet):
        try:
            preview = Preview.model_validate_json(service.files.read(layout.preview_file(id, sheet)))
        except FileNotFoundError:
            raise NotFound(f"Sheet {quoted(sheet)} has no preview. Retrain the job on it to have it read.") from None
    return preview.worded()


@router.post("/jobs/{id}/choice")
def choose(id: Id, body: Choice, service: TheService) -> JobView:
    """Choose among the job's suggestions."""
    return view_of(choosing.choose(service, id, body.model, body.machine, body.keep))


@router.post("/jobs/{id}/cancel")
def cancel_job(id: Id, service: TheService) -> JobView:
    job = jobs.cancel(service, id)
    if job.status != "cancelled":
        raise Conflict(f"It is too late to cancel: the job's status is {job.status}. Roll back or delete instead.")
    return view_of(job)


@router.post("/jobs/{id}/retrain", status_code=201)
def retrain(id: Id, service: TheService, body: uploads.Options | None = None) -> JobView:
    """Train on this job's upload again, with the options given changed."""
    return view_of(uploads.retrain(service, id, body or uploads.Options()))


@router.post("/jobs/{id}/rescore", status_code=201)
def rescore(id: Id, service: TheService, body: Scoring | None = None) -> JobView:
    """Classify this job's upload again, with the options given changed."""
    return view_of(uploads.rescore(service, id, body or Scoring()))


@router.get("/jobs/{id}/result", responses=downloads.RESPONSES)
def download_result(id: Id, service: TheService, caller: TheCaller, link: downloads.AsLink = False) -> Response:
    """The classified file."""
    job = jobs.get(service, id)
    if job.result is None:
        raise Conflict("Only a job that has classified a file has a result. See the job's status.")
    if notices.is_replaced(service, job):
        raise Conflict("A newer file of the same name has taken this result's place. Rescore this job to get it again.")
    filename = f"{layout.stem(job.filename)}-{'held-out' if job.held_out_of else 'classified'}.{job.scoring.format}"
    return downloads.download(service.files, job.result, filename, link, caller)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(
    id: Id,
    service: TheService,
    unless_succeeded: Annotated[bool, Query(description="Answer 409 for a job that has succeeded.")] = False,
) -> None:
    """Cancel the job and remove its upload and results. The version that it trained stays."""
    deleting.delete_job(service, id, unless_succeeded)
