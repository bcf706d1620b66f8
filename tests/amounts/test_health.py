"""Remembered amounts, their true values, and the alarms."""

import shutil

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.model.amounts.scoring import Errors
from rowcast.service.health import reporting
from tests.amounts.rents import claims, flats, in_dollars, with_ids
from tests.local.server import upload
from tests.service.bench import Bench

pytestmark = pytest.mark.usefixtures("quick_plans")
MODEL = "/v1/models/rents"
MAY = with_ids(flats(300, seed=5))


@pytest.fixture(scope="module")
def trained_home(tmp_path_factory, quick_plans):
    bench = Bench(path := tmp_path_factory.mktemp("rents"))
    bench.train(in_dollars(flats()), "rents.csv", budget=None)
    yield path


@pytest.fixture
def rents(trained_home, home):
    shutil.copytree(trained_home, home)
    return Bench(home)


def ask(bench, table, **more):
    rows = table.drop(columns=["rent", "flat_id"]).to_dict("records")
    return pd.DataFrame(bench.classify("rents", rows=rows, ids=list(table.flat_id), **more).json()["predictions"])


def tell(bench, table, **more):
    sent = table.rename(columns={"flat_id": "id", "rent": "outcome"}).filter(["id", "outcome", "acted"])
    return bench.client.post(f"{MODEL}/outcomes", json={"outcomes": sent.to_dict("records"), **more}).json()


def health(bench):
    return bench.client.get(f"{MODEL}/health").json()


def test_true_amounts_are_read_as_in_training_and_scored_in_their_unit(rents):
    given = ask(rents, MAY, date="2025-05-02")[10:]
    sent = pd.concat([MAY[:10].assign(rent="pending"), in_dollars(MAY[10:150]), MAY[150:]])
    taken = tell(rents, sent[::-1])
    assert (taken["matched"], taken["unknown_outcomes"]) == (290, 10) and "an amount, such as $" in taken["notes"][0]
    (period,) = (found := health(rents))["periods"]
    truth, score = MAY.rent[10:], period["score"]
    assert (found["status"], period["month"], period["missing"]) == ("healthy", "2025-05", 10)
    assert period["unit"]["before"] == "$"
    assert [score[name] for name in ("mae", "bias", "in_range", "baseline_mae")] == pytest.approx(
        [
            (given.value - truth).abs().mean(),
            (given.value - truth).mean(),
            truth.between(given.low, given.high).mean(),
            (truth - truth.mean()).abs().mean(),
        ]
    )
    assert rents.traces_of(MAY.flat_id[0]) == []


def test_rents_that_rose_alert_once_and_those_acted_on_are_apart(rents):
    ask(rents, MAY)
    tell(rents, MAY.assign(acted=MAY.index < 100, rent=MAY.rent.mask(MAY.index < 100, 0)))
    (period,) = (found := health(rents))["periods"]
    assert (found["status"], period["score"]["rows"], period["acted"]["mean"]) == ("healthy", 200, 0)
    assert period["acted"]["expected_mean"] == pytest.approx(MAY.rent[:100].mean(), rel=0.03)
    tell(rents, MAY.assign(rent=MAY.rent * 1.2))
    assert "too low by $2" in health(rents)["warnings"][-1]
    assert [list(reporting.newly_failing(rents.service)) for _ in range(2)] == [["rents"], []]


def test_amounts_that_come_in_lopsided_raise_no_alarm_and_the_rest_can_be_settled(rents):
    dearer = MAY[MAY.rent > ask(rents, MAY).value]
    ask(rents, MAY, date="2025-05-02")
    tell(rents, dearer)
    tell(rents, MAY.nsmallest(100, "area"), date="2025-05-31")
    assert [one["score"]["status"] for one in health(rents)["periods"]] == ["incomplete"] * 2
    assert "Choose an amount" in tell(rents, dearer, rest="none yet")["message"]
    assert tell(rents, dearer, rest=0)["rest"] == len(MAY) - len(dearer)
    assert [health(rents)[name] for name in ("status", "missing")] == ["failing", 200]


@pytest.mark.parametrize("together", [False, True])
def test_files_with_another_decimal_mark_are_remembered_and_settled(rents, together):
    def send(table, route):
        content = table.to_csv(index=False, sep=";", decimal=",").encode()
        return rents.run(upload(rents.client, content, "may.csv", f"{MODEL}/{route}"))

    table = MAY.assign(rent=MAY.rent.round(1) + 0.125)  # 950,125 alone could be nearly a million.
    assert send(table if together else table.drop(columns="rent"), "files")["id_column"] == "flat_id"
    if not together:
        assert send(table[["flat_id", "rent"]], "outcomes/files")["taken"]["matched"] == 300
    assert [health(rents)[name] for name in ("status", "outcomes")] == ["healthy", 300]


def test_each_version_keeps_its_own_task(rents):
    ask(rents, MAY, date="2025-05-02")
    bands = MAY.assign(rent=np.where(MAY.rent > 1100, "dear", "cheap"))
    rents.train(bands.drop(columns="flat_id"), "rents.csv", inherit=False, promote="always", model="naive_bayes")
    ask(rents, bands)
    tell(rents, MAY, date="2025-05-31")
    tell(rents, bands)
    scores = [one["score"] for one in health(rents)["periods"]]
    assert scores[0]["accuracy"] > 0.8 and scores[1]["in_range"] > 0.8


@pytest.mark.parametrize("make", [flats, claims])
def test_unchanged_months_raise_no_alarm_and_changed_ones_do(make):
    model = rowcast.train(make(600))
    table = make(20_000, seed=1)
    answers, truth = model.classify(table).bounded, table.iloc[:, -1].to_numpy()

    def problems(amounts, rows):
        return " ".join(Errors.of(answers, amounts, rows).score(model.report).problems)

    for size in (40, 200):
        assert sum(bool(problems(truth, table.index // size == month)) for month in range(100)) <= 2
    assert not problems(truth, answers.value > np.quantile(answers.value, 0.9))
    month = table.index < 2000
    assert "too high" in problems(truth / 3, month)
    assert "worse than guessing" in problems(np.random.default_rng(0).permutation(truth), table.index >= 0)
