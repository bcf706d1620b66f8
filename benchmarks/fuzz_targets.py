"""The inputs that the fuzzer corrupts, each with what a user would do with it."""

import gzip
import json
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import NamedTuple

import rowcast
from benchmarks import generated
from rowcast.preparing.steps import prepare
from rowcast.service.running.jobs import UNEXPECTED
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from tests.local.server import upload
from tests.model.workbooks import report
from tests.months import month
from tests.related.shop import shop
from tests.samples import customers, saved
from tests.service.bench import Bench

_QUICK = {"model": "naive_bayes", "text_model": "none"}


class Target(NamedTuple):
    name: str
    data: bytes
    use: Callable[[bytes], object]  # It may raise an InputError, and nothing else.


def _file(folder: Path, name: str, data: bytes, use: Callable[[Path], object]) -> Target:
    def written_and_used(content: bytes) -> None:
        (folder / "file").write_bytes(content)
        use(folder / "file")

    return Target(name, data, written_and_used)


def tables(folder: Path) -> Iterator[Target]:
    file, table, (buyers, orders) = partial(_file, folder), generated.table(60, 8, words=4), shop(40)
    model, text = rowcast.train(table, **_QUICK), table.to_csv(index=False).encode()

    def score_and_prepare(path: Path) -> None:
        model.classify_file(path, folder / "scored.csv")
        prepare(read_table(path), Settings())

    yield file("csv", text, score_and_prepare)
    yield file("gzip", gzip.compress(text, mtime=0), score_and_prepare)
    yield file("xlsx", generated.workbook(rows=table), score_and_prepare)
    yield file("parquet", table.to_parquet(), score_and_prepare)
    yield file("SQLite", generated.database(rows=table), score_and_prepare)

    for_workbook = rowcast.train(customers(), **_QUICK)

    def score_workbook(path: Path) -> None:
        summary = for_workbook.classify_file(path, folder / "scored.xlsx")
        try:
            assert len(for_workbook.predict(folder / "scored.xlsx")) == summary.rows
        except rowcast.InputError as error:
            raise AssertionError(f"The result cannot be read. {error}") from error

    report(folder / "report.xlsx")
    yield file("scored workbook", (folder / "report.xlsx").read_bytes(), score_workbook)

    earlier = saved(folder, generated.table(60, 8, words=4, seed=1), "earlier.csv")
    yield file("added file", text, lambda path: rowcast.train([earlier, path], **_QUICK))

    def with_orders(path: Path) -> None:
        rowcast.train(buyers, related=[path], **_QUICK).predict(buyers, related=[path])

    def with_sheets(path: Path) -> None:
        rowcast.train(path, sheet="buyers", related=["orders"], **_QUICK).predict(path, related=["orders"])

    yield file("related file", orders.to_csv(index=False).encode(), with_orders)
    yield file("related sheets", generated.workbook(buyers=buyers, orders=orders), with_sheets)


def models(folder: Path) -> Iterator[Target]:
    buyers, orders = shop(60)
    for kind, table, settings, asked in (
        ("classes", generated.table(100, 8), {"cost": 1, "gain": 2, "audit": "kind 3"}, {"what_if": True}),
        ("amounts", generated.amounts(100), {}, {}),
        ("text", generated.table(100, 6, classes=3, words=8), {}, {}),
        ("related tables", buyers, {"related": {"orders": orders}}, {"related": {"orders": orders}}),
    ):
        rows = saved(folder, table[:40], "rows.csv")

        def use(path: Path, rows: Path = rows, asked: dict = asked) -> None:
            model = rowcast.load(path)
            model.classify_file(rows, folder / "scored.csv", reasons=True, **asked)
            model.save_report(folder / "report.html")

        model = rowcast.train(table, text_model="none", **settings)
        yield _file(folder, f"model of {kind}", model.to_bytes(), use)


def requests(folder: Path) -> Iterator[Target]:
    """To the whole service in this process. A refusal is a status of 4xx, and the model must be readable afterwards."""
    bench, known, (buyers, orders) = Bench(folder / "served"), month(1, 200), shop(60)
    bench.train(known, "classes.csv", model="naive_bayes")
    bench.train(known.drop(columns="left"), "amounts.csv")
    sheets = {"sheet": "buyers", "related_sheets": True}
    bench.train(generated.workbook(buyers=buyers, orders=orders), "shop.xlsx", model="naive_bayes", **sheets)

    def check(model: str, refusal: str | None) -> None:
        for route in ("health", "report"):
            bench.client.get(f"/v1/models/{model}/{route}").raise_for_status()
        if refusal:
            raise rowcast.InputError(refusal)

    def request(method: str, model: str, route: str, **body: object) -> Target:
        def send(data: bytes) -> None:
            headers = {"Content-Type": "application/json"}
            answer = bench.client.request(method, f"/v1/models/{model}/{route}", content=data, headers=headers)
            assert answer.status_code < 500, answer.text
            check(model, answer.json()["message"] if answer.is_error else None)

        return Target(f"{method} {route}, for {model}", json.dumps(body).encode(), send)

    new, terms = month(2, 40), {"cost": 1, "gain": 4, "success_rate": 0.9, "review_below": 0.8}
    rows, ids = new[:2].to_dict("records"), new.customer_id[:2].tolist()
    for model, target in (("classes", "left"), ("amounts", "balance")):
        bench.run(
            upload(
                bench.client, new.drop(columns=target), "new.csv", f"/v1/models/{model}/files", id_column="customer_id"
            )
        )
        yield request("POST", model, "classify", rows=rows, ids=ids, date="2025-03-01", reasons=True)
        told = [
            {"id": row["customer_id"], "outcome": row[target], "acted": False, "date": "2025-04-01"} for row in rows
        ]
        yield request("POST", model, "outcomes", outcomes=told)

        def send_outcomes(data: bytes, model: str = model) -> None:
            job = bench.run(upload(bench.client, data, "outcomes.csv", f"/v1/models/{model}/outcomes/files"))
            assert job["error"] != UNEXPECTED, job["error"]
            check(model, job["error"])

        outcomes = new[["customer_id", target]].assign(acted="no", date=date.today())
        yield Target(f"file of outcomes, for {model}", outcomes.to_csv(index=False).encode(), send_outcomes)
    deciding = request("POST", "classes", "classify", rows=rows, top=1, what_if=True, fixed=["age"], **terms)
    yield deciding._replace(name="POST classify, with a decision")
    yield request("POST", "classes", "rule/preview", cutoff=0.3, version=1, **terms)
    yield request("PUT", "classes", "rule", **terms)
    related = {"orders": orders[:3].astype(str).to_dict("records")}
    yield request("POST", "shop", "classify", rows=buyers[:2].astype(str).to_dict("records"), related=related)
