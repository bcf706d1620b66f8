import io
import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rowcast import limits
from rowcast.model.model import Model
from rowcast.model.report import ColumnUse
from rowcast.service.catalogue import models
from rowcast.service.storage import layout, store
from rowcast.service.storage.records import Job, Upload
from tests.samples import customers
from tests.service.bench import ROW

MODEL = "/v1/models/customers"


def test_classify_answers_as_the_downloaded_model_does(trained):
    download = trained.client.get(f"{MODEL}/download")
    assert 'filename="customers-v1.rowcast"' in download.headers["content-disposition"]
    rows = [*customers(20, seed=1).to_dict("records"), ROW | {"plan": "gold", "spend": None}]
    expected = Model.from_bytes(download.content).classify(rows, reasons=True).records()
    assert trained.classify(rows=rows, reasons=True).json() == {"predictions": expected, "version": 1}
    assert expected[-1]["unusual"][0]["column"] == "plan"
    assert trained.client.get(f"{MODEL}/download?link=true").json() == {"url": None}


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"rows": [{"spend": 1}]}, 422, "needs column"),
        ({"rows": [ROW | {"spend": [1]}]}, 422, '"rows.0.spend"'),
        ({"rows": ROW}, 422, '"rows"'),
        ({"version": 2}, 404, "no version 2"),
        ({"cutoff": 2}, 422, '"cutoff"'),
        ({"rows": [{}] * (limits.REQUEST_ROWS + 1)}, 413, "10,000 rows"),
        ({"rows": [{str(i): 1} for i in range(4000)]}, 413, "cells"),
    ],
)
def test_rows_that_cannot_be_used_are_refused_by_name(trained, body, status, words):
    answer = trained.classify(**body)
    assert answer.status_code == status
    assert words in answer.json()["message"]


CELLS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from([10**400, "1e999", "1/2/3"])
)


@given(st.lists(st.fixed_dictionaries(dict.fromkeys(ROW, CELLS)), max_size=6), st.booleans())
def test_any_cell_gets_an_answer_or_a_refusal(trained, rows, reasons):
    answer = trained.client.post(f"{MODEL}/classify", content=json.dumps({"rows": rows, "reasons": reasons}))
    assert answer.status_code in (200, 422)
    if answer.status_code == 200:
        sums = [sum(one["probabilities"].values()) for one in answer.json()["predictions"]]
        assert sums == pytest.approx([1] * len(rows))


def test_the_form_filled_as_it_comes_is_an_ordinary_row(trained):
    form = trained.client.get(f"{MODEL}/form").json()
    assert (form["fields"][0]["name"], form["classes"], form["positive"]) == ("spend", ["left", "stayed"], "left")
    (least, most), (low, high) = (map(float, form["fields"][0][span]) for span in ("range", "usual"))
    assert least < low < float(form["fields"][0]["typical"]) < high < most
    (answer,) = trained.classify(rows=[{one["name"]: one["typical"] for one in form["fields"]}]).json()["predictions"]
    assert "unusual" not in answer


def test_a_new_version_inherits_settings_and_cutoff_and_can_be_rolled_back(trained):
    stays = ROW | {"spend": 2900}
    assert trained.classify(rows=[stays]).json()["predictions"][0]["flag"] is False
    assert trained.client.put(f"{MODEL}/cutoff", json={"cutoff": 0}).json()["cutoff"] == 0
    job = trained.train(customers(seed=1))
    assert (job["version"], job["held"], job["settings"]["positive"]) == (2, None, "left")
    answer = trained.classify(rows=[stays]).json()
    assert (answer["version"], answer["predictions"][0]["flag"]) == (2, True)
    assert trained.classify(rows=[stays], cutoff=1).json()["predictions"][0]["flag"] is False
    assert trained.classify(version=1).json()["version"] == 1

    trained.client.put(f"{MODEL}/current", json={"version": 1})
    assert trained.classify().json()["version"] == 1
    versions = trained.client.get(f"{MODEL}/versions").json()["versions"]
    assert [(one["number"], one["current"]) for one in versions] == [(2, False), (1, True)]
    assert trained.client.get(f"{MODEL}/versions/2").json()["report"] == job["report"]


def test_a_version_with_another_target_waits_for_promotion(trained):
    job = trained.train(target="plan")
    assert 'It predicts "plan"' in job["held"]
    assert trained.client.get(MODEL).json()["waiting"] == [2]
    assert trained.classify().json()["version"] == 1
    assert trained.client.put(f"{MODEL}/current", json={"version": 2}).json()["waiting"] == []
    assert trained.classify(rows=[ROW | {"churned": "left"}]).json()["version"] == 2
    assert trained.client.put(f"{MODEL}/cutoff", json={"cutoff": 0.5}).status_code == 422


def test_a_version_whose_classes_are_renamed_waits(trained):
    assert 'never answers "left"' in trained.train(customers().replace({"left": "gone"}))["held"]


