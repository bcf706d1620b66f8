"""Signs that one of several files writes a column in other codes or on another scale than the files before it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rowcast.errors import InputError, listed, quoted
from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.cells import TRUTH, Cell, is_placeholder, key, label_key, written
from rowcast.tables.columns import Coded, Column, Floats, joined

_FEW_VALUES = 50
_COMMON_SHARE = 0.02
_SURELY_SEEN = 10  # A value that should be in so many of a file's rows, and is in none, is not absent by chance.
_LEAST_ROWS = 30
_OTHER_SCALE = 50  # Times: pence beside pounds, or units beside thousands.


def meaning(cell: Cell) -> str:
    """What a cell has in common with itself in another format: TRUE with 1, and 00412 with 412."""
    text = label_key(cell)
    return str(int(TRUTH[text])) if text in TRUTH else text.lstrip("0") if text.isdigit() else text


def recoded(name: str, columns: Sequence[Column], files: Sequence[str], is_target: bool) -> list[str]:
    """Warnings. Outcomes that cannot be the same ones are refused, since they would be learned as further classes."""
    seen = Counter[str]()
    spelled: dict[str, str] = {}
    for column, file in zip(columns, files, strict=True):
        if column.different() > _FEW_VALUES:
            return []
        own, cells = Counter[str](), column.coded()
        for cell, count in zip(cells.values, cells.counts().tolist(), strict=True):
            if count and not is_placeholder(cell):
                own[meaning(cell)] += count
                spelled.setdefault(meaning(cell), written(cell))
        before, now = _common(seen), _common(own)
        gone, new = _absent(seen, own), _absent(own, seen)
        shares_none = not set(before) & set(now)
        if gone and new and min(len(before), len(now)) > 1 and (is_target or shares_none):
            news, olds = (listed([spelled[one] for one in some]) for some in (new, gone))
            what = f"Column {quoted(name)} has {news} in {file}, where the rows before have {olds}."
            if is_target and (shares_none or len(before) == len(now) == 2):
                raise InputError(f"{what} Write each outcome the same way in every file.")
            return [f"{what} They count as different values. If they mean the same, write them the same way."]
        seen += own
    return []


def in_first_spelling(labels: Sequence[Column]) -> Column:
    """Yes and no go on coming back as the first file wrote them, though a later one has 1 and 0."""
    first = labels[0].coded()
    rarest_first = [first.values[at] for at in np.argsort(first.counts())]
    own = {TRUTH[key(cell)]: cell for cell in rarest_first if key(cell) in TRUTH}
    column = joined(labels)
    if len(own) < 2:
        return column
    cells = column.coded()
    spelled = Coded.of(own[TRUTH[key(cell)]] if key(cell) in TRUTH else cell for cell in cells.values)
    return Coded(spelled.values, spelled.codes[cells.codes])


def rescaled(name: str, parts: Sequence[Floats], files: Sequence[str]) -> list[str]:
    sizes = [np.abs(part[np.isfinite(part) & (part != 0)]) for part in parts]
    middles = {file: np.median(size) for file, size in zip(files, sizes, strict=True) if len(size) >= _LEAST_ROWS}
    if not middles or max(middles.values()) < _OTHER_SCALE * min(middles.values()):
        return []
    least, *_, most = sorted(middles, key=middles.__getitem__)
    times = float(f"{middles[most] / middles[least]:.1g}")
    return [
        f"Column {quoted(name)} is about {times:,.0f} times as large in {most} as in {least}. If their units differ, "
        "convert one and train again."
    ]


def _common(counts: Counter[str]) -> list[str]:
    least = max(LEAST_HOLDERS, _COMMON_SHARE * counts.total())
    return [value for value, rows in counts.most_common() if rows >= least]


def _absent(counts: Counter[str], other: Counter[str]) -> list[str]:
    share_needed = _SURELY_SEEN / max(1, other.total())
    return [one for one in _common(counts) if not other[one] and counts[one] >= share_needed * counts.total()]
