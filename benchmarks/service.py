"""The speed of `rowcast serve`: `python -m benchmarks.service TABLE [--seconds 60] [--records 10000]`.

The table's last column is its label. The load comes from this process, on the same machine as the server.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import httpx
import numpy as np

from rowcast.local.home import Home
from rowcast.service import store
from tests.local.server import Server, reached, upload

_UPLOADS = 5
_RATE = 500
_CONNECTIONS = 32


def figures(seconds: Sequence[float]) -> str:
    middle, high = np.percentile(seconds, [50, 99]) * 1000
    return f"p50 {middle:.2f} ms, p99 {high:.2f} ms, worst {1000 * max(seconds):.1f} ms, over {len(seconds):,} requests"


def upload_to_answer(client: httpx.Client, table: Path, name: str) -> tuple[float, float, dict[str, str]]:
    """The seconds from the first request to the first answer, those of training, and the row that was asked about."""
    content, started = table.read_bytes(), time.perf_counter()
    job = reached(client, upload(client, content, table.name, name=name))
    assert job["status"] == "succeeded", job["error"]
    row = {field["name"]: field["typical"] for field in client.get(f"/v1/models/{name}/form").json()["fields"]}
    client.post(f"/v1/models/{name}/classify", json={"rows": [row]}).raise_for_status()
    return time.perf_counter() - started, job["report"]["resources"]["seconds"], row


async def load(port: int, row: dict[str, str], requests: int, rate: float | None) -> tuple[list[float], int]:
    """Latencies and errors: one request after another, or at a fixed rate with each timed from when it was due.

    It speaks HTTP on bare sockets, since a full client would use more of the CPU than the server does.
    """
    body = json.dumps({"rows": [row]}).encode()
    head = f"POST /v1/models/timed/classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    turns, latencies, errors, started = iter(range(requests)), [], 0, time.perf_counter() + 0.2

    async def connection() -> None:
        nonlocal errors
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for turn in turns:
            due = started + turn / rate if rate else time.perf_counter()
            await asyncio.sleep(max(0, due - time.perf_counter()))
            writer.write(head.encode() + body)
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seconds", type=float, default=60, help="of the sustained load")
    parser.add_argument("--records", type=int, default=10_000, help="jobs, and models, to list")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server, server.client() as client:
        *_, row = upload_to_answer(client, arguments.table, "timed")  # This one also waits for the worker to start.
        runs = [upload_to_answer(client, arguments.table, f"again{turn}") for turn in range(_UPLOADS)]
        added = [total - training for total, training, _ in runs]
        print(
            f"upload to first answer: {statistics.median(run[0] for run in runs):.2f} s, of which "
            f"{statistics.median(added):.3f} s is not training (worst of {_UPLOADS}: {max(added):.3f} s)"
        )

        def report(title: str, seconds: float, rate: float | None) -> None:
            latencies, errors = asyncio.run(load(server.port, row, round(_RATE * seconds), rate))
            print(f"{title}: {figures(latencies)}, {errors} errors", flush=True)

        report("one row at a time", arguments.seconds / 6, None)
        report(f"{_RATE} a second for {arguments.seconds:g} s", arguments.seconds, _RATE)
        content = arguments.table.read_bytes()
        busy = [upload(client, content, "busy.csv", budget=60) for _ in range(30)]
        reached(client, busy[0], "training")
        report(f"{_RATE} a second while jobs train", arguments.seconds / 3, _RATE)
        assert client.get(f"/v1/jobs/{busy[-1]}").json()["finished"] is None, "Training ended before the load did."
        client.delete("/v1/models/busy")

        multiply(Path(home), arguments.records)
        for route in ("/v1/jobs", "/v1/models", "/v1/history"):
            seconds = [client.get(route).raise_for_status().elapsed.total_seconds() for _ in range(100)]
            print(f"GET {route} beside {arguments.records:,} jobs and models: {figures(seconds)}")


if __name__ == "__main__":
    main()
