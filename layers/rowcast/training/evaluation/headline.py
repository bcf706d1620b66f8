"""The report's first sentence. It leads with whatever would most mislead a user who did not know it."""

from rowcast.errors import counted, listed, quoted
from rowcast.model.report import Alternative, LatestPeriod, Ranking, Report


def headline(report: Report) -> str:
    metrics, latest = report.metrics, report.latest_period
    rare = report.ranking if report.ranking and report.ranking.rare else None
    commonest = max(report.by_class, key=lambda one: one.rows).label
    right = _times(metrics.accuracy)
    guessing = f"always guessing {quoted(commonest)} gets {_in_100(metrics.baseline_accuracy)}"
    decline = _decline(latest, metrics.accuracy, rare) if latest and latest.clearly_worse else ""
    if leak := next((one for one in report.alternatives if one.in_headline), None):
        both = _with_and_without(leak, right, guessing, rare)
        # A leak would hold on the latest rows too, so where they fail outright, that is the news.
        return f"{both} {decline}".strip() if report.better_than_guessing else f"{decline} {both}".strip()
    if decline:
        return decline
    if not report.better_than_guessing:
        luck = ", but luck can explain the difference" if metrics.accuracy > metrics.baseline_accuracy + 0.03 else ""
        return f"This model is no better than guessing. It is right {right}; {guessing}{luck}."
    if rare and rare.better_than_chance:
        return (
            f"The likeliest 10% of rows hold {_in_100(rare.top_tenth_recall)}% of all {quoted(rare.positive)}, "
            f"which is {100 * rare.rate:.2g}% of the table."
        )
    return f"Right {right}; {guessing}."


def claim(accuracy: float, rare: Ranking | None, top_tenth: float | None = None) -> str:
    """A score as a clause, in the headline's measure. `top_tenth` stands in for the ranking's own."""
    if not rare:
        return f"it is right {_times(accuracy)}"
    held = rare.top_tenth_recall if top_tenth is None else top_tenth
    return f"the likeliest 10% of rows hold {_in_100(held)}% of all {quoted(rare.positive)}"


def _in_100(share: float) -> int:
    """Never rounded up to a perfect 100."""
    return min(round(100 * share), 100 if share == 1 else 99)


def _times(share: float) -> str:
    return f"about {counted(_in_100(share), 'time')} in 100"


def _with_and_without(leak: Alternative, right: str, guessing: str, rare: Ranking | None) -> str:
    names, them = listed(leak.columns), "it" if len(leak.columns) == 1 else "them"
    if rare and leak.top_tenth_recall is not None:
        both = (
            f"The likeliest 10% of rows hold {_in_100(rare.top_tenth_recall)}% of all {quoted(rare.positive)} with "
            f"{names}, and {_in_100(leak.top_tenth_recall)}% without {them}; chance gives 10%."
        )
    else:
        both = f"Right {right} with {names}, and {_in_100(leak.accuracy)} without {them}; {guessing}."
    return f"{both} {leak.otherwise}, expect the second."


def _decline(latest: LatestPeriod, accuracy: float, rare: Ranking | None) -> str:
    if rare and latest.top_tenth_recall is not None and latest.top_tenth_recall < rare.top_tenth_recall:
        now = (
            f"the likeliest 10% hold {_in_100(latest.top_tenth_recall)}% of all {quoted(rare.positive)}; "
            "chance gives 10%"
        )
        mixed = f"{_in_100(rare.top_tenth_recall)}%"
    else:
        now = f"right {_times(latest.accuracy)}; guessing gets {_in_100(latest.baseline_accuracy)}"
        mixed = str(_in_100(accuracy))
    verdict = "" if latest.better_than_guessing else " this model is no better than guessing:"
    return f"On the latest rows{verdict or ','} {now}. Expect that, not the {mixed} of all periods mixed."
