"""Every command and route either works for an amount or says why it does not."""

import io
import json
import re

import pandas as pd
import pytest

import rowcast
from rowcast.cli.main import main
from rowcast.errors import InputError
from tests.amounts.rents import flats, in_dollars
from tests.local.server import upload
from tests.service.bench import Bench

FLAT = {"area": 100, "district": "harbour", "floor": 2}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rents")
    in_dollars(flats()).to_csv(folder / "rents.csv", index=False)
    in_dollars(flats(200, seed=1)).to_csv(folder / "new.csv", index=False)
    rowcast.train(folder / "rents.csv", budget=0.5, audit="district").save(folder / "rent.rowcast")
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    return lambda line: (main(line.split()), "".join(capsys.readouterr()))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("suggest rents.csv", "only auto predicts"),
        ("train rents.csv -o other.rowcast --budget 0.3 --select-features", "rent=category"),
        ("report rent.rowcast", 'Errors by "district"'),
        ("predict rent.rowcast new.csv --reasons", "prediction,low,high,reasons,unusual"),
        ("predict rent.rowcast new.csv -o scored.xlsx", "The ranges held"),
        ("predict rent.rowcast rents.csv", "had learned from about"),
        ("compare rent.rowcast rent.rowcast new.csv", "about as good"),
        ("history explore rents.csv --budget 3", "R²"),
    ],
)
def test_commands_that_work(run, line, said):
    status, output = run(line)
    assert status == 0
    assert said in output


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"train rents.csv -o no.rowcast {option}"
            for option in ("--method classic", "--model knn", "--cutoff 0", "--cost 1 --gain 5", "--positive 900")
        ),
        *(
            f"predict rent.rowcast new.csv {option}"
            for option in ("--top 3", "--what-if", "--cutoff 0.5", "--review-below 0.9", "--fixed area")
        ),
        "report rent.rowcast --cutoff 0.5",
    ],
)
def test_commands_that_are_refused_with_the_reason(run, line):
    status, output = run(line)
    assert status == 2
    assert re.search("an amount.* only (for|of) classes|only for classes.* an amount", output)


def test_json_the_page_and_the_held_out_file(run, folder):
    printed = json.loads(run("predict rent.rowcast new.csv --json")[1])
    given, truth = pd.DataFrame(printed["predictions"]), flats(200, seed=1).rent
    assert printed["summary"]["score"]["mae"] == pytest.approx((given.value - truth).abs().mean())
    assert printed["summary"]["total"] == pytest.approx(given.value.sum())
    assert run("report rent.rowcast -o report.html")[0] == 0
    assert "Predicted against actual" in (folder / "report.html").read_text()
    slipped = flats()
    slipped.loc[7, "rent"] *= 3
    rowcast.train(slipped, budget=0.3, held_out="held.csv")
    held = pd.read_csv("held.csv")
    assert held.suspect[7]
    assert held.suspect.sum() < 10
    assert 0.85 < held.rent.between(held.low, held.high).mean() < 0.95


def test_python_gives_floats_and_no_probabilities(folder):
    model = rowcast.load(folder / "rent.rowcast")
    assert model.predict(FLAT) == [pytest.approx(1400, rel=0.1)]
    assert model.predict([]) == []
    for refused in (lambda: model.predict_proba(FLAT), lambda: model.with_rule(cutoff=0.5)):
        with pytest.raises(InputError, match="only for classes"):
            refused()


def test_every_route_of_the_service(home):
    bench = Bench(home)
    client, job = bench.client, bench.train(flats())
    assert job["report"]["metrics"]["r2"] > 0.8
    [answer] = bench.classify(rows=[FLAT], reasons=True, readings=True).json()["predictions"]
    assert answer["low"] < 1400 < answer["high"]
    assert bench.score(flats(100, seed=1), reasons=True)["summary"]["score"]["rows"] == 100
    held_out = bench.run(client.post(f"/v1/jobs/{job['id']}/held-out").json()["id"])
    assert "suspect" in pd.read_csv(io.BytesIO(client.get(f"/v1/jobs/{held_out['id']}/result").content))

    places = {"name": "customers", "number": 1, "id": job["id"]}
    paths = [path for path, methods in client.get("/openapi.json").json()["paths"].items() if "get" in methods]
    statuses = {path: client.get(path.format_map(places)).status_code for path in paths if "/keys" not in path}
    assert {path.rpartition("/")[2] for path, status in statuses.items() if status != 200} == {
        "rule",
        "result",
    }
    model = "/v1/models/customers"
    refused = [
        *(bench.classify(rows=[FLAT], **asked) for asked in ({"cutoff": 0.5}, {"top": 1})),
        client.get(f"{model}/rule"),
        *(client.put(f"{model}/{path}", json={"cutoff": 0.5}) for path in ("rule", "cutoff")),
        client.post(f"{model}/rule/preview", json={"cost": 1, "gain": 2}),
    ]
    assert [response.text for response in refused if "only for classes" not in response.text] == []
    assert "only for classes" in bench.train(flats(), method="classic")["error"]
    lessons = client.get("/v1/history").json()
    assert lessons["runs"][0]["version"]["r2"] > 0.5
    assert {run["classes"] for run in lessons["similar"]} == {1}
    assert bench.run(upload(client, flats(), "other.csv", choose=True))["suggestions"]["suggestions"] == []


def test_the_gate_lets_a_like_version_in_and_holds_the_others(home):
    bench = Bench(home)
    bench.train(flats(), budget=None)
    assert bench.train(flats(seed=1), budget=None)["held"] is None
    table = flats(seed=2)
    assert "unit has changed" in bench.train(table.assign(rent=100 * table.rent))["held"]
    assert "clearly worse" in bench.train(table, exclude=["area"])["held"]
    bands = table.assign(rent=table.rent // 500)
    assert "answers with classes" in bench.train(bands, types={"rent": "category"})["held"]
