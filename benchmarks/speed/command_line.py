"""Each call is a fresh process."""

import subprocess
import sys
from collections.abc import Callable

from benchmarks.speed import COSTS, LISTED, Steps
from benchmarks.speed.inputs import AUDITED, Inputs


def rowcast(*arguments: object) -> Callable[[], object]:
    def call() -> None:
        done = subprocess.run([sys.executable, "-m", "rowcast", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return call


def steps(given: Inputs) -> Steps:
    model, other, out = (given.folder / name for name in ("model", "other", "out.csv"))
    costs = [f"--{name}={value}" for name, value in COSTS.items()]
    yield "scan", rowcast("scan", given.table)
    yield "suggest", rowcast("suggest", given.table)
    yield "train", rowcast("train", given.table, "-o", model)
    yield "one row", rowcast("predict", model, given.row)
    yield "one row with reasons", rowcast("predict", model, given.row, "--reasons")
    yield "costs", rowcast("report", model, *costs)
    yield "report to hand over", rowcast("report", model, "-o", out.with_suffix(".html"))
    yield "file", rowcast("predict", model, given.new, "-o", out)
    yield "file with reasons", rowcast("predict", model, given.new, "--reasons", "-o", out)
    yield "file with what-ifs", rowcast("predict", model, given.new, *costs, "--what-if", "-o", out)
    yield "top of a file", rowcast("predict", model, given.new, "--top", LISTED, "-o", out)
    yield "workbook", rowcast("predict", model, given.workbook, "-o", out.with_suffix(".xlsx"))
    yield "SQLite file", rowcast("predict", model, given.database, "-o", out)
    yield "outcomes", rowcast("predict", model, given.later, "-o", out)
    yield "train and held-out file", rowcast("train", given.table, "--held-out", out, "-o", other)
    yield "train on two files", rowcast("train", given.table, given.later, "-o", other)
    yield (
        "train with weights and audit",
        rowcast("train", given.weighted, "--weight=cases", "--audit", AUDITED, "-o", other),
    )
    yield "compare", rowcast("compare", model, other, given.later)
    for kind, table, more in (
        ("texts", given.texts, []),
        ("related tables", given.buyers, ["--related", given.orders]),
        ("amounts", given.amounts, []),
    ):
        yield f"{kind}: train", rowcast("train", table, *more, "-o", other)
        yield f"{kind}: file", rowcast("predict", other, table, *more, "-o", out)
    yield "history", rowcast("history")
