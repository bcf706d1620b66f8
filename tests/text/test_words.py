"""Learning from words and letters, with no encoder."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.features.terms import Spans, Vocabulary
from rowcast.features.text import TextScores
from rowcast.settings import Settings
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.features import auto_encoding
from rowcast.training.pipeline import load_examples
from tests.text.tickets import FILLER, tickets


@pytest.fixture(scope="module")
def model():
    return rowcast.train(tickets())


def accuracy(model, table):
    return np.mean(model.predict(table) == table.iloc[:, -1])


@pytest.mark.parametrize(
    "words",
    [
        {"pleased": ["😍", "👍🏽"], "upset": ["😡", "👎🏽"]},
        {"refund": ["请退款给我"], "late": ["包裹还没到"]},
        {"refund": ["возврат", "धनवापसी"], "late": ["посылка", "พัสดุล่าช้า"]},
        {"praise": ["good not bad"], "blame": ["bad not good"]},
    ],
    ids=["emoji", "chinese", "other scripts", "order"],
)
def test_any_sign_can_decide(words):
    assert accuracy(rowcast.train(tickets(120, words=words)), tickets(60, 1, words)) == 1


def test_the_last_word_of_a_long_text_counts():
    assert accuracy(rowcast.train(tickets(120, length=400)), tickets(40, 1, length=400)) > 0.9


def test_a_misspelt_word_is_known_by_its_letters(model):
    assert model.predict([{"text": f"our {word}"} for word in ("invoyce", "parcells", "pasword")]) == model.classes


def test_unknown_words_do_not_drown_a_known_one(model):
    assert model.predict_proba({"text": "<b>Hello</b>, where exactly is my parcel (again)?"}).delivery[0] > 0.85


def test_eighty_classes_are_told_apart():
    words = {f"queue {i}": [f"topic{i}x"] for i in range(80)}
    assert accuracy(rowcast.train(tickets(900, words=words, length=4)), tickets(200, 1, words, 4)) > 0.95


def test_two_texts_and_a_number_decide_together():
    def table(rows, seed):
        subject, body = (tickets(rows, seed + i, {"yes": ["urgent"], "no": ["whenever"]}) for i in (0, 1))
        amount = np.random.default_rng(seed).uniform(0, 100, rows).round(1)
        chosen = np.where(amount > 50, subject.queue, body.queue)
        return pd.DataFrame({"subject": subject.text, "body": body.text, "amount": amount, "escalated": chosen})

    assert accuracy(rowcast.train(table(600, 10)), table(200, 20)) > 0.93


@pytest.mark.parametrize("name", ["subject", "email"])
def test_sentences_are_an_input_under_a_name_that_could_be_a_persons(name):
    table = tickets(90).rename(columns={"text": name})
    table.insert(0, "customer", [f"Ann{i} Lee{i % 7}{'abc'[i % 3]}" for i in range(90)])
    assert [field.name for field in load_examples(table, Settings()).examples.fields] == [name]


def test_texts_that_say_nothing_score_as_chance():
    table = tickets(300, words={"a": FILLER, "b": FILLER}, length=12)
    assert not rowcast.train(table).report.better_than_guessing


def test_no_held_out_label_reaches_its_own_scores_but_through_the_blend():
    examples = load_examples(tickets(200, words={"a": FILLER[:12], "b": FILLER[8:]}), Settings())
    examples, fold_of = examples.examples, np.arange(200) % 5
    flipped = type(examples)(**vars(examples) | {"y": np.where(fold_of == 0, 1 - examples.y, examples.y)})
    one, other = (Dataset(rows, auto_encoding(rows), fold_of, 0) for rows in (examples, flipped))
    scores = [dataset.fold(0).valid[:, dataset.columns.scores[0]] for dataset in (one, other)]
    assert np.corrcoef(scores)[0, 1] > 0.95


def test_weights_decide_between_rows_that_disagree():
    table = tickets(100, words={"a": ["invoice"], "b": ["parcel"]})
    against = tickets(100, 1, {"b": ["invoice"], "a": ["parcel"]})
    both = pd.concat([table.assign(n=9), against.assign(n=1)], ignore_index=True)
    assert rowcast.train(both, "queue", weight="n").predict([{"text": "our invoice"}, {"text": "our parcel"}]) == [
        "a",
        "b",
    ]


def test_every_term_seen_or_not_has_a_weight_so_none_can_be_looked_up():
    table = tickets()
    table.loc[[3, 9], "text"] += " spoke to Quillfeather"
    table["text"] += [f" ref{i * 7919 % 1000}z" for i in range(len(table))]
    [(_, text)] = rowcast.train(table).manifest.encoding.of_type(TextScores)
    rare, new = (text.vocabulary.rows(Spans.of([name])).columns for name in ("quillfeather", "thistlewood"))
    assert np.mean(rare >= len(text.vocabulary.common)) > 0.8  # "the" is among its letters.
    assert text.table[new].any(axis=1).all()


def test_a_texts_terms_do_not_depend_on_its_neighbours():
    texts = ["İt's late!", "", "a", "请退款 😡 \udc80", "it's late"]
    vocabulary = Vocabulary.of([(texts, 0)], 1, 1000)
    together = vocabulary.rows(Spans.of(texts))
    for row, text in enumerate(texts):
        alone = vocabulary.rows(Spans.of([text]))
        np.testing.assert_array_equal(alone.columns, together.columns[together.rows == row])
        np.testing.assert_array_equal(alone.values, together.values[together.rows == row])


def test_contact_details_change_no_answer(model):
    rows = [{"text": f"our note {contact}"} for contact in ("", "invoice@parcel.com", "+44 20 7946 0000")]
    assert len(model.predict_proba(rows).drop_duplicates()) == 1


def test_reasons_name_the_words_as_they_were_written(model):
    [record] = model.classify({"text": "On Monday we asked the office: PARCEL?"}, reasons=True).records()
    assert record["reasons"][0]["words"] == ["PARCEL"] == [record["reasons"][0]["value"]]


def test_empty_and_senseless_texts_are_unusual_and_a_rare_word_is_as_a_new_one():
    table = tickets()
    table.loc[[3, 9], "text"] += " Quillfeather"
    rows = [{"text": text} for text in ("", "asdf qwer", "Quillfeather", "our parcel")]
    answers = rowcast.train(table).classify(rows)
    notes = {row: found[0]["note"] for row, found in answers.unusual.items()}
    assert list(notes) == [0, 1, 2] and "empty" in notes[0] and notes[1] == notes[2]
    np.testing.assert_allclose(
        answers.probabilities[0], table.queue.value_counts(normalize=True).sort_index(), atol=0.02
    )


def test_where_new_words_are_the_rule_only_unfamiliar_letters_are_unusual():
    table = tickets()
    table.loc[:29, "text"] = [
        f"{one}{other} {other}{one}" for one, other in zip(FILLER * 2, FILLER[3:] * 2, strict=False)
    ][:30]
    assert list(rowcast.train(table).classify([{"text": "orderly noted"}, {"text": "asdf qwer"}]).unusual) == [1]


def test_a_blank_is_ordinary_and_tells_where_training_had_many():
    table = tickets()
    table.loc[table.queue == "login", "text"] = ""
    answers = rowcast.train(table, independent_rows=True).classify({"text": ""})
    assert (answers.labels, answers.unusual) == (["login"], {})


def test_very_much_text_is_learned_from_a_sample_and_all_of_it_is_scored(monkeypatch):
    monkeypatch.setattr("rowcast.history.text_costs._FITTING_SECONDS", 0.01)
    report = rowcast.train(tickets(900)).report
    assert "about 300 rows" in report.warnings[0]
    assert (report.metrics.accuracy, np.sum(report.confusion)) == (1, 900)


def test_a_table_without_text_imports_nothing_for_it():
    code = (
        "import sys, rowcast; from tests.samples import customers; rowcast.train(customers(80), text_model='a/b');"
        "print({'tokenizers', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
