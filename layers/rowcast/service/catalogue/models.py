"""Named models: their immutable versions, the current one, and when a new one may take its place."""

from collections.abc import Callable

from rowcast.contest.verdict import Contest
from rowcast.errors import quoted
from rowcast.service.catalogue import gate, rules
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.ports import Records, Service
from rowcast.service.storage import store
from rowcast.service.storage.records import Job, NamedModel, Outcome, Version

_RECENT = 50  # Versions. A step is repeated long before so many more are published.


def get(records: Records, name: str) -> NamedModel:
    return _found(store.models(records).get(name.lower()), name)


def not_found(name: str) -> NotFound:
    return NotFound(f"There is no model {quoted(name)}. Check the list of models, or train it first.")


def check_not_being_deleted(records: Records, name: str) -> None:
    if store.deleted_models(records).get(name):
        raise Conflict(f"Model {quoted(name)} is being deleted. Try again in a minute, or use another name.")


def check_still_there(records: Records, model: NamedModel) -> None:
    """A later model of the same name is another model."""
    check_not_being_deleted(records, model.id)
    if get(records, model.id).created != model.created:
        raise not_found(model.id)


def version(records: Records, model: NamedModel, number: int | None) -> Version:
    """With no number, the current one."""
    if number is None or number == model.current.number:
        return model.current
    if number in model.deleted:
        raise NotFound(f"Version {number} of model {quoted(model.id)} has been deleted. Choose another.")
    if found := store.versions(records, model.id).get(str(number)):
        return found
    raise NotFound(f"Model {quoted(model.id)} has no version {number}. Choose one from 1 to {model.latest}.")


def make_current(records: Records, name: str, number: int) -> NamedModel:
    def changes(model: NamedModel) -> dict[str, object]:
        cleared = {number: ""} if number in model.held else {}
        promoted = model.model_copy(update={"current": version(records, model, number), "held": model.held | cleared})
        return dict(rules.after_promotion(promoted))

    return _change(records, name, changes)


def dismiss(records: Records, name: str, number: int) -> NamedModel:
    """It no longer waits, and can still be promoted."""

    def changes(model: NamedModel) -> dict[str, object]:
        version(records, model, number)
        return {"held": model.held | {number: ""}} if number in model.held else {}

    return _change(records, name, changes)


def withdraw(records: Records, name: str, number: int) -> Version | None:
    """The first step of deleting a version, after which it cannot be used. None if nothing else is left to do."""

    def changes(model: NamedModel) -> dict[str, object]:
        if number in model.deleted:
            return {}
        if version(records, model, number).number == model.current.number:
            raise Conflict(f"Version {number} is in use. Put another in use first, or delete the whole model.")
        if number > model.latest:
            raise Conflict("This version is being published at this moment. Try again in a few seconds.")
        return {"deleted": [*model.deleted, number], "held": model.held | {number: ""}}

    return store.versions(records, _change(records, name, changes).id).get(str(number))


def change_rule(service: Service, name: str, number: int | None, terms: rules.Changes) -> tuple[NamedModel, Version]:
    chosen = version(service.records, get(service.records, name), number)

    def changes(model: NamedModel) -> dict[str, object]:
        return dict(rules.changed(model, chosen, terms, rules.class_report_of(service.files, model, chosen, terms)))

    return _change(service.records, name, changes), chosen


def publish(service: Service, job: Job, outcome: Outcome) -> tuple[Version, str | None]:
    """The job's version, and why it is not the current one if it is not."""
    records, before = service.records, store.models(service.records).get(job.model)
    new = _numbered(
        records, job, outcome, before, gate.contest_with(service.files, before.current, job) if before else None
    )

    def edit(model: NamedModel | None) -> NamedModel:
        if model is None:
            return NamedModel(id=job.model, current=new, latest=new.number, held={new.number: ""})
        if new.number in model.held:
            return model
        reason = gate.reason_to_hold(model.current, new, job, gate.contest_with(service.files, model.current, job))
        held = {number: why for number, why in model.held.items() if number > new.number - _RECENT}
        changes: dict[str, object] = {
            "latest": max(model.latest, new.number),
            "held": held | {new.number: reason},
            "current": model.current if reason else new,
        }
        return rules.after_training(model.model_copy(update=changes), new, job)

    return new, store.models(records).change(job.model, edit).held[new.number] or None


def published(records: Records, job: Job) -> tuple[Version, str | None] | None:
    """What `publish` answered for this job, if it got to its end."""
    model = store.models(records).get(job.model)
    own = next((one for one in store.versions(records, job.model).newest(_RECENT) if one.job == job.id), None)
    return (own, model.held[own.number] or None) if model and own and own.number in model.held else None


def _numbered(
    records: Records, job: Job, outcome: Outcome, model: NamedModel | None, contest: Contest | None
) -> Version:
    """Whoever first adds a record under the next number has that number."""
    versions = store.versions(records, job.model)
    while True:
        recent = versions.newest(_RECENT)
        if own := next((one for one in recent if one.job == job.id), None):
            return own
        number = 1 + max(recent[0].number if recent else 0, model.latest if model else 0)  # The last may be deleted.
        new = Version(
            id=str(number),
            number=number,
            job=job.id,
            filename=job.filename,
            uploaded=job.upload.time if job.upload else job.created,
            settings=job.settings,
            method_once=job.method_once,
            outcome=outcome,
            arrived=job.upload.arrival if job.upload else None,
            added_to=[part.filename for part in job.earlier],
            rival=model.current.number if model else None,
            contest=contest,
        )
        if versions.add(new):
            return new


def _change(records: Records, name: str, changes: Callable[[NamedModel], dict[str, object]]) -> NamedModel:
    def edit(model: NamedModel | None) -> NamedModel:
        model = _found(model, name)
        return model.model_copy(update=changes(model))

    return store.models(records).change(name.lower(), edit)


def _found(model: NamedModel | None, name: str) -> NamedModel:
    if model is None:
        raise not_found(name)
    return model
