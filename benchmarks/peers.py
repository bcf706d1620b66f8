"""Run AutoGluon and FLAML on a folder of tables, in the environment that holds them.

Each result is one JSON file, and a result that exists is not run again.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import protocol


def autogluon(preset: str, train: pd.DataFrame, test: pd.DataFrame, label: str) -> dict[str, Any]:
    import catboost  # noqa: F401  AutoGluon imports its learners inside fit; imports are not timed.
    import fastai.tabular.all  # noqa: F401
    import lightgbm  # noqa: F401
    import xgboost  # noqa: F401
    from autogluon.tabular import TabularPredictor

    rows = test.drop(columns=label)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        predictor = TabularPredictor(label=label, eval_metric="log_loss", path=f"{folder}/model", verbosity=0)
        predictor.fit(train, presets=preset, time_limit=60, dynamic_stacking=False)
        seconds = time.perf_counter() - start
        predictor.persist()
        failures = predictor.model_failures()
        result = {
            "seconds": seconds,
            "models": len(predictor.model_names()),
            "failures": dict(zip(failures["model"], failures["exc_type"], strict=True)) if len(failures) else {},
            **protocol.scores(predictor.predict_proba(rows), test[label]),
        }
        if preset == "medium_quality":
            result |= protocol.prediction_seconds(predictor.predict_proba, rows)
        return result


def flaml(train: pd.DataFrame, test: pd.DataFrame, label: str) -> dict[str, Any]:
    from flaml import AutoML

    # FLAML hands column names to LightGBM, which refuses some punctuation.
    names = {name: f"column{index}" for index, name in enumerate(train.columns) if name != label}
    inputs, rows = (part.drop(columns=label).rename(columns=names) for part in (train, test))
    start = time.perf_counter()
    search = AutoML()
    search.fit(inputs, train[label], task="classification", metric="log_loss", time_budget=30, seed=0, verbose=0)
    seconds = time.perf_counter() - start
    probabilities = pd.DataFrame(search.predict_proba(rows), columns=search.classes_)
    return {"seconds": seconds, **protocol.scores(probabilities, test[label])}


PEERS: dict[str, Callable[[pd.DataFrame, pd.DataFrame, str], dict[str, Any]]] = {
    "autogluon_medium": partial(autogluon, "medium_quality"),
    "autogluon_best": partial(autogluon, "best_quality"),
    "flaml": flaml,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("results", type=Path)
    arguments = parser.parse_args()
    for peer, run in PEERS.items():
        for name, path in protocol.tables_in(arguments.tables).items():
            result = arguments.results / peer / f"{name}.json"
            if not result.exists():
                result.parent.mkdir(parents=True, exist_ok=True)
                result.write_text(json.dumps(run(*protocol.split(path))))
                print(peer, name, result.read_text(), flush=True)


if __name__ == "__main__":
    main()
