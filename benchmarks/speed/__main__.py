"""Seconds for every feature through every interface, on generated inputs of each size, as Markdown tables.

The peer is pandas and one default LightGBM, or TF-IDF and logistic regression for texts, in a warm process.
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmarks.speed import browser, command_line, peer, python, service
from benchmarks.speed.inputs import Inputs

WAYS = {"Python": python, "CLI": command_line, "HTTP": service, "browser": browser, "peer": peer}
_WARMED = ("one row", "history")  # These are run twice, and the second time counts.


def cpu_seconds() -> float:
    """Of this process, and of all that it has started."""
    total = time.process_time() + sum(os.times()[2:4])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return total


def measured(rows: int, ways: list[str], clock: Callable[[], float]) -> dict[str, dict[str, float]]:
    """By feature, and then by way."""
    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        given = Inputs(Path(folder), rows)
        for way in ways:
            os.environ["ROWCAST_HOME"] = str(given.folder / way)
            with closing(WAYS[way].steps(given)) as steps:
                for feature, call in steps:
                    if feature.startswith(_WARMED):
                        call()
                    start = clock()
                    call()
                    seconds[feature][way] = clock() - start
    return seconds


def written(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:.2g}" if seconds < 1 else f"{seconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 15_000])
    parser.add_argument("--through", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--cpu", action="store_true", help="count CPU time, which a busy machine changes less")
    arguments = parser.parse_args()
    ways = arguments.through
    for rows in arguments.rows:
        seconds = measured(rows, ways, cpu_seconds if arguments.cpu else time.perf_counter)
        print(f"| {rows:,} rows | {' | '.join(ways)} |\n{'| --- ' * (len(ways) + 1)}|")
        for feature, by_way in seconds.items():
            print(f"| {feature} | {' | '.join(written(by_way.get(way)) for way in ways)} |")
        print(flush=True)


if __name__ == "__main__":
    main()
