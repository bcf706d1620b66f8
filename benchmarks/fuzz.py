"""Feed the readers and the routes seeded corruptions of generated inputs, under a memory cap, on Linux.

Each must give a result or a refusal. Then inputs past each limit are timed.
"""

import argparse
import gzip
import io
import json
import os
import random
import resource
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import rowcast
from benchmarks import generated
from benchmarks.fuzz_targets import Target, models, requests, tables
from rowcast import limits
from rowcast.preparing.steps import prepare
from rowcast.settings import Settings
from rowcast.tables.reading import read_table

_MEMORY_CAP = 3 * 10**9
_PIECES = [b'"', b",", b"\n", b";", b"\0", b"\xff", b"-", b"9" * 12, b"e999", b"null", b"[]", b"<", b"/"]
_VALUES = [None, True, 0, -1, 0.5, 10**30, 1e308, 1e-320, float("nan"), "", "x", "\ud800", "0001-01-01", [], [[]], {}]


def corrupted(data: bytes, chance: random.Random) -> bytes:
    """Archives and JSON are mostly changed inside, as checksums or syntax would stop any other change at the door."""
    if data.startswith(b"PK") and chance.random() < 0.8:
        file = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
            victim = chance.choice(old.namelist())
            for name in old.namelist():
                new.writestr(name, corrupted(old.read(name), chance) if name == victim else old.read(name))
        return file.getvalue()
    if data.startswith(b'{"') and chance.random() < 0.7:
        with suppress(ValueError):
            holder, key = chance.choice(list(_places(document := json.loads(data))))
            holder[key] = chance.choice(_VALUES)
            return json.dumps(document).encode()
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        piece = chance.choice([chance.randbytes(1), chance.choice(_PIECES), b"%d" % chance.randrange(10), b""])
        data = data[:at] + piece + data[at + chance.choice([0, len(piece), len(piece), 20]) :]
    return data


def _places(holder: Any) -> Iterator[tuple[Any, Any]]:
    """Every value in a JSON document, as what holds it and its key. Of a list, only the first two."""
    for key in holder if isinstance(holder, dict) else range(min(2, len(holder))) if isinstance(holder, list) else ():
        yield holder, key
        yield from _places(holder[key])


def fuzz(target: Target, seeds: range) -> Counter[str]:
    target.use(target.data)  # Or every corruption might be refused for a fault that is not its own.
    ends = Counter[str]()
    for seed in seeds:
        try:
            target.use(corrupted(target.data, random.Random(seed)))
            ends["taken"] += 1
        except rowcast.InputError:
            ends["refused"] += 1
        except BaseException as error:  # A panic in a Rust reader is no Exception.
            if isinstance(error, KeyboardInterrupt):
                raise
            ends["crashed"] += 1
            print(f"{target.name}, seed {seed}:", traceback.format_exc(limit=-2)[-700:])
    return ends


def time_limits(path: Path) -> None:
    cases = {
        "columns": (",".join(["1"] * 10 * limits.COLUMNS) + "\n").encode() * 50,
        "cell": b"a,b\n1," + b"x" * 50_000_000,
        "unpacked": gzip.compress(b"1,2\n" * 25_000_000) * 50,
        "classes": generated.table(50_000, 6, classes=5000).to_csv(index=False).encode(),
        "file": b"",
    }
    for name, data in cases.items():
        with path.open("wb") as file:
            file.write(data)
            file.truncate(len(data) or limits.FILE_BYTES + 1)
        start = time.perf_counter()
        try:
            prepare(read_table(path), Settings())
        except rowcast.InputError as error:
            print(f"Past the limit on {name}: refused in {time.perf_counter() - start:.2f} s. {error}")
        else:
            raise SystemExit(f"Past the limit on {name}: accepted.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=600, help="for each kind of input")
    parser.add_argument("--seed", type=int, default=0, help="the first round's")
    parser.add_argument("--only", default="", help="only the inputs whose names hold this, and no limits")
    arguments, faults = parser.parse_args(), 0
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as name:
        os.environ["ROWCAST_HOME"], folder = name, Path(name)
        for target in chain(tables(folder), models(folder), requests(folder)):
            if arguments.only in target.name:
                ends = fuzz(target, range(arguments.seed, arguments.seed + arguments.rounds))
                print(f"{target.name}:", dict(ends), flush=True)
                faults += ends["crashed"]
        if not arguments.only:
            time_limits(folder / "file")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
