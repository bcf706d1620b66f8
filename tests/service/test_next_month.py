"""Giving a model a newer file."""

import io
import shutil

import pandas as pd
import pytest

from tests.local.test_stored_home import HOME
from tests.months import month
from tests.service.bench import Bench

MODEL = "/v1/models/churn"
QUICK = {"model": "naive_bayes", "budget": None}


@pytest.fixture
def churn(bench):
    assert bench.train(month(1, 600), "january.csv", name="churn", positive="yes", **QUICK)["version"] == 1
    return bench


def give(bench, table, filename="february.csv", **options):
    return bench.train(table, filename, name="churn", budget=None, **options)


def retrain(bench, job_id, **options):
    return bench.run(bench.client.post(f"/v1/jobs/{job_id}/retrain", json=options).json()["id"])


def version(bench, number):
    return bench.client.get(f"{MODEL}/versions/{number}").json()


def test_a_file_is_added_to_the_rows_and_its_upload_stays_while_a_version_needs_it(churn):
    job = give(churn, pd.concat([month(1, 600)[500:], month(2, 200)]), append=True)
    assert (job["report"]["rows"], job["held"], job["added_to"]) == (800, None, ["january.csv"])
    second = version(churn, 2)
    assert (second["filename"], second["rival"], second["contest"]) == ("february.csv", 1, job["contest"])
    assert 150 < job["contest"]["rows"] <= 200
    assert churn.client.delete(f"/v1/jobs/{version(churn, 1)['job']}").status_code == 204
    again = retrain(churn, job["id"], seed=1)
    assert again["report"]["rows"] == 800 and again["contest"]["rows"] > 700
    for id_ in (job["id"], again["id"]):
        churn.client.delete(f"/v1/jobs/{id_}")
    assert not [path for path in churn.stored_files() if path.startswith("tables")]
    refused = churn.client.post("/v1/jobs", json={"filename": "a.csv", "name": "churn", "append": True})
    assert refused.status_code == 422 and "has been deleted" in refused.json()["message"]


def test_of_two_files_added_at_once_the_second_does_not_drop_the_first(churn):
    first, second = (churn.upload(month(n, 100), name="churn", append=True, budget=None) for n in (2, 3))
    assert churn.run(first)["held"] is None and "lacks those of version 2" in churn.run(second)["held"]


def test_a_new_model_does_not_take_an_existing_name(churn):
    assert churn.client.post("/v1/jobs", json={"filename": "churn.csv", "new": True}).status_code == 409


def test_a_version_keeps_its_target_its_outcome_and_its_kinds(bench):
    def with_branch(table, codes):
        return table.assign(branch=[codes[row % len(codes)] for row in range(len(table))], left=table.pop("left"))

    codes = [str(number) for number in range(10, 18)]
    first = bench.train(with_branch(month(1, 600), [*codes, "HQ", "web"]), name="churn", positive="yes", **QUICK)
    job = give(bench, with_branch(month(2, 600), codes).assign(note="x"))
    kinds = [{one["name"]: one["kind"] for one in done["report"]["columns"]} for done in (first, job)]
    assert (job["report"]["target"], job["report"]["ranking"]["positive"], job["held"]) == ("left", "yes", None)
    assert kinds[0] == kinds[1] and job["settings"]["types"] == {"branch": "category"}
    assert (job["inherited_from"], sorted(job["inherited"])) == (1, ["model", "positive", "target"])


def test_all_the_inherited_settings_that_do_not_fit_are_named_at_once(bench):
    def workbook(table, sheet):
        table.to_excel(file := io.BytesIO(), sheet_name=sheet, index=False)
        return file.getvalue()

    bench.train(workbook(month(1, 300), "Jan"), "churn.xlsx", sheet="Jan", exclude=["balance"], **QUICK)
    renamed = month(2, 300).rename(columns={"left": "gone", "balance": "funds"})
    job = give(bench, workbook(renamed, "Feb"), "churn.xlsx")
    assert all(
        words in job["error"] for words in ("version 1", 'sheet "Jan"', '"left"', '"balance"', '"inherit": false')
    )
    assert job["has_preview"] and retrain(bench, job["id"], inherit=False, **QUICK)["report"]["target"] == "gone"


def test_retraining_an_old_version_does_not_replace_a_newer_month(churn):
    assert give(churn, month(2, 600))["held"] is None
    assert "before that of version 2" in retrain(churn, version(churn, 1)["job"], seed=1)["held"]


def test_a_waiting_version_can_be_dismissed_or_deleted_and_its_number_is_not_used_again(churn):
    table = month(2, 600)
    job = give(churn, table.assign(left=table.left.map({"yes": "no", "no": "yes"})), "Flipped.csv")
    assert "flipped" in job["held"] and job["held"] == version(churn, 2)["held"]
    assert churn.client.post(f"{MODEL}/versions/2/dismiss").json()["waiting"] == []
    assert [churn.client.delete(f"{MODEL}/versions/{n}").status_code for n in (1, 2, 2, 3)] == [409, 204, 204, 404]
    assert churn.client.put(f"{MODEL}/current", json={"version": 2}).status_code == 404
    assert churn.traces_of("Flipped", job["id"] + "/") == [] and give(churn, table)["version"] == 3


def test_a_model_of_format_1_is_not_scored_on_the_rows_of_its_upload(home):
    bench = Bench(shutil.copytree(HOME, home))
    model = bench.client.get("/v1/models").json()["models"][-1]
    contest = retrain(bench, model["current"]["job"])["contest"]
    assert (contest["verdict"], contest["rows"]) == ("cannot_tell", 0) and "the file has 0" in contest["summary"]
