"""What a new version takes over from the current one, and what is said when that does not fit its file."""

from collections.abc import Iterator
from contextlib import suppress

from rowcast.columns.category import CategoryField
from rowcast.errors import InputError, listed, quoted
from rowcast.messages import Message, Setting
from rowcast.service.catalogue import rules
from rowcast.service.intake import sampling
from rowcast.service.intake.sampling import Sample
from rowcast.service.ports import Files
from rowcast.service.storage import layout
from rowcast.service.storage.records import Job, NamedModel, Upload
from rowcast.settings import Settings
from rowcast.tables.table import Table, name_key

_MOST_CLASSES_SEARCHED = 5000


def handed_on(model: NamedModel, filename: str) -> Settings:
    """The current version's settings, with what training found for those left open, if that was of use."""
    version, ranks = model.current, rules.flagged_outcome(model, model.current)
    settings, outcome, changes = version.settings, version.outcome, dict[str, object]()
    if outcome.better_than_guessing:
        changes |= {"target": settings.target or outcome.target, "positive": settings.positive or ranks}
    if outcome.better_than_guessing and outcome.is_amount:  # Also in a month when it has few different values.
        changes["types"] = settings.types | {outcome.target: "number"}
    if version.method_once:
        changes |= {"method": "auto", "model": None}
    if not layout.has_sheets(filename):
        changes["sheet"] = None
    return settings.model_copy(update=changes)


def sampled(files: Files, job: Job, upload: Upload) -> Sample:
    """Where an inherited sheet is gone, the likeliest other one, so that all that is wrong can be said at once."""
    try:
        return sampling.sample(files, upload, job.settings, job.filename)
    except InputError:
        if "sheet" in job.inherited:
            with suppress(InputError):
                found = sampling.sample(files, upload, job.settings.model_copy(update={"sheet": None}), job.filename)
                if found.table and job.settings.sheet not in found.table.origin.sheets:
                    return found
        raise


def without_lost_outcome(job: Job, found: Sample) -> Settings:
    """A ranked outcome that the file no longer has is dropped, and the version is then held for its classes."""
    settings, table = job.settings, found.table
    if table and found.whole and "positive" in job.inherited and len(at := table.matches(settings.target or "")) == 1:
        cells = table.columns[at[0]].coded()
        if (
            len(cells.values) > _MOST_CLASSES_SEARCHED
            or CategoryField.of("", cells).code_of(settings.positive or "") < 0
        ):
            return settings.model_copy(update={"positive": None})
    return settings


def refusal(job: Job, table: Table) -> InputError | None:
    if not (faults := list(_misfits(job, table))):
        return None
    start = f"Some settings came from version {job.inherited_from}, and do not fit {quoted(job.filename)}."
    return InputError(start, *faults, " Change them, or start afresh with ", Setting("inherit", False), ".")


def _misfits(job: Job, table: Table) -> Iterator[Message]:
    settings, origin = job.settings, table.origin
    is_read = name_key(origin.sheet or "") == name_key(settings.sheet or "")
    if "sheet" in job.inherited and origin.sheets and settings.sheet and not is_read:
        sheets = listed(origin.sheets)
        yield Message(f" It has no sheet {quoted(settings.sheet)} (", Setting("sheet"), f"), only {sheets}.")
    named = {name: [getattr(settings, name)] for name in ("target", "group", "time", "weight")}
    for name, columns in (
        named | {"exclude": settings.exclude, "audit": settings.audit, "types": list(settings.types)}
    ).items():
        absent = [column for column in columns if column is not None and not table.matches(column)]
        if job.has_related and name in ("exclude", "types"):  # They may name a column of another table.
            continue
        if absent and name in job.inherited:
            yield Message(f" It has no column {listed(absent, 'or')} (", Setting(name), ").")
