"""How much text is learned from, and the feature for it. The sizes follow from the table and the budget alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rowcast.features.terms import Vocabulary
from rowcast.features.text import Texts, TextScores, salt_of
from rowcast.history.candidates import TEXT
from rowcast.history.planning import Plan
from rowcast.limits import LEAST_HOLDERS
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Coded
from rowcast.training.fitting.folds import sample_rows

USUAL_SECONDS = 60  # Of one core, unless a budget says otherwise.
_WORK_A_SECOND = 1_500_000  # Characters times passes over them.
_NESTED_COST = 2.5  # Beside other columns, the scores are fitted for each pair of parts as well.
_PLAINEST = "linear_straight"
_PASSES = 9  # What a character costs beside one pass for each output.
_ROW_CHARACTERS = 30  # What a row costs beside its text.
_LEAST_ROWS = 300
_MOST_TERMS, _MOST_WEIGHTS = 250_000, 2_500_000


def text_inputs(examples: Examples) -> list[int]:
    return [index for index, field in enumerate(examples.fields) if field.kind == "text"]


def text_features(examples: Examples) -> list[TextScores]:
    """One for all the text columns, if there are any."""
    if not (inputs := text_inputs(examples)):
        return []
    plan, outputs = examples.text_plan, examples.task.loss.outputs
    sample = examples.take(sample_rows(examples.strata, rows := affordable_rows(inputs, examples), 0))
    texts = (list(dict.fromkeys(Texts.of(sample.values[index]).texts)) for index in inputs)
    columns = [(one, salt_of(place, len(inputs))) for place, one in enumerate(texts)]
    vocabulary = Vocabulary.of(columns, LEAST_HOLDERS, min(_MOST_TERMS, _MOST_WEIGHTS // outputs))
    embedded = [place for place, index in enumerate(inputs) if examples.fields[index].name in plan.embedded]
    return [
        TextScores(
            inputs=inputs,
            outputs=outputs,
            vocabulary=vocabulary,
            embedded=embedded,
            dimensions=plan.encoder.dimensions if plan.encoder else 0,
            most_tokens=plan.most_tokens,
            fitted_rows=rows,
            encoder=plan.encoder,
        )
    ]


def with_text_member(plan: Plan, examples: Examples) -> Plan:
    """Where there is nothing but text, no other learner has anything to add."""
    inputs, others = text_inputs(examples), [name for name in plan.candidates if name != TEXT.name]
    if len(inputs) == len(examples.fields):
        return replace(plan, candidates=[TEXT.name], challengers=[], fitted_folds=plan.folds)
    return replace(plan, candidates=[TEXT.name, *others] if inputs else others or [_PLAINEST])


def affordable_rows(inputs: Sequence[int], examples: Examples) -> int:
    """How many the weights can be learned from. Every row is still scored."""
    characters = _ROW_CHARACTERS + sum(mean_length(examples.values[index].data) for index in inputs)
    work = characters * (_PASSES + examples.task.loss.outputs)
    work *= _NESTED_COST if len(inputs) < len(examples.fields) else 1
    return max(_LEAST_ROWS, int((examples.text_plan.seconds or USUAL_SECONDS) * _WORK_A_SECOND / work))


def mean_length(column: object) -> float:
    assert isinstance(column, Coded)
    return float(np.array([len(str(cell)) for cell in column.values])[column.codes].mean())
