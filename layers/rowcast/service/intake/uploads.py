"""How jobs come about: from a request, from a dropped file, or from an earlier job's upload."""

import time
from collections.abc import Mapping
from contextlib import suppress
from importlib import resources
from importlib.util import find_spec
from typing import Any, Self

from pydantic import Field, model_validator

from rowcast.errors import InputError, quoted
from rowcast.model.decisions.rule import check_terms
from rowcast.service import access
from rowcast.service.catalogue import models, rules
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.intake import inheriting, sources
from rowcast.service.intake.metadata import from_metadata
from rowcast.service.ports import Service
from rowcast.service.running import jobs, notices
from rowcast.service.storage import deleting, layout, store
from rowcast.service.storage.records import Job, Machine, Promotion, Scoring, Upload, Version
from rowcast.settings import Settings, Terms
from rowcast.tables.output.writing import Format, format_of
from rowcast.tables.table import name_key

EXAMPLE = "penguins.csv"
_QUEUED = {"status": "queued", "doing": "Waiting to start"}
_ACCESS_ENDED = "The key or sign-in that started this job ended before its file arrived. Start a new job."


class Options(Settings):
    """What may be said about a training job. A setting that is left out is inherited, and a null one is reset."""

    choose: bool = Field(False, description="Wait for a choice among the suggested models.")
    machine: Machine = Field("auto", description="`separate` trains on an EC2 instance of its own.")
    promote: Promotion = Field("auto", description="Whether the new version becomes the current one.")
    append: bool = Field(False, description="Add the file's rows to those of the current version.")
    related_sheets: bool = Field(False, description="Use the file's other sheets or tables as related tables.")
    inherit: bool = Field(True, description="False starts afresh: a setting that is left out has its default.")

    @model_validator(mode="before")
    @classmethod
    def _null_is_the_default(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        defaults = {name: field.default for name, field in cls.model_fields.items() if not field.is_required()}
        return {name: defaults.get(name) if value is None else value for name, value in given.items()}

    @model_validator(mode="after")
    def _is_text(self) -> Self:
        self.model_dump_json()  # JSON can spell half a surrogate pair, which could not be stored.
        return self

    def over(self, earlier: Settings) -> Settings:
        """These settings, and for the rest the earlier ones that still make sense beside them."""
        given = {name: getattr(self, name) for name in Settings.model_fields if name in self.model_fields_set}
        earlier = earlier if self.inherit else Settings()
        kept = earlier.model_dump()
        if self.target is not None and name_key(self.target) != name_key(earlier.target or ""):
            target = name_key(self.target)
            kept |= dict.fromkeys(("positive", *Terms.model_fields))
            kept["audit"] = [name for name in earlier.audit if name_key(name) != target]
            kept["exclude"] = [name for name in earlier.exclude if name_key(name) != target]
            kept |= {
                role: None for role in ("group", "time", "weight", "as_of") if name_key(kept[role] or "") == target
            }
        if "method" in given:
            kept["model"] = None
        terms = Terms.among(kept).replaced_by(rules.stated(self))
        return Settings(**kept | given | dict(terms))

    def new_terms(self, earlier: Settings) -> dict[str, float | None]:
        """A null for what the `earlier` settings lack too says nothing, as when a client sends those back whole."""
        stated = rules.stated(self).items()
        said = {name: value for name, value in stated if value is not None or getattr(earlier, name) is not None}
        return said if self.inherit else dict.fromkeys(Terms.model_fields) | said


def training_job(service: Service, filename: str, name: str | None, options: Options) -> Job:
    """Not yet stored."""
    check_machine(service, options.machine)
    name = layout.model_name(layout.stem(filename)) if name is None else layout.checked_name(name)
    model = store.models(service.records).get(name)
    settings = options.over(inheriting.handed_on(model, filename) if model else Settings())
    own = options.over(Settings())
    base = sources.job_to_add_to(service, model.current if model else None) if options.append else None
    return Job(
        id=jobs.new_id(),
        model=name,
        filename=layout.base_name(filename),
        settings=settings,
        inherited_from=model.current.number if model and settings != own else None,
        inherited=[name for name, value in settings if value != getattr(own, name)],
        earlier=sources.parts_of(base) if base else [],
        new_terms=options.new_terms(model.current.settings if model else Settings()),
        related_sheets=_uses_other_sheets(service, filename, model.current if model else None, options),
        choose=options.choose,
        machine=options.machine,
        promote=options.promote,
    )


def _uses_other_sheets(service: Service, filename: str, current: Version | None, options: Options) -> bool:
    if "related_sheets" in options.model_fields_set or not (
        current and options.inherit and layout.has_sheets(filename)
    ):
        return options.related_sheets
    return bool((job := store.living_job(service.records, current.job)) and job.related_sheets)


def scoring_job(service: Service, filename: str, name: str, scoring: Scoring) -> Job:
    """Not yet stored. The version and its rule are fixed now, so a promotion meanwhile changes nothing."""
    model = models.get(service.records, name)
    version = models.version(service.records, model, scoring.version)
    rule = scoring.rule or rules.terms_for(model, version)
    check_terms(rule.replaced_by(scoring.given), version.outcome.can_flag)
    return Job(
        id=jobs.new_id(),
        kind="classify",
        model=model.id,
        filename=layout.base_name(filename),
        version=version.number,
        scoring=scoring.model_copy(update={"version": version.number, "rule": rule}),
    )


def check_machine(service: Service, machine: Machine) -> None:
    if machine == "separate" and service.capacity is None:
        raise InputError('A separate machine is offered only on AWS. Leave out "machine".')


def offers_deep(service: Service) -> bool:
    return find_spec("torch") is not None if service.capacity is None else service.capacity.deep


def _check_method(service: Service, job: Job) -> None:
    """On one machine, training itself says at once what to install."""
    if job.settings.chosen_method == "deep" and service.capacity and not service.capacity.deep:
        whence = f" (settings that you left out came from version {job.inherited_from})" if job.inherited_from else ""
        raise InputError(
            f'The deep method is not turned on here{whence}. Set "method" to "auto", or have the stack deployed again '
            "with torch_index."
        )


def add(service: Service, job: Job, upload_of: Job | None = None) -> Job:
    """Store a job that a request asked for, unless what it needs is being deleted.

    That is looked at once the job is stored, so that a deletion either finds the job or is seen here.
    """
    _check_method(service, job)
    records = service.records
    job = jobs.add(service, job)
    try:
        models.check_not_being_deleted(records, job.model)
        if job.kind == "classify":
            models.get(records, job.model)
        if upload_of and store.living_job(records, upload_of.id) is None:
            raise NotFound("That job has just been deleted, and its file with it. Upload the file again.")
        if job.earlier and not upload_of:
            sources.job_to_add_to(service, models.get(records, job.model).current)
        if store.jobs_of(records, job.model).get(job.id) is None:
            raise _just_deleted(job)
    except (Conflict, NotFound):
        with suppress(NotFound):
            deleting.delete_job(service, job.id)
        raise
    return job


def start_example(service: Service, name: str | None, options: Options) -> Job:
    job = add(service, training_job(service, EXAMPLE, name, options))
    table = (resources.files("rowcast") / "examples" / EXAMPLE).read_bytes()
    key = layout.new_table_file(job.model, job.id)
    with service.files.write(key) as file:
        file.write(table)
    if (queued := attach(service, job.id, Upload(key=key, size=len(table)))) is None:
        raise _just_deleted(job)
    return _launch(service, queued)


def retrain(service: Service, job_id: str, options: Options) -> Job:
    earlier, upload = _with_upload(service, job_id, "train")
    job = training_job(service, earlier.filename, earlier.model, options)
    changes: dict[str, Any] = {"settings": options.over(earlier.settings), "inherited_from": None, "inherited": []}
    changes["new_terms"] = options.new_terms(earlier.settings)
    if earlier.version is None:  # What it said about the rule has not come into effect.
        changes["new_terms"] = earlier.new_terms | changes["new_terms"]
    if "append" not in options.model_fields_set and options.inherit:
        changes["earlier"] = earlier.earlier
    if "related_sheets" not in options.model_fields_set and options.inherit:
        changes["related_sheets"] = earlier.related_sheets
    job = _start(service, job.model_copy(update=changes), earlier, upload)
    store.jobs(service.records).update(earlier.id, retried_as=job.id)
    return job


def rescore(service: Service, job_id: str, changes: Scoring) -> Job:
    earlier, upload = _with_upload(service, job_id, "classify")
    if earlier.outcome_file:
        raise Conflict("This job took outcomes, and classified nothing. Send the file again instead.")
    if earlier.held_out_of:
        raise Conflict("This job wrote held-out answers. Ask its training job for them again.")
    given = {name: getattr(changes, name) for name in changes.model_fields_set}
    if given.get("version", earlier.version) != earlier.version:  # Otherwise the flags stay those of the first time.
        given.setdefault("rule", None)
    scoring = earlier.scoring.model_copy(update=given | dict(earlier.scoring.replaced_by(rules.stated(changes))))
    return _start(service, scoring_job(service, earlier.filename, earlier.model, scoring), earlier, upload)


def hold_out(service: Service, job_id: str, format_: Format) -> Job:
    """A job that writes a training job's upload with its held-out answers."""
    training = jobs.get(service, job_id)
    if training.kind != "train" or training.version is None or training.upload is None:
        raise Conflict("Only a job that has trained a model has held-out answers. See the job's status.")
    if training.placement and training.placement.place == "spark":
        raise InputError("Spark scores only a sample of the rows, so it has no held-out file. Train on fewer rows.")
    job = scoring_job(service, training.filename, training.model, Scoring(version=training.version, format=format_))
    # It may have to cross-validate the rows that training did not score, so it is placed as training was.
    changes = {"held_out_of": training.id, "estimate": training.estimate, "placement": training.placement}
    return _start(service, job.model_copy(update=changes), training, training.upload)


def attach(service: Service, job_id: str, upload: Upload, related: int | None = None) -> Job | None:
    """Give a waiting job its file, or a related one, in any order. It is queued once it has them all.

    A file that came too late, or second, is deleted, and the answer is None.

    A signed address cannot be taken back, so this is where one ends with the access of whoever asked for it.
    """

    def changes(job: Job) -> jobs.Changes:
        if job.status != "awaiting_upload":
            return {}
        own = job.upload or (upload if related is None else None)
        others = [
            one.model_copy(update={"upload": one.upload or upload}) if place == related else one
            for place, one in enumerate(job.related)
        ]
        return {"upload": own, "related": others} | (_QUEUED if own and all(one.upload for one in others) else {})

    try:
        end_if_access_ended(service, jobs.get(service, job_id))
        job = jobs.change(service, job_id, changes)
        if (upload.key, upload.version) in [(one.key, one.version) for one in job.uploads]:
            return job
    except NotFound:
        pass
    service.files.delete(upload.key, upload.version)
    return None


def end_if_access_ended(service: Service, job: Job) -> bool:
    """Fail a job that waits for a file from someone who may no longer send one."""
    ended = job.status == "awaiting_upload" and not access.still_has_access(service, job.uploader)
    if ended:
        jobs.fail(service, job.id, _ACCESS_ENDED)
    return ended


def claim(service: Service, upload: Upload, metadata: Mapping[str, str] | None = None) -> Job | None:
    """The job for a file that has arrived, or None if it calls for none. The caller scans and launches it.

    S3 tells of an upload at least once; the job's id comes from the object's version, so a repeat finds the same job.
    """
    key = upload.key
    if key.endswith("/") or not key.startswith(layout.TRIGGERS):
        return None
    if key.startswith(layout.INCOMING):
        job_id, related = layout.slot_of(key.removeprefix(layout.INCOMING))
        attached = attach(service, job_id, upload, related)
        return None if attached is None or attached.status == "awaiting_upload" else attached
    job_id, filename = notices.drop_id(key, upload.version, upload.time), layout.base_name(key)
    if earlier := store.jobs(service.records).get(job_id):
        return earlier
    folder, _, path = key.removeprefix(layout.CLASSIFY).partition("/")
    problem = None
    try:
        if key.startswith(layout.UPLOADS):
            job = Job(id=job_id, model=layout.model_name(layout.stem(filename)), filename=filename)
            job = training_job(service, filename, None, from_metadata(Options, metadata or {}))
            _check_method(service, job)
        else:
            scoring = Scoring(format=format_of(filename))
            job = Job(id=job_id, kind="classify", model=layout.model_name(folder), filename=filename, scoring=scoring)
            if not path:
                raise InputError(f"{quoted(filename)} is in no model's folder. Put it in {layout.CLASSIFY}MODEL/.")
            given = from_metadata(Scoring, metadata or {}).model_dump(exclude_unset=True, exclude={"rule"})
            job = scoring_job(service, filename, job.model, scoring.model_copy(update=given))
    except InputError as error:
        problem = jobs.failure(error.message)
    models.check_not_being_deleted(service.records, job.model)  # The event will be delivered again.
    job = job.model_copy(update={"id": job_id, "upload": upload, **(problem or _QUEUED)})
    return jobs.settle(service, jobs.add(service, job))


def _just_deleted(job: Job) -> Conflict:
    return Conflict(f"Model {quoted(job.model)} was deleted while this job was being made. Try again.")


def _start(service: Service, job: Job, earlier: Job, upload: Upload) -> Job:
    now = upload.model_copy(update={"time": time.time(), "arrived": upload.arrival})
    return _launch(
        service,
        add(service, job.model_copy(update={"upload": now, "related": earlier.related, **_QUEUED}), upload_of=earlier),
    )


def _launch(service: Service, job: Job) -> Job:
    try:
        service.launcher.start(job)
    except Exception:
        jobs.fail(service, job.id)
        raise
    return job


def _with_upload(service: Service, job_id: str, kind: str) -> tuple[Job, Upload]:
    job = jobs.get(service, job_id)
    if job.kind != kind:
        raise Conflict(f"This is a job to {job.kind}. Use {'retrain' if job.kind == 'train' else 'rescore'} for it.")
    if job.upload is None or not all(one.upload for one in job.related):
        raise Conflict("This job has no file. Start a new job and upload one.")
    return job, job.upload
