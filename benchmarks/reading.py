"""Reading and typing a generated CSV beside `pandas.read_csv`, and classifying it, each in a process of its own."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import rowcast
from benchmarks import generated

_FRAME = """
import sys, time
{imports}
start = time.perf_counter()
{work}
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - start, int(peak.split()[1]) / 1000)
"""
_PANDAS = "import pandas", "pandas.read_csv(sys.argv[1])"
_READ = (
    "import pandas; from rowcast.columns import inference; from rowcast.tables import arrow, reading; "
    "from rowcast.tables.formats import delimited",
    "inference.type_table(reading.read_table(sys.argv[1]))",
)
_CLASSIFY = "from rowcast.cli.main import main", "main(['predict', sys.argv[2], sys.argv[1], '-o', sys.argv[3]])"


def measure(program: tuple[str, str], *arguments: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    script = _FRAME.format(imports=program[0], work=program[1])
    printed = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    seconds, megabytes = printed.stdout.split()[-2:]
    return float(seconds), float(megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        whole, third, model, out = (Path(name) / file for file in ("whole.csv", "third.csv", "model", "out.csv"))
        table = generated.table(rows, 30)
        table.to_csv(whole, index=False)
        size = whole.stat().st_size / 1e6
        theirs, (seconds, peak) = (min(measure(program, whole) for _ in range(2)) for program in (_PANDAS, _READ))
        print(f"{rows:,} x 30, {size:.0f} MB: pandas {theirs[0]:.2f} s; read and typed in {seconds:.2f} s")
        print(f"That is {seconds / theirs[0]:.2f} of pandas' time, with a peak of {peak / size:.2f} times the file")
        table[: rows // 3].to_csv(third, index=False)
        rowcast.RowcastClassifier().fit(table.iloc[:2000, :-1], table.label[:2000]).model_.save(model)
        for path, count in ((third, rows // 3), (whole, rows)):
            seconds, peak = measure(_CLASSIFY, path, model, out)
            print(f"Classifying {count:,} rows into a file: {seconds:.1f} s, peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
