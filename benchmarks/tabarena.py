"""The outer folds and the options that the benchmarks on TabArena's tables share."""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

_FOLDS = 3
_REPEATED_UNDER = 2500


def outer_folds(table: pd.DataFrame, classes: pd.Series | None = None) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Stratified where there are classes."""
    splitter = KFold if classes is None else StratifiedKFold
    for seed in range(2 if len(table) < _REPEATED_UNDER else 1):
        with warnings.catch_warnings(action="ignore"):  # Some classes have fewer rows than there are folds.
            folds = list(splitter(_FOLDS, shuffle=True, random_state=seed).split(table, classes))
        yield from ((table.iloc[train], table.iloc[test]) for train, test in folds)


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("tables", type=Path)
    options.add_argument("--only", nargs="+", metavar="TABLE", help="by default, all")
    options.add_argument("--folds", type=int, help="only the first so many; by default, all")
    options.add_argument("--budget", type=float, help="seconds")
    return options
