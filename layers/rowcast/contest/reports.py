"""The objections that two reports show. They need no rows, so they also guard a version that had no contest."""

import math
from collections.abc import Iterator

from rowcast.contest.verdict import AmountFigures, Contest, Objection, Rivals
from rowcast.errors import listed, quoted
from rowcast.model.amounts.report import AmountReport, AnyReport
from rowcast.model.report import Report
from rowcast.tables.cells import key
from rowcast.tables.table import name_key

_LEAST_ROWS = 0.5  # Of the old model's.
_LEAD_KEPT = 0.25  # Of the old model's, on the same rows.
_LEAP, _RISE = 0.4, 0.25  # A share of the old log loss that is too good to be true; a column's gain in importance.


def by_reports(rivals: Rivals, why: str) -> Contest:
    """`why` the two could not be scored on the same rows. Only a gap too wide to be due to the rows then counts."""
    return settled(rivals, Contest(verdict="cannot_tell", summary=f"Cannot tell yet: {why}"), [])


def settled(rivals: Rivals, contest: Contest, of_rows: list[Objection]) -> Contest:
    """The contest with its objections, among them those that its rows showed."""
    old, new, other = rivals
    if new.better_than_guessing and not old.better_than_guessing:
        return contest  # Nobody can rely on the old one, which is often a model of the wrong column.
    if name_key(new.target) != name_key(old.target):
        reason = f"It predicts {quoted(new.target)}, and {other} predicts {quoted(old.target)}."
        return contest.model_copy(update={"objections": [Objection(cause="callers", reason=reason)]})
    if type(old) is not type(new):
        now, before = ("classes" if isinstance(one, Report) else "an amount" for one in (new, old))
        reason = f"It answers with {now}, and callers of {other} get {before}."
        return contest.model_copy(update={"objections": [Objection(cause="callers", reason=reason)]})
    found = [*of_rows, *_leak(rivals), *_cut_short(rivals)]
    if contest.verdict != "worse" and {objection.cause for objection in found} & {"flipped", "leak", "unripe"}:
        summary = f"Cannot tell whether it is better than {other}: a score on this file cannot be trusted."
        contest = contest.model_copy(update={"verdict": "cannot_tell", "summary": summary})
    if contest.verdict == "worse":
        found.append(Objection(cause="worse", reason=contest.summary))
    elif old.better_than_guessing and not new.better_than_guessing and not _keeps_the_lead(contest):
        found.append(Objection(cause="useless", reason=f"It is no better than guessing, and {other} is."))
    elif not contest.rows and not mended_leaks(rivals):
        found += _far_worse(rivals)
    found += [Objection(cause="callers", reason=reason) for reason in _breaks_callers(rivals)]
    return contest.model_copy(update={"objections": found})


def _keeps_the_lead(contest: Contest) -> bool:
    """A few large amounts can make one month's lead over guessing too unsure to claim, for the old model as well."""
    old, new = contest.old, contest.new
    return isinstance(old, AmountFigures) and isinstance(new, AmountFigures) and new.r2 > _LEAD_KEPT * old.r2 > 0


def suspects(report: AnyReport) -> list[str]:
    """The inputs that training found to all but give the answer away."""
    return [
        name for one in report.alternatives if one.in_headline and "exclude" in one.settings for name in one.columns
    ]


def mended_leaks(rivals: Rivals) -> list[str]:
    """The old model's suspects that the new one does without. No honest model can match a score that they gave."""
    inputs = _importance(rivals.new)
    return [name for name in suspects(rivals.old) if name_key(name) not in inputs]


def _importance(report: AnyReport) -> dict[str, float]:
    return {name_key(column.name): column.importance for column in report.columns}


