"""Named models: their immutable versions, the current one, and when a new one may take its place."""

import math
from collections.abc import Callable

from rowcast.errors import InputError, quoted
from rowcast.messages import Setting
from rowcast.service import store
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.ports import Records
from rowcast.service.records import Job, NamedModel, Outcome, Version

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
    if found := store.versions(records, model.id).get(str(number)):
        return found
    raise NotFound(f"Model {quoted(model.id)} has no version {number}. Choose one from 1 to {model.latest}.")


def cutoff_for(model: NamedModel, version: Version, asked: float | None) -> float | None:
    """None leaves the one that training chose."""
    if asked is not None and version.outcome.ranks is None:
        raise InputError("This model ranks no outcome, so it has no cut-off. Train it with ", Setting("positive"), ".")
    return model.cutoffs.get(version.number) if asked is None else asked


def make_current(records: Records, name: str, number: int) -> NamedModel:
    def changes(model: NamedModel) -> dict[str, object]:
        cleared = {number: ""} if number in model.held else {}
        return {"current": version(records, model, number), "held": model.held | cleared}

    return _change(records, name, changes)


def move_cutoff(records: Records, name: str, number: int | None, cutoff: float | None) -> tuple[NamedModel, Version]:
    chosen = version(records, get(records, name), number)

    def changes(model: NamedModel) -> dict[str, object]:
        others = {other: value for other, value in model.cutoffs.items() if other != chosen.number}
        return {"cutoffs": others | ({} if cutoff is None else {chosen.number: cutoff_for(model, chosen, cutoff)})}

    return _change(records, name, changes), chosen


def publish(records: Records, job: Job, outcome: Outcome) -> tuple[Version, str | None]:
    """The job's version, and why it is not the current one if it is not."""
    new = _numbered(records, job, outcome)

    def edit(model: NamedModel | None) -> NamedModel:
        if model is None:
            return NamedModel(id=job.model, current=new, latest=new.number, held={new.number: ""})
        if new.number in model.held:
            return model
        reason = {"auto": _reason_to_hold(model.current, new), "always": "", "never": "You asked for it to wait."}
        held = {number: why for number, why in model.held.items() if number > new.number - _RECENT}
        changes: dict[str, object] = {
            "latest": max(model.latest, new.number),
            "held": held | {new.number: reason[job.promote]},
            "current": model.current if reason[job.promote] else new,
        }
        if model.current.number in model.cutoffs and _ranked(model.current.outcome) == _ranked(outcome):
            changes["cutoffs"] = model.cutoffs | {new.number: model.cutoffs[model.current.number]}
        return model.model_copy(update=changes)

    return new, store.models(records).change(job.model, edit).held[new.number] or None


def published(records: Records, job: Job) -> tuple[Version, str | None] | None:
    """What `publish` answered for this job, if it got to its end."""
    model = store.models(records).get(job.model)
    own = next((one for one in store.versions(records, job.model).newest(_RECENT) if one.job == job.id), None)
    return (own, model.held[own.number] or None) if model and own and own.number in model.held else None


def _numbered(records: Records, job: Job, outcome: Outcome) -> Version:
    """Whoever first adds a record under the next number has that number."""
    versions = store.versions(records, job.model)
    while True:
        recent = versions.newest(_RECENT)
        if own := next((one for one in recent if one.job == job.id), None):
            return own
        number = recent[0].number + 1 if recent else 1
        new = Version(
            id=str(number),
            number=number,
            job=job.id,
            filename=job.filename,
            uploaded=job.upload.time if job.upload else job.created,
            settings=job.settings,
            method_once=job.method_once,
            outcome=outcome,
        )
        if versions.add(new):
            return new


def _reason_to_hold(current: Version, candidate: Version) -> str:
    old, new, other = current.outcome, candidate.outcome, f"version {current.number}"
    if candidate.uploaded < current.uploaded:
        return f"Its file was uploaded before that of {other}."
    if new.better_than_guessing and not old.better_than_guessing:
        return ""  # Nobody can rely on the current one, which is often a model of the wrong column.
    if new.target != old.target:
        return f"It predicts {quoted(new.target)}, and {other} predicts {quoted(old.target)}."
    if new.classes_hash != old.classes_hash:
        return f"Its classes differ from those of {other}."
    if new.inputs_hash != old.inputs_hash:
        return f"Its input columns differ from those of {other}."
    if old.ranks is not None and new.ranks != old.ranks:
        return f"It does not flag {quoted(old.ranks)}, as {other} does."
    if old.better_than_guessing and not new.better_than_guessing:
        return f"It is no better than guessing, and {other} is."
    margins = [(high - low) / 2 for low, high in (old.metrics.accuracy_interval, new.metrics.accuracy_interval)]
    if old.metrics.accuracy - new.metrics.accuracy > math.hypot(*margins):
        return f"It is right {new.metrics.accuracy:.1%} of the time, and {other} {old.metrics.accuracy:.1%}."
    # Where one outcome is rare, accuracy hardly moves however much worse the ranking gets.
    if _skill(new) < min(_skill(old) / 2, _skill(old) - 0.1):
        return f"Its lead over guessing, by log loss, is less than half that of {other}."
    return ""


def _skill(outcome: Outcome) -> float:
    return 1 - outcome.metrics.log_loss / max(outcome.metrics.baseline_log_loss, 1e-9)


def _ranked(outcome: Outcome) -> tuple[str, str | None]:
    return outcome.target, outcome.ranks


def _change(records: Records, name: str, changes: Callable[[NamedModel], dict[str, object]]) -> NamedModel:
    def edit(model: NamedModel | None) -> NamedModel:
        model = _found(model, name)
        return model.model_copy(update=changes(model))

    return store.models(records).change(name.lower(), edit)


def _found(model: NamedModel | None, name: str) -> NamedModel:
    if model is None:
        raise not_found(name)
    return model
