"""From values that have been read to answers: the one place where a rule, and what was asked, are applied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from rowcast.errors import InputError
from rowcast.messages import Setting
from rowcast.model import explaining
from rowcast.model.amounts.answers import AmountAnswerer
from rowcast.model.amounts.report import AmountReport
from rowcast.model.decisions.asking import Asked
from rowcast.model.decisions.deciding import rule_for
from rowcast.model.decisions.lists import likeliest
from rowcast.model.decisions.rule import Rule
from rowcast.model.decisions.what_if import WhatIfSearch
from rowcast.model.predictions import Predictions
from rowcast.tables.columns import Column
from rowcast.tables.table import Origin, Table
from rowcast.tables.values import Values

if TYPE_CHECKING:
    from rowcast.model.model import Model


@dataclass(frozen=True)
class Answerer:
    model: "Model"
    asked: Asked
    rule: Rule
    fixed: frozenset[str] = frozenset()  # Inputs that a what-if leaves alone.

    @classmethod
    def of(cls, model: "Model", asked: Asked) -> "Answerer":
        """Refuses what the model cannot do."""
        rule = model.rule
        if asked.given or asked.needs_flag:
            rule = rule_for(model.manifest.class_report(), rule.terms.replaced_by(asked.given), asked.needs_flag)
        if asked.fixed and not asked.what_if:
            raise InputError(Setting("fixed"), " limits a what-if. Add ", Setting("what_if", True), ".")
        return cls(model, asked, rule, _fixed(model, asked.fixed) if asked.what_if else frozenset())

    def answer(self, columns: Sequence[Column], values: Sequence[Values]) -> Predictions:
        """For what `Model.read` returned."""
        predictions = self.plain(columns, values)
        if self.asked.top is not None and predictions.risks is not None:
            rows = likeliest(predictions.risks, self.asked.top)
            columns, values = [column.take(rows) for column in columns], [given.take(rows) for given in values]
            predictions = replace(self.plain(columns, values), positions=rows)
        return self.explained(predictions, columns, values)

    def plain(self, columns: Sequence[Column], values: Sequence[Values]) -> Predictions:
        model = self.model
        unusual = explaining.unusual_values(model.fields, columns, values)
        return Predictions(model.classes, model.predictor.probabilities(values), unusual, self.rule)

    def explained(self, plain: Predictions, columns: Sequence[Column], values: Sequence[Values]) -> Predictions:
        if not (self.asked.reasons or self.asked.what_if) or not len(plain.probabilities):
            return plain
        model, reasons, what_if = self.model, None, None
        leading = [model.inputs.index(column.name) for column in model.report.columns]
        if self.asked.reasons:
            reasons = explaining.reasons(model.predictor, leading[: explaining.COLUMNS_TRIED], columns, values, plain)
        if self.asked.what_if and plain.outcome is not None and plain.flags is not None:
            free = [index for index in leading if model.inputs[index] not in self.fixed]
            search = WhatIfSearch(model.predictor, self.rule, plain.outcome, free)
            what_if = search.answers(columns, values, np.flatnonzero(plain.flags))
        return replace(plain, reasons=reasons, what_if=what_if)


def answerer_for(model: "Model", asked: Asked) -> Answerer | AmountAnswerer:
    if isinstance(model.report, AmountReport) and model.manifest.ranges:
        return AmountAnswerer(model, asked, model.manifest.ranges, model.report)
    return Answerer.of(model, asked)


def _fixed(model: "Model", names: Sequence[str]) -> frozenset[str]:
    """Those named, and the audited ones. Naming a column that training left out does no harm."""
    report = model.manifest.class_report()
    known = list(dict.fromkeys([*model.inputs, *(column.name for column in report.excluded_columns)]))
    header = Table(known, [], 0, Origin("the model"))
    return frozenset([*(known[header.position(name)] for name in names), *(one.column for one in report.audit_totals)])
