"""Choosing what to train: the candidates whose blend gained most, for its time, on the most similar tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rowcast.history import costs
from rowcast.history.profiles import Run, Traits
from rowcast.history.replays import NAMES, Replay, Replays

_NEIGHBOURS = 40
_HALVED_AT = 8  # The rank at which a neighbour counts half as much as the nearest.
_LENGTH = 14
_THRIFT = 0.7  # Gain is divided by cost to this power; at 1, cheap and useless members would lead.
_LEAST_GAIN = 1e-4
# Of the usual time, charged to every member. On the history, cheap ones that gain little pay for classes only.
_OVERHEAD_FOR_AMOUNTS = 0.1
_INSTANT = 0.01  # Seconds.


def nearest_runs(traits: Traits, runs: Sequence[Run]) -> list[Run]:
    """Those of the same task, the nearest first."""
    alike = [run for run in runs if run.traits.is_amount == traits.is_amount]
    return sorted(alike, key=lambda run: traits.distance(run.traits))


@dataclass(frozen=True)
class Neighbours:
    runs: list[Run]
    replays: Replays

    @classmethod
    def of(cls, traits: Traits, runs: Sequence[Run], replays: Mapping[str, Replay]) -> "Neighbours":
        """`replays` are by the id of a run."""
        nearest = nearest_runs(traits, [run for run in runs if run.id in replays])[:_NEIGHBOURS]
        counts = [1 / (1 + rank / _HALVED_AT) for rank in range(len(nearest))]
        return cls(nearest, Replays.of([replays[run.id] for run in nearest], counts))

    def portfolio(
        self,
        cost: Mapping[str, float],
        usual: float,
        room: float = math.inf,
        price: float = 0,
        start: Sequence[str] = (),
    ) -> list[str]:
        """Greedily after `start`, from the names in `cost`, for at most `room` seconds in all. It may be empty.

        A member must lower the error by the share `price` for every `usual` seconds that it costs.
        """
        seconds = np.array([cost.get(name, math.inf) for name in NAMES]) / usual
        chosen = self._extended([NAMES.index(name) for name in start], seconds, room / usual, price)
        for member in chosen[len(start) :]:  # A later member may have made an earlier one idle.
            rest = [other for other in chosen if other != member]
            if rest and self._error(rest) - self._error(chosen) < price * seconds[member]:
                chosen = rest
        return [NAMES[member] for member in self._extended(chosen, seconds, room / usual, price)]

    @cached_property
    def slowness(self) -> dict[str, float]:
        """By candidate, its time on these tables over what their sizes predict. On noisy ones it stops early."""
        logs = np.zeros((len(self.runs), len(NAMES)))
        for row, run in zip(logs, self.runs, strict=True):
            for one in run.executions:
                predicted = costs.cpu_seconds(one.candidate, run.traits, *run.fits)
                row[NAMES.index(one.candidate)] = math.log((one.cpu_seconds + _INSTANT) / (predicted + _INSTANT))
        return dict(zip(NAMES, np.exp(self.replays.shares @ logs).tolist(), strict=True))

    @cached_property
    def constructed_share(self) -> float:
        """Of the tables, those on which constructed features paid."""
        return float(self.replays.shares @ [run.constructed_features > 0 for run in self.runs])

    def _extended(self, chosen: list[int], seconds: np.ndarray, room: float, price: float) -> list[int]:
        error, overhead = self._error(chosen), _OVERHEAD_FOR_AMOUNTS * self.runs[0].traits.is_amount
        while len(chosen) < _LENGTH:
            fitting = np.flatnonzero(np.isfinite(seconds) & (seconds <= room - seconds[chosen].sum())).tolist()
            if not (others := [one for one in fitting if one not in chosen]):
                break
            gains = error - self.replays.mean_errors([[*chosen, one] for one in others])
            worthwhile = gains > np.maximum(_LEAST_GAIN, price * (seconds[others] + overhead))
            if not worthwhile.any():
                break
            best = int((worthwhile * gains / (seconds[others] + 0.1) ** _THRIFT).argmax())
            chosen, error = [*chosen, others[best]], error - gains[best]
        return chosen

    def _error(self, members: Sequence[int]) -> float:
        return float(self.replays.mean_errors([members])[0])