def published(bench, id_="new", uploaded=4e9, promote="auto", metrics=(), **changes):
    """As if it had been trained on Spark, so that only its report speaks for it."""
    current = models.get(bench.service.records, "customers").current
    old = store.read_report(bench.service.files, "customers", current.job)
    report = old.model_copy(update={"metrics": old.metrics.model_copy(update=dict(metrics)), **changes})
    store.write_json(bench.service.files, layout.version_file("customers", id_, "report.json"), report)
    upload = Upload(key="k", size=1, time=uploaded)
    job = Job(id=id_, model="customers", filename="a.csv", upload=upload, promote=promote)
    return models.publish(bench.service, job, current.outcome)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"classes": ["gone", "stayed"]}, 'never answers "left"'),
        ({"columns": [ColumnUse(name="age", kind="number", importance=1)]}, 'needs "age"'),
        ({"ranking": None}, "does not flag"),
        ({"better_than_guessing": False}, "no better than guessing"),
        ({"metrics": {"accuracy": 0.7, "accuracy_interval": (0.65, 0.75), "log_loss": 0.3}}, "right 70.0%"),
        ({"metrics": {"log_loss": 0.6}}, "log loss"),
        ({"uploaded": 1}, "uploaded before"),
        ({"promote": "never"}, "asked"),
    ],
)
def test_what_holds_a_version_back(trained, changes, words):
    assert words in published(trained, **changes)[1]
    assert published(trained, "forced", **changes | {"promote": "always"})[1] is None


def test_a_score_within_chance_is_promoted(trained):
    accuracy = models.get(trained.service.records, "customers").current.outcome.metrics.accuracy
    assert published(trained, metrics={"accuracy": accuracy - 0.015})[1] is None


def test_publishing_at_once_and_twice_gives_each_job_one_number(trained):
    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(lambda i: published(trained, str(i), 4e9 + i)[0], [0, 0, 1, 1, 2, 2, 3, 3]))
    assert sorted({(one.job, one.number) for one in done}) == sorted((one.job, one.number) for one in done[::2])
    assert sorted(one.number for one in done[::2]) == [2, 3, 4, 5]
    assert models.get(trained.service.records, "customers").current.job == "3"


def test_a_whole_file_is_classified_scored_and_written_again_as_a_workbook(trained):
    table = customers(100, seed=2)
    job = trained.score(table.assign(visits=table.visits + 100), 'May "new".csv', reasons=True)
    assert job["summary"]["score"]["accuracy"] > 0.8
    assert [drift["column"] for drift in job["summary"]["drift"]] == ["visits"]
    download = trained.client.get(f"/v1/jobs/{job['id']}/result")
    assert download.headers["content-disposition"].endswith("May%20%22new%22-classified.csv")
    result = pd.read_csv(io.BytesIO(download.content))
    assert result.spend.equals(table.spend)
    assert result.prediction.value_counts().to_dict() == job["summary"]["counts"]

    again = trained.run(trained.client.post(f"/v1/jobs/{job['id']}/rescore", json={"format": "xlsx"}).json()["id"])
    book = pd.read_excel(io.BytesIO(trained.client.get(f"/v1/jobs/{again['id']}/result").content), engine="openpyxl")
    assert book.reasons.tolist() == result.reasons.tolist()


def test_a_file_without_an_input_fails_and_has_no_result(trained):
    job = trained.score(customers().drop(columns="spend"))
    assert '"spend"' in job["error"]
    assert trained.client.get(f"/v1/jobs/{job['id']}/result").status_code == 409


def test_deleting_a_model_removes_all_of_its_data_and_only_that(trained):
    other = trained.upload(filename="customers2.csv")
    kept = [key for key in trained.stored_files() if "customers2" in key]
    trained.score(customers(20))
    running = trained.upload()
    key = trained.client.post("/v1/keys", json={"name": "shop", "model": "customers"}).json()["key"]
    assert trained.classify().status_code == 200

    assert trained.client.delete(MODEL).status_code == 204
    assert trained.stored_files() == kept
    assert ("stop", running) in trained.calls
    assert [job.id for job in store.jobs(trained.service.records)] == [other]
    assert trained.classify().status_code == trained.client.delete(MODEL).status_code == 404

    assert trained.train(customers().replace({"left": "gone"}))["version"] == 1
    assert trained.classify().json()["predictions"][0]["label"] == "gone"
    assert trained.client.post(f"{MODEL}/classify", headers={"Authorization": f"Bearer {key}"}).status_code == 401


def test_an_upload_goes_with_the_last_job_that_has_it(trained):
    (first,) = trained.client.get("/v1/jobs").json()["jobs"]
    second = trained.client.post(f"/v1/jobs/{first['id']}/retrain").json()
    for job, tables in ((first, 1), (second, 0)):
        assert trained.client.delete(f"/v1/jobs/{job['id']}").status_code == 204
        assert sum(key.startswith("tables/") for key in trained.stored_files()) == tables
    assert trained.classify().status_code == 200
