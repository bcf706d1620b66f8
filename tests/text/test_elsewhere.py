"""Text with the other methods and back ends."""

import pickle

import numpy as np
import pytest

import rowcast
from rowcast.history.store import NoHistory
from rowcast.mapreduce.cluster import InProcess
from rowcast.mapreduce.job import Sizes
from rowcast.mapreduce.training import train_by_partition
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from tests.text.tickets import SYNONYMS, tickets

NEW = tickets(90, 1, SYNONYMS).assign(age=1)


@pytest.mark.parametrize("columns", [["text"], ["text", "age"]])
def test_partitions_share_the_encoder(tiny_encoder, columns):
    table = tickets(600, 0, SYNONYMS).assign(age=np.random.default_rng(0).integers(0, 9, 600))[[*columns, "queue"]]
    sizes, settings = Sizes(400, 150, 250, 2), Settings(text_model=tiny_encoder)
    model = train_by_partition(lambda: InProcess(read_table(table), 200), settings, NoHistory(), sizes=sizes).model
    assert "2 partitions" in model.report.validation
    assert np.mean(pickle.loads(pickle.dumps(model)).predict(NEW) == NEW.queue) > 0.95


def test_the_deep_method_reads_the_text_scores(tiny_encoder):
    pytest.importorskip("torch")
    model = rowcast.train(tickets(200, 0, SYNONYMS), method="deep", budget=8, text_model=tiny_encoder)
    assert np.mean(model.predict(NEW) == NEW.queue) > 0.9
