"""Feature selection across partitions, with the map and the reduce that one machine uses."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from rowcast.features.encoding import Encoding
from rowcast.mapreduce.cluster import Shuffled
from rowcast.mapreduce.dealing import Rows
from rowcast.mapreduce.members import Gather
from rowcast.model.report import SelectionSummary
from rowcast.preparing.examples import Examples
from rowcast.settings import Settings
from rowcast.training.fitting.features import auto_encoding
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.fitting.parts import for_training
from rowcast.training.resources import one_thread_each
from rowcast.training.selection.choosing import loses_something
from rowcast.training.selection.partitions import LEAST_ROWS, Verdict, merge_verdicts, search_partition
from rowcast.training.structure import Structure

_SEARCHED_ROWS = 20_000  # Of each partition.


def search(
    gather: Gather, encoding: Encoding, free: Sequence[int], seed: int, partition: int, pieces: Iterable[Rows]
) -> tuple[Verdict | None, int]:
    """A partition's verdict on the `free` inputs, and the rows that it rests on."""
    examples = gather(pieces)[0].only(free)
    with one_thread_each():
        fold, _ = for_training(examples.take(sample_rows(examples.y, _SEARCHED_ROWS, seed)), encoding, seed)
        return search_partition(fold.x, fold.y, encoding.inputs, len(free), seed + partition), len(fold.y)


def dropped_inputs(
    shuffled: Shuffled,
    partitions: Sequence[int],
    gather: Gather,
    sample: Examples,
    whole: Structure | None,
    settings: Settings,
) -> tuple[list[int], SelectionSummary | None]:
    """`sample` holds no held-out row, and neither does a partition. An image or a sequence is kept whole."""
    free = [index for index, field in enumerate(sample.fields) if not whole or field.name not in whole.names]
    if len(free) < 2 or sample.rows < LEAST_ROWS:
        return [], None
    sample, seed, asked = sample.only(free), settings.seed, bool(settings.select_features)
    encoding = auto_encoding(sample)
    verdicts, rows = zip(*shuffled.map(partial(search, gather, encoding, free, seed), partitions), strict=True)
    kept = merge_verdicts(verdicts, len(free))
    if not kept.all() and loses_something(for_training(sample, encoding, seed)[0], encoding.columns_of(kept), asked):
        kept[:] = True
    summary = SelectionSummary(considered=len(free), kept=int(kept.sum()), rows=sum(rows), partitions=len(partitions))
    return np.array(free)[~kept].tolist(), summary
