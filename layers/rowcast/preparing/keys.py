"""Keys: columns, or parts of an id, that say whose row it is where one customer or patient has several rows."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from rowcast.columns.base import Field, Typed
from rowcast.columns.category import CategoryField
from rowcast.columns.text import holds_sentences
from rowcast.preparing import groups
from rowcast.preparing.agreement import agreement, agreement_within
from rowcast.tables.cells import Cell, key
from rowcast.tables.columns import Coded, Column, Integers
from rowcast.tables.table import name_words

# "named": its name says so. "inferred": its values do. "possible": it may as well be a category, and is taken for one.
Verdict = Literal["named", "inferred", "possible"]

ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "idcode"})
NUMBER_WORDS = frozenset({"key", "no", "nr", "num", "number", "#", "ref", "index"})  # Ids and measures end in these.
_OWNER = re.compile(
    r"(cust(omer)?|client|cliente|kunden?|user|account|acct|member|patient|person|subject|participant|respondent"
    r"|household|employee|student|borrower|donor|guest|buyer|subscriber|visitor|policyholder|email|mrn)"
    r"(id|no|nr|nummer|number|key|name)?"
)
# Many-valued, and often coded, but new rows share these with the training rows: they are what a model should learn.
_SHARED = re.compile(
    r"zip|post|plz|area|city|town|state|region|count(r?)y|district|locat|place|store|shop|branch|site|product|item|sku"
    r"|model|brand|categor|type|class|group|status|channel|campaign|plan|package|dep|industr|sector|occup|job|diagnos"
    r"|airport|origin|dest|route|flight|carrier|year|month|week|day|age"
)
_CODE = re.compile(r"[a-z]{0,10}[-_ #]?\d{2,}|[0-9a-f-]{8,}|\S+@\S+")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_LEAST_KEYS = 12
_FEW_ROWS_EACH = 12  # With more, a value is as likely to be a category that new rows will share.
_SAMPLE_IDS, _MOST_TOKENS = 3000, 6


def judge_key(column: Typed, others: Sequence[Typed], y: Integers) -> Verdict | None:
    field, words = column.field, name_words(column.name)
    owner, numbered = names_an_owner(words), bool((ID_WORDS | NUMBER_WORDS).intersection(words[-1:]))
    owner = owner and not holds_sentences(column)
    if field.filled < 0.5 or not field.may_be_key or 0 < field.cardinality < _LEAST_KEYS:
        return None
    if not owner and is_shared(column):
        return None
    if field.is_quantity and not (owner or numbered or _in_numbered_runs(column.values.array, y)):
        return None
    same = groups.key_groups(column.values)
    sizes = np.bincount(same[~column.values.missing()])
    sizes = sizes[sizes > 0]
    if not _LEAST_KEYS <= len(sizes) < 0.95 * sizes.sum():
        return None
    labels = agreement_within(same, y)
    is_id = ends_in_id(column.name) or (len(words) == 1 and words[0].endswith(("id", "nr", "nummer")))
    if (owner and (is_id or len(words) > 1 or len(sizes) >= max(30, len(y) / 50))) or (is_id and words[0] in ID_WORDS):
        return "named"
    if not labels.exceeds(0.15) and not (numbered or field.is_quantity or _is_coded(field)):
        return None
    if labels.exceeds(0.5) and (owner or is_id):
        return "inferred"
    if len(sizes) < 20 or sizes.mean() > 100:
        return None
    # Unnamed, a key shows itself by its looks, and by the label or a customer's details staying the same with it.
    looks, few = numbered or _is_coded(field), sizes.mean() <= _FEW_ROWS_EACH
    by_design = sizes.var() < 0.25 * sizes.mean()  # Rows drawn one by one would not be shared out so evenly.
    if _decides_details(same, column, others) and (looks or field.is_quantity or labels.exceeds(0.9)):
        return "inferred"
    if (looks or by_design) and not field.is_quantity and labels.exceeds(0.3 if few else 0.9) and (few or looks):
        return "inferred"
    if numbered and labels.exceeds(0.5):
        return "inferred"
    return "possible" if field.kind != "text" and labels.exceeds(0.3) else None


def named_groups(column: Typed) -> Integers:
    """A key's groups, whatever its case, accents, punctuation and leading zeros: "C-007" is "c7"."""
    if column.field.is_quantity and column.values.unreadable is None:
        return groups.key_groups(column.values)
    cells = column.column.coded()
    texts = list(map(plain_key, cells.values))
    plain = Coded.of(texts)
    blank = np.array([not text for text in texts])
    return groups.separated(groups.numbered(plain.codes[cells.codes]), blank[cells.codes])


