"""The report, for a terminal."""

from rowcast.cli.display import say, table
from rowcast.errors import listed, quoted
from rowcast.messages import Message, Setting
from rowcast.model.amounts.report import AmountReport, AnyReport
from rowcast.model.presenting import amounts
from rowcast.model.presenting.blocks import Section
from rowcast.model.presenting.gains import gain_in_words
from rowcast.model.presenting.sections import Sections
from rowcast.model.report import LatestPeriod, Report
from rowcast.tables.parsing.numbers import plain_number

_COLUMNS_SHOWN = 10
_CLASSES_IN_A_MATRIX = 10


def show_report(report: AnyReport) -> None:
    if isinstance(report, AmountReport):
        _show_amount_scores(report)
    else:
        _show_scores(report)
    say()
    if selection := report.selection:
        say(f"Feature selection kept {selection.kept:,} of {selection.considered:,} columns.")
    reasons: dict[str, list[str]] = {}
    for excluded in report.excluded_columns:
        reasons.setdefault(excluded.reason, []).append(excluded.name)
    for reason, names in reasons.items():
        say(Message(f"Left out column {listed(names)}: ", reason, "."))
    for rows in report.left_out_rows:
        say(rows.in_words())
    for warning in report.warnings:
        say(Message("Warning: ", warning), "yellow")
    for advice in report.advice:
        say(advice)
    say(f"Trained in {report.resources.seconds:.1f} s: {_members_in_words(report)}.")
    if report.expected_gain is not None and report.better_than_guessing:
        say(gain_in_words(report.expected_gain))


def _members_in_words(report: AnyReport) -> str:
    used = [member.name for member in report.members if member.weight]
    return f"a blend of {len(used)} models" if len(used) > 1 else "".join(used) or "no model helped"


def _show(section: Section | None) -> None:
    """A terminal has each chart's sentence in its place."""
    if section:
        say()
        say(section.title, "bold")
        for text in (*section.text, *(chart.caption for chart in section.charts)):
            say(text)
        if section.figures:
            table(section.figures.headings, section.figures.rows)
        for note in section.notes:
            say(note, "dim")


def _show_classes(report: Report, heading: str) -> None:
    table(
        [heading, "Rows", "Right when said (precision)", "Found (recall)", "F1"],
        [
            (one.label, f"{one.rows:,}", f"{one.precision:.0%}", f"{one.recall:.0%}", f"{one.f1:.2f}")
            for one in report.by_class
        ],
    )
    _show_confusion(report)


def _show_scores(report: Report) -> None:
    metrics = report.metrics
    low, high = metrics.accuracy_interval
    sections = Sections.of(report)
    say(report.headline, "bold")
    _show(sections.rule and sections.rule.model_copy(update={"charts": []}))
    say()
    say(f"Predicting {quoted(report.target)} from {report.rows:,} rows. {report.validation}")
    if len(report.classes) > 2 and None not in map(plain_number, report.classes):
        amount = Setting("types", {report.target: "number"})
        say(Message("Its numbers were taken for classes. To predict an amount, train with ", amount, "."))
    guessing = f"{metrics.baseline_accuracy:.1%} for always guessing the commonest class"
    say(f"Accuracy{' of the likeliest class' * bool(sections.rule)} {metrics.accuracy:.1%}, beside {guessing}.")
    say(f"On as many new rows, expect {low:.1%} to {high:.1%}.")
    if metrics.auc is not None:
        say(f"AUC {metrics.auc:.3f} (how well it ranks: 0.5 is chance, 1 is perfect).")
    say(
        f"Log loss {metrics.log_loss:.3f} (how good its probabilities are: 0 is perfect, "
        f"guessing gets {metrics.baseline_log_loss:.3f})."
    )
    if latest := report.latest_period:
        _show_latest(latest)
    _show_alternatives(report)
    _show(sections.flags)
    if not sections.flags or len(report.classes) > 2:
        _show_classes(report, "By the likeliest class" if sections.flags else "Class")
    for section in (*sections.audits, sections.review):
        _show(section)
    _show_columns(report, sections.effects)
    _show_ensemble(report)


