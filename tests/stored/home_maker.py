"""Writes a local home in today's formats: `python -m tests.stored.home_maker`.

Once a format has been released, its home must stay as it is; give the next one a new folder.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from rowcast.service.storage import store
from tests.samples import customers
from tests.service.bench import Bench

HOME = Path(__file__).with_name("home")


def fill(bench):
    """Returns what a later Rowcast must still answer."""
    first = bench.train(customers(60), positive="left", model="naive_bayes")
    bench.train(customers(60, seed=1), exclude=["joined"], budget=0.05, method="auto")
    bench.client.put("/v1/models/customers/cutoff", json={"cutoff": 0.25})
    scored = bench.score(customers(5))
    bench.train(b"", "empty.csv")
    queued = bench.client.post(f"/v1/jobs/{first['id']}/retrain").json()
    key = bench.client.post("/v1/keys", json={"name": "shop", "model": "customers"}).json()["key"]
    bench.service.records.delete("secrets", "uploads")
    assert len(list(store.versions(bench.service.records, "customers"))) == 2
    answers = [bench.classify(version=version).json() for version in (1, 2)]
    return {"key": key, "scored": scored["id"], "queued": queued["id"], "answers": answers}


def main():
    shutil.rmtree(HOME, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        expected = fill(bench := Bench(Path(folder)))
        shutil.copytree(bench.home.folder / "files", HOME / "service" / "files")
        for name in ("history.sqlite", "service/records.sqlite"):
            with closing(sqlite3.connect(Path(folder, name))) as source, closing(sqlite3.connect(HOME / name)) as copy:
                source.backup(copy)
    HOME.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
