"""How much text is learned from, and the feature for it. The sizes follow from the table and the budget alone."""

from dataclasses import replace

from rowcast.features.terms import Vocabulary
from rowcast.features.text import Texts, TextScores, salt_of
from rowcast.history.candidates import TEXT
from rowcast.history.plans import Plan
from rowcast.limits import LEAST_HOLDERS
from rowcast.preparing.examples import Examples
from rowcast.training.fitting.folds import sample_rows

_PLAINEST = "linear_straight"
_MOST_TERMS, _MOST_WEIGHTS = 250_000, 2_500_000


def text_inputs(examples: Examples) -> list[int]:
    return [index for index, field in enumerate(examples.fields) if field.kind == "text"]


def text_features(examples: Examples) -> list[TextScores]:
    """One for all the text columns, if there are any."""
    if not (inputs := text_inputs(examples)):
        return []
    plan, outputs = examples.text_plan, examples.task.loss.outputs
    sample = examples.take(sample_rows(examples.strata, rows := affordable_rows(examples), 0))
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


def affordable_rows(examples: Examples) -> int:
    assert examples.text_size
    return examples.text_size.affordable_rows(examples.task.loss.outputs, examples.text_plan.seconds)
