"""The report to hand over: one page that prints well, needs nothing else, and holds no row."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from importlib import resources

from rowcast.errors import listed
from rowcast.model.amounts.report import AmountReport, AnyReport
from rowcast.model.decisions import words
from rowcast.model.decisions.words import percent
from rowcast.model.presenting import amounts, charts
from rowcast.model.presenting.blocks import Chart, Element, Figures, Section, element
from rowcast.model.presenting.sections import Sections
from rowcast.model.report import Report

_COLUMNS_SHOWN, _CLASSES_SHOWN = 10, 15
_LIKE_TRAINING = "The figures hold for new rows that are like the training rows. Check them as outcomes come in."
_HEAD = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)
_Parts = tuple[Section, list[str], list[Section | None]]  # The lead, the caveats and the evidence.


def day(seconds: float | None = None) -> str:
    """Default: today."""
    return f"{datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC):%Y-%m-%d}"


def page(report: AnyReport, facts: Mapping[str, str]) -> str:
    """`facts` say which model this is: its name, its version, and when it was trained."""
    title = f"Predicting {report.target}"
    action, caveats, evidence = _of_amount(report) if isinstance(report, AmountReport) else _of_classes(report)
    facts = {**facts, "Report written": day()}
    body = element(
        "body",
        element("h1", title),
        element("dl", *(element("div", element("dt", name), element("dd", fact)) for name, fact in facts.items())),
        _shown(action, "lead"),
        _shown(Section(title="Before you rely on it", text=[*caveats, _LIKE_TRAINING]), "caveats"),
        *(_shown(section) for section in evidence if section),
    )
    style = (resources.files(__package__) / "handover.css").read_text(encoding="utf-8")
    return f"{_HEAD}{element('title', title).markup()}<style>{style}</style></head>{body.markup()}</html>\n"


def _of_classes(report: Report) -> _Parts:
    sections = Sections.of(report)
    evidence = [sections.flags, *sections.audits, sections.review, _classes(report), _columns(report), sections.effects]
    return _action(report, sections), _caveats(report), [_quality(report), *evidence]


def _of_amount(report: AmountReport) -> _Parts:
    advice = amounts.ranges_in_words(report) if report.better_than_guessing else "Do not rely on it."
    caveats = [*(one.summary for one in report.alternatives), *report.warnings]
    action = Section(title="What to expect", text=[report.headline, advice])
    return action, caveats, [*amounts.sections(report), _columns(report)]


def _action(report: Report, sections: Sections) -> Section:
    advice = "Take the likeliest class as each row's answer." if report.better_than_guessing else "Do not rely on it."
    section = sections.rule or Section(title="", text=[f"{advice} {report.headline}"])
    review = [words.reviewing(report, report.decision.review)] if report.decision and report.decision.review else []
    return Section(title="What to do", text=[*section.text, *review], charts=section.charts)


def _caveats(report: Report) -> list[str]:
    doubted = not report.better_than_guessing or (report.latest_period and report.latest_period.clearly_worse)
    caveats = [report.headline] if doubted else []
    caveats += [*words.period(report), *(one.summary for one in report.alternatives), *report.warnings]
    if report.rule.has_costs:
        caveats.append("The model tells who is likely to be a case, not whom acting will change. Only a trial can.")
    return caveats


def _quality(report: Report) -> Section:
    metrics, (low, high) = report.metrics, report.metrics.accuracy_interval
    accuracy = f"{metrics.accuracy:.1%} ({100 * low:.1f} to {100 * high:.1f})"
    rows = [
        ["Accuracy of the likeliest class", accuracy, f"{metrics.baseline_accuracy:.1%}"],
        *([["AUC: how well it ranks", f"{metrics.auc:.3f}", "0.500"]] if metrics.auc is not None else []),
        ["Log loss: lower is better", f"{metrics.log_loss:.3f}", f"{metrics.baseline_log_loss:.3f}"],
    ]
    if latest := report.latest_period:
        period = f"Accuracy on the latest {latest.rows:,} rows" + (f", from {latest.start}" if latest.start else "")
        rows.append([period, f"{latest.accuracy:.1%}", f"{latest.baseline_accuracy:.1%}"])
    return Section(
        title="How good the model is",
        text=[f"It learned from {report.rows:,} rows. {report.validation}"],
        figures=Figures(headings=["", "This model", "Guessing"], rows=rows),
        notes=[*(rows.in_words() for rows in report.left_out_rows)],
    )


def _classes(report: Report) -> Section | None:
    if report.ranking and len(report.classes) == 2:
        return None  # The flags' table says it all, and by the rule.
    weakest = sorted(report.by_class, key=lambda one: one.f1)[:_CLASSES_SHOWN]
    rows = [[one.label, f"{one.rows:,}", percent(one.recall), percent(one.precision)] for one in weakest]
    which = f"The {len(weakest)} weakest of {len(report.classes)} classes" if len(weakest) < len(report.classes) else ""
    return Section(
        title="Each class",
        figures=Figures(headings=["Class", "Rows", "Found", "Right when said"], rows=rows),
        notes=[f"{which or 'The weakest first'}, taking the likeliest class as the answer."],
    )


def _columns(report: AnyReport) -> Section | None:
    if not report.better_than_guessing:
        return None
    shares = [(column.name, column.importance) for column in report.columns[:_COLUMNS_SHOWN]]
    caption, left_out = "Each column's share in the answers.", [column.name for column in report.excluded_columns]
    return Section(
        title="The columns that matter",
        charts=[Chart(svg=charts.bars(shares, shares[0][1]), caption=caption)],
        notes=[f"Not used: {listed(left_out, most=30)}."] if left_out else [],
    )


def _shown(section: Section, kind: str = "") -> Element:
    figures = map(_figure, section.charts)
    return element(
        "section",
        element("h2", section.title),
        element("div", *(element("p", text) for text in section.text)),
        element("div", *figures, class_="charts"),
        *([_table(section.figures)] if section.figures else []),
        *(element("p", note, class_="note") for note in section.notes),
        class_=kind,
    )


def _figure(chart: Chart) -> Element:
    title = [element("h3", chart.title)] if chart.title else []
    return element("figure", *title, chart.svg, element("figcaption", chart.caption))


def _table(figures: Figures) -> Element:
    def line(tag: str, cells: Iterable[str]) -> Element:
        return element("tr", *(element(tag, cell) for cell in cells))

    body = element("tbody", *(line("td", row) for row in figures.rows))
    return element("table", element("thead", line("th", figures.headings)), body)
