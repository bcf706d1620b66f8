"""A report under a rule: every figure that depends on the rule, from the totals that the report stores."""

import math
from collections.abc import Sequence

import numpy as np

from rowcast.model.amounts.report import AmountReport, AnyReport, of_classes
from rowcast.model.decisions import words
from rowcast.model.decisions.figures import Audit, AuditedGroup, AuditTotals, Coverage, Decision, GroupTotals, Profit
from rowcast.model.decisions.intervals import Z, ratio_of, wilson
from rowcast.model.decisions.rule import Rule, no_outcome
from rowcast.model.report import CutoffPoint, Ranking, Report
from rowcast.settings import Terms
from rowcast.tables.cells import TRUTH, key

_EVEN = 0.4  # A class with this share of the rows is not clearly the rarer one.


def default_outcome(labels: Sequence[str], sizes: Sequence[float]) -> str | None:
    """Of two classes, the one to flag when nobody names one: the rarer or, if they are about even, a yes."""
    if len(labels) != 2:
        return None
    said_yes = [label for label in labels if TRUTH.get(key(label))]
    if len(said_yes) == 1 and min(sizes) >= _EVEN * sum(sizes):
        return said_yes[0]
    return labels[sizes[1] <= sizes[0]]


def outcome_of(report: Report) -> str | None:
    """The class that a cut-off applies to, whether or not rows are flagged now."""
    ranking = report.spare_ranking or report.ranking
    return ranking.positive if ranking else default_outcome(report.classes, [one.rows for one in report.by_class])


def rule_for(report: Report, terms: Terms, needs_flag: bool = False) -> Rule:
    """`needs_flag` turns ranking on, as a cut-off or costs do."""
    always_ranked = report.ranking and not report.spare_ranking
    if not (always_ranked or needs_flag or terms.flag_rows or (report.spare_ranking and report.audit_totals)):
        return Rule.of(terms, None, None)
    if (positive := outcome_of(report)) is None:
        raise no_outcome()
    if ranking := report.spare_ranking or report.ranking:
        return Rule.of(terms, positive, ranking.trained_cutoff if ranking.better_than_chance else None)
    return Rule.of(terms, positive, 0.5 if report.better_than_guessing else None)  # Format 1 kept no spare ranking.


def under(report: Report, terms: Terms) -> Report:
    """A copy with these terms in place of its own."""
    rule = rule_for(report, terms)
    ranking = (report.spare_ranking or report.ranking) if rule.positive else None
    decision = Decision(rows=sum(map(sum, report.confusion)))
    if ranking:
        point = point_at(ranking, rule.cutoff)
        ranking = ranking.model_copy(update={"chosen": point_at(ranking, ranking.trained_cutoff)})
        ranking.chosen = ranking.chosen if rule.cutoff is None else point
        decision.confusion = _confusion(point, ranking.rate, decision.rows)
        decision.profit = profit_at(point, ranking, rule, decision.rows) if rule.has_costs else None
    report = report.model_copy(update={"rule": rule, "ranking": ranking, "decision": decision})
    decision.review = None if rule.review_below is None else coverage_at(report, rule.review_below)
    decision.audit = [_audit(totals, ranking, rule.cutoff) for totals in report.audit_totals]
    decision.summary = " ".join(words.decision(report))
    return report


def ruled(report: AnyReport, terms: Terms) -> AnyReport:
    """`under`, for any report. That of an amount takes no terms."""
    if isinstance(report, AmountReport) and not terms.given:
        return report
    return under(of_classes(report, "A decision rule"), terms)


def point_at(ranking: Ranking, cutoff: float | None) -> CutoffPoint:
    """Exact at the curve's own cut-offs, and on a straight line between them."""
    if exact := next((one for one in ranking.curve if one.cutoff == cutoff), None):
        return exact
    flagged = _share_from(ranking, [one.flagged for one in ranking.curve], cutoff)
    recall = _share_from(ranking, [one.recall for one in ranking.curve], cutoff)
    precision = min(1, recall * ranking.rate / flagged) if flagged else 0
    return CutoffPoint(cutoff=1 if cutoff is None else cutoff, flagged=flagged, precision=precision, recall=recall)


