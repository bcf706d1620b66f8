"""Choosing whether and how far the sentence encoder reads, before training; and telling what came of it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rowcast.columns.text import mean_length
from rowcast.errors import listed, quoted
from rowcast.features.text import TextPlan, Texts
from rowcast.history.text_costs import TOKEN_LIMITS, TOKENS_A_RUN, Allowance
from rowcast.limits import REMEMBERED_TEXTS
from rowcast.messages import Message, Setting
from rowcast.model.runtime import cores
from rowcast.model.sentence_encoder import SentenceEncoder
from rowcast.preparing.examples import Examples, Prepared
from rowcast.settings import Settings
from rowcast.training.text import sizing
from rowcast.training.text.pretrained import DEFAULT, Unavailable, load_encoder

_LARGER_BUDGET = " A large ", Setting("budget"), " allows more."
_MOST_COLUMNS = 3
_SAMPLE_TEXTS = 200
_LARGE_BYTES = 40 * 10**6


def with_text_plan(prepared: Prepared, settings: Settings, progress: Callable[[float, str], object]) -> Prepared:
    examples, inputs = prepared.examples, sizing.text_inputs(prepared.examples)
    if not inputs or settings.chosen_method == "classic":
        return prepared
    allowed = Allowance.of(settings, cores())
    plan = TextPlan(allowed.fitting_seconds)
    notes: list[str] = []
    name = settings.text_model or os.environ.get("ROWCAST_TEXT_MODEL") or DEFAULT
    if name.casefold() != "none":
        columns = _wordiest(examples, inputs)
        try:
            plan, notes = _with_encoder(plan, name, columns, allowed.tokens * prepared.sampled_share, progress)
        except Unavailable as why:
            notes = [
                Message(
                    f"The sentence encoder {quoted(name)} was not used, as {why}. The text was learned from its words "
                    "and letters alone, which is often a few points less accurate. Train again with a network, or "
                    "name a folder that holds it with ",
                    Setting("text_model"),
                    ".",
                )
            ]
    examples = replace(examples, text_plan=plan)
    if (affordable := sizing.affordable_rows(examples)) < examples.rows:
        names = listed([examples.fields[index].name for index in inputs])
        notes.append(Message(f"To save time, {names} was learned from about {affordable:,} rows.", *_LARGER_BUDGET))
    return replace(prepared, examples=examples, warnings=[*prepared.warnings, *notes])


def _wordiest(examples: Examples, inputs: Sequence[int]) -> dict[str, list[str]]:
    """The different texts of the columns that are worth embedding, by name."""
    longest = sorted(inputs, key=lambda index: -mean_length(examples.values[index]))[:_MOST_COLUMNS]
    return {examples.fields[index].name: Texts.of(examples.values[index]).texts for index in longest}


def _with_encoder(
    plan: TextPlan, name: str, columns: dict[str, list[str]], tokens: float, progress: Callable[[float, str], object]
) -> tuple[TextPlan, list[str]]:
    """Long texts are cut shorter until all of them can be read. If none will do, the table is left to its words."""
    too_much = Message(
        "There is too much text for the sentence encoder in the time, so it was learned from its words and letters.",
        *_LARGER_BUDGET,
    )
    count = sum(map(len, columns.values()))
    if count > REMEMBERED_TEXTS:
        return plan, [
            f"With over {REMEMBERED_TEXTS:,} different texts, they were learned from words and letters alone."
        ]
    if count * TOKENS_A_RUN > tokens:
        return plan, [too_much]
    encoder = load_encoder(name, lambda done: progress(0.05, f"Downloading the sentence encoder, once: {done:.0%}"))
    most = next(
        (most for most in TOKEN_LIMITS if sum(_cost(encoder, one, most) for one in columns.values()) <= tokens), 0
    )
    if not most:
        return plan, [too_much]
    progress(0.08, "Reading the text")
    large = f"The sentence encoder adds up to {len(encoder.graph) / 1e6:.0f} MB to the model's file."
    plan = replace(plan, encoder=encoder, embedded=tuple(columns), most_tokens=most)
    return plan, [large] if len(encoder.graph) > _LARGE_BYTES else []


def _cost(encoder: SentenceEncoder, texts: Sequence[str], most_tokens: int) -> float:
    sample = texts[:: 1 + len(texts) // _SAMPLE_TEXTS]
    return len(texts) * (TOKENS_A_RUN + float(np.mean([min(most_tokens, encoder.token_count(one)) for one in sample])))
