"""A model's score and drift, month by month."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
from pydantic import BaseModel

from rowcast.errors import counted
from rowcast.model.amounts.report import AmountReport, AnyReport, Unit
from rowcast.model.amounts.scoring import AmountScore
from rowcast.model.assessment import Score
from rowcast.model.drift import Drift, too_few
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.health import ledger, matching
from rowcast.service.health.marking import Acted, ActedAmounts, marked
from rowcast.service.health.outcomes import living_versions
from rowcast.service.health.records import KEPT_DAYS
from rowcast.service.ports import Service
from rowcast.service.storage import store
from rowcast.service.storage.records import DriftSample, NamedModel, Tally

_SHOWN_FROM = 0.1  # Of a month's rows, that must have moved.
_ALERTED = "alerted"


class Period(BaseModel):
    month: str
    version: int
    answers: int = 0
    outcomes: int = 0
    missing: int = 0
    unit: Unit | None = None  # Where the version predicts an amount.
    score: Score | AmountScore | None = None  # From five outcomes.
    acted: Acted | ActedAmounts | None = None
    drift: list[Drift] = []
    drift_note: str | None = None


class Health(BaseModel):
    status: Literal["healthy", "failing", "waiting", "no_answers"]  # Of the current version's latest judged month.
    summary: str
    warnings: list[str]
    answers: int
    outcomes: int
    missing: int
    periods: list[Period]  # The newest first.
    kept_days: int = KEPT_DAYS


def health(service: Service, model: NamedModel) -> Health:
    known, oldest = ledger.read(service, model.id), ledger.expiry()
    samples = defaultdict(list)
    for sample in store.drift(service.records, model.id):
        if sample.created >= oldest:
            samples[int(matching.months(np.array(sample.day))), sample.version].append(sample)
    jobs = living_versions(service, model, {*known.answers, *(version for _, version in samples)})
    reports = {version: store.read_report(service.files, model.id, job) for version, job in jobs.items()}
    periods = {key: Period(month=_named(key[0]), version=key[1]) for key in samples if key[1] in reports}
    for version in reports.keys() & known.answers.keys():
        found = matching.matched(known.answers[version], known.outcomes)
        periods |= {(month, version): period for month, period in _periods(found, version, reports[version])}
    for key, period in periods.items():
        period.drift, period.drift_note = _pooled(samples[key]), too_few(sum(one.rows for one in samples[key]))
    return _overall([periods[key] for key in sorted(periods, reverse=True)], model.current.number, known.whole)


def _named(month: int) -> str:
    return str(np.datetime64(month, "M"))


def _in_words(month: str) -> str:
    return f"{datetime.date.fromisoformat(f'{month}-01'):%B %Y}"


def _periods(found: matching.Matched, version: int, report: AnyReport) -> Iterator[tuple[int, Period]]:
    months = matching.months(found.answers["day"])
    for month in np.unique(months).tolist():
        own = found.take(months == month)
        answers, (outcomes, score, acted) = len(own.answers), marked(own, report)
        yield (
            month,
            Period(
                month=_named(month),
                version=version,
                answers=answers,
                outcomes=outcomes,
                missing=answers - outcomes,
                unit=report.unit if isinstance(report, AmountReport) else None,
                score=score,
                acted=acted,
            ),
        )


def _pooled(samples: Sequence[DriftSample]) -> list[Drift]:
    """Each column's drift as the mean over all the rows, with the note of the largest sample that had any."""
    rows, moved, notes = sum(sample.rows for sample in samples), defaultdict[str, float](float), {}
    for sample in sorted(samples, key=lambda sample: sample.rows):
        for one in sample.drift:
            moved[one.column] += one.moved * sample.rows / rows
            notes[one.column] = one
    pooled = [one.model_copy(update={"moved": round(moved[name], 3)}) for name, one in notes.items()]
    return sorted((one for one in pooled if one.moved > _SHOWN_FROM or one.new_categories), key=lambda one: -one.moved)


def _overall(periods: list[Period], current: int, whole: bool) -> Health:
    own = [period for period in periods if period.version == current]
    judged = [(one, one.score) for one in periods if one.score and one.score.status in ("healthy", "failing")]
    warnings = []
    if latest := next((pair for pair in judged if pair[0].version == current), None):
        status, warnings = str(latest[1].status), list(latest[1].problems)
        verdict = "is failing" if warnings else "works as promised"
        summary = f"Version {current} {verdict}, by its answers of {_in_words(latest[0].month)}."
    elif missing := sum(period.missing for period in own):
        status = "waiting"
        summary = f"It is too soon to tell about version {current}: {counted(missing, 'outcome')} still missing."
    elif any(period.answers for period in own):
        status, summary = "waiting", f"Version {current} has too few outcomes to tell whether it still works."
    else:
        status, summary = "no_answers", f"No answer of version {current} is remembered yet."
    if judged and not latest:
        summary += (
            f" Version {judged[0][0].version} {'was failing' if judged[0][1].problems else 'worked as promised'}."
        )
    if not whole:
        warnings.append("More is remembered than can be read at once, so the oldest answers are left out.")
    totals = {name: sum(getattr(period, name) for period in periods) for name in ("answers", "outcomes", "missing")}
    return Health.model_validate(
        {"status": status, "summary": summary, "warnings": warnings, "periods": periods} | totals
    )


def tidy_up(service: Service) -> None:
    for model in list(store.models(service.records)):
        with suppress(Conflict, NotFound):  # It is being deleted.
            ledger.tidy_up(service, model)


def newly_failing(service: Service) -> Iterator[str]:
    """The models that have begun to fail since the last call. Only new outcomes can change that."""
    for model in list(store.models(service.records)):
        marks, newest = store.alarms(service.records, model.id), store.outcomes(service.records, model.id).newest(1)
        last = marks.get(_ALERTED)
        if not newest or (last and last.created >= newest[0].created):
            continue
        with suppress(Conflict, NotFound), ledger.writing(service, model) as writer:
            failing = model.current.number if health(service, model).status == "failing" else 0
            if failing and not (last and last.value == failing):
                yield model.id
            writer.put(marks, Tally(id=_ALERTED, created=newest[0].created, value=failing))
