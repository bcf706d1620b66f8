"""A model's decision rule, the report to hand over, and the held-out answers."""

from urllib.parse import quote

from fastapi import Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict, Field

import rowcast
from rowcast.model.decisions.figures import Decision
from rowcast.model.decisions.rule import Rule
from rowcast.model.presenting import handover
from rowcast.model.presenting.sections import Sections
from rowcast.service.catalogue import models, rules
from rowcast.service.intake import uploads
from rowcast.service.ports import Service
from rowcast.service.routes.guard import Id, Name, TheService, new_router
from rowcast.service.routes.jobs import JobView, view_of
from rowcast.service.routes.models import Pinned
from rowcast.service.storage.records import VersionNumber
from rowcast.settings import Terms
from rowcast.tables.output.writing import Format

router = new_router("decisions")


class NewTerms(Terms):
    """A term that is left out stays as it is, and a null one is taken back. New costs set the cut-off anew."""

    version: VersionNumber | None = Field(None, description="Default: the current one.")


class RuleView(BaseModel):
    version: int
    in_use: bool = Field(description="Whether this is the rule that the version answers by.")
    rule: Rule
    decision: Decision | None
    sections: Sections = Field(description="The same in words, tables and charts.")


class HeldOutRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Format = "csv"


def _view(service: Service, name: str, number: int | None, changes: rules.Changes) -> RuleView:
    model = models.get(service.records, name)
    version = models.version(service.records, model, number)
    report, terms = rules.class_report_of(service.files, model, version, changes), rules.terms_for(model, version)
    return RuleView(
        version=version.number,
        in_use=terms.replaced_by(changes) == terms,
        rule=report.rule,
        decision=report.decision,
        sections=Sections.of(report),
    )


@router.get("/models/{name}/rule")
def get_rule(name: Name, service: TheService, version: Pinned = None) -> RuleView:
    """The rule in use, and what it does on held-out rows."""
    return _view(service, name, version, {})


@router.post("/models/{name}/rule/preview")
def preview_rule(name: Name, body: NewTerms, service: TheService) -> RuleView:
    """What the rule would do with these terms. Nothing is changed."""
    return _view(service, name, body.version, rules.stated(body))


@router.put("/models/{name}/rule")
def change_rule(name: Name, body: NewTerms, service: TheService) -> RuleView:
    """For the form, whole files, the API and downloads, and for later versions that flag the same outcome."""
    _, version = models.change_rule(service, name, body.version, rules.stated(body))
    return _view(service, name, version.number, {})


@router.get("/models/{name}/report", response_class=HTMLResponse)
def download_report(name: Name, service: TheService, version: Pinned = None) -> Response:
    """One page to hand over, under the rule in use. It holds no row."""
    model = models.get(service.records, name)
    chosen = models.version(service.records, model, version)
    state = "in use" if chosen.number == model.current.number else f"version {model.current.number} is in use"
    facts = {
        "Model": model.id,
        "Version": f"{chosen.number} ({state})",
        "Trained": f"{handover.day(chosen.created)}, on {chosen.filename}",
        "Rowcast": rowcast.__version__,
    }
    filename = quote(f"{model.id}-v{chosen.number}-report.html")
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{filename}", "X-Content-Type-Options": "nosniff"}
    return HTMLResponse(handover.page(rules.report_of(service.files, model, chosen), facts), headers=headers)


@router.post("/jobs/{id}/held-out", status_code=201)
def write_held_out(id: Id, service: TheService, body: HeldOutRequest | None = None) -> JobView:
    """A job whose result is this job's upload, with held-out answers and `suspect`. It is deleted with it."""
    return view_of(uploads.hold_out(service, id, (body or HeldOutRequest()).format))
