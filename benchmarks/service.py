"""The speed of `rowcast serve`: `python -m benchmarks.service TABLE [--seconds 60] [--records 10000] [--ids]`.

The table's last column is its label. The load comes from this process, on the same machine as the server.
"""

import argparse
import asyncio
import json
import math
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from benchmarks import generated
from benchmarks.jobs import succeeded
from rowcast.local.home import Home
from rowcast.service.storage import store
from tests.local.server import Server, reached, upload

_LEAST_QUEUED = 20
_RATE = 500
_CONNECTIONS = 32
_OTHER_ROWS, _PAUSE = 1000, 0.1


def figures(seconds: Sequence[float]) -> str:
    middle, high = np.percentile(seconds, [50, 99]) * 1000
    return f"p50 {middle:.2f} ms, p99 {high:.2f} ms, worst {1000 * max(seconds):.1f} ms, over {len(seconds):,} requests"


def upload_to_answer(client: httpx.Client, table: Path, name: str) -> tuple[float, float, dict[str, str]]:
    """The seconds from the first request to the first answer, those of training, and the row that was asked about."""
    content, started = table.read_bytes(), time.perf_counter()
    job = succeeded(client, upload(client, content, table.name, name=name))
    row = {field["name"]: field["typical"] for field in client.get(f"/v1/models/{name}/form").json()["fields"]}
    client.post(f"/v1/models/{name}/classify", json={"rows": [row]}).raise_for_status()
    return time.perf_counter() - started, job["report"]["resources"]["seconds"], row


async def load(port: int, row: dict[str, str], requests: int, rate: float | None, ids: bool) -> tuple[list[float], int]:
    """Latencies and errors: one request after another, or at a fixed rate with each timed from when it was due.

    It speaks HTTP on bare sockets, since a full client would use more of the CPU than the server does.
    """

    def request(turn: int) -> bytes:
        body = json.dumps({"rows": [row]} | ({"ids": [f"{started}-{turn}"]} if ids else {}))
        head = f"POST /v1/models/timed/classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        return (head + body).encode()

    turns, latencies, errors, started = iter(range(requests)), [], 0, time.perf_counter() + 0.2

    async def connection() -> None:
        nonlocal errors
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for turn in turns:
            due = started + turn / rate if rate else time.perf_counter()
            await asyncio.sleep(max(0, due - time.perf_counter()))
            writer.write(request(turn))
            headers = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(headers.partition(b"content-length: ")[2].split()[0]))
            latencies.append(time.perf_counter() - due)
            errors += not headers.startswith(b"HTTP/1.1 200")
        writer.close()

    await asyncio.gather(*(connection() for _ in range(_CONNECTIONS if rate else 1)))
    return latencies, errors


def multiply(home: Path, count: int) -> None:
    """Copies of the records of one job and its model."""
    records = Home(home, None).service.records
    model = store.models(records).get("timed")
    job = store.jobs(records).get(model.current.job)
    for number in range(count):
        copy = {"id": f"copy{number}", "created": time.time()}
        store.jobs(records).add(job.model_copy(update=copy))
        store.models(records).add(model.model_copy(update=copy))


def other_work(client: httpx.Client, table: Path, row: dict[str, str]) -> dict[str, Callable[[], object]]:
    """What else is asked of a model while it answers. Decisions need two classes."""
    model, rows = "/v1/models/timed", pd.read_csv(table, dtype=str, nrows=_OTHER_ROWS)
    told = [{"id": id_, "outcome": outcome} for id_, outcome in enumerate(rows.iloc[:, -1])]
    database, costs = generated.database(rows=rows), {"cost": 1, "gain": 4}

    def request(method: str, route: str, **body: object) -> Callable[[], object]:
        return lambda: client.request(method, f"{model}/{route}", json=body or None).raise_for_status()

    work = {
        f"{len(rows):,} rows with ids": request("POST", "classify", rows=[row] * len(rows), ids=[*range(len(rows))]),
        "their outcomes": request("POST", "outcomes", outcomes=told),
        "health": request("GET", "health"),
        "the report": request("GET", "report"),
        "SQLite to xlsx": lambda: succeeded(
            client, upload(client, database, "rows.db", f"{model}/files", format="xlsx")
        ),
    }
    if len(client.get(f"{model}/form").json()["classes"]) == 2:
        work["a rule's preview"] = request("POST", "rule/preview", **costs)
        work["a what-if"] = request("POST", "classify", rows=[row], what_if=True, **costs)
    return work


def beside(work: dict[str, Callable[[], object]], load: Callable[[], str]) -> Iterator[str]:
    """The load's line, and one for each kind of work, which is done in turns for as long as the load lasts."""
    seconds: dict[str, list[float]] = {name: [] for name in work}
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        while not (loading.done() and all(seconds.values())):
            for name, call in work.items():
                seconds[name].append(timeit.timeit(call, number=1))
                time.sleep(_PAUSE)
    yield loading.result()
    yield from (f"  meanwhile, {name}: {figures(taken)}" for name, taken in seconds.items())


def measure(
    server: Server, table: Path, seconds: float, records: int, uploads: int = 5, ids: bool = False
) -> Iterator[str]:
    """A line for each figure."""
    with server.client() as client:
        *_, row = upload_to_answer(client, table, "timed")  # This one also waits for the worker to start.
        totals, trainings, _ = zip(*(upload_to_answer(client, table, f"again{i}") for i in range(uploads)), strict=True)
        added = np.subtract(totals, trainings)
        yield (
            f"upload to first answer: {np.median(totals):.2f} s, of which {np.median(added):.3f} s is not training "
            f"(worst of {uploads}: {added.max():.3f} s)"
        )

        def under_load(title: str, seconds: float, rate: float | None) -> str:
            latencies, errors = asyncio.run(load(server.port, row, round(_RATE * seconds), rate, ids))
            return f"{title}: {figures(latencies)}, {errors} errors"

        yield under_load("one row at a time", seconds / 6, None)
        yield under_load(f"{_RATE} a second for {seconds:g} s", seconds, _RATE)
        if ids:
            health = client.get("/v1/models/timed/health").raise_for_status()
            yield f"health of {health.json()['answers']:,} remembered answers: {health.elapsed.total_seconds():.2f} s"
        title = f"{_RATE} a second beside other work"
        yield from beside(other_work(client, table, row), lambda: under_load(title, seconds / 3, _RATE))
        queued = _LEAST_QUEUED + math.ceil(seconds / min(trainings))  # Three times what the load should take.
        busy = [upload(client, table.read_bytes(), "busy.csv", budget=60) for _ in range(queued)]
        reached(client, busy[0], "training")
        yield under_load(f"{_RATE} a second while jobs train", seconds / 3, _RATE)
        assert client.get(f"/v1/jobs/{busy[-1]}").json()["finished"] is None, "Training ended before the load did."
        while client.delete("/v1/models/busy").status_code == 409:  # One is being published.
            time.sleep(0.1)

        multiply(server.home, records)
        for route in ("/v1/jobs", "/v1/models", "/v1/history"):
            taken = [client.get(route).raise_for_status().elapsed.total_seconds() for _ in range(20 * uploads)]
            yield f"GET {route} beside {records:,} jobs and models: {figures(taken)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="of the sustained load")
    parser.add_argument("--records", type=int, default=10_000, help="jobs, and models, to list")
    parser.add_argument("--ids", action="store_true", help="give each request an id, so that its answer is remembered")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server:
        for line in measure(server, arguments.table, arguments.seconds, arguments.records, ids=arguments.ids):
            print(line, flush=True)


if __name__ == "__main__":
    main()
