import io
import time

import pandas as pd
import pytest

import rowcast
from rowcast.service.running import jobs, steps
from rowcast.service.storage import layout, store
from tests.samples import customers, saved
from tests.service.bench import QUICK, ROW


def test_an_upload_gives_the_model_that_the_library_trains(bench, tmp_path):
    job = bench.train(filename="C:\\data\\Café Sales.csv")
    expected = rowcast.train(saved(tmp_path, customers()), **QUICK)
    assert (job["status"], job["model"], job["version"], job["progress"]) == ("succeeded", "café-sales", 1, 1)
    assert job["report"].keys() == expected.report.model_dump().keys()
    assert (job["report"]["target"], job["report"]["rows"]) == ("churned", 300)
    assert bench.classify("café-sales").json()["predictions"][0]["label"] == expected.predict(ROW)[0] == "left"
    assert bench.calls == [("start", job["id"])]


def test_the_example_needs_no_upload(bench):
    job = bench.run(bench.client.post("/v1/jobs/example", json=QUICK).json()["id"])
    assert (job["status"], job["model"]) == ("succeeded", "penguins")
    history = bench.client.get("/v1/history", params={"job": job["id"]}).json()
    assert [(run["table"], run["kind"]) for run in history["runs"]] == [("penguins.csv", "auto")]
    assert 0 < len({run["table"] for run in history["similar"]}) == len(history["similar"]) <= history["shipped_tables"]


def test_a_job_that_fails_on_its_target_can_be_retrained_from_its_preview(bench):
    table = customers()[["plan", "churned", "visits", "spend"]].assign(id=range(300)).iloc[:, [4, 0, 1, 2, 3]]
    failed = bench.train(table, method="classic")
    assert failed["status"] == "failed"
    assert "is an amount" in failed["error"]
    preview = bench.client.get(f"/v1/jobs/{failed['id']}/preview").json()
    assert (preview["target"], preview["rows"], preview["exact"]) == ("spend", 300, True)
    assert [column["kind"] for column in preview["columns"][1:]] == ["category", "category", "number", "number"]
    assert preview["columns"][2]["values"] == ["left", "stayed"]
    assert preview["first_rows"][0] == [str(cell) for cell in table.iloc[0]]

    again = bench.run(bench.client.post(f"/v1/jobs/{failed['id']}/retrain", json={"target": "churned"}).json()["id"])
    assert (again["status"], again["settings"]["budget"]) == ("succeeded", QUICK["budget"])
    columns = bench.client.get(f"/v1/jobs/{again['id']}/preview").json()["columns"]
    assert [column["role"] for column in columns] == ["excluded", "input", "target", "input", "input"]


def test_a_workbook_previews_its_sheets_and_only_a_workbook_inherits_one(bench):
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        customers(20).to_excel(writer, sheet_name="Few", index=False)
        customers(60).to_excel(writer, sheet_name="Many", index=False)
    steps.scan(bench.service, job_id := bench.upload(book.getvalue(), "book.xlsx", sheet="few"))
    preview = bench.client.get(f"/v1/jobs/{job_id}/preview").json()
    assert (preview["sheet"], preview["sheets"], preview["rows"]) == ("Few", ["Few", "Many"], 20)

    assert bench.run(job_id)["version"] == 1
    for filename, sheet in (("book.xlsx", "few"), ("book.csv", None)):
        assert bench.client.post("/v1/jobs", json={"filename": filename}).json()["settings"]["sheet"] == sheet


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7", b"a,b\n", b"PK\x03\x04junk", b"PAR1junk", b"\x1f\x8bjunk"])
def test_an_unreadable_file_is_a_failed_job_that_names_it(bench, content):
    job = bench.train(content, "odd.csv")
    assert job["status"] == "failed"
    assert '"odd.csv"' in job["error"]
    assert bench.client.get(f"/v1/jobs/{job['id']}/preview").status_code == 404


def test_the_user_chooses_among_the_suggestions(bench):
    job = bench.train(customers(80), choose=True, budget=None)
    offered = job["suggestions"]["suggestions"]
    assert (job["status"], len(offered)) == ("choosing", 5)
    assert all(0 < one["expected_accuracy"] <= 1 for one in (job["suggestions"]["auto"], *offered))
    choice = f"/v1/jobs/{job['id']}/choice"
    assert bench.client.post(choice, json={"model": "knn", "machine": "separate"}).status_code == 422
    assert bench.client.post(choice, json={"model": "naive_bayes"}).json()["status"] == "queued"
    assert bench.client.post(choice, json={"model": "knn"}).status_code == 409
    assert [member["family"] for member in bench.run(job["id"])["report"]["members"]] == ["naive_bayes"]


def test_without_a_choice_the_history_chooses(bench):
    job_id = bench.upload(choose=True)
    for step in (steps.scan, steps.select, steps.offer):
        step(bench.service, job_id)
    assert bench.run(job_id)["report"]["method"] == "auto"


