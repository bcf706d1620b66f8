import numpy as np

from rowcast.history.store import NoHistory
from rowcast.history.suggestions import from_history
from rowcast.service.resources import Capacity, Estimate, place
from rowcast.settings import Settings
from rowcast.training.pipeline import load_examples
from tests.samples import noise


def test_a_table_of_long_texts_is_promised_more_time_and_a_larger_machine():
    words = np.random.default_rng(0).choice(["late", "parcel", "refund", "broken", "thanks"], (100, 1500))
    prepared = load_examples(noise(100).assign(x0=list(map(" ".join, words))), Settings(independent_rows=True))
    long = prepared.traits.model_copy(update={"rows": 20_000})

    def placed(traits):
        auto = from_history("", traits, Settings(), NoHistory(), prepared.identity, 2).auto
        return place(Estimate(seconds=auto.expected_seconds, memory_mb=auto.expected_memory_mb), Capacity()).place

    assert 9000 < long.text.characters < 11_000
    assert (placed(long), placed(long.model_copy(update={"text": None}))) == ("fargate", "lambda")
