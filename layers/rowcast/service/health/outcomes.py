"""Taking true outcomes, for answers that were remembered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from rowcast.columns.number import NumberField
from rowcast.errors import InputError, counted, listed, quoted
from rowcast.model.archive import Manifest, read_manifest
from rowcast.service.health import ledger, matching
from rowcast.service.health.records import Reporting, Taken, day_number
from rowcast.service.ports import Service
from rowcast.service.storage import layout, store
from rowcast.service.storage.records import NamedModel
from rowcast.tables.cells import to_cell
from rowcast.tables.columns import Coded, Floats, Integers, Mask
from rowcast.tables.table import Table

NO_DAY = -1


@dataclass(frozen=True)
class Sent:
    ids: Coded
    outcomes: Table  # Of one column.
    acted: Mask
    days: Integers | Floats  # NO_DAY where none is given.


def as_table(outcomes: Sequence[object]) -> Table:
    return Table(["outcome"], [Coded.of(map(to_cell, outcomes))], len(outcomes))


def living_versions(service: Service, model: NamedModel, numbers: set[int]) -> dict[int, str]:
    """The job of each of these versions that has not been deleted."""
    found = (store.versions(service.records, model.id).get(str(number)) for number in sorted(numbers))
    return {one.number: one.job for one in found if one}


def take(service: Service, model: NamedModel, sent: Sent, shared: Reporting, **batch: object) -> Taken:
    known = ledger.read(service, model.id)
    if not (jobs := living_versions(service, model, set(known.answers))):
        raise InputError(
            f'Model {quoted(model.id)} remembers no answers yet. Classify with "ids", or a file with an id column.'
        )

    @cache
    def manifest_of(version: int) -> Manifest:
        """Each version reads its own outcomes, as it read its training table's."""
        key = layout.version_file(model.id, jobs[version], "model.rowcast")
        return read_manifest(service.files.read(key), model.id)

    ids = ledger.hashed_ids(model, sent.ids.values)[sent.ids.codes]
    until = np.where(sent.days == NO_DAY, day_number(shared.date) + (shared.date is None), sent.days).astype(np.int64)
    answers = {version: known.answers[version] for version in jobs}
    (versions, days), parts = _answers_for(answers, ids, until), [known.outcomes[:0]]
    for version in np.unique(versions[versions > 0]).tolist():
        manifest, rows = manifest_of(version), versions == version
        truth = manifest.truth_in(sent.outcomes, 0).array[rows]
        parts.append(ledger.outcome_entries(ids[rows], days[rows], truth, manifest.classes, sent.acted[rows]))
    entries = np.concatenate(parts)
    rest = entries[:0]
    for version in jobs if shared.rest is not None else ():
        if len(others := _still_open(matching.matched(answers[version], known.outcomes), entries, ids)):
            rest = np.append(rest, _settled(others, shared.rest, manifest_of(version)))
    with ledger.writing(service, model) as writer:
        writer.add(store.outcomes(service.records, model.id), np.append(entries, rest), 0, **batch)
    unknown_ids, unknown_outcomes = int(np.sum(versions == 0)), int(np.sum(versions > 0)) - len(entries)
    notes = []
    if unknown_ids:
        notes.append(f"No answer is remembered for {counted(unknown_ids, 'id')}, up to the outcome's date.")
    if unknown_outcomes:
        expected = _expected(manifest_of(versions.max()))
        notes.append(f"Left out {counted(unknown_outcomes, 'outcome')} that did not say {expected}.")
    if not known.whole:
        notes.append("More answers are remembered than can be read at once, so the oldest were not looked at.")
    return Taken(
        matched=len(entries), unknown_ids=unknown_ids, unknown_outcomes=unknown_outcomes, rest=len(rest), notes=notes
    )


def _answers_for(answers: dict[int, ledger.Entries], ids: np.ndarray, until: Integers) -> tuple[Integers, Integers]:
    """The version and the day of each id's answer. The version is 0 where it has none."""
    parts = list(answers.values())
    answered, days, times = (np.concatenate([part[name] for part in parts]) for name in ("id", "day", "time"))
    if not len(answered):
        return np.zeros(len(ids), dtype=np.intp), until
    versions, order = np.repeat(list(answers), list(map(len, parts))), np.argsort(times, kind="stable")
    place = matching.latest_answers(answered[order], days[order], ids, until)
    return np.where(place >= 0, versions[order[place]], 0), days[order[place]]


def _still_open(so_far: matching.Matched, given: ledger.Entries, named: np.ndarray) -> ledger.Entries:
    """The answers of the `given` outcomes' months that have none. An id that was sent as pending is not among them."""
    answers, is_open = so_far.answers, so_far.outcomes["label"] == ledger.NO_LABEL
    in_months = np.isin(matching.months(answers["day"]), matching.months(given["day"]))
    return so_far.take(in_months & is_open & ~np.isin(answers["id"], named)).answers


def _settled(answers: ledger.Entries, outcome: object, manifest: Manifest) -> ledger.Entries:
    truth = manifest.truth_in(as_table([outcome]), 0).array.repeat(len(answers))
    if not len(entries := ledger.outcome_entries(answers["id"], answers["day"], truth, manifest.classes, False)):
        raise InputError(f'"rest" cannot be {quoted(to_cell(outcome))}. Choose {_expected(manifest)}.')
    return entries


def _expected(manifest: Manifest) -> str:
    if isinstance(target := manifest.target, NumberField):
        return f"an amount, such as {target.as_in_sheet((target.quantiles or [0])[len(target.quantiles) // 2])}"
    return listed(manifest.classes, "or")
