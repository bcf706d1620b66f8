"""A rule and its results in sentences, which the terminal, the web app and the printed report all use."""

from rowcast.errors import counted, quoted
from rowcast.model.decisions.figures import Coverage
from rowcast.model.decisions.rule import Rule
from rowcast.model.report import Report


def percent(share: float, decimals: int = 0) -> str:
    """With more decimals where it would otherwise read as none or as all."""
    while 0 < share < 1 and round(100 * share, decimals) in (0, 100) and decimals < 4:
        decimals += 1
    return f"{share:.{decimals}%}"


def amount(money: float) -> str:
    """In the user's own unit, whatever that is."""
    if abs(money) >= 1000 or float(money).is_integer():
        return f"{money:z,.0f}"
    return f"{money:z,.2f}" if abs(money) >= 0.1 else f"{money:z.2g}"


def outcome(report: Report) -> str:
    """A class such as 1 or yes means little without its column."""
    return f"{report.target} = {quoted(report.rule.positive)}"


def decision(report: Report) -> list[str]:
    review = report.decision and report.decision.review
    said = [*action(report), *results(report), *money(report), *([reviewing(report, review)] if review else [])]
    return [*said, *period(report)] if said else []


def action(report: Report) -> list[str]:
    rule = report.rule
    if rule.positive is None:
        return []
    if rule.cutoff is None and rule.set_by == "costs":
        return [f"No row is flagged: even a sure case of {outcome(report)} brings no more than acting on it costs."]
    if rule.cutoff is None:
        return [f"The model does not pick out {outcome(report)} better than chance, so no row is flagged."]
    why = {
        "user": "the cut-off that you set",
        "costs": "where acting starts to pay",
        "training": "which balances missed cases against false alarms",
    }
    return [f"Flag a row from a {percent(rule.cutoff, 1)} chance of {outcome(report)}, {why[rule.set_by]}."]


def results(report: Report) -> list[str]:
    if not report.ranking or report.rule.cutoff is None:
        return []
    point = report.ranking.chosen
    if not point.flagged:
        return ["None of the scored rows reached that."]
    return [
        f"That flags {percent(point.flagged, 1)} of the rows and finds {percent(point.recall)} of the cases; "
        f"{percent(point.precision)} of the flags are right."
    ]


def money(report: Report) -> list[str]:
    if not report.decision or not (profit := report.decision.profit):
        return [assumptions(report.rule)] if report.rule.has_costs else []
    weighed = " (counted by their weights)" if report.weight else ""
    return [
        f"On the {report.decision.rows:,} rows that were scored{weighed}, the profit is {amount(profit.expected)}; "
        f"on as many new ones, expect {amount(profit.low)} to {amount(profit.high)}. Acting on all of them gives "
        f"{amount(profit.acting_on_all)}, and on none, 0.",
        assumptions(report.rule),
    ]


def period(report: Report) -> list[str]:
    """The label that every other figure needs when the latest rows lead the headline."""
    worse = report.latest_period and report.latest_period.clearly_worse
    return ["These figures are from all periods mixed. The latest rows did worse, so expect less."] if worse else []


def assumptions(rule: Rule) -> str:
    works = (
        "every time (a success rate of 100%)" if rule.success_rate == 1 else f"in {percent(rule.success_rate)} of them"
    )
    return (
        f"This assumes that acting on a row costs {amount(rule.cost or 0)}, that acting on a true case brings "
        f"{amount(rule.gain or 0)}, and that acting on true cases works {works}."
    )


def reviewing(report: Report, coverage: Coverage) -> str:
    sent = f"Rows with a confidence below {percent(coverage.confidence)}, or with an unusual value, go to a person."
    if coverage.accuracy is None:
        return f"{sent} No scored row was that sure, so all would."
    alone = (
        f"About {percent(coverage.share)} are decided alone, and {percent(coverage.accuracy, 1)} of those are right."
    )
    if not coverage.cases_dismissed or not report.decision or not report.decision.confusion:
        return f"{sent} {alone}"
    cases = counted(sum(report.decision.confusion[1]), "real case")
    missed = f"{'Up to ' * (len(report.classes) > 2)}{coverage.cases_dismissed:,} of the {cases} of {outcome(report)}"
    return f"{sent} {alone} {missed} would be dismissed that way, with no flag and no review."
