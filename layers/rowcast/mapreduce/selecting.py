"""Feature selection across partitions, with the map and the reduce that one machine uses."""

import time
from collections.abc import Iterable, Sequence
from functools import partial

from rowcast.features.encoding import Encoding
from rowcast.mapreduce.cluster import Shuffled
from rowcast.mapreduce.members import Gather
from rowcast.mapreduce.partitioning import Rows
from rowcast.preparing.examples import Examples
from rowcast.settings import Settings
from rowcast.training.fitting.features import auto_encoding
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.fitting.parts import for_training
from rowcast.training.resources import one_thread_each
from rowcast.training.selection.choosing import Selection, concluded, free_inputs
from rowcast.training.selection.partitions import LEAST_ROWS, Verdict, search_partition
from rowcast.training.structure import Structure

_SEARCHED_ROWS = 20_000  # Of each partition.


def search(
    gather: Gather,
    encoding: Encoding,
    free: Sequence[int],
    seed: int,
    seconds: float,
    partition: int,
    pieces: Iterable[Rows],
) -> tuple[Verdict | None, int]:
    """A partition's verdict on the `free` inputs, and the rows that it rests on."""
    examples = gather(pieces)[0].only(free)
    with one_thread_each():
        fold, _ = for_training(examples.take(sample_rows(examples.strata, _SEARCHED_ROWS, seed)), encoding, seed)
        verdict = search_partition(fold.x, fold.y, encoding.inputs, len(free), seed + partition, seconds, fold.weights)
    return verdict, len(fold.y)


def select_by_partition(
    shuffled: Shuffled,
    partitions: Sequence[int],
    gather: Gather,
    waves: int,
    sample: Examples,
    structure: Structure | None,
    settings: Settings,
    deadline: float,
) -> Selection | None:
    """`sample` holds no held-out row, and neither does a partition."""
    free = free_inputs(sample, structure)
    if len(free) < 2 or sample.rows < LEAST_ROWS:
        return None
    fold, encoding = for_training(sample.only(free), auto_encoding(sample.only(free)), settings.seed)
    task = partial(search, gather, encoding, free, settings.seed, (deadline - time.monotonic()) / waves)
    verdicts, rows = zip(*shuffled.map(task, partitions), strict=True)
    return concluded(sample, free, verdicts, sum(rows), fold, encoding, settings, deadline)