def _leak(rivals: Rivals) -> Iterator[Objection]:
    """A column that decided the answer all along is a rule. One that has begun to is filled in after the outcome."""
    old, new, other = rivals
    before = _importance(old)
    rises = {one.name: one.importance - before.get(name_key(one.name), 0) for one in new.columns}
    leapt = _skill(old) < 1 and 1 - _skill(new) < _LEAP * (1 - _skill(old))
    suspected = set(suspects(new)) - set(suspects(old))
    least = {name: _RISE / 2 if name in suspected else _RISE if leapt else 1 for name in rises}
    if names := [name for name, rise in rises.items() if rise > least[name]]:
        yield Objection(
            cause="leak",
            reason=f"{listed(names)} nearly {'gives' if len(names) == 1 else 'give'} the answer away, unlike in the "
            f"file of {other}. A column that is filled in after the outcome is of no use for new rows: leave it out.",
        )


def _cut_short(rivals: Rivals) -> Iterator[Objection]:
    old, new, other = rivals
    if new.rows < _LEAST_ROWS * old.rows:
        yield Objection(
            cause="cut_short",
            reason=f"It learned from {new.rows:,} rows, and {other} from {old.rows:,}. The export may have been cut "
            "short; if it holds only the newest rows, add it to the earlier ones.",
        )


def _skill(report: AnyReport) -> float:
    if isinstance(report, AmountReport):
        return 1 - report.metrics.rmse / (report.metrics.baseline_rmse or 1)
    return 1 - report.metrics.log_loss / max(report.metrics.baseline_log_loss, 1e-9)


def _far_worse(rivals: Rivals) -> Iterator[Objection]:
    old, new, other = rivals
    if not (isinstance(old, Report) and isinstance(new, Report)):
        if 1 - _skill(new) > max(2 * (1 - _skill(old)), 0.1) or _skill(new) < min(_skill(old) / 2, _skill(old) - 0.1):
            yield Objection(cause="worse", reason=f"Beside guessing, its errors are far larger than those of {other}.")
        return
    margin = math.hypot(*((high - low) / 2 for low, high in (one.metrics.accuracy_interval for one in (old, new))))
    alike = abs(old.metrics.baseline_accuracy - new.metrics.baseline_accuracy) < margin / 2
    if alike and _skill(new) < _skill(old) and old.metrics.accuracy - new.metrics.accuracy > margin:
        reason = f"It is right {new.metrics.accuracy:.1%} of the time, and {other} {old.metrics.accuracy:.1%}."
        yield Objection(cause="worse", reason=reason)
    elif _skill(new) < min(_skill(old) / 2, _skill(old) - 0.1):
        reason = f"Its lead over guessing, by log loss, is less than half that of {other}."
        yield Objection(cause="worse", reason=reason)


def _breaks_callers(rivals: Rivals) -> Iterator[str]:
    """Callers send the old model's columns and read its classes. A further class or an unused column harms none."""
    old, new, other = rivals
    kinds = {name_key(column.name): column.kind for column in old.columns}
    if added := [column.name for column in new.columns if name_key(column.name) not in kinds]:
        yield f"It needs {listed(added)}, which callers of {other} do not have to send."
    changed = [one for one in new.columns if kinds.get(name_key(one.name), one.kind) != one.kind]
    for one in changed[:3]:
        yield f"It reads {quoted(one.name)} as a {one.kind}, and callers of {other} send a {kinds[name_key(one.name)]}."
    if changed[3:]:
        yield f"The kind of {listed([one.name for one in changed[3:]])} has changed too."
    if isinstance(old, AmountReport) and isinstance(new, AmountReport) and new.unit.differs_from(old.unit):
        yield f"It answers in {quoted(new.unit.symbol)}, and callers of {other} get {quoted(old.unit.symbol)}."
    if not (isinstance(old, Report) and isinstance(new, Report)):
        return
    if gone := [label for label in old.classes if label not in new.classes]:
        own = [label for label in new.classes if label not in old.classes]
        instead = f" It answers {listed(own, 'or')} instead." if own else ""
        yield f"It never answers {listed(gone, 'or')}, as {other} does.{instead}"
    elif old.ranking and key(old.ranking.positive) != key(new.ranking.positive if new.ranking else ""):
        yield f"It does not flag {quoted(old.ranking.positive)}, as {other} does."
