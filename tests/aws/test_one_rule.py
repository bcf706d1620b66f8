import sys

import requests

from tests.decisions.following import follow_one_rule


class Stack:
    def __init__(self, team):
        self.team, self.address = team, team.cloud.deployed.outputs["Address"]

    def _request(self, method, path, body=None):
        answer = requests.request(
            method, self.address + path, json=body, headers={"Authorization": f"Bearer {self.team.key}"}
        )
        assert answer.ok, answer.text
        return answer

    def call(self, method, path, body=None):
        answer = self._request(method, path, body)
        return answer.content and answer.json()

    def fetch(self, path):
        return self._request("GET", path).content

    def upload(self, path, table, **options):
        job = self.call("POST", path, options)
        assert requests.post(
            job["upload"]["url"], job["upload"]["fields"], files={"file": table.to_csv(index=False)}
        ).ok
        return self.ended(job)

    def ended(self, job):
        _, job = self.team.ended(job["id"])
        assert job["status"] == "succeeded", job["error"]
        return job

    def restart(self):
        """As when Lambda starts the function afresh: nothing is left in memory."""
        sys.modules.pop("functions.classify.handler")


def test_one_rule_holds_through_files_downloads_retraining_promotion_rollback_and_a_restart(team):
    deleted = follow_one_rule(Stack(team))
    assert [key for key in team.stored() if key.startswith(tuple(f"jobs/{id_}" for id_ in deleted))] == []
