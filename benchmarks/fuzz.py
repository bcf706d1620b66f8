"""Feed the table and model-file readers seeded corruptions of generated files, under a memory cap, on Linux.

Each must give a result or an InputError. Then inputs past each limit are timed.
"""

import argparse
import gzip
import io
import random
import resource
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import rowcast
from benchmarks import generated
from rowcast import limits
from rowcast.preparing.steps import prepare
from rowcast.settings import Settings
from rowcast.tables.reading import read_table

_MEMORY_CAP = 3 * 10**9
_PIECES = [b'"', b",", b"\n", b";", b"\0", b"\xff", b"-", b"9" * 12, b"e999", b"null", b"[]", b"<", b"/"]


def corrupted(data: bytes, chance: random.Random) -> bytes:
    """An archive is mostly changed inside, as its checksums would stop any other change at the door."""
    if data.startswith(b"PK") and chance.random() < 0.8:
        file = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
            victim = chance.choice(old.namelist())
            for name in old.namelist():
                new.writestr(name, corrupted(old.read(name), chance) if name == victim else old.read(name))
        return file.getvalue()
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data) + 1)
        piece = chance.choice([chance.randbytes(1), chance.choice(_PIECES), b"%d" % chance.randrange(10), b""])
        data = data[:at] + piece + data[at + chance.choice([0, len(piece), len(piece), 20]) :]
    return data


def fuzz(path: Path, rounds: int) -> int:
    table = generated.table(60, 8, words=4)
    model = rowcast.RowcastClassifier(budget=0.5).fit(table.iloc[:, :-1], table.label).model_
    workbook = io.BytesIO()
    table.to_excel(workbook, index=False)
    text = table.to_csv(index=False).encode()
    files = {"csv": text, "gzip": gzip.compress(text), "xlsx": workbook.getvalue(), "parquet": table.to_parquet()}
    readers: dict[str, tuple[bytes, Callable[[], object]]] = {
        kind: (data, lambda: (model.predict(path), prepare(read_table(path), Settings())))
        for kind, data in files.items()
    }
    readers["model"] = model.to_bytes(), lambda: rowcast.load(path).classify(table[:3], reasons=True).records()
    faults = 0
    for kind, (data, read) in readers.items():
        ends = Counter[str]()
        for seed in range(rounds):
            path.write_bytes(corrupted(data, random.Random(seed)))
            try:
                read()
                ends["read"] += 1
            except rowcast.InputError:
                ends["refused"] += 1
            except BaseException as error:  # A panic in a Rust reader is no Exception.
                if isinstance(error, KeyboardInterrupt):
                    raise
                ends["crashed"] += 1
                print(kind, seed, traceback.format_exc(limit=-1)[-300:])
        print(kind, dict(ends), flush=True)
        faults += ends["crashed"]
    return faults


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
    parser.add_argument("--rounds", type=int, default=600, help="for each kind of file")
    rounds = parser.parse_args().rounds
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))
    with tempfile.TemporaryDirectory() as folder:
        faults = fuzz(Path(folder) / "file", rounds)
        time_limits(Path(folder) / "file")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