def plain_key(cell: Cell) -> str:
    """What the spellings of one key share. Digits stay parted, as 1-12 is not 11-2."""
    text = key(cell)
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return "".join(f"{token.lstrip('0')}." if token.isdigit() else token for token in _TOKEN.findall(letters)) or text


def ends_in_id(name: str) -> bool:
    return bool(ID_WORDS.intersection(name_words(name)[-1:]))


def is_shared(column: Typed) -> bool:
    return any(_SHARED.match(word) for word in name_words(column.name))


def names_an_owner(words: list[str]) -> bool:
    """ "customer" and "customer id" do; "customer age" does not."""
    if len(words) > 1 and words[-1] in ID_WORDS | NUMBER_WORDS | {"name", "code", "email"}:
        return bool(_OWNER.fullmatch(words[-2]))
    return bool(words and _OWNER.fullmatch(words[-1])) and (len(words) == 1 or words[-1].endswith("id"))


def key_inside(ids: Column, y: Integers) -> tuple[Integers, bool] | None:
    """Groups by the part of a row id that repeats while the label stays the same: the 417 of 417_1 and 417_2.

    Also whether the id's own punctuation marks that part off, as it does not in 41701 and 41702.
    """
    sample = ids.take(np.arange(min(len(y), _SAMPLE_IDS))).coded()
    tokens = [_TOKEN.findall(key(cell)) for cell in sample.values]
    most = min(_MOST_TOKENS, max(map(len, tokens)))
    runs = [_Part(start, stop) for start in range(most) for stop in range(start + 1, most + 1) if stop - start < most]
    for parts in (runs, [_Part(0, _MOST_TOKENS, trimmed) for trimmed in (1, 2, 3)]):
        strengths = [_strength(part.groups(tokens)[sample.codes], y[: len(sample)]) for part in parts]
        if max(strengths, default=0) > 0:
            best, cells = parts[int(np.argmax(strengths))], ids.coded()
            same = best.groups([_TOKEN.findall(key(cell)) for cell in cells.values])[cells.codes]
            return groups.numbered(same), not best.trimmed
    return None


class _Part(NamedTuple):
    """A run of an id's tokens, less so many characters at its end."""

    start: int
    stop: int
    trimmed: int = 0

    def groups(self, ids: Sequence[list[str]]) -> Integers:
        """An id that lacks the part stands alone."""
        parts = (" ".join(tokens[self.start : self.stop])[: -self.trimmed or None] for tokens in ids)
        return Coded.of(part or f"?{index}" for index, part in enumerate(parts)).codes.astype(np.intp)


def _strength(same: Integers, y: Integers) -> float:
    """How many labels the groups explain. A patient's number explains more than one of patient and visit does."""
    if groups.count(same) < max(_LEAST_KEYS, len(same) / 100):
        return 0
    labels = agreement_within(same, y)
    return labels.kappa * (len(same) - groups.count(same)) if labels.exceeds(0.2) else 0


def _is_coded(field: Field) -> bool:
    return (
        isinstance(field, CategoryField)
        and not field.ranks
        and all(_CODE.fullmatch(key(n)) for n in field.categories[:50])
    )


def _in_numbered_runs(data: np.ndarray, y: Integers) -> bool:
    """1, 1, 1, 2, 2, 3: things numbered in turn. A sorted measure looks the same, but its neighbours share labels."""
    start = data[:2000]
    if np.mean(start[1:] == start[:-1]) < 0.4 or np.any(np.abs(data) > 1e15):
        return False
    different = np.unique(data)
    ends = np.flatnonzero(np.diff(data))
    in_turn = len(ends) + 1 == len(different) > 1 and np.mean(np.diff(different) == 1) > 0.9
    return bool(in_turn) and not agreement(y, (ends, ends + 1)).exceeds(0.3)


def _decides_details(same: Integers, column: Typed, others: Sequence[Typed]) -> bool:
    pairs = groups.pairs_within(same)
    varied = [
        other for other in others[:50] if other is not column and other.field.is_quantity and other.field.variety > 10
    ]
    return any(agreement(other.values.array, pairs).kappa > 0.98 for other in varied)
