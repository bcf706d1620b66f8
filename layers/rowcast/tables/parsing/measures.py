"""Measurements that are more than one plain number: <5 and 200+, 1h 30m and 5'10", 12 fl oz, 2½, £30 per hour."""

import math
import re

from rowcast.tables.cells import Cell, tidy
from rowcast.tables.parsing import units
from rowcast.tables.parsing.numbers import Spelled, spelled_number, unit_key

_BOUND = re.compile(
    r"(?:[<>]=|[≤≥~≈]|(?:about|around|approx\.?|ca\.) "
    r"|(?P<below><|(?:less than|under|below) )|(?P<above>>|(?:more than|over|above) )) ?(?P<limit>.+)"
    r"|(?P<least>[^+]*\d[kK]?)\+(?P<unit> ?[^\d+]*)"
    r"|(?P<remarked>[^(]+) \([^\d()]+\)",
    re.IGNORECASE,
)
_TERM = re.compile(r"(\d+(?:[.,]\d+)?) ?([^\W\d_]+)\.?,? ?(?:and )?")
_TERMS = re.compile(f"(?:{_TERM.pattern}){{2,4}}")
_FEET = re.compile(r"(\d+) ?['′] ?-?(?:(\d+(?:\.\d+)?) ?(?:\"|”|''|′′)?)?")
_INCHES = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:\"|”|''|′′)")
_SPACED_UNIT = re.compile(r"(.*\d) ?([^\W\d_]+\.?|°) ([^\W\d_]+)\.?")
_PHRASE = re.compile(r"(.*\d[kK]?) (out of \d+|/ ?[^\W\d_]+|[^\W\d_]+(?: [^\W\d_]+){1,2})")
_FRACTION = re.compile(r"(?<![\d/.,])(?:(\d{1,9})[ -])?(\d\d?)[/\u2044](2|3|4|8|16|32)(?![\d/.,])")
_BEFORE_FRACTION_SIGN = re.compile(r"(?<=\d)(?=[¼-¾⅓⅔⅛-⅞])")
_LONGEST = 64


def spelled_measure(cell: Cell) -> Spelled | None:
    """The number in a cell, also where it is a bound or a sum of several units."""
    if (number := spelled_number(cell)) or not isinstance(cell, str) or len(cell) > _LONGEST:
        return number
    if not any(map(str.isnumeric, cell)):
        return None
    text = _FRACTION.sub(_as_decimal, tidy(_BEFORE_FRACTION_SIGN.sub(" ", cell)))
    if not (bound := _BOUND.fullmatch(text)):
        return spelled_number(text) or _in_several_words(text)
    limit = bound["limit"] or bound["remarked"] or bound["least"] + bound["unit"]
    number = spelled_number(limit) or _in_several_words(limit)
    side = bool(bound["above"]) - bool(bound["below"])
    return number and number._replace(side=side, is_bound=True)


def beyond(limit: float, side: int) -> float:
    """What stands for a value past a limit: half of the limit's last digit further, so <5 is 4.5 and <0.01 is 0.005."""
    digits, _, exponent = f"{limit:.12g}".partition("e")
    places = len(digits.partition(".")[2]) - int(exponent or 0)
    return float(f"{limit + side * 0.5 * 10.0 ** -min(max(places, 0), 300):.15g}")


def _as_decimal(fraction: re.Match[str]) -> str:
    """Only as a fraction is written, in its lowest terms: 2/4 and 5/3 are scores or days."""
    above, below = int(fraction[2]), int(fraction[3])
    is_fraction = above < below and math.gcd(above, below) == 1
    return f"{int(fraction[1] or 0) + above / below:.5f}" if is_fraction else fraction[0]


def _in_several_words(text: str) -> Spelled | None:
    if inches := _INCHES.fullmatch(text):
        return spelled_number(f"{inches[1]} in")
    if feet := _FEET.fullmatch(text):
        text = f"{feet[1]} ft {feet[2] or 0} in"
    if spaced := _SPACED_UNIT.fullmatch(text):
        symbol = spaced[2].rstrip(".") + spaced[3]
        if units.meanings(symbol):
            return spelled_number(f"{spaced[1]} {symbol}")
    if (phrase := _PHRASE.fullmatch(text)) and (number := spelled_number(phrase[1])):
        symbol = re.sub("^(?:per |/ )(?=[^ ]+$)", "/", phrase[2])
        return number._replace(unit=unit_key(symbol), symbol=symbol)
    if not _TERMS.fullmatch(text):
        return None
    terms = _TERM.findall(text)
    symbol = terms[0][1]  # The largest, since "h" is plain where "m" is not.
    sizes = [units.converted(1, own, symbol) or 0 for _, own in terms]
    if not all(sizes) or sizes != sorted(set(sizes), reverse=True):
        return None
    total = sum(float(digits.replace(",", ".")) * size for (digits, _), size in zip(terms, sizes, strict=True))
    return Spelled(total, total, unit_key(symbol), symbol=symbol)
