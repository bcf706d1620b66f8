import json
from pathlib import Path

import pytest

import rowcast

STORED = Path(__file__).parents[1] / "stored"
WITH_ANSWERS = [path for path in sorted(STORED.glob("model-*.rowcast")) if path.with_suffix(".json").exists()]


def holds(now, then):
    """Whether all that was stored is still there. Later formats may add to it."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, abs=2e-4, rel=1e-5) if isinstance(then, float) else then)


@pytest.mark.parametrize("path", WITH_ANSWERS, ids=lambda path: path.stem)
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_stored_model_opens_whole_and_answers_as_it_did(path, saved_again):
    model, then = rowcast.load(path), json.loads(path.with_suffix(".json").read_text())
    model = rowcast.Model.from_bytes(model.to_bytes()) if saved_again else model
    assert holds(model.report.model_dump(mode="json"), then.get("report") or {"headline": then["headline"]})
    for answer, expected in zip(model.classify(then["rows"], reasons=True).records(), then["predictions"], strict=True):
        unusual = [[one["column"] for one in record.pop("unusual", [])] for record in (answer, expected)]
        assert unusual[0] == unusual[1]
        now, before = ({one["column"]: one for one in record.pop("reasons", [])} for record in (answer, expected))
        assert holds(answer, expected), (answer, expected)
        # Format 1 changed a date without the time between it and another, which gave those two the wrong reasons.
        dates = {"ordered", "shipped", "pickup"}
        assert all(holds(now[name], before[name]) for name in now.keys() & before.keys() - dates)
        assert now.keys() >= before.keys() or (now.keys() | before.keys()) & dates
