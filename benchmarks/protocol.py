"""The split and the scores that every system is measured by. Imports nothing of Rowcast, so peers can use it."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

SMALLEST_PROBABILITY = 1e-6


def tables_in(folder: Path) -> dict[str, Path]:
    return {path.name.split(".")[0]: path for path in sorted(folder.glob("*.csv*"))}


def load(path: Path) -> tuple[pd.DataFrame, str]:
    """The table, with its last column as text, and that column's name."""
    table = pd.read_csv(path, low_memory=False)
    label = table.columns[-1]
    table[label] = pd.read_csv(path, usecols=[label], dtype=str, keep_default_na=False)[label]
    return table, label


def split(path: Path) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    table, label = load(path)
    train, test = train_test_split(table, test_size=0.3, stratify=table[label], random_state=0)
    return train, test, label


def scores(probabilities: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    """Log loss and accuracy, from one column of probabilities a class."""
    position = probabilities.columns.get_indexer(pd.Index(truth))
    matrix = probabilities.to_numpy(dtype=float)
    given = np.where(position >= 0, matrix[np.arange(len(truth)), position], 0)
    return {
        "log_loss": float(-np.log(np.clip(given, SMALLEST_PROBABILITY, 1)).mean()),
        "accuracy": float((matrix.argmax(axis=1) == position).mean()),
    }


def median_seconds(call: Callable[[], object], repeats: int) -> float:
    """The median time of a call, after one call to warm it."""
    call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def prediction_seconds(predict: Callable[[pd.DataFrame], object], rows: pd.DataFrame) -> dict[str, float]:
    return {
        "row_seconds": median_seconds(lambda: predict(rows.iloc[:1]), 11),
        "batch_seconds": median_seconds(lambda: predict(rows), 3),
    }


@contextmanager
def timing(module: ModuleType, name: str) -> Iterator[list[float]]:
    """The seconds of each call to a module's function while the block runs."""
    function, seconds = getattr(module, name), []

    def timed(*arguments: object, **options: object) -> object:
        start = time.perf_counter()
        result = function(*arguments, **options)
        seconds.append(time.perf_counter() - start)
        return result

    with mock.patch.object(module, name, timed):
        yield seconds
