"""Using a service, on one machine or on the emulated stack, and checking one that was stored."""

import json
from pathlib import Path

from tests.model.test_stored_models import holds

HOME, AWS = (Path(__file__).with_name(name) for name in ("home", "aws"))
TABLES = ("RECORDS", "HISTORY")


class User:
    def job(self, route, table, filename, related=None, **options):
        more = {"related": list(related)} if related else {}
        job = self.call("POST", route, {"filename": filename, **options, **more})
        forms = [job["upload"], *(job["related_uploads"] if related else ())]
        for form, rows in zip(forms, [table, *(related or {}).values()], strict=True):
            self.upload(form, rows.to_csv(index=False).encode())
        return self.finish(job["id"])


class Local(User):
    def __init__(self, bench):
        self.client, self.finish = bench.client, bench.run

    def call(self, method, path, body=None, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self.client.request(method, path, json=body, headers=headers).raise_for_status().json()

    def upload(self, form, content):
        self.client.post(form["url"], data=form["fields"], files={"file": content}).raise_for_status()


class OnAws(User):
    def __init__(self, team):
        self.team = team

    def call(self, method, path, body=None, key=None):
        status, answer = self.team.cloud.request(method, path, key or self.team.key, body)
        assert status < 300, answer
        return answer

    def upload(self, form, content):
        self.team.cloud.upload(form["fields"]["key"], content)

    def finish(self, job_id):
        return self.team.ended(job_id)[1]


def check_whole(user, folder):
    """It answers as it did, its key works, and work goes on from where it was left."""
    then = json.loads(folder.with_suffix(".json").read_text())
    for one in then["answers"]:
        key = then["key"] if one["request"][1] == "/v1/models/rents/classify" else None
        if one["request"][1].startswith("/v1/history"):  # These come from the shipped history, which no user stored.
            del one["answer"]["similar"], one["answer"]["shipped_tables"]
        assert holds(now := user.call(*one["request"], key), one["answer"]), (now, one)

    taken = user.call("POST", "/v1/models/rents/outcomes", {"outcomes": [{"id": "F00055", "outcome": "$1,200"}]})
    assert (taken["matched"], user.call("GET", "/v1/models/rents/health")["outcomes"]) == (1, 51)
    current = user.call("GET", "/v1/models/churn")["current"]
    again = user.finish(user.call("POST", f"/v1/jobs/{current['job']}/retrain", {})["id"])
    assert again["error"] is None
    assert (again["version"], again["report"]["rows"], again["contest"]["rows"]) == (4, 180, 180)
