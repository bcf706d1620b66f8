"""Converting between units of measure. The figures in units.csv are pint's: see tests/tables/units_maker.py."""

import csv
import math
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from rowcast.tables.cells import tidy

TABLE = Path(__file__).with_name("units.csv")
BASES = ("meter", "gram", "second", "kelvin", "ampere", "mole", "bit")
_MONEY: tuple[dict[str, int], ...] = (  # Words that scale an amount only beside another of their set.
    {"dr": 1, "cr": -1},
    {"lakh": 1, "lakhs": 1, "lac": 1, "lacs": 1, "cr": 100, "crore": 100, "crores": 100},
    {"£": 100, "p": 1},
    {"$": 100, "¢": 1},
)
_IN_NAME = re.compile(r"[(\[](?:in )?([^()\[\]]{1,12})[)\]]$|[ _]([^\W\d_]{1,12})$")


class Unit(NamedTuple):
    size: float  # In the base units.
    zero: float  # Where its scale starts, for temperatures.
    powers: tuple[int, ...]  # Of the base units. Units with the same powers measure the same thing.


def converted(value: float, symbol: str, to: str) -> float | None:
    """None unless both measure the same thing. Beside "km", "h" or "y", an "m" is metres, minutes or months.

    >>> converted(450, "g", "kg"), converted(90, "m", "h"), converted(3, "kg", "cm")
    (0.45, 1.5, None)
    """
    for sizes in _MONEY:
        if symbol.casefold() in sizes and to.casefold() in sizes:
            return float(f"{value * sizes[symbol.casefold()] / sizes[to.casefold()]:.12g}")
    pairs = [(one, other) for one in meanings(symbol) for other in meanings(to) if one.powers == other.powers]
    if not pairs:
        return None
    source, target = min(pairs, key=lambda pair: abs(math.log(pair[0].size / pair[1].size)))
    result = value * (source.size / target.size) + (source.zero - target.zero) / target.size
    return float(f"{round(result, 9) if source.zero != target.zero else result:.12g}")


def convertible(symbol: str, to: str) -> bool:
    return converted(1, symbol, to) is not None


@lru_cache(maxsize=1024)
def meanings(symbol: str) -> list[Unit]:
    """The units that a symbol may stand for. Letter case counts only where it parts two, as in mW and MW."""
    above, slash, below = symbol.partition("/")
    if slash:
        return [
            Unit(a.size / b.size, 0, tuple(p - q for p, q in zip(a.powers, b.powers, strict=True)))
            for a in (meanings(above) if above else [Unit(1, 0, (0,) * len(BASES))])  # $40/month
            for b in meanings(below)
        ]
    if symbol[-1:] in ("2", "3") and symbol[:-1].isalpha():
        power = int(symbol[-1])
        return [Unit(one.size**power, 0, tuple(p * power for p in one.powers)) for one in meanings(symbol[:-1])]
    folded = symbol.casefold()
    found = _table().get(folded) or _table().get(folded.removesuffix("s") if len(folded) > 2 else folded, [])
    exact = [unit for spelling, unit in found if spelling == symbol]
    others = {unit for _, unit in found if all(unit.powers != one.powers for one in exact)}
    return exact + sorted(one for one in others if sum(one.powers == other.powers for other in others) == 1)


def in_name(name: str) -> str:
    """The unit that a column's name ends in, if any: "Weight (kg)", "height_cm"."""
    match = _IN_NAME.search(tidy(name))
    symbol = (match[1] or match[2]).replace(" ", "") if match else ""
    return symbol if symbol and meanings(symbol) else ""


@cache
def _table() -> dict[str, list[tuple[str, Unit]]]:
    table: dict[str, list[tuple[str, Unit]]] = {}
    for spelling, size, zero, *powers in csv.reader(TABLE.read_text(encoding="utf-8").splitlines()[1:]):
        unit = Unit(float(size), float(zero), tuple(map(int, powers)))
        table.setdefault(spelling.casefold(), []).append((tidy(spelling), unit))
    return table
