"""The running totals from which the report can show any rule without a row: for all rows, and for audited groups."""

import numpy as np

from rowcast.columns.base import Typed
from rowcast.model.decisions.deciding import default_outcome, outcome_of, rule_for
from rowcast.model.decisions.figures import LEAST_ROWS_TO_JUDGE, AuditTotals, GroupTotals
from rowcast.model.decisions.rule import check_terms
from rowcast.model.report import Ranking, Report
from rowcast.preparing.examples import Prepared
from rowcast.settings import Settings
from rowcast.tasks import class_metrics
from rowcast.tasks.base import HeldOut
from rowcast.tasks.ranking import RARE, curve_at, ranking
from rowcast.training.evaluation.effects import effects
from rowcast.training.evaluation.segments import segments
from rowcast.training.fitting.trials import Fitted

_ROUND_CUTOFFS = np.arange(1, 100) / 100
_BANDS, _GROUPS = 5, 30


def check_rule(prepared: Prepared, settings: Settings) -> None:
    """Before any training."""
    examples = prepared.examples
    if examples.is_amount:  # It has refused every term already.
        return
    one_is_rare = np.bincount(examples.y, examples.weights).max() >= (1 - RARE) * examples.weights.sum()
    check_terms(settings, examples.classes == 2 or prepared.positive is not None or one_is_rare)


def add_totals(report: Report, prepared: Prepared, fitted: Fitted, held_out: HeldOut, settings: Settings) -> None:
    if report.ranking is None and len(report.classes) == 2:
        outcome = default_outcome(report.classes, class_metrics.class_shares(held_out).tolist())
        report.spare_ranking = ranking(held_out, report.classes, outcome)
    if ranked := report.spare_ranking or report.ranking:
        ranked.better_than_chance &= report.better_than_guessing
        # With these, the rule's own figures and those for any round cut-off are exact.
        exact = [*(one.cutoff for one in ranked.curve), *_ROUND_CUTOFFS, rule_for(report, settings).cutoff or 0.5]
        ranked.curve = curve_at(held_out, report.classes.index(ranked.positive), np.unique(exact)[::-1])
    report.audit_totals = [_audit(column, held_out, ranked, report) for column in prepared.audited]
    report.effects = effects(fitted, report.columns, outcome_of(report)) if report.better_than_guessing else []


def _audit(column: Typed, held_out: HeldOut, ranked: Ranking | None, report: Report) -> AuditTotals:
    assert held_out.source_rows is not None
    parts = segments(column.field, column.values.take(held_out.source_rows), _BANDS, _GROUPS)
    groups = [
        _group(name, held_out.take(parts.of_row == index), ranked, report.classes)
        for index, name in enumerate(parts.names if parts else ())
        if parts
    ]
    is_input = any(use.name == column.name for use in report.columns)
    return AuditTotals(column=column.name, is_input=is_input, groups=groups)


def _group(name: str, own: HeldOut, ranked: Ranking | None, labels: list[str]) -> GroupTotals:
    group = GroupTotals(name=name, rows=len(own.y))
    if group.rows < LEAST_ROWS_TO_JUDGE:
        return group
    group.accuracy, group.effective_rows = class_metrics.accuracy(own), (own.effective_rows(), 0)
    if ranked:
        label, cutoffs = labels.index(ranked.positive), np.array([one.cutoff for one in ranked.curve])
        is_case = own.y == label
        group.base_rate = own.mean(is_case)
        group.effective_rows = own.effective_rows(~is_case), own.effective_rows(is_case)
        group.false_positive_rates, group.true_positive_rates = (
            own.take(rows).shares_reaching(own.answers[rows, label], cutoffs).round(5).tolist()
            for rows in (~is_case, is_case)
        )
    return group
