import pickle

import numpy as np

from benchmarks.search import NOISE, hidden_in_noise
from rowcast.training.selection.fitness import PRICE
from rowcast.training.selection.partitions import Verdict, merge_verdicts, search_partition


def kept(x, y, owners=None, partitions=1):
    owners = np.arange(x.shape[1]) if owners is None else owners
    fields = int(owners.max()) + 1
    verdicts = [
        search_partition(
            x[part::partitions].astype(np.float32), y[part::partitions].astype(int), owners[:, None], fields, part
        )
        for part in range(partitions)
    ]
    return set(np.flatnonzero(merge_verdicts(pickle.loads(pickle.dumps(verdicts)), fields)).tolist())


def test_twenty_real_columns_are_found_among_480_of_noise():
    table, real = hidden_in_noise(6000, seed=7)
    found = set(table.columns[list(kept(table.iloc[:, :-1].to_numpy(), table["label"].to_numpy() == "yes", None, 2))])
    assert real <= found
    assert len(found - real) <= 0.1 * NOISE


def test_columns_that_matter_only_together_are_kept():
    x = np.random.default_rng(0).normal(size=(600, 20))
    found = kept(x, x[:, 3] * x[:, 11] > 0)
    assert {3, 11} <= found and len(found) <= 4


def test_one_of_two_copies_is_kept():
    x = np.random.default_rng(0).normal(size=(500, 6))
    x[:, 1] = x[:, 0]
    assert len(kept(x, x[:, 0] > 0) & {0, 1}) == 1


def test_columns_of_one_field_go_together_and_many_classes_work():
    random = np.random.default_rng(0)
    y = random.integers(0, 20, 800)
    x = np.hstack([random.normal(size=(800, 4)), np.equal.outer(y % 5, np.arange(5))])
    assert kept(x, y, np.array([0, 1, 2, 3, 4, 4, 4, 4, 4])) == {4}


def test_partition_that_cannot_judge_has_no_say():
    x = np.ones((100, 2), dtype=np.float32)
    assert search_partition(x, np.zeros(100, dtype=int), np.arange(2), 2, 0) is None
    assert search_partition(x[:10], np.arange(10) % 2, np.arange(2), 2, 0) is None
    assert merge_verdicts([None], 2).all()


def test_reduce_adds_up_the_gains():
    gains = PRICE * np.array([[0.7, 1.5, 9], [0.7, -1, -1]])
    assert merge_verdicts([None, *(Verdict(row > PRICE, row) for row in gains)], 3).tolist() == [True, False, True]
