import shutil
from pathlib import Path

import pytest

import rowcast
from tests.decisions.following import MODEL, NEW, QUICK, follow_one_rule
from tests.decisions.loans import loans
from tests.local.server import upload
from tests.service.bench import Bench


class Local:
    def __init__(self, home):
        self.home, self.bench = home, Bench(home)

    def call(self, method, path, body=None):
        answer = self.bench.client.request(method, path, json=body)
        assert answer.is_success, answer.text
        return answer.content and answer.json()

    def fetch(self, path):
        return self.bench.client.get(path).raise_for_status().content

    def upload(self, path, table, filename, **options):
        return self.ended({"id": upload(self.bench.client, table, filename, path, **options)})

    def ended(self, job):
        job = self.bench.run(job["id"])
        assert job["status"] == "succeeded", job["error"]
        return job

    def restart(self):
        self.bench = Bench(self.home)


@pytest.fixture
def service(home):
    return Local(home)


def test_one_rule_holds_through_files_downloads_retraining_promotion_rollback_and_a_restart(service):
    deleted = follow_one_rule(service)
    assert [
        key for key in service.bench.stored_files() if key.startswith(tuple(f"jobs/{id_}" for id_ in deleted))
    ] == []


def test_a_preview_or_a_refused_change_leaves_the_rule_and_a_waiting_version_may_have_its_own(service):
    def cutoff(version):
        return service.call("GET", f"{MODEL}/rule?version={version}")["rule"]["cutoff"]

    service.upload("/v1/jobs", loans(300), "loans.csv", cost=1, gain=4, **QUICK)
    preview = service.call("POST", f"{MODEL}/rule/preview", {"gain": 8})
    assert (preview["rule"]["cutoff"], preview["in_use"]) == (0.125, False)
    assert service.bench.client.put(f"{MODEL}/rule", json={"gain": None}).status_code == 422
    service.upload("/v1/jobs", loans(300, seed=1), "loans.csv", promote="never", gain=5)
    assert (cutoff(1), cutoff(2)) == (0.25, 0.2)
    service.call("PUT", f"{MODEL}/current", {"version": 2})
    assert (cutoff(1), cutoff(2)) == (0.2, 0.2)

    question = {"rows": NEW.to_dict("records"), "top": 2, "what_if": True, "fixed": ["age"]}
    best = service.call("POST", f"{MODEL}/classify", question)["predictions"]
    assert [(one["rank"], "what_if" in one) for one in best] == [(1, True), (2, True)]
    many = {"rows": question["rows"] * 2, "what_if": True}
    assert service.bench.client.post(f"{MODEL}/classify", json=many).status_code == 413


def test_a_stored_homes_moved_cutoff_is_its_rule_and_is_in_its_download(home):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "home", home)
    service, model = Local(home), "/v1/models/customers"
    assert rowcast.Model.from_bytes(service.fetch(f"{model}/download")).rule.cutoff == 0.25
    assert b"25.0% chance" in service.fetch(f"{model}/report")
    service.call("PUT", f"{model}/rule", {"review_below": 0.9})
    assert service.call("GET", model)["current"]["cutoff"] == 0.25