def profit_at(point: CutoffPoint, ranking: Ranking, rule: Rule, rows: int) -> Profit:
    """The range is for as many new rows, whose luck adds as much variance as these rows' did."""
    mean, cost = rule.profit(point.flagged, point.precision), rule.cost or 0
    successes = point.flagged * point.precision * rule.success_rate
    square = successes * ((rule.gain or 0) - cost) ** 2 + (point.flagged - successes) * cost**2
    margin = Z * math.sqrt(2 * max(0, square - mean**2) / (ranking.effective_rows or rows))
    expected, low, high, on_all = (
        rows * one for one in (mean, mean - margin, mean + margin, rule.profit(1.0, ranking.rate))
    )
    return Profit(expected=expected, low=low, high=high, acting_on_all=on_all)


def coverage_at(report: Report, confidence: float) -> Coverage:
    points, ranking = report.automation, report.ranking
    levels = [*(one.confidence for one in points), min(1, points[-1].confidence + 0.01)]
    share = float(np.interp(confidence, levels, [*(one.share for one in points), 0]))
    right = float(np.interp(confidence, levels, [*(one.share * one.accuracy for one in points), 0]))
    dismissed = None
    if ranking and report.decision:
        # A case is decided alone where its probability is at most 1 - confidence, or at least the confidence.
        unflagged = 1 - point_at(ranking, report.rule.cutoff).recall
        below, reaching = (1 - point_at(ranking, bound).recall for bound in (1 - confidence, confidence))
        missed = min(unflagged, min(unflagged, below) + max(0, unflagged - reaching))
        dismissed = round(missed * ranking.rate * report.decision.rows)
    return Coverage(
        confidence=confidence, share=share, accuracy=right / share if share else None, cases_dismissed=dismissed
    )


def _share_from(ranking: Ranking, shares: Sequence[float], cutoff: float | None) -> float:
    """Of some kind of row, given the shares of them that reach each of the curve's cut-offs."""
    if cutoff is None:
        return 0
    cutoffs = [one.cutoff for one in ranking.curve]
    return float(np.interp(cutoff, [0, *cutoffs[::-1], 1], [1, *shares[::-1], 0]))


def _confusion(point: CutoffPoint, rate: float, rows: int) -> list[list[int]]:
    cases, flagged = round(rate * rows), round(point.flagged * rows)
    found = min(flagged, round(point.recall * cases))
    return [[max(0, rows - cases - flagged + found), flagged - found], [cases - found, found]]


def _audit(totals: AuditTotals, ranking: Ranking | None, cutoff: float | None) -> Audit:
    groups = [_audited(group, ranking, cutoff) for group in totals.groups]
    sized = [(one, sum(given.effective_rows)) for one, given in zip(groups, totals.groups, strict=True)]
    reference, reference_rows = max(sized, key=lambda pair: pair[0].rows, default=(None, 0))
    for group, rows in sized:
        if reference and reference.flag_rate and group.flag_rate and group is not reference:
            group.flag_ratio = ratio_of(group.flag_rate.value, rows, reference.flag_rate.value, reference_rows)
    name = reference.name if reference else None
    return Audit(column=totals.column, is_input=totals.is_input, reference=name, groups=groups)


def _audited(totals: GroupTotals, ranking: Ranking | None, cutoff: float | None) -> AuditedGroup:
    group = AuditedGroup(name=totals.name, rows=totals.rows, too_small=totals.accuracy is None)
    (others, cases), rate = totals.effective_rows, totals.base_rate
    if ranking and rate is not None:
        wrongly = _share_from(ranking, totals.false_positive_rates, cutoff)
        found = _share_from(ranking, totals.true_positive_rates, cutoff)
        group.base_rate = wilson(rate, others + cases)
        group.flag_rate = wilson(rate * found + (1 - rate) * wrongly, others + cases)
        group.false_positive_rate = wilson(wrongly, others) if others else None
        group.false_negative_rate = wilson(1 - found, cases) if cases else None
    elif totals.accuracy is not None:
        group.accuracy = wilson(totals.accuracy, others + cases)
    return group
