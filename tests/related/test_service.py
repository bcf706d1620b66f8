import io
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from tests.related.shop import shop
from tests.service.bench import Bench

QUICK = {"model": "naive_bayes"}


def csv(frame):
    return frame.to_csv(index=False).encode()


def started(bench, path, filename, content, related, **options):
    """The main file goes first, so that it has to wait."""
    job = bench.client.post(path, json={"filename": filename, "related": list(related), **options}).json()
    for form, body in zip([job["upload"], *job["related_uploads"]], [content, *related.values()], strict=True):
        assert ("start", job["id"]) not in bench.calls
        assert bench.client.post(form["url"], files={"file": body}).status_code == 204
    assert bench.calls.count(("start", job["id"])) == 1
    return job["id"]


@pytest.fixture
def bench(home):
    return Bench(home)


def train(bench, seed=0):
    customers, orders = shop(100, seed)
    customers.loc[::8, "lapsed"] = "no"  # Or the orders would look like a leak.
    customers.loc[3::16, "lapsed"] = "yes"
    job = bench.run(started(bench, "/v1/jobs", "customers.csv", csv(customers), {"orders.csv": csv(orders)}, **QUICK))
    assert job["status"] == "succeeded", job["error"]
    return job


def test_related_files_are_learned_from_kept_for_retraining_and_deleted_with_the_last_job(bench):
    first = train(bench)
    assert first["report"]["joins"][0]["table"] == "orders" and first["report"]["metrics"]["accuracy"] > 0.75
    again = bench.client.post(f"/v1/jobs/{first['id']}/retrain", json={"seed": 1}).json()
    assert bench.client.delete(f"/v1/jobs/{first['id']}").status_code == 204
    assert bench.run(again["id"])["report"]["joins"] == first["report"]["joins"]
    contest = train(bench, seed=1)["contest"]
    assert contest["rows"] > 50, contest["summary"]
    assert bench.client.delete("/v1/models/customers").status_code == 204
    assert bench.stored_files() == []


def test_rows_and_whole_files_are_answered_with_related_rows(bench, tmp_path):
    train(bench)
    customers, orders = (one.astype(str) for one in shop(40, seed=1))
    rows = customers.to_dict("records")
    answers = bench.classify(rows=rows, related={"orders": orders.to_dict("records")}, ids=list(customers.customer_id))
    labels = [one["label"] for one in answers.json()["predictions"]]
    assert (labels == customers.lapsed).mean() > 0.8 and answers.json()["warnings"] == []
    pasted = bench.classify(rows=rows, related={"orders": orders.to_csv(index=False, sep="\t")})
    assert pasted.json() == answers.json()
    assert "needs related rows" in bench.classify(rows=rows).text
    orders.to_csv(tmp_path / "orders.csv", index=False)
    for place in (str(tmp_path / "orders.csv"), f"sqlite:///{tmp_path}/orders.csv"):
        answer = bench.classify(rows=rows, related={"orders": place})
        assert answer.status_code != 200 or "has no rows" in answer.json()["warnings"][0]
    job = bench.run(started(bench, "/v1/models/customers/files", "new.csv", csv(customers), {"may.csv": csv(orders)}))
    scored = pd.read_csv(io.BytesIO(bench.client.get(f"/v1/jobs/{job['id']}/result").content))
    assert scored.iloc[:, len(customers.columns)].tolist() == labels


def test_uploaded_database_gives_its_other_tables_in_training_and_classifying(bench, tmp_path):
    customers, orders = shop(100)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        orders.to_sql("bought", database, index=False)
        customers.to_sql("people", database, index=False)
    content = (tmp_path / "shop.db").read_bytes()
    job = bench.train(content, "customers.db", target="lapsed", related_sheets=True)
    assert (job["report"]["sheet"], job["report"]["joins"][0]["table"]) == ("people", "bought")
    assert bench.score(content, "next.db")["summary"]["rows"] == 100