def test_an_offer_repeated_after_the_choice_does_not_wait(bench):
    job_id = bench.upload(choose=True)
    steps.offer(bench.service, job_id, "first")
    bench.client.post(f"/v1/jobs/{job_id}/choice", json={"model": "auto"})
    assert steps.offer(bench.service, job_id, "second").status == "queued"
    assert bench.calls[1:] == [("resume", "first"), ("resume", "second")]


def test_cancelling_during_training_leaves_no_model(bench, monkeypatch):
    job_id, runs = bench.upload(), bench.service.history.runs
    steps.scan(bench.service, job_id)

    def cancel_first(*arguments):
        assert bench.client.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
        return runs(*arguments)

    monkeypatch.setattr(bench.service.history, "runs", cancel_first)
    for step in (steps.train, steps.remember, steps.publish):
        assert step(bench.service, job_id).status == "cancelled"
    assert ("stop", job_id) in bench.calls
    assert not [key for key in bench.stored_files() if key.startswith("models/")]
    assert jobs.fail(bench.service, job_id).status == "cancelled"


def test_an_ended_job_cannot_be_cancelled_or_uploaded_to(trained):
    (done,) = trained.client.get("/v1/jobs").json()["jobs"]
    assert trained.client.post(f"/v1/jobs/{done['id']}/cancel").status_code == 409
    waiting = trained.client.post("/v1/jobs", json={"filename": "a.csv"}).json()
    trained.client.post(f"/v1/jobs/{waiting['id']}/cancel")
    assert trained.client.post(waiting["upload"]["url"], files={"file": b"a,b\n"}).status_code == 409


def test_a_job_whose_file_never_comes_ends(bench, monkeypatch):
    job_id = bench.client.post("/v1/jobs", json={"filename": "a.csv"}).json()["id"]
    jobs.sweep(bench.service)
    assert [job.id for job in jobs.unfinished(bench.service)] == [job_id]
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    jobs.sweep(bench.service)
    assert "never arrived" in bench.job(job_id).error
    assert list(store.unsettled(bench.service.records)) == []


def test_lists_are_paged_newest_first(bench):
    ids = [bench.client.post("/v1/jobs", json={"filename": f"{'ab'[i % 2]}.csv"}).json()["id"] for i in range(5)]
    seen, query = [], {"limit": 2}
    while query.get("before", 1):
        page = bench.client.get("/v1/jobs", params=query).json()
        seen, query["before"] = seen + [job["id"] for job in page["jobs"]], page["next"]
    assert seen == ids[::-1]
    assert [job["id"] for job in bench.client.get("/v1/jobs?model=b").json()["jobs"]] == [ids[3], ids[1]]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("{}", '"filename" is missing'),
        ('{"filename": "a.csv", "traget": "x"}', 'no option "traget"'),
        ('{"filename": "a.csv", "budget": -1}', '"budget" cannot be "-1"'),
        ('{"filename": "a.csv", "budget": NaN}', '"budget" cannot be'),
        ('{"filename": "a.csv", "target": "\\ud800"}', "In the request"),
        ('{"filename": ', "Send a JSON object"),
        (b"\xff\xfe{", "Send a JSON object"),
    ],
)
def test_a_bad_request_says_what_is_wrong(bench, body, words):
    answer = bench.client.post("/v1/jobs", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == (400 if isinstance(body, bytes) else 422)
    assert words in answer.json()["message"]
    assert bench.client.get("/v1/jobs").json()["jobs"] == []


def test_a_record_from_a_newer_format_gets_a_clear_message(bench):
    bench.service.records.put("models", "later", '{"format": 99, "id": "later", "shape": "unknown"}', 1, 0)
    assert "newer Rowcast" in bench.client.get("/v1/models/later").json()["message"]
    job_id = bench.upload(customers(40), "soon.csv")
    bench.service.records.put("versions/soon", "1", '{"format": 99, "id": "1"}', 1, 0)
    assert "newer Rowcast" in bench.run(job_id)["error"]


def test_a_file_that_a_crash_kept_from_its_job_goes_with_the_job(bench):
    job = bench.client.post("/v1/jobs", json={"filename": "customers.csv"}).json()
    with bench.service.files.write(layout.new_table_file(job["model"], job["id"])) as file:
        file.write(b"a,b")
    bench.client.delete(f"/v1/jobs/{job['id']}").raise_for_status()
    assert bench.stored_files() == []


def test_a_job_that_cannot_be_tidied_up_holds_up_no_other(bench, monkeypatch):
    older, newer = (bench.client.post("/v1/jobs", json={"filename": "a.csv"}).json()["id"] for _ in range(2))
    monkeypatch.setattr(jobs, "_UPLOAD_SECONDS", -1)
    monkeypatch.setattr(jobs.notices, "announce", lambda _, job: 1 / (job.id != newer))
    with pytest.raises(ZeroDivisionError):
        jobs.sweep(bench.service)
    assert bench.job(older).status == "failed"
