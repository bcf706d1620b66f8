"""In this process, whose imports are done."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import rowcast
from benchmarks.speed import COSTS, LISTED, Steps
from benchmarks.speed.inputs import AUDITED, Inputs
from rowcast.history.profiles import EVERY_RUN
from rowcast.history.store import LocalHistory


def steps(given: Inputs) -> Steps:
    models: list[rowcast.Model] = []
    out = given.folder / "out.csv"

    def train(table: Path | list[Path], **settings: object) -> Callable[[], object]:
        return lambda: models.append(rowcast.train(table, **settings))

    rowcast.RowcastClassifier().fit([[1], [2], [3]] * 3, [0, 1, 1] * 3)
    yield "scan", partial(rowcast.scan, given.table)
    yield "suggest", partial(rowcast.suggest, given.table)
    yield "train", train(given.table)
    [model] = models
    yield "one row", partial(model.predict, given.records)
    yield "one row with reasons", partial(model.classify, given.records, reasons=True)
    yield "costs", lambda: model.with_rule(**COSTS).report.decision
    yield "report to hand over", partial(model.save_report, out.with_suffix(".html"))
    yield "file", partial(model.classify_file, given.new, out)
    yield "file with reasons", partial(model.classify_file, given.new, out, reasons=True)
    yield "file with what-ifs", partial(model.classify_file, given.new, out, what_if=True, **COSTS)
    yield "top of a file", partial(model.classify_file, given.new, out, top=LISTED)
    yield "workbook", partial(model.classify_file, given.workbook, out.with_suffix(".xlsx"))
    yield "SQLite file", partial(model.classify_file, given.database, out)
    yield "outcomes", partial(model.classify_file, given.later, out)
    yield "train and held-out file", train(given.table, held_out=out)
    yield "train on two files", train([given.table, given.later])
    yield "train with weights and audit", train(given.weighted, weight="cases", audit=AUDITED)
    yield "compare", partial(rowcast.compare, model, models[-1], given.later)
    for kind, table, more in (
        ("texts", given.texts, {}),
        ("related tables", given.buyers, {"related": [given.orders]}),
        ("amounts", given.amounts, {}),
        ("500 columns", given.wide, {}),
        ("50 classes", given.classes, {}),
    ):
        yield f"{kind}: train", train(table, **more)
        yield f"{kind}: file", partial(models[-1].classify_file, table, out, **more)
    yield "history", lambda: LocalHistory().runs(EVERY_RUN, 20)