def _show_amount_scores(report: AmountReport) -> None:
    say(report.headline, "bold")
    say(amounts.ranges_in_words(report))
    codes = Setting("types", {report.target: "category"})
    say(Message(f"{quoted(report.target)} was taken for an amount. If its numbers are codes, train with ", codes, "."))
    _show_alternatives(report)
    for section in amounts.sections(report):
        _show(section if section.figures else None)
    _show_columns(report, None)


def _show_alternatives(report: AnyReport) -> None:
    for alternative in report.alternatives:
        switches = [part for name, value in alternative.settings.items() for part in (" ", Setting(name, value))]
        say(Message(f"{alternative.summary} {alternative.action}:", *switches), "yellow")


def _show_columns(report: AnyReport, effects: Section | None) -> None:
    if report.better_than_guessing:  # Otherwise, their shares are shares of noise.
        table(
            ["Columns that matter", "Read as", "", "Share"],
            [
                (column.name, column.kind, "#" * round(30 * column.importance), f"{column.importance:.0%}")
                for column in report.columns[:_COLUMNS_SHOWN]
            ],
            words=3,
        )
    else:
        say()
        say(f"It had {listed([column.name for column in report.columns])} to go by.")
    _show(effects)
    _show_joins(report)
    _show_constructed(report)


def _show_latest(latest: LatestPeriod) -> None:
    period = f"the latest {latest.rows:,}" + (f" (from {latest.start} on)" if latest.start else "")
    say(
        f"Trained on the earlier rows only, it gets {latest.accuracy:.1%} of {period}; "
        f"guessing gets {latest.baseline_accuracy:.1%}."
    )
    if latest.top_tenth_recall is not None:
        say(f"The likeliest 10% of those rows hold {latest.top_tenth_recall:.0%} of the cases.")


def _show_joins(report: AnyReport) -> None:
    if report.joins:
        uses = {"lookup": "looked up", "events": "summarised"}
        rows = [(join.setting, uses[join.role], f"{join.match_rate:.0%}") for join in report.joins]
        table(["Joins (change one with --join)", "Its rows are", "Matched"], rows, words=2)
        if report.as_of:
            say(f"Only related rows from before each row's {quoted(report.as_of)} were used.")


def _show_constructed(report: AnyReport) -> None:
    if names := [feature.name for feature in report.constructed_features]:
        more = [f"and {len(names) - _COLUMNS_SHOWN} more"] if len(names) > _COLUMNS_SHOWN else []
        table(["Also worked out from the columns"], [(name,) for name in names[:_COLUMNS_SHOWN] + more])


def _show_ensemble(report: Report) -> None:
    if ensemble := report.ensemble:
        table(
            ["Network", "Accuracy", "Log loss", "Weight" if ensemble.rule == "vote" else "Rows answered"],
            [
                (one.name.upper(), f"{one.accuracy:.1%}", f"{one.log_loss:.3f}", f"{one.weight:.0%}")
                for one in report.members
            ],
        )
        say()
        say(f"The networks read each row as {ensemble.structure}, and are combined by a {ensemble.rule}.")


def _show_confusion(report: Report) -> None:
    if len(report.classes) <= _CLASSES_IN_A_MATRIX:
        rows = [(label, *counts) for label, counts in zip(report.classes, report.confusion, strict=True)]
        table(["Really", *(f"said {label}" for label in report.classes)], rows)
        return
    mistakes = [
        (really, said, count)
        for really, counts in zip(report.classes, report.confusion, strict=True)
        for said, count in zip(report.classes, counts, strict=True)
        if count and really != said
    ]
    table(["Really", "Mistaken for", "Rows"], sorted(mistakes, key=lambda mistake: -mistake[2])[:10], words=2)
