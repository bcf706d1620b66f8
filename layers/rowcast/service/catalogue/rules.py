"""A named model's decision rule.

The rule belongs to the model and its outcome, not to a version, so retraining, promotion and rollback leave it as it
is. Terms that are set for a version that is not in use stay with it, and become the model's if it is promoted.
"""

from collections.abc import Mapping

from rowcast.errors import InputError
from rowcast.model.amounts.report import AnyReport, of_classes
from rowcast.model.decisions.deciding import outcome_of, ruled
from rowcast.model.decisions.rule import check_terms
from rowcast.model.report import Report
from rowcast.service.ports import Files
from rowcast.service.storage import store
from rowcast.service.storage.records import Job, NamedModel, SavedRule, Version
from rowcast.settings import Terms

Changes = Mapping[str, float | None]  # By term. None takes one back.


def saved_for(model: NamedModel, version: Version) -> SavedRule | None:
    """Its own, or else the model's for its outcome. Without one, it decides as it was trained to."""
    fitting = (one for one in model.rules if one.fits(version) and not version.outcome.is_amount)
    return min(fitting, key=lambda one: one.outcome is not None, default=None)


def trained_terms(version: Version) -> Terms:
    return Terms(**version.settings.given)


def stated(body: Terms) -> Changes:
    """The terms that a request names, even as null."""
    return {name: getattr(body, name) for name in body.model_fields_set & Terms.model_fields.keys()}


def terms_for(model: NamedModel, version: Version) -> Terms:
    saved = saved_for(model, version)
    return saved.terms if saved else trained_terms(version)


def report_of(files: Files, model: NamedModel, version: Version, changes: Changes | None = None) -> AnyReport:
    """Under the rule in use, or as it would be after the `changes`. Refuses those that the version cannot follow."""
    terms = terms_for(model, version).replaced_by(changes or {})
    return ruled(store.read_report(files, model.id, version.job), terms)


def class_report_of(files: Files, model: NamedModel, version: Version, changes: Changes) -> Report:
    return of_classes(report_of(files, model, version, changes), "A decision rule")


def changed(model: NamedModel, version: Version, changes: Changes, report: Report | None = None) -> NamedModel:
    """The `report` knows the outcome of a version whose record is too old to."""
    outcome = (report.target, outcome_of(report)) if report else version.outcome.flagged
    terms = terms_for(model, version).replaced_by(changes)
    rule = SavedRule(terms=terms, version=version.number, outcome=outcome)
    if version.number == model.current.number:  # The latest word, for every version.
        others = [one for one in model.rules if one.outcome not in (None, outcome)]
    else:
        others = [one for one in model.rules if one.outcome or one.version != version.number]
        rule.outcome = None
    return model.model_copy(update={"rules": [rule, *others]})


def after_promotion(model: NamedModel) -> NamedModel:
    """Terms that were the current version's alone become the model's."""
    saved = saved_for(model, model.current)
    return changed(model, model.current, {}) if saved and saved.outcome is None else model


def after_training(model: NamedModel, version: Version, job: Job) -> NamedModel:
    """What a job said about the rule counts over the rule in use, as if it had been set for its version."""
    if not job.new_terms:
        return model
    try:
        check_terms(terms_for(model, version).replaced_by(job.new_terms), version.outcome.can_flag)
    except InputError:  # Such as a success rate, for costs that have since been taken back.
        return changed(model, version, dict(trained_terms(version)))
    return changed(model, version, job.new_terms)


def flagged_outcome(model: NamedModel, version: Version) -> str | None:
    """The class that its answers flag now."""
    saved = saved_for(model, version)
    if saved and saved.outcome and saved.terms.flag_rows:
        return saved.outcome[1]
    return version.outcome.flagged[1] if terms_for(model, version).flag_rows else version.outcome.ranks
