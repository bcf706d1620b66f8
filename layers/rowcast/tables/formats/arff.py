"""Weka's ARFF files, which declare their columns one a line and then list the rows."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from rowcast import limits
from rowcast.errors import InputError
from rowcast.tables.columns import Coded, Column
from rowcast.tables.table import Origin, Table, unique_names

ARFF_START = re.compile(rb"(\xef\xbb\xbf)?(\s*+%[^\r\n]*+)*+\s*+@relation\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[^\s,{{}}]+|[{{}}]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_BATCH_CELLS = 200_000


def read_arff(lines: Iterable[str], origin: Origin) -> Iterator[Table]:
    numbered = enumerate(lines, 1)
    declared, defaults = [], []  # A sparse row leaves out zeros, and each nominal column's first value.
    for _, line in numbered:
        if line.strip().lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line.strip()):
            if attribute[2].lower().startswith("relational"):
                raise InputError(f"{origin.name} is a Weka file with tables inside its cells. Export it as CSV.")
            declared.append(_value(attribute[1]))
            defaults.append(
                _value(choices[1]) if (choices := _tokens(attribute[2]))[:1] == ["{"] and choices[1:] else "0"
            )
            limits.check_columns(len(declared))
    if not declared:
        raise InputError(f"{origin.name} is a Weka file that declares no attributes. Export it again.")
    names = unique_names(declared, origin)
    rows = (_row(tokens, defaults, number, origin) for number, line in numbered if (tokens := _tokens(line)))
    while batch := list(islice(rows, max(1, _BATCH_CELLS // len(names)))):
        columns: list[Column] = [Coded.of(cells) for cells in zip(*batch, strict=True)]
        yield Table(names, columns, len(batch), origin)


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _value(token: str) -> str:
    if len(token) > limits.CELL_CHARACTERS:
        raise limits.cell_too_long("A row")
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])
    return "" if token == "?" else token


def _row(tokens: list[str], defaults: list[str], line: int, origin: Origin) -> list[str]:
    if tokens[0] != "{":
        if len(tokens) == len(defaults):
            return list(map(_value, tokens))
    elif tokens[-1] == "}" and len(tokens) % 2 == 0:
        given = dict(zip(tokens[1:-1:2], map(_value, tokens[2:-1:2]), strict=True))
        cells = [given.pop(str(at), default) for at, default in enumerate(defaults)]
        if not given:
            return cells
    raise InputError(
        f"Line {line} of the Weka file {origin.name} is not one value for each of its {len(defaults)} attributes. Put "
        "quotes round values with spaces and remove any weight in braces, or export the file as CSV."
    )
