"""Nothing that fewer than five rows hold can be read from a model, its report or its form."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.service.catalogue import describing
from tests.samples import customers, saved

STORED = Path(__file__).parents[1] / "stored"
ROWS = 400


def readable(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode("latin-1").lower()


def numbers_in(text):
    return set(map(float, re.findall(r"(?<![\w.])\d+\.?\d*", text)))


@pytest.fixture(scope="module")
def staff():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"salary": random.lognormal(11, 0.6, ROWS).round(2).astype(object)})
    table["y"] = np.where(table.salary * random.lognormal(0, 0.4, ROWS) > 60_000, "stays", "leaves")
    table.loc[5, "salary"] = "ask Thistlewood"
    table["born"] = (pd.Timestamp("1960-01-01") + pd.to_timedelta(random.integers(0, 15_000, ROWS), "D")).astype(str)
    table["team"] = [f"team{i % 6}" if i % 10 else f"unit{i // 20}zq" for i in range(ROWS)]
    table["mail"] = [f"user{i % 30}@example.com" if i % 2 else "" for i in range(ROWS)]
    table["reach"] = [f"(212) 555-01{i % 20:02}" for i in range(ROWS)]
    table["note"] = [f"review {i % 70} was {['good', 'poor', 'late'][i % 3]}" for i in range(ROWS)]
    table.loc[[3, 9], "note"] = "spoke to Quillfeather", "Quillfeather rang back"
    table.loc[20:29, "note"] = [f"ring 555-0142 {i} times or write to desk@example.com" for i in range(10)]
    table["entered by"] = [["web", "import", "till", "clerk@example.com"][i % 4] for i in range(ROWS)]
    table["copied to"] = [
        ";".join(random.permutation(["sales", "hr", "it", "boss@example.com"])[:2]) for _ in range(ROWS)
    ]
    return table


@pytest.fixture(scope="module")
def model(staff):
    return rowcast.train(staff, "y")


def test_the_released_format_gave_rare_values_away():
    text = readable((STORED / "model-1-orders.rowcast").read_bytes())
    assert "quillfeather" in text
    assert "5550142" in text


@pytest.mark.parametrize("settings", [{}, {"model": "naive_bayes"}])
def test_no_rare_word_number_or_date_can_be_read(staff, settings):
    model = rowcast.train(staff, "y", **settings)
    manifest = json.dumps([model.manifest.model_dump(mode="json"), describing.form(model).model_dump()]).lower()
    text = readable(model.to_bytes()) + manifest
    assert re.findall("quillfeather|thistlewood|unit[0-9]+zq|example|555-01|\\b0142", text) == []
    assert not numbers_in(manifest) & set(pd.to_numeric(staff.salary, errors="coerce").dropna())
    shown = re.findall(r"\d{4}-\d\d-\d\d", manifest)
    assert shown
    assert all(date.endswith("-01") for date in shown)


@pytest.mark.parametrize("comments", [["12 Thistlewood", "9 Thistlewood"], ["Thistlewood is ill", *["fine"] * 20]])
def test_a_comment_in_a_nearly_empty_column_cannot_be_read(comments):
    table = customers(120).assign(comment=pd.Series(comments))
    assert "thistlewood" not in readable(rowcast.train(table, "churned").to_bytes())


def test_contact_details_are_no_input(model):
    assert {"mail", "reach"} <= {column.name for column in model.report.excluded_columns}


def test_an_answer_does_not_tell_a_rare_value_from_a_new_one_or_name_a_bound(model, staff):
    row = staff[model.inputs].iloc[1].to_dict()
    rare, new = model.classify([row | {"team": "unit3zq"}, row | {"team": "unit99zq"}]).records()
    assert rare["probabilities"] == new["probabilities"]
    assert rare["unusual"][0]["note"] == new["unusual"][0]["note"]
    assert model.classify(row | {"salary": 1e9}).unusual[0][0]["note"] == "is outside the training range"


def test_the_highest_value_does_not_move_the_bound(staff):
    salaries = pd.to_numeric(staff.salary, errors="coerce")
    raised = salaries.mask(salaries == salaries.max(), 9_876_543)
    one, other = (rowcast.train(staff[["y"]].assign(salary=s), "y").fields[0] for s in (salaries, raised))
    assert one == other


def test_rare_categories_that_go_with_the_label_are_learned_as_hashes():
    towns = np.repeat(np.arange(150), np.random.default_rng(0).integers(1, 9, 150))
    table = pd.DataFrame({"town": [f"{town}ville" for town in towns], "size": np.arange(len(towns)), "y": towns % 2})
    model = rowcast.train(table.sample(frac=1, random_state=0), independent_rows=True, types={"town": "category"})
    rare = table[table.groupby("town").town.transform("size").between(2, 4)]
    answers = model.classify(rare)
    assert np.mean(np.array(answers.labels) == rare.y.astype(str)) > 0.9
    assert len(answers.unusual) == len(rare)
    assert not set(re.findall(r"\d+ville", readable(model.to_bytes()))) & set(rare.town)


def test_the_warning_about_a_code_page_keeps_no_rare_word(tmp_path):
    table = customers(80).assign(name=[f"Müller{i}" for i in range(80)])
    path = saved(tmp_path, table.to_csv(index=False).encode("cp1252"))
    assert '"Müller0"' in rowcast.scan(path).warnings[0]
    (warning,) = (one for one in rowcast.train(path, "churned").report.warnings if "not UTF-8" in one)
    assert 'letters such as "ü"' in warning
