import json
from pathlib import Path

import pytest

import rowcast
from rowcast.model.archive import FORMAT

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_model_file_of_every_format_opens_whole_and_answers_as_it_did(number):
    model = rowcast.load(STORED / f"model-{number}.rowcast")
    then = json.loads((STORED / f"model-{number}.json").read_text())
    assert model.report.headline == then["headline"]
    for answer, expected in zip(model.classify(then["rows"]).records(), then["predictions"], strict=True):
        assert answer["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-4)
        assert (answer["label"], answer["flag"]) == (expected["label"], expected["flag"])
