"""A home that an earlier Rowcast wrote, which every later one must open."""

import json
import shutil

import pytest

from rowcast.model.model import Model
from tests.service.bench import ROW, Bench
from tests.stored.home_maker import HOME


def test_the_stored_home_opens_whole(home):
    expected = json.loads(HOME.with_suffix(".json").read_text())
    shutil.copytree(HOME, home)
    bench = Bench(home)

    def get(path):
        return bench.client.get(f"/v1/{path}").raise_for_status()

    jobs = [get(f"jobs/{job['id']}").json() for job in get("jobs").json()["jobs"]]
    assert [job["status"] for job in jobs] == ["queued", "failed", "succeeded", "succeeded", "succeeded"]
    assert [get(f"jobs/{job['id']}/preview").json()["rows"] for job in jobs if job["has_preview"]] == [60, 60]
    assert len(get(f"jobs/{expected['scored']}/result").text.splitlines()) == 6
    assert [run["kind"] for run in get("history").json()["runs"]] == ["auto", "classic"]
    (model,) = get("models").json()["models"]
    assert (model["current"]["number"], model["current"]["cutoff"], model["waiting"]) == (1, 0.25, [2])

    bench.client.headers["Authorization"] = f"Bearer {expected['key']}"
    answers = [bench.classify(version=version).json()["predictions"][0] for version in (1, 2)]
    del bench.client.headers["Authorization"]
    for version, (answer, earlier) in enumerate(zip(answers, expected["answers"], strict=True), 1):
        assert answer["probabilities"] == pytest.approx(earlier["predictions"][0]["probabilities"], abs=1e-5)
        downloaded = Model.from_bytes(get(f"models/customers/download?version={version}").content)
        assert downloaded.predict(ROW) == [answer["label"]]
        assert get(f"models/customers/versions/{version}").json()["report"]["target"] == "churned"
        assert len(get(f"models/customers/form?version={version}").json()["fields"]) == len(downloaded.inputs)

    assert bench.run(expected["queued"])["version"] == 3
