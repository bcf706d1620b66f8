"""Seconds for every feature through the CLI, Python and HTTP, on generated tables of several shapes.

The peer is what a programmer would write instead, in a warm process: pandas, and one default LightGBM with no
validation and no report.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import lightgbm
import pandas as pd

import rowcast
from benchmarks import generated
from rowcast.history.profiles import EVERY_RUN
from rowcast.history.store import LocalHistory
from rowcast.model.whole_file import FileClassifier
from tests.local.server import Server, reached, upload

SHAPES = {
    "1,000 rows": {"rows": 1000},
    "10,000 rows": {"rows": 10_000},
    "100,000 rows": {"rows": 100_000},
    "wide (2,000 x 500)": {"rows": 2000, "columns": 500},
    "50 classes (10,000 rows)": {"rows": 10_000, "classes": 50},
    "text (10,000 x 60 words)": {"rows": 10_000, "classes": 4, "words": 60},
}
FEATURES = ("scan", "suggest", "train", "one row", "reasons", "whole file", "lists", "history")
Calls = dict[str, Callable[[], object]]


def command_line(path: Path, row: Path) -> Calls:
    def run(*arguments: object) -> Callable[[], object]:
        command = [sys.executable, "-m", "rowcast", *map(str, arguments)]
        return lambda: subprocess.run(command, check=True, capture_output=True)

    model = path.with_name("model")
    return {
        "scan": run("scan", path),
        "suggest": run("suggest", path),
        "train": run("train", path, "-o", model),
        "one row": run("predict", model, row),
        "reasons": run("predict", model, row, "--reasons"),
        "whole file": run("predict", model, path, "-o", path.with_name("out.csv")),
        "lists": run("--help"),
        "history": run("history"),
    }


def python(path: Path, rows: list[dict[str, object]]) -> Calls:
    models: list[rowcast.Model] = []
    return {
        "scan": lambda: rowcast.scan(path),
        "suggest": lambda: rowcast.suggest(path),
        "train": lambda: models.append(rowcast.train(path)),
        "one row": lambda: models[0].predict(rows),
        "reasons": lambda: models[0].classify(rows, reasons=True),
        "whole file": lambda: FileClassifier(models[0], path).write(io.BytesIO()),
        "history": lambda: LocalHistory().runs(EVERY_RUN, 20),
    }


def http(client: httpx.Client, path: Path, rows: list[dict[str, object]], name: str) -> Calls:
    def job(*until: str, **options: object) -> None:
        found = reached(client, upload(client, path.read_bytes(), f"{name}.csv", **options), *until)
        if found["status"] == "choosing":
            client.post(f"/v1/jobs/{found['id']}/cancel")
        elif found["status"] != "succeeded":
            raise RuntimeError(found["error"])

    def classify(**options: object) -> Callable[[], object]:
        return lambda: client.post(f"/v1/models/{name}/classify", json={"rows": rows, **options}).raise_for_status()

    return {
        "suggest": lambda: job("choosing", choose=True),
        "train": job,
        "one row": classify(),
        "reasons": classify(reasons=True),
        "whole file": lambda: job(route=f"/v1/models/{name}/files"),
        "lists": lambda: client.get("/v1/models").raise_for_status(),
        "history": lambda: client.get("/v1/history").raise_for_status(),
    }


def peer(path: Path) -> Calls:
    model, tables = lightgbm.LGBMClassifier(verbose=-1), []

    def read() -> pd.DataFrame:
        table = pd.read_csv(path)
        return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))

    def train() -> None:
        tables.append(read())
        model.fit(tables[0].iloc[:, :-1], tables[0].label)

    def whole_file() -> None:
        table = read()
        table.join(pd.DataFrame(model.predict_proba(table.iloc[:, :-1]))).to_csv(io.StringIO())

    return {
        "scan": lambda: pd.read_csv(path).describe(include="all"),
        "train": train,
        "one row": lambda: model.predict_proba(tables[0].iloc[:1, :-1]),
        "reasons": lambda: model.predict(tables[0].iloc[:1, :-1], pred_contrib=True),
        "whole file": whole_file,
    }


def seconds(feature: str, call: Callable[[], object] | None) -> str:
    """Quick features are run twice, and the second, warm run counts."""
    if call is None:
        return "-"
    for _ in range(1 + (feature in ("one row", "reasons", "lists", "history"))):
        start = time.perf_counter()
        call()
        taken = time.perf_counter() - start
    return f"{taken:.2g}" if taken < 1 else f"{taken:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", help="run only the shapes whose name starts so")
    only = tuple(parser.parse_args().only or [""])
    print("| table | through |", " | ".join(FEATURES), "|\n" + "| --- " * (len(FEATURES) + 2) + "|")
    with tempfile.TemporaryDirectory() as name, Server(Path(name) / "served") as server, server.client() as client:
        path, row = Path(name) / "table.csv", Path(name) / "row.csv"
        reached(client, upload(client, generated.table(100, 6)))  # Until the worker is warm.
        rowcast.RowcastClassifier().fit([[1], [2], [3]] * 3, [0, 1, 1] * 3)
        for index, (shape, sizes) in enumerate(one for one in SHAPES.items() if one[0].startswith(only)):
            table = generated.table(**sizes).rename(columns={"day": f"day {index}"})  # Unlike any earlier table.
            table.to_csv(path, index=False)
            table[:1].to_csv(row, index=False)
            rows = table[:1].to_dict("records")
            ways = {"CLI": command_line(path, row), "Python": python(path, rows)}
            for way, calls in (ways | {"HTTP": http(client, path, rows, f"t{index}"), "peer": peer(path)}).items():
                os.environ["ROWCAST_HOME"] = str(Path(name) / way)
                figures = [seconds(feature, calls.get(feature)) for feature in FEATURES]
                print(f"| {shape if way == 'CLI' else ''} | {way} |", " | ".join(figures), "|", flush=True)


if __name__ == "__main__":
    main()
