"""Seconds for every feature through every interface: `python -m benchmarks.speed`.

Each interface is a module whose `steps` yields a feature's name, and the call to time. What it does between them is
not timed.
"""

from collections.abc import Callable, Iterator

Steps = Iterator[tuple[str, Callable[[], object]]]
COSTS = {"cost": 1, "gain": 1.1}  # They flag about a fifth of the generated rows.
LISTED = 100
