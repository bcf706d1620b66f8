"""Several numbers in one cell: (40.35, -3.82) and 120/80 and 30x20x10 cm and 40°21'N 3°49'W."""

import re

from rowcast.tables.cells import Cell, tidy

# Each as it is written, and as it is found. A comma or a dash may also be part of a number, so they come late.
SEPARATORS = {
    written: re.compile(pattern)
    for written, pattern in {
        "; ": r" ?[;|] ?",
        "/": r"(?: ?/ ?| (?:out )?of )(?=[-+.\d])",
        " x ": r" ?[xX×*] ?(?=[.\d])",
        ":": r" ?: ?",
        ", ": r" ?, ",
        ",": r",",
        "-": r"(?<=[^\s,;/]) ?(?:[-–]|to) ?(?=[$€£]?\d)(?<! -)",
        " ": r"(?<=[\dNSEW]) (?=[-+\dNSEW]\S)",
    }.items()
}
_BRACKETED = re.compile(r"(?:point ?)?[(\[{] ?(.*?) ?[)\]}]", re.IGNORECASE)
_LABEL = re.compile(r"""["']?[^\W\d_]+["']? ?[:=] ?""")
_ANGLE = re.compile(
    r"(?P<before>[NSEW])? ?(?P<sign>-)?(?P<degrees>\d+(?:\.\d+)?) ?"
    r"(?:° ?(?:(?P<minutes>\d+(?:\.\d+)?) ?['′] ?(?:(?P<seconds>\d+(?:\.\d+)?) ?(?:\"|''|′′))?)?)? ?(?P<after>[NSEW])?"
)
_LAST_UNIT = re.compile(r"\d( ?[^\W\d_]+)\.?$")
_LONGEST = 2000


def is_bracketed(cell: Cell) -> bool:
    return bool(_BRACKETED.fullmatch(tidy(cell)))


def pieces(cell: Cell, separator: str) -> list[Cell]:
    """What stands between the separators, which may or may not be numbers. A closing unit goes to each."""
    if not isinstance(cell, str) or len(cell) > _LONGEST:
        return [cell]
    text = tidy(cell)
    if inner := _BRACKETED.fullmatch(text):
        text = inner[1]
    if ":" in text or "=" in text:
        text = _LABEL.sub("", text)
    texts = SEPARATORS[separator].split(text)
    if len(texts) == 2 and ("°" in text or "N" in text or "S" in text):
        first, second = map(_ANGLE.fullmatch, texts)
        if first and second:
            return [_degrees(first), _degrees(second)]
    unit = found[1] if not text[-1:].isdigit() and (found := _LAST_UNIT.search(text)) else ""
    return [one + unit if one[-1:].isdigit() else one for one in texts]


def _degrees(angle: re.Match[str]) -> float:
    size = float(angle["degrees"]) + float(angle["minutes"] or 0) / 60 + float(angle["seconds"] or 0) / 3600
    return -size if angle["sign"] or (angle["before"] or angle["after"]) in ("S", "W") else size
