"""What the deep method may spend, and what it is expected to. Imports no PyTorch, so a job can be sized anywhere."""

from importlib.util import find_spec
from typing import NamedTuple

from rowcast.errors import InputError
from rowcast.history import costs
from rowcast.history.profiles import Traits
from rowcast.messages import Setting
from rowcast.settings import Settings

DEFAULT_BUDGET = 180.0
LEAST_GROUPS = 28
PLANNED_SHARE = 0.6  # Of a budget, in seconds of one core. The cores do not count, so every machine plans alike.
_CELLS_IN_DEFAULT_BUDGET = 20_000_000
_STARTING_SECONDS, _RESTING_MEGABYTES = 5, 800
_NARROW = 16  # Fewer columns than this are no image and no sequence.


class Expected(NamedTuple):
    seconds: float
    memory_mb: float


def budget_seconds(traits: Traits, settings: Settings) -> float:
    return settings.budget or DEFAULT_BUDGET * max(1, traits.rows * traits.width / _CELLS_IN_DEFAULT_BUDGET)


def expected(traits: Traits, settings: Settings) -> Expected:
    """On the high side: early stopping can end a run well before its plan."""
    useful = 5 + traits.rows * (0.004 if traits.width < _NARROW else 0.03)
    training = min(useful, PLANNED_SHARE * budget_seconds(traits, settings))
    table = (24 + 4 * 6) * traits.rows * traits.width / 1e6  # As read, and six copies of its matrix.
    return Expected(_STARTING_SECONDS + costs.overhead_seconds(traits) + training, _RESTING_MEGABYTES + table)


def require_pytorch() -> None:
    if find_spec("torch") is None:
        raise InputError(
            'The deep method needs PyTorch, which is not installed. Install Rowcast with its "deep" extra '
            '(pip install ".[deep]" in its folder), or use ',
            Setting("method", "auto"),
            ".",
        )
