"""The report's sections on decisions, under the report's rule."""

from pydantic import BaseModel

from rowcast.errors import counted, listed, quoted
from rowcast.model.decisions import words
from rowcast.model.decisions.deciding import coverage_at
from rowcast.model.decisions.figures import LEAST_ROWS_TO_JUDGE, Audit, AuditedGroup, Rate
from rowcast.model.decisions.words import percent
from rowcast.model.presenting import charts
from rowcast.model.presenting.blocks import Chart, Figures, Section
from rowcast.model.report import Report

_CONFIDENCES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_TO = "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}"  # A narrow cell then breaks before its interval, not inside it.


class Sections(BaseModel):
    """Each is absent where the model or its rule gives no cause for it."""

    rule: Section | None
    flags: Section | None
    review: Section | None
    effects: Section | None
    audits: list[Section]

    @classmethod
    def of(cls, report: Report) -> "Sections":
        useful = report.better_than_guessing  # Otherwise, what it is sure of is noise.
        return cls(
            rule=_rule(report) if report.rule.positive is not None else None,
            flags=_flags(report),
            review=_review(report) if useful or report.rule.review_below is not None else None,
            effects=_effects(report) if report.effects else None,
            audits=[_audit(audit, report) for audit in report.decision.audit] if report.decision else [],
        )


def _rule(report: Report) -> Section:
    ranking, rule = report.ranking, report.rule
    text = [" ".join([*words.action(report), *words.results(report)]), *words.money(report)]
    section = Section(title="Which rows to flag", text=text, notes=words.period(report))
    if ranking and report.decision and rule.has_costs:
        caption = "The band is the range on new rows. The dashed line is for rows picked at random."
        section.charts = [Chart(svg=charts.profit(ranking, rule, report.decision.rows), caption=caption)]
    elif ranking:
        section.charts = [Chart(svg=charts.gains(ranking, rule))]
    else:
        section.notes.append("This model was trained before cut-offs were measured for it. Train it again for figures.")
    return section


def _flags(report: Report) -> Section | None:
    if not report.decision or not report.decision.confusion:
        return None
    (passed, false_alarms), (missed, found) = report.decision.confusion
    other = "anything else" if len(report.classes) > 2 else next(c for c in report.classes if c != report.rule.positive)
    rows = [
        [name, *(f"{count:,} ({percent(count / (sum(counts) or 1))})" for count in counts)]
        for name, counts in ((report.rule.positive or "", (found, missed)), (other, (false_alarms, passed)))
    ]
    return Section(
        title="Where the flags go wrong",
        text=[f"They miss {counted(missed, 'case')}, and raise {counted(false_alarms, 'false alarm')}."],
        figures=Figures(headings=["Really", "Flagged", "Not flagged"], rows=rows),
        notes=words.period(report),
    )


def _review(report: Report) -> Section:
    chosen = report.decision and report.decision.review
    levels = sorted({*_CONFIDENCES, *([chosen.confidence] if chosen else [])})
    coverages = [coverage_at(report, level) for level in levels]
    rows = [
        [f"{percent(one.confidence)}{' (the rule)' * (one == chosen)}", percent(one.share), percent(one.accuracy, 1)]
        + ([] if one.cases_dismissed is None else [f"{one.cases_dismissed:,}"])
        for one in coverages
        if one.accuracy is not None and (one.share < 1 or one == chosen)
    ]
    headings = ["Confidence from", "Decided alone", "Right", *(["Real cases dismissed"] if report.ranking else [])]
    return Section(
        title="How much it could decide alone",
        text=[words.reviewing(report, chosen) if chosen else "No row is sent to a person for review."],
        figures=Figures(headings=headings, rows=rows) if rows else None,
        notes=words.period(report),
    )


def _effects(report: Report) -> Section:
    full = max(point.probability for effect in report.effects for point in effect.points)
    return Section(
        title="How the chance moves",
        charts=[
            Chart(
                svg=charts.bars([(point.value, point.probability) for point in one.points], full),
                title=one.column,
                caption=one.summary,
            )
            for one in report.effects
        ],
        notes=["Each is the mean for the rows with that value, which differ in other ways too: a link, not a cause."],
    )


def _audit(audit: Audit, report: Report) -> Section:
    name, judged = quoted(audit.column), [group for group in audit.groups if not group.too_small]
    role = "is an input: the model uses it" if audit.is_input else "is no input, but other columns can stand in for it"
    section = Section(title=f"Audit by {audit.column}", text=[f"Column {name} {role}.", *_gaps(judged, audit)])
    if report.ranking:
        headings = ["Base rate", "Flag rate", "Ratio", "Wrongly flagged", "Missed"]
        section.notes = [
            f"The base rate is the share with {words.outcome(report)}. Wrongly flagged is a share of the rows without "
            f"it, and missed of those with it. The ratio is of flag rates, to that of {quoted(audit.reference)}."
        ]
    else:
        headings = ["Right"]
    rows = [[group.name, f"{group.rows:,}", *_cells(group, len(headings))] for group in audit.groups]
    section.figures = Figures(headings=["Group", "Rows", *headings], rows=rows) if rows else None
    scored = sum(group.rows for group in audit.groups)
    if small := [group.name for group in audit.groups if group.too_small]:
        section.text.append(f"Too small to judge, with under {LEAST_ROWS_TO_JUDGE} scored rows: {listed(small)}.")
    section.notes += [f"From {scored:,} rows' held-out answers, with 95% intervals. No group of under five is named."]
    section.notes += words.period(report)
    return section


def _cells(group: AuditedGroup, count: int) -> list[str]:
    def shown(rate: Rate | None) -> str:
        return f"{rate.value:.1%} ({100 * rate.low:.1f}{_TO}{100 * rate.high:.1f})" if rate else "-"

    if group.too_small:
        return ["too small", *["-"] * (count - 1)]
    if group.accuracy:
        return [shown(group.accuracy)]
    ratio = f"{one.value:.2f} ({one.low:.2f}{_TO}{one.high:.2f})" if (one := group.flag_ratio) else "-"
    errors = map(shown, (group.false_positive_rate, group.false_negative_rate))
    return [shown(group.base_rate), shown(group.flag_rate), ratio, *errors]


def _gaps(groups: list[AuditedGroup], audit: Audit) -> list[str]:
    """The widest gap in each rate, where the two intervals do not meet."""
    if len(groups) < 2:
        return [f"Fewer than two groups of {quoted(audit.column)} are large enough to compare."]
    rates = {
        "The flag rate": [group.flag_rate for group in groups],
        "The share wrongly flagged": [group.false_positive_rate for group in groups],
        "The share missed": [group.false_negative_rate for group in groups],
        "The share of right answers": [group.accuracy for group in groups],
    }
    gaps = []
    for what, column in rates.items():
        if known := [(group.name, rate) for group, rate in zip(groups, column, strict=True) if rate]:
            (high, most), (low, least) = max(known, key=lambda one: one[1].low), min(known, key=lambda one: one[1].high)
            if most.low > least.high:
                gaps.append(f"{what} is {most.value:.1%} for {quoted(high)} and {least.value:.1%} for {quoted(low)}.")
    if gaps:
        return [" ".join(["Some gaps are too wide for chance.", *gaps])]
    return ["The groups' intervals all overlap, which does not show that their rates are equal."]
