"""Files that arrive in the bucket with no call to the API."""

import json

import pytest

from rowcast.service.intake import uploads
from rowcast.service.running import jobs
from rowcast.service.storage.records import Upload
from tests.samples import customers


def notice(bench, model):
    return json.loads(bench.service.files.read(f"reports/{model}/latest.json"))


def test_a_dropped_table_is_trained_once_and_reported(bench):
    metadata = {"budget": "0.2", "exclude": "visits, joined", "date-order": "dmy", "s3cmd-attrs": "x", "mtime": "1"}
    job = bench.drop("uploads/2027/Café sales.csv", customers(), **metadata)
    assert bench.run(job.id)["settings"]["exclude"] == ["visits", "joined"]
    repeat = bench.drop("uploads/2027/Café sales.csv", customers(), **metadata)
    assert (repeat.id, repeat.status) == (job.id, "succeeded")
    assert bench.run(job.id)["version"] == 1
    assert notice(bench, "café-sales")["report"] == json.loads(bench.service.files.read("reports/café-sales/1.json"))


def test_an_older_upload_that_ends_later_changes_nothing(trained):
    older, newer = (trained.drop("uploads/customers.csv", customers(), str(t), 4e9 + t) for t in (1, 2))
    assert trained.run(newer.id)["settings"]["positive"] == "left"
    assert "uploaded before" in trained.run(older.id)["held"]
    assert trained.classify().json()["version"] == notice(trained, "customers")["version"] == 2


@pytest.mark.parametrize(
    ("metadata", "setting", "value"),
    [
        ({"target": "=?UTF-8?B?w6l0YXQ=?="}, "target", "état"),
        ({"exclude": '["a, b"]'}, "exclude", ["a, b"]),
        ({"exclude": "2024"}, "exclude", ["2024"]),
        ({"types": "zip=category,a=b=text"}, "types", {"zip": "category", "a=b": "text"}),
        ({"Select-Features": "true"}, "select_features", True),
    ],
)
def test_metadata_gives_any_setting(bench, metadata, setting, value):
    assert getattr(bench.drop("uploads/a.csv", b"x", **metadata).settings, setting) == value


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"traget": "x"}, 'Did you mean "target"'),
        ({"seed": "x"}, '"seed"'),
        ({"target": "=?nope?B?w6k=?="}, '"target"'),
    ],
)
def test_bad_metadata_is_a_visible_failure(bench, metadata, words):
    assert bench.drop("uploads/a.csv", b"x", **metadata).status == "failed"
    assert words in notice(bench, "a")["error"]


@pytest.mark.parametrize("key", ["uploads/folder/", "reports/a/1.json", "classified/a/b.csv", "tables/a/1"])
def test_folders_and_outputs_start_nothing(bench, key):
    assert uploads.claim(bench.service, Upload(key=key, size=0)) is None
    assert jobs.unfinished(bench.service) == []


def test_only_the_first_upload_to_a_form_counts(bench):
    key = "incoming/" + bench.client.post("/v1/jobs", json={"filename": "a.csv"}).json()["id"]
    assert bench.drop(key, b"x", "1") == bench.drop(key, b"x", "1")
    assert bench.drop(key, b"y", "2") is None
    assert jobs.unfinished(bench.service)[0].upload.version == "1"


def test_a_dropped_file_yields_its_answers_or_an_error_but_never_both(trained):
    def outputs(content, time):
        trained.run(trained.drop("classify/Customers/may/new.csv", content, str(time), time).id)
        return [key for key in trained.stored_files() if key.startswith("classified/")]

    answers = "classified/customers/may/new.csv"
    assert outputs(customers(9), 1) == [answers]
    assert outputs(customers(9).drop(columns="plan"), 2) == [f"{answers}.error.txt"]
    assert b'"plan"' in trained.service.files.read(f"{answers}.error.txt")
    assert outputs(customers(5), 4) == outputs(customers(9), 3) == [answers]
    assert len(trained.service.files.read(answers).splitlines()) == 6


@pytest.mark.parametrize(("key", "words"), [("classify/nope/a.csv", b'no model "nope"'), ("classify/a.csv", b"MODEL/")])
def test_a_file_for_no_model_yields_an_error_file(bench, key, words):
    bench.drop(key, b"x")
    (error,) = [key for key in bench.stored_files() if key.endswith(".error.txt")]
    assert words in bench.service.files.read(error)


def test_a_job_neither_serves_nor_deletes_the_answers_for_a_later_file_of_its_name(trained):
    old, new = (
        trained.run(trained.drop("classify/customers/may.csv", customers(rows), str(rows), time=rows).id)["id"]
        for rows in (5, 9)
    )
    assert [trained.client.get(f"/v1/jobs/{id_}/result").status_code for id_ in (old, new)] == [409, 200]
    for id_, kept in ((old, True), (new, False)):
        assert trained.client.delete(f"/v1/jobs/{id_}").status_code == 204
        assert ("classified/customers/may.csv" in trained.stored_files()) == kept
