"""Wrote home/ and aws/, with what each then answered: `python -m tests.stored.format_2.service_maker`.

It records how they were made. The files are never written again; a later format gets files of its own.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import boto3

from infra.emulator.cloud import emulated
from infra.emulator.templates import template
from rowcast.aws.deployment import setting
from tests.amounts.rents import flats, in_dollars, with_ids
from tests.aws.driving import Team
from tests.months import month
from tests.related.shop import shop
from tests.service.bench import Bench
from tests.stored.format_2.models_maker import small_plans
from tests.stored.format_2.reading import AWS, HOME, TABLES, Local, OnAws

PROSE = ("summary", "problems", "warnings", "sections", "drift_note")


def fill(user):
    """Returns what a later Rowcast must still answer."""
    classic, months = {"model": "naive_bayes"}, [month(number, 90) for number in (1, 2, 3)]
    user.job("/v1/jobs", months[0], "churn.csv", positive="yes", **classic)
    user.job("/v1/models/churn/files", months[1].drop(columns="left"), "february.csv")
    user.job("/v1/models/churn/outcomes/files", months[1][["customer_id", "left"]][:80], "left.csv")
    user.job("/v1/jobs", months[1], "february.csv", name="churn", append=True)
    user.job("/v1/jobs", months[2][:40], "march.csv", name="churn")  # It is held, as cut short.
    user.call("PUT", "/v1/models/churn/rule", {"cost": 10, "gain": 50})

    rents = with_ids(flats(60, seed=1))
    for seed in (0, 2):
        with small_plans():
            user.job("/v1/jobs", in_dollars(flats(50, seed)), "rents.csv")
    rows = rents.drop(columns=["rent", "flat_id"]).to_dict("records")
    user.call("POST", "/v1/models/rents/classify", {"rows": rows, "ids": list(rents.flat_id)})
    paid = [{"id": row.flat_id, "outcome": row.rent, "acted": row.Index < 8} for row in rents[:50].itertuples()]
    user.call("POST", "/v1/models/rents/outcomes", {"outcomes": paid})

    buyers, orders = (one.astype(str) for one in shop(40))
    user.job("/v1/jobs", buyers, "shop.csv", related={"orders.csv": orders}, **classic)
    user.job("/v1/jobs", months[0][:0], "empty.csv")
    key = user.call("POST", "/v1/keys", {"name": "shop", "model": "rents"})["key"]

    questions = {
        "churn": {"rows": months[2][:2].to_dict("records")},
        "rents": {"rows": rows[:2]},
        "shop": {"rows": buyers[:2].to_dict("records"), "related": {"orders": orders[:20].to_dict("records")}},
    }
    asked = [("GET", f"/v1/{path}", None) for path in ("jobs", "models", "history", "models/churn/rule")]
    for name, question in questions.items():
        asked += [("GET", f"/v1/models/{name}/{path}", None) for path in ("versions", "health", "form")]
        versions = user.call("GET", f"/v1/models/{name}/versions")["versions"]
        asked += [("POST", f"/v1/models/{name}/classify", question | {"version": one["number"]}) for one in versions]
    answers = [{"request": request, "answer": without_prose(user.call(*request))} for request in asked]
    return json.dumps({"key": key, "answers": answers}) + "\n"


def without_prose(answer):
    """Sentences that are written when they are asked for, and so may be reworded."""
    if isinstance(answer, dict):
        return {name: without_prose(one) for name, one in answer.items() if name not in PROSE}
    return list(map(without_prose, answer)) if isinstance(answer, list) else answer


def write_home():
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        HOME.with_suffix(".json").write_text(fill(Local(bench)))
        bench.service.records.delete("secrets", "uploads")
        shutil.copytree(bench.home.folder / "files", HOME / "service" / "files")
        for name in ("history.sqlite", "service/records.sqlite"):
            with closing(sqlite3.connect(Path(folder, name))) as source, closing(sqlite3.connect(HOME / name)) as copy:
                source.backup(copy)


def write_aws():
    """The tables' items as DynamoDB gives them, and the bucket's files with the ids of their versions."""
    with emulated(template()) as cloud:
        team = Team(cloud)
        AWS.with_suffix(".json").write_text(fill(OnAws(team)))
        stored = {name: boto3.client("dynamodb").scan(TableName=setting(name))["Items"] for name in TABLES}
        versions = team.s3.list_object_versions(Bucket=cloud.bucket)["Versions"]
        stored["versions"] = {one["Key"]: one["VersionId"] for one in versions if one["IsLatest"]}
        for key in stored["versions"]:
            (path := AWS / "bucket" / key).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(team.read(key))
        (AWS / "tables.json").write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    assert not HOME.exists() and not AWS.exists()
    write_home()
    write_aws()
