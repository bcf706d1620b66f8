"""Over HTTP, against `rowcast serve`. A job's time runs from its request, through the upload, to its end."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from benchmarks import generated
from benchmarks.jobs import succeeded, upload_files
from benchmarks.speed import COSTS, LISTED, Steps
from benchmarks.speed.inputs import AUDITED, Inputs
from tests.local.server import Server, reached, upload

MODEL = "/v1/models/table"


@contextmanager
def warm_server(home: Path) -> Iterator[Server]:
    with Server(home) as server:
        with server.client() as client:
            succeeded(client, upload(client, generated.table(100, 6)))
        yield server


def steps(given: Inputs) -> Steps:
    with warm_server(given.folder / "served") as server, server.client() as client:
        yield from _steps(given, client)


def _steps(given: Inputs, client: httpx.Client) -> Steps:
    def request(method: str, route: str, **body: object) -> Callable[[], httpx.Response]:
        return lambda: client.request(method, route, json=body or None).raise_for_status()

    def job(path: Path, route: str = "/v1/jobs", related: Sequence[Path] = (), **options: object) -> Callable[[], dict]:
        return lambda: succeeded(client, upload_files(client, route, path, related, **options))

    def suggest() -> None:
        waiting = reached(client, upload_files(client, "/v1/jobs", given.table, name="asked", choose=True), "choosing")
        client.post(f"/v1/jobs/{waiting['id']}/cancel").raise_for_status()

    def held_out() -> None:
        trained = client.get(MODEL).json()["current"]["job"]
        succeeded(client, client.post(f"/v1/jobs/{trained}/held-out", json={}).json()["id"])

    scoring = partial(job, route=f"{MODEL}/files")
    yield "suggest", suggest
    yield "train", job(given.table)
    yield "one row", request("POST", f"{MODEL}/classify", rows=given.records)
    yield "one row with reasons", request("POST", f"{MODEL}/classify", rows=given.records, reasons=True)
    yield "one row with an id", request("POST", f"{MODEL}/classify", rows=given.records, ids=["C17"])
    yield "costs", request("POST", f"{MODEL}/rule/preview", **COSTS)
    yield "report to hand over", request("GET", f"{MODEL}/report")
    yield "file", scoring(given.new)
    yield "file with reasons", scoring(given.new, reasons=True)
    yield "file with what-ifs", scoring(given.new, what_if=True, **COSTS)
    yield "top of a file", scoring(given.new, top=LISTED)
    yield "workbook", scoring(given.workbook, format="xlsx")
    yield "SQLite file", scoring(given.database)
    yield "outcomes", job(given.outcomes, f"{MODEL}/outcomes/files")
    yield "health", request("GET", f"{MODEL}/health")
    yield "held-out file", held_out
    yield "train on two files", job(given.later, name="table", append=True)
    yield "train with weights and audit", job(given.weighted, weight="cases", audit=[AUDITED])
    for kind, table, related in (
        ("texts", given.texts, []),
        ("related tables", given.buyers, [given.orders]),
        ("amounts", given.amounts, []),
    ):
        yield f"{kind}: train", job(table, related=related)
        yield f"{kind}: file", job(table, f"/v1/models/{table.stem}/files", related)
    yield "history", request("GET", "/v1/history")
