"""Taking true outcomes, for answers that were remembered."""

from dataclasses import dataclass

import numpy as np

from rowcast.columns.category import CategoryField
from rowcast.errors import InputError, counted, listed, quoted
from rowcast.model.report import Report
from rowcast.service.health import ledger, matching
from rowcast.service.health.records import Reporting, Taken, day_number
from rowcast.service.ports import Service
from rowcast.service.storage import store
from rowcast.service.storage.records import NamedModel
from rowcast.tables.columns import Coded, Floats, Integers, Mask

NO_DAY = -1


@dataclass(frozen=True)
class Sent:
    ids: Coded
    outcomes: Coded
    acted: Mask
    days: Integers | Floats  # NO_DAY where none is given.


def reports_of(service: Service, model: NamedModel, numbers: set[int]) -> dict[int, Report]:
    """Of those versions that have not been deleted."""
    found = (store.versions(service.records, model.id).get(str(number)) for number in sorted(numbers))
    reports = {one.number: store.read_report(service.files, model.id, one.job) for one in found if one}
    return {number: report for number, report in reports.items() if isinstance(report, Report)}


def take(service: Service, model: NamedModel, sent: Sent, shared: Reporting, **batch: object) -> Taken:
    known = ledger.read(service, model.id)
    reports = reports_of(service, model, set(known.answers))
    if not reports:
        raise InputError(
            f'Model {quoted(model.id)} remembers no answers yet. Classify with "ids", or a file with an id column.'
        )
    ids = ledger.hashed_ids(model, sent.ids.values)[sent.ids.codes]
    until = np.where(sent.days == NO_DAY, day_number(shared.date) + (shared.date is None), sent.days).astype(np.int64)
    versions, days = _answers_for(known, reports, ids, until)
    labels = np.zeros(len(ids), dtype=np.uint64)
    for number, report in reports.items():
        labels[versions == number] = _labels(report, sent.outcomes)[versions == number]
    good = labels > 0
    entries = ledger.outcome_entries(ids[good], days[good], labels[good], sent.acted[good])
    rest = _rest(known, reports, entries, ids, shared.rest) if shared.rest is not None else entries[:0]
    with ledger.writing(service, model) as writer:
        writer.add(store.outcomes(service.records, model.id), np.append(entries, rest), 0, **batch)
    unknown_ids, unknown_outcomes = int(np.sum(versions == 0)), int(np.sum((versions > 0) & ~good))
    notes = []
    if unknown_ids:
        notes.append(f"No answer is remembered for {counted(unknown_ids, 'id')}, up to the outcome's date.")
    if unknown_outcomes:
        classes = listed(reports[max(reports)].classes, "or")
        notes.append(f"Left out {counted(unknown_outcomes, 'outcome')} that did not say {classes}.")
    if not known.whole:
        notes.append("More answers are remembered than can be read at once, so the oldest were not looked at.")
    return Taken(
        matched=len(entries), unknown_ids=unknown_ids, unknown_outcomes=unknown_outcomes, rest=len(rest), notes=notes
    )


def _answers_for(
    known: ledger.Ledger, reports: dict[int, Report], ids: np.ndarray, until: Integers
) -> tuple[Integers, Integers]:
    """The version and the day of each id's answer. The version is 0 where it has none."""
    parts = [known.answers[number] for number in reports]
    answered, days, times = (np.concatenate([part[name] for part in parts]) for name in ("id", "day", "time"))
    if not len(answered):
        return np.zeros(len(ids), dtype=np.intp), until
    versions, order = np.repeat(list(reports), list(map(len, parts))), np.argsort(times, kind="stable")
    place = matching.latest_answers(answered[order], days[order], ids, until)
    return np.where(place >= 0, versions[order[place]], 0), days[order[place]]


def _labels(report: Report, outcomes: Coded) -> np.ndarray:
    """0 for what is no class."""
    codes = CategoryField(name=report.target, categories=report.classes).read(outcomes).array
    return np.where(codes >= 0, ledger.hashed_labels(report.classes)[codes.clip(0)], np.uint64(0))


def _rest(
    known: ledger.Ledger, reports: dict[int, Report], given: ledger.Entries, named: np.ndarray, outcome: str
) -> ledger.Entries:
    """An id that was sent as still pending is not among the rest."""
    parts = [given[:0]]
    for number, report in reports.items():
        so_far = matching.matched(known.answers[number], known.outcomes)
        in_months = np.isin(matching.months(so_far.answers["day"]), matching.months(given["day"]))
        if len(open_ := so_far.answers[in_months & (so_far.labels == 0) & ~np.isin(so_far.answers["id"], named)]):
            if not (label := _labels(report, Coded.of([outcome]))).all():
                raise InputError(f'"rest" cannot be {quoted(outcome)}. Choose {listed(report.classes, "or")}.')
            parts.append(ledger.outcome_entries(open_["id"], open_["day"], label, False))
    return np.concatenate(parts)
