"""The two passes over the table, in this process."""

import numpy as np
import pandas as pd
import pytest

from rowcast.columns.inference import kind_of
from rowcast.mapreduce.cluster import InProcess
from rowcast.mapreduce.partitioning import HELD_OUT, Partitioner, Rows, gather_held_out, training_examples
from rowcast.mapreduce.sampling import scan, take_sample
from rowcast.settings import Settings
from rowcast.tables.reading import read_table, stream_file
from rowcast.tables.scanner import sample_size, scan_table
from rowcast.tables.table import Table
from tests.samples import customers, noise, saved


def dealt(frame, partition_rows=2000, most=32, **settings):
    """The partitioner, the held-out examples, and each partition's."""
    cluster = InProcess(read_table(frame), 1700)
    partitioner = Partitioner.of(take_sample(cluster, Settings(**settings), 1000), 0, 600, partition_rows, most)
    shuffled = cluster.shuffle(partitioner.assign, partitioner.partitions + 1)
    [(held, _)] = shuffled.map(gather_held_out, [HELD_OUT])
    parts = shuffled.map(
        lambda _, pieces: training_examples(partitioner.reader, held.links, pieces)[0],
        range(1, partitioner.partitions + 1),
    )
    return partitioner, partitioner.reader.examples(held), parts


def seen(name, *examples):
    index = [field.name for field in examples[0].fields].index(name)
    return np.concatenate([one.values[index].array for one in examples])


def test_scan_agrees_with_one_machine():
    table = read_table(customers(20_000))
    found = scan(InProcess(table, 3000))
    assert found == scan_table(table, kind_of)
    assert found.sampled_rows == sample_size(20_000)


def test_a_blank_margin_is_no_column(tmp_path):
    path = saved(tmp_path, "".join(f",{line}\n" for line in customers().to_csv(index=False).splitlines()))
    assert scan(InProcess(Table.joined(list(stream_file(path))))) == scan_table(read_table(path), kind_of)


def test_sample_is_bounded_but_counts_every_label():
    frame = noise(20_000).sort_values("label", ignore_index=True)
    frame.loc[[7, 19_000], "label"] = "rare"
    frame.loc[100:102, "label"] = ""
    frame.loc[15_000, "label"] = " YES "
    sample = take_sample(InProcess(read_table(frame), 3000), Settings(), 1000)
    target, counts = sample.prepared.examples.target, frame.label.value_counts()
    assert sample.table.rows < 1200
    assert dict(zip(target.categories, target.counts, strict=True)) == {
        "no": counts["no"],
        "rare": 2,
        "yes": counts["yes"] + 1,
    }
    assert [(rows.reason, rows.count) for rows in sample.prepared.left_out] == [('no value in "label"', 3)]


def test_one_negative_amount_outside_the_sample_counts():
    table = noise(8000).assign(x0=lambda rows: rows.x0.abs().where(rows.index != 7777, -1))
    sample = take_sample(InProcess(read_table(table), 3000), Settings(target="x0"), 100)
    assert 7777 not in sample.positions
    assert (sample.rows, sample.prepared.examples.task.scale.never_negative) == (8000, False)


def test_partitions_of_a_file_sorted_by_label_are_alike_and_have_every_row_once():
    frame = noise(10_000).assign(x0=np.random.default_rng(0).random(10_000)).sort_values("label")
    _, held, parts = dealt(frame)
    assert len(parts) == 5
    assert sorted(seen("x0", held, *parts)) == sorted(frame.x0)
    assert all(abs(one.y.mean() - 0.5) < 0.07 for one in [held, *parts])
    assert all(1700 < one.rows <= 2050 for one in parts)


def test_rows_past_the_most_partitions_do_not_enlarge_them():
    _, _, parts = dealt(noise(10_000), partition_rows=1000, most=3)
    assert [round(one.rows, -3) for one in parts] == [1000] * 3


@pytest.mark.parametrize(
    ("customer_rows", "name", "settings", "scattered"),
    [(5, "customer_id", {}, False), (2, "customer_id", {}, True), (800, "site", {"group": "site"}, True)],
)
def test_no_key_is_both_held_out_and_trained_on(customer_rows, name, settings, scattered):
    keys = np.arange(20_000) // customer_rows
    keys = np.random.default_rng(0).permutation(keys) if scattered else keys
    frame = noise(20_000).assign(x0=keys + np.random.default_rng(1).uniform(0.1, 0.9, 20_000))
    frame.insert(0, name, [f"c{key}" for key in keys])
    _, held, parts = dealt(frame, **settings)
    assert 300 < held.rows < 900
    assert not set(seen("x0", held) // 1) & set(seen("x0", *parts) // 1)
    assert max(one.rows for one in parts) < 2200


@pytest.mark.parametrize("with_keys", [False, True])
def test_no_held_out_row_has_a_twin_in_training(with_keys):
    once = noise(5000).assign(x0=np.random.default_rng(0).random(5000))
    frame = pd.concat([once, once.sample(frac=1, random_state=0)], ignore_index=True)
    if with_keys:
        frame.insert(0, "customer", [f"c{row // 4}" for row in range(len(frame))])
    _, held, parts = dealt(frame, **({"group": "customer"} if with_keys else {}))
    assert held.rows > 300
    assert not set(seen("x0", held)) & set(seen("x0", *parts))


def test_rows_that_coincide_by_chance_are_held_out_one_by_one():
    frame = noise(10_000)
    frame[["x0", "x1", "x2"]] = (frame[["x0", "x1", "x2"]] > 0).astype(int)
    _, held, parts = dealt(frame)
    assert len(np.unique(held.groups)) == held.rows > 300
    assert held.rows + sum(one.rows for one in parts) == 10_000


def test_a_rare_class_reaches_every_partition():
    frame = noise(10_000)
    frame.loc[:3, "label"] = "rare"
    partitioner, _, parts = dealt(frame)
    rare = partitioner.reader.task.target.categories.index("rare")
    assert [int(np.sum(one.y == rare)) for one in parts] == [4] * 5


def test_the_order_in_which_pieces_arrive_changes_nothing():
    cluster = InProcess(read_table(customers(3000)), 500)
    partitioner = Partitioner.of(take_sample(cluster, Settings(), 1000), 0, 300, 1000, 32)
    pieces = [piece for split in cluster.splits() for partition, piece in partitioner.assign(split) if partition == 1]
    forward, backward = Rows.joined(pieces), Rows.joined(pieces[::-1])
    assert forward.positions.tolist() == backward.positions.tolist() == sorted(forward.positions)


def test_a_key_in_two_spellings_is_held_out_whole():
    keys = np.arange(8000) // 4
    frame = noise(8000).assign(x0=keys + np.random.default_rng(1).uniform(0.1, 0.9, 8000))
    frame.insert(0, "buyer", [f"C-{key:05}" if row % 2 else f"c{key}" for row, key in enumerate(keys)])
    _, held, parts = dealt(frame, group="buyer")
    assert not set(seen("x0", held) // 1) & set(seen("x0", *parts) // 1)
