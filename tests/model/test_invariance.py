"""A table's spelling, column order and batch size do not change its predictions."""

import csv
import datetime
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rowcast
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.training.pipeline import train_model
from tests.samples import customers, saved

TABLE = customers(120)
NUMBERS = {
    "plain": str,
    "grouped": "{:,.2f}".format,
    "money": lambda value: f"(${-value:,.2f})" if value < 0 else f"${value:,.2f}",
    "decimal comma": lambda value: f"{value:,.2f} €".translate(str.maketrans(",.", ".,")),
    "exponent": "{:.6e}".format,
}

spellings = st.fixed_dictionaries(
    {
        "number": st.sampled_from(list(NUMBERS)),
        "date": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%Y-%m-%dT01:00+01:00"]),
        "word": st.sampled_from([str, str.upper, " {} ".format]),
        "name": st.sampled_from([str, str.title, "{} ".format]),
        "order": st.permutations(list(TABLE.columns)),
        "separator": st.sampled_from(",;\t|"),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "title": st.sampled_from(["", "Customers\n\n"]),
    }
)


def spelled(folder, way):
    table = TABLE.assign(
        spend=TABLE.spend.map(NUMBERS[way["number"]]),
        joined=[datetime.date.fromisoformat(day).strftime(way["date"]) for day in TABLE.joined],
        plan=TABLE.plan.map(way["word"]),
    )[way["order"]]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=way["separator"], lineterminator=way["line_end"], quoting=way["quoting"])
    writer.writerows([map(way["name"], table.columns), *table.to_numpy().tolist()])
    return saved(folder, (way["title"] + text.getvalue()).encode(way["encoding"]))


def trained(source):
    return train_model(source, Settings(target="churned"), NoHistory()).model


@pytest.fixture(scope="module")
def reference():
    return trained(TABLE)


@settings(max_examples=10)
@given(way=spellings)
def test_spelling_and_column_order_do_not_change_the_model(reference, tmp_path, way):
    model = trained(spelled(tmp_path, way))
    assert model.contents.graph == reference.contents.graph
    np.testing.assert_array_equal(model.predict_proba(TABLE), reference.predict_proba(TABLE))


@given(way=spellings)
def test_spelling_and_column_order_do_not_change_the_answers(reference, tmp_path, way):
    np.testing.assert_array_equal(reference.predict_proba(spelled(tmp_path, way)), reference.predict_proba(TABLE))


@given(rows=st.lists(st.integers(0, len(TABLE) - 1), min_size=1, max_size=200))
def test_a_rows_answer_does_not_depend_on_its_neighbours(reference, rows):
    alone, together = reference.predict_proba(TABLE.iloc[rows]), reference.predict_proba(TABLE).iloc[rows]
    np.testing.assert_allclose(alone, together, atol=1e-5)


@settings(max_examples=8)
@given(name=st.text(min_size=1).filter(lambda name: any(map(str.isalnum, name))))
def test_any_text_can_be_a_column_name(name):
    model = rowcast.train(TABLE[["spend", "churned"]].set_axis([name, f"{name} class"], axis=1), model="naive_bayes")
    assert model.predict([{name: -100}, {name: 2900}]) == ["left", "stayed"]
