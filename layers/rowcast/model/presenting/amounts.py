"""The report's sections for an amount, which the web app and the page to hand over both show."""

from rowcast.errors import quoted
from rowcast.model.amounts.report import AmountReport, Breakdown
from rowcast.model.decisions.figures import LEAST_ROWS_TO_JUDGE
from rowcast.model.presenting import charts
from rowcast.model.presenting.blocks import Chart, Figures, Section


def sections(report: AmountReport) -> list[Section]:
    return [_quality(report), *_agreement(report), *_effects(report), *(_audit(one, report) for one in report.audit)]


def ranges_in_words(report: AmountReport) -> str:
    return (
        "Each answer is an average, so answers can be added up. It comes with a range that holds nine cases in ten, "
        f"and is usually about {report.unit.written(report.range_width)} wide."
    )


def _quality(report: AmountReport) -> Section:
    rows, written = [list(row) for row in report.figures()], report.unit.written
    if latest := report.latest_period:
        period = f"Mean error on the latest {latest.rows:,} rows" + (f", from {latest.start}" if latest.start else "")
        rows.append([period, written(latest.metrics.mae), written(latest.metrics.baseline_mae)])
    low, high = map(written, report.promised.mae_interval)
    return Section(
        title="How good the model is",
        text=[f"On as many new rows, expect a mean error of {low} to {high}."],
        figures=Figures(headings=["Score", "This model", "Guessing the average"], rows=rows),
        notes=[f"It learned from {report.rows:,} rows. {report.validation}"],
    )


def _agreement(report: AmountReport) -> list[Section]:
    if len(bands := report.predicted_against_actual) < 2:
        return []
    caption = (
        f"Each dot is about {bands[0].rows:,} rows with similar answers, at their average true amount. Its bar holds "
        "the middle half of them. Dots on the dashed line are neither too high nor too low."
    )
    chart = Chart(svg=charts.predicted_against_actual(bands, report.unit), caption=caption)
    return [Section(title="Predicted against actual", charts=[chart])]


def _effects(report: AmountReport) -> list[Section]:
    drawn = []
    for effect in report.effects:
        means = [(one.value, one.predicted or 0) for one in effect.segments]
        means = means if effect.ordered else sorted(means, key=lambda mean: -mean[1])
        largest = max(abs(mean) for _, mean in means)
        svg = charts.bars(means, largest, report.written)
        drawn.append(Chart(title=effect.column, svg=svg))
    note = "The average answer for the rows with each value: a link, not a cause."
    return [Section(title=f"How {quoted(report.target)} differs", charts=drawn, notes=[note])] if drawn else []


def _audit(audit: Breakdown, report: AmountReport) -> Section:
    rows = [
        [one.value, f"{one.rows:,}", *map(report.written, (one.predicted, one.actual, one.mae)), f"{one.in_range:.0%}"]
        if one.predicted is not None and one.actual is not None and one.mae is not None
        else [one.value, f"{one.rows:,}", "too few", "", "", ""]
        for one in audit.segments
    ]
    headings = [audit.column, "Rows", "Average answer", "True average", "Mean error", "Within their range"]
    return Section(
        title=f"Errors by {quoted(audit.column)}",
        figures=Figures(headings=headings, rows=rows),
        notes=[f"From held-out rows. A group needs {LEAST_ROWS_TO_JUDGE} rows to be judged."],
    )
