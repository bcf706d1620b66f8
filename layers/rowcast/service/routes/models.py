"""Models and their versions."""

from typing import Annotated

from fastapi import Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from rowcast.contest.verdict import Contest
from rowcast.model.amounts.report import AmountMetrics, AmountReport, AnyReport
from rowcast.model.presenting import amounts
from rowcast.model.presenting.blocks import Section
from rowcast.model.report import Metrics, Report
from rowcast.service.catalogue import models, ruled_files, rules
from rowcast.service.routes import downloads
from rowcast.service.routes.guard import Name, Page, TheCaller, TheService, new_router
from rowcast.service.sentences import Worded
from rowcast.service.storage import deleting, layout, store
from rowcast.service.storage.records import NamedModel, Probability, Version, VersionNumber
from rowcast.service.views import Form
from rowcast.settings import Method, Settings, Terms

router = new_router("models")

Pinned = Annotated[VersionNumber | None, Query(description="Default: the current one.")]


class VersionView(BaseModel):
    number: int
    created: float
    job: str
    filename: str
    settings: Settings
    target: str
    rows: int
    method: Method
    classic_model: str | None
    headline: str
    metrics: Metrics | AmountMetrics
    ranks: str | None
    current: bool
    held: str | None
    added_to: list[str]
    rival: int | None
    contest: Contest | None
    cutoff: float | None
    terms: Terms


class ReportedVersion(VersionView, Worded):
    report: AnyReport
    sections: list[Section] = Field([], description="For an amount: the report in words, tables and charts.")


class Versions(BaseModel):
    versions: list[VersionView]
    next: float | None


class ModelView(BaseModel):
    name: str
    created: float
    latest: int
    waiting: list[int]
    deleted: list[int]
    current: VersionView


class Models(BaseModel):
    models: list[ModelView]
    next: float | None


class ModelForm(Form):
    model: str
    version: int


class NewCurrent(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: VersionNumber


class NewCutoff(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cutoff: Probability | None = Field(description="Null goes back to the one from the costs, or else from training.")
    version: VersionNumber | None = None


def _version_view(model: NamedModel, version: Version) -> VersionView:
    terms = rules.terms_for(model, version)
    state = {
        "current": version.number == model.current.number,
        "held": model.held.get(version.number) or None,
        "classic_model": version.outcome.classic_model or version.settings.model,
        "cutoff": terms.cutoff,
        "terms": terms,
        "ranks": rules.flagged_outcome(model, version),
    }
    return VersionView.model_validate(dict(version) | dict(version.outcome) | state)


def _view(model: NamedModel) -> ModelView:
    return ModelView(
        name=model.id,
        created=model.created,
        latest=model.latest,
        deleted=model.deleted,
        waiting=sorted(number for number, why in model.held.items() if why and number > model.current.number),
        current=_version_view(model, model.current),
    )


@router.get("/models")
def list_models(service: TheService, page: Page) -> Models:
    found, next_ = store.models(service.records).page(page.limit, page.before)
    return Models(models=list(map(_view, found)), next=next_)


@router.get("/models/{name}")
def get_model(name: Name, service: TheService) -> ModelView:
    return _view(models.get(service.records, name))


@router.delete("/models/{name}", status_code=204)
def delete_model(name: Name, service: TheService) -> None:
    """Remove the model with its versions, jobs, uploads, classified files and keys."""
    deleting.delete_model(service, name)


@router.get("/models/{name}/versions")
def list_versions(name: Name, service: TheService, page: Page) -> Versions:
    model = models.get(service.records, name)
    found, next_ = store.versions(service.records, model.id).page(page.limit, page.before)
    return Versions(versions=[_version_view(model, version) for version in found], next=next_)


@router.get("/models/{name}/versions/{number}")
def get_version(name: Name, number: Annotated[VersionNumber, Path()], service: TheService) -> ReportedVersion:
    model = models.get(service.records, name)
    version = models.version(service.records, model, number)
    report = rules.report_of(service.files, model, version)
    sections = amounts.sections(report) if isinstance(report, AmountReport) else []
    return ReportedVersion(**dict(_version_view(model, version)), report=report, sections=sections).worded()


@router.post("/models/{name}/versions/{number}/dismiss")
def dismiss_version(name: Name, number: Annotated[VersionNumber, Path()], service: TheService) -> ModelView:
    """Keep a waiting version, but no longer have it wait."""
    return _view(models.dismiss(service.records, name, number))


@router.delete("/models/{name}/versions/{number}", status_code=204)
def delete_version(name: Name, number: Annotated[VersionNumber, Path()], service: TheService) -> None:
    """Remove a version that is not in use, with its job and its remembered answers."""
    deleting.delete_version(service, name, number)


@router.put("/models/{name}/current")
def make_current(name: Name, body: NewCurrent, service: TheService) -> ModelView:
    """Promote a version, or roll back to one."""
    return _view(models.make_current(service.records, name, body.version))


@router.put("/models/{name}/cutoff")
def move_cutoff(name: Name, body: NewCutoff, service: TheService) -> VersionView:
    """From which probability rows are flagged, for every caller that names no cut-off. New versions inherit it."""
    return _version_view(*models.change_rule(service, name, body.version, {"cutoff": body.cutoff}))


@router.get("/models/{name}/download", responses=downloads.RESPONSES)
def download_model(
    name: Name, service: TheService, caller: TheCaller, version: Pinned = None, link: downloads.AsLink = False
) -> Response:
    """The model file with the rule in use, for `rowcast predict` and `rowcast.load`."""
    model = models.get(service.records, name)
    chosen = models.version(service.records, model, version)
    key = ruled_files.model_file(service, model, chosen)
    return downloads.download(service.files, key, f"{model.id}-v{chosen.number}.rowcast", link, caller)


@router.get("/models/{name}/form")
def get_form(name: Name, service: TheService, version: Pinned = None) -> ModelForm:
    """What to ask for in order to classify one row, the most important input first."""
    model = models.get(service.records, name)
    chosen = models.version(service.records, model, version)
    form = Form.model_validate_json(service.files.read(layout.version_file(model.id, chosen.job, "form.json")))
    if isinstance(report := rules.report_of(service.files, model, chosen), Report):
        form.positive, form.cutoff = report.rule.positive, report.rule.cutoff
    return ModelForm(**dict(form), model=model.id, version=chosen.number)
