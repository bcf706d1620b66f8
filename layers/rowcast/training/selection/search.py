"""The Coyote-Dingo hybrid, which minimises a function over the unit cube.

Coyote is from Pierezan and Coelho (2018), Dingo from Peraza-Vazquez et al. (2021), and their hybrid from Varadharajan
et al. (2025). Each parent can also run alone, for comparison.
"""

import math
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from rowcast.tables.columns import Floats

Algorithm = Literal["hybrid", "coyote", "dingo"]
PACK = 5
POPULATION = 20
_ATTACK, _PERSECUTION, _WEAK = 0.35, 0.15, 0.3


class Found(NamedTuple):
    point: Floats
    value: float


def minimise(
    function: Callable[[Floats], float],
    start: Floats,
    evaluations: int,
    random: np.random.Generator,
    algorithm: Algorithm = "hybrid",
    deadline: float = math.inf,
) -> Found:
    """The best of so many evaluations. `start` is the first population: (two or more packs of 5, dimensions)."""
    best = Found(start[0], math.inf)
    for found in islice(_Population(function, start, random).evaluations(algorithm), evaluations):
        if found.value < best.value:
            best = found
        if time.monotonic() > deadline:
            break
    return best


def hybrid_step(coyote: Floats, dingo: Floats, random: np.random.Generator) -> Floats:
    """The two steps' mean and deviation. Always adding the deviation would give the larger step, and drift upward."""
    return np.asarray((coyote + dingo) / 2 + random.choice((-1, 1), len(coyote)) * np.abs(coyote - dingo) / 2)


class _Population:
    """Members 0 to 4 are the first pack, 5 to 9 the second, and so on."""

    def __init__(self, function: Callable[[Floats], float], start: Floats, random: np.random.Generator) -> None:
        self.function, self.random = function, random
        self.points = start.astype(np.float64)
        self.values = np.full(len(start), np.inf)
        self.ages = np.zeros(len(start))

    def evaluations(self, algorithm: Algorithm) -> Iterator[Found]:
        members = range(len(self.points))
        for member in members:
            yield self._try(member, self.points[member])
        while True:
            for member in members:
                yield self._try(member, self.points[member] + self._step(member, algorithm))
            if algorithm != "dingo":
                for first in members[::PACK]:
                    yield self._breed(first)
                self._swap()
                self.ages += 1

    def _try(self, member: int, point: Floats) -> Found:
        point = point.clip(0, 1)
        value = self.function(point)
        if value < self.values[member]:
            self.points[member], self.values[member] = point, value
        return Found(point, value)

    def _step(self, member: int, algorithm: Algorithm) -> Floats:
        if algorithm == "hybrid":
            return hybrid_step(self._step(member, "coyote"), self._step(member, "dingo"), self.random)
        return self._coyote_step(member) if algorithm == "coyote" else self._dingo_point(member) - self.points[member]

    def _coyote_step(self, member: int) -> Floats:
        place = member % PACK
        pack = slice(member - place, member - place + PACK)
        points = self.points[pack]
        alpha, tendency = points[self.values[pack].argmin()], np.sort(points, axis=0)[PACK // 2]
        one, other = points[(place + 1 + self.random.permutation(PACK - 1)[:2]) % PACK]
        return np.asarray(self.random.random() * (alpha - one) + self.random.random() * (tendency - other))

    def _dingo_point(self, member: int) -> Floats:
        random, here, best = self.random, self.points[member], self.points[self.values.argmin()]
        others = random.permutation(len(self.points))
        one, other = self.points[others[:2]]
        size, power, sign = random.uniform(-2, 2), math.exp(random.uniform(-1, 1)), 1 - 2 * random.integers(2)
        worst, spread = self.values.max(), np.ptp(self.values)
        if spread > 0 and (worst - self.values[member]) / spread <= _WEAK:
            return np.asarray(best + (one - sign * other) / 2)
        move = random.random()
        if move < _ATTACK:
            group = self.points[others[: random.integers(2, len(others) // 2 + 1)]]
            return np.asarray(size * (group.mean(axis=0) - here) - best)
        if move < _ATTACK + _PERSECUTION:
            return np.asarray(best + size * power * (one - here))
        return np.asarray((power * one - sign * here) / 2)

    def _breed(self, first: int) -> Found:
        random, dimensions = self.random, self.points.shape[1]
        pack = np.arange(first, first + PACK)
        mother, father = self.points[random.permutation(pack)[:2]]
        draw, inherited = random.random(dimensions), (1 - 1 / dimensions) / 2
        pup = np.where(draw < inherited, mother, np.where(draw < 2 * inherited, father, random.random(dimensions)))
        value = self.function(pup)
        worse = pack[self.values[pack] > value]
        if len(worse):
            oldest = worse[self.ages[worse].argmax()]
            self.points[oldest], self.values[oldest], self.ages[oldest] = pup, value, 0
        return Found(pup, value)

    def _swap(self) -> None:
        if self.random.random() < 0.005 * PACK**2:
            pair = PACK * self.random.permutation(len(self.points) // PACK)[:2] + self.random.integers(PACK, size=2)
            for array in (self.points, self.values, self.ages):
                array[pair] = array[pair[::-1]]
