"""Feature selection on one machine: partition the rows, map, reduce, and check the result."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from rowcast.features.encoding import Encoding
from rowcast.learners.base import Fold
from rowcast.model.report import ExcludedColumn, SelectionSummary
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Examples
from rowcast.settings import Settings
from rowcast.tables.columns import Floats, Integers, Mask
from rowcast.training.fitting.features import auto_encoding
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.fitting.parts import for_training, split
from rowcast.training.selection.partitions import LEAST_ROWS, Verdict, merge_verdicts, search_partition
from rowcast.training.structure import Structure

DROPPED = "feature selection found that the other columns do as well without it"
_PARTITION_ROWS, _MOST_PARTITIONS = 5000, 4
_CHECK_ROWS, _CHECK_TREES = 2500, 40


@dataclass(frozen=True)
class Selection:
    inputs: list[int]  # Those that were kept.
    dropped: list[ExcludedColumn]
    summary: SelectionSummary
    late: bool  # The time ran out, so all were kept.
    seen: Integers | None = None  # The groups whose rows the choice was made on. They must not be scored.


def free_inputs(examples: Examples, structure: Structure | None) -> list[int]:
    """An image or a sequence is kept whole."""
    return [index for index, field in enumerate(examples.fields) if not structure or field.name not in structure.names]


def select(examples: Examples, structure: Structure | None, settings: Settings, deadline: float) -> Selection | None:
    """Reads the training part only. None if it has too few rows, or too few columns outside the structure."""
    free, seed = free_inputs(examples, structure), settings.seed
    rows = split(examples, seed).training
    if len(free) < 2 or len(rows) < LEAST_ROWS:
        return None
    rows = rows[sample_rows(examples.strata[rows], _PARTITION_ROWS * _MOST_PARTITIONS, seed)]
    sample = examples.only(free).take(rows)
    fold, encoding = for_training(sample, auto_encoding(sample), seed)
    count = max(1, round(len(rows) / _PARTITION_ROWS))

    def search(index: int) -> Verdict | None:
        part = slice(index * len(rows) // count, (index + 1) * len(rows) // count)
        seconds = deadline - time.monotonic()
        x, y, weights = fold.x[part], fold.y[part], fold.weights[part]
        return search_partition(x, y, encoding.inputs, len(free), seed + index, seconds, weights)

    with ThreadPoolExecutor(cores()) as pool:
        verdicts = list(pool.map(search, range(count)))
    selection = concluded(examples, free, verdicts, len(rows), fold, encoding, settings, deadline)
    return replace(selection, seen=np.unique(sample.groups))


def concluded(
    examples: Examples,
    free: Sequence[int],
    verdicts: Sequence[Verdict | None],
    rows: int,
    fold: Fold,
    encoding: Encoding,
    settings: Settings,
    deadline: float,
) -> Selection:
    """From the partitions' verdicts on so many rows. `fold` has some of them, with the `free` inputs encoded."""
    kept, late = merge_verdicts(verdicts, len(free)), time.monotonic() > deadline
    if not kept.all() and (late or loses_something(fold, encoding.columns_of(kept), bool(settings.select_features))):
        kept[:] = True
    dropped = np.array(free)[~kept].tolist()
    return Selection(
        inputs=sorted(set(range(len(examples.fields))) - set(dropped)),
        dropped=[ExcludedColumn(name=examples.fields[index].name, reason=DROPPED) for index in dropped],
        summary=SelectionSummary(considered=len(free), kept=int(kept.sum()), rows=rows, partitions=len(verdicts)),
        late=late,
    )


def loses_something(fold: Fold, kept: Mask, asked: bool = True) -> bool:
    """Whether trees do worse with only the `kept` columns of the matrix, so others hold what ridge cannot see.

    A user who `asked` for fewer columns gets them unless the loss is beyond doubt. Otherwise any loss counts.
    """
    from sklearn.ensemble import ExtraTreesClassifier

    x, y = fold.x[:_CHECK_ROWS], fold.y[:_CHECK_ROWS]
    tried = max(3, round(len(kept) ** 0.5))  # At each split. Alike for both, or few columns would grow weaker trees.

    def errors(columns: Mask) -> Floats:
        """Each row's Brier score, from the trees that did not draw it. They ignore weights, or all would draw some."""
        forest = ExtraTreesClassifier(
            _CHECK_TREES,
            min_samples_leaf=3,
            max_features=min(tried, int(columns.sum())),
            bootstrap=True,
            oob_score=lambda *_: 0,
            random_state=fold.seed,
        ).fit(x[:, columns], y)
        return np.asarray(np.square(forest.oob_decision_function_ - np.equal.outer(y, forest.classes_)).sum(axis=1))

    with ThreadPoolExecutor(cores()) as pool:
        with_kept, with_all = pool.map(errors, [kept, np.ones_like(kept)])
    harm = (with_kept - with_all) * fold.weights[:_CHECK_ROWS]
    return bool(harm.mean() > 2 * asked * harm.std() / np.sqrt(len(harm)))
