"""Numbers as people write them: 1.234,5 and ($1,250.00) and 12.5% and 3 kg."""

import math
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from rowcast.tables.cells import Cell, tidy

Decimal = Literal[".", ","]

_SIGNS = "$¢£¥฿\u20a0-\u20c0"  # The range is Unicode's block of currency symbols, with € and ₹.
_CURRENCY = (
    rf"[A-Z]{{0,2}}[{_SIGNS}]|Rs\.?|kr\.?|Rp\.?|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|BRL|ZAR"
    "|MXN|SGD|HKD|AED|SAR|CZK|HUF|RON|TRY|KRW|IDR|MYR|THB|ILS|NGN|KES"
)
# Any short word is a currency before digits that have cents or thousands, as no code has: RM 1,250 and S/ 12.50.
_LOCAL_CURRENCY = r"(?:[A-Z][A-Za-z]{1,2}\.?|S/|[A-Z](?= ))(?= ?-?(?:\d{1,3}[,.' ]\d{3}|\d+[.,]\d\d\)?$))"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<currency>{_CURRENCY}|{_LOCAL_CURRENCY})? ?"
    r"(?P<late_open>\()?(?P<late_sign>[-+])?"
    r"(?P<digits>\d[\d.,]*(?:[ ']\d{3}[\d.,]*)*|[.,]\d+)(?P<exponent>[eE][-+]?\d+)?(?P<minus>-)?(?P<early_close>\))?"
    rf" ?(?P<unit>(?:[^\W\d_]|[%{_SIGNS}°/]){{1,10}}(?:(?<!/)[23]|\.)?)?(?P<close>\))?"
)
_NO_MONEY = re.compile(rf"^(?=.*[^ -])(?P<before>{_CURRENCY})? ?- ?(?P<after>{_CURRENCY})?$")  # Accounting's zero: $ -
_NO_CENTS = re.compile(r"(?<=\d)[.,/]--?(?![-.\d])")  # 120,- is no minus.
# A file whose only letters beyond ASCII are signs gives no clue to its code page, so each may be read as another's.
_MISREAD_SIGNS = {
    "£": re.compile(r"(?<!\w)[Łฃ](?= ?[-(\d])"),
    "¥": re.compile(r"(?<!\w)[Ąฅ](?= ?[-(\d])"),
    "²": re.compile(r"(?<=[a-z])[˛ฒ]"),
    "°": re.compile(r"(?<=[\d ])ฐ"),
}
_FOOTNOTE = re.compile(r"(?<=[\d%])(?<!^10)[*†‡¹²³\u2070-\u2079]+\s*$")
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?")
_PLAIN_LINES = re.compile(rf"(?:(?:{_PLAIN.pattern})?\n)*+")
_SPELLED = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:(?:[{group} ']\d{{3}})+|(?:{group}\d\d)+{group}\d{{3}}))(?:{point}\d*)?"
    )
    for mark, point, group in ((".", r"\.", ","), (",", ",", r"\."))
}
_INFINITE = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_CURRENCY_CODES = {"$": "usd", "us$": "usd", "€": "eur", "£": "gbp", "¥": "jpy", "₹": "inr"}
_POWERS = {"k": 3, "thousand": 3, "m": 6, "mio": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_LONGEST = 64


class Spelled(NamedTuple):
    """A number read both ways. Either is None where the spelling rules it out; "1,234" has both, and they differ."""

    with_point: float | None
    with_comma: float | None
    unit: str = ""
    padded: bool = False  # Written with leading zeros, as codes are.
    short: bool = False  # Written like 3M, which beside 1Y is no million.
    symbol: str = ""  # The unit as it was written.
    is_bound: bool = False  # Written like <5 or 200+.
    side: int = 0  # -1 if the true value is below this one, and 1 if above.

    @property
    def shows(self) -> Decimal | None:
        """The decimal mark that this spelling proves."""
        return "." if self.with_comma is None else "," if self.with_point is None else None

    @property
    def ambiguous(self) -> bool:
        return self.shows is None and self.with_point != self.with_comma

    def value(self, decimal: Decimal) -> float:
        value = self.with_point if (self.shows or decimal) == "." else self.with_comma
        return math.nan if value is None else value


def spelled_number(cell: Cell) -> Spelled | None:
    """The number in a cell, or None if it holds none. A percent sign is returned as the unit, not applied."""
    if not isinstance(cell, str):
        return Spelled(cell, cell)
    if len(cell) > _LONGEST:
        return None
    if _PLAIN.fullmatch(cell) and cell[-4:-3] != ".":
        value = float(cell)
        return Spelled(value, None if "." in cell else value)
    for meant, misread in () if cell.isascii() else _MISREAD_SIGNS.items():
        cell = misread.sub(meant, cell)
    text = tidy(_FOOTNOTE.sub("", cell)).replace("\u2212", "-").replace("\u2013", "-").removeprefix("'")
    if text.startswith("%"):  # As in Turkish.
        text = f"{text[1:]}%"
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    if "-" in text:
        text = _NO_CENTS.sub("", _NO_MONEY.sub(r"\g<before>0\g<after>", text))
    if infinite := _INFINITE.fullmatch(text):
        value = float(f"{infinite[1]}inf")
        return Spelled(value, value)
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    bracketed = bool(match["open"] or match["late_open"])
    if bracketed != bool(match["close"] or match["early_close"]):
        return None
    sign = -1 if bracketed or "-" in (match["sign"], match["late_sign"], match["minus"]) else 1
    digits, unit, exponent = match["digits"], (match["unit"] or "").rstrip("."), match["exponent"] or ""
    short = False
    if unit in ("CR", "DR"):  # A ledger's two sides.
        sign, unit = -sign if unit == "CR" else sign, ""
    elif unit in ("st", "nd", "rd", "th") and match.start("unit") == match.end("digits"):
        unit = ""
    elif not exponent and (power := _power(unit, bool(match["currency"]), attached=f" {unit}" not in text)):
        exponent, unit, short = f"e{power}", "", not match["currency"] and len(unit) == 1
    point, comma = (
        sign * float(re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + exponent)
        if pattern.fullmatch(digits)
        else None
        for mark, pattern in _SPELLED.items()
    )
    if point is None and comma is None:
        return None
    symbol = (unit or match["currency"] or "").rstrip(".")
    padded = len(digits) > 1 and digits[0] == "0" and digits.isdigit()
    return Spelled(point, comma, unit_key(symbol), padded, short, symbol)


def unit_key(symbol: str) -> str:
    """What "lb" and "LBS" have in common."""
    unit = symbol.casefold()
    return unit.removesuffix("s") if len(unit) > 2 else unit


def _power(unit: str, is_money: bool, attached: bool) -> int | None:
    """Of ten, for 2.5k and $3 million. Without a currency, 5m is a length, 300 K a temperature and 3B a room."""
    if unit.casefold() in ("mm", "mn"):
        return 6 if is_money else None
    sure = is_money or len(unit) > 1 or (attached and unit in ("k", "K", "M"))
    return _POWERS.get(unit.casefold()) if sure else None


def all_plain(cells: Sequence[Cell]) -> bool:
    """Whether each cell is blank, a stored number, or digits with at most a sign and a point."""
    if not (texts := [cell for cell in cells if isinstance(cell, str)]):
        return True
    lines = "\n".join([*texts, ""])
    return bool(_PLAIN_LINES.fullmatch(lines)) and lines.count("\n") == len(texts)


def plain_number(cell: Cell) -> float | None:
    """The number in a cell, taking a point as the decimal mark where the spelling leaves it open."""
    spelled = spelled_number(cell)
    return spelled.value(".") if spelled else None


def is_money(symbol: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, symbol, re.IGNORECASE))


def same_money(unit: str, other: str) -> bool:
    return _CURRENCY_CODES.get(unit, unit) == _CURRENCY_CODES.get(other, other)
