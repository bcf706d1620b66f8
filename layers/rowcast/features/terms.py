"""Texts as sparse rows of hashed terms: words, word pairs and runs of letters, weighted by TF-IDF.

Every term is a span of one long string of tokens, so all are hashed by a few array operations.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rowcast.tables.columns import Floats, Integers
from rowcast.tables.hashing import scrambled
from rowcast.tables.parsing.words import tokens_of

_EDGE = "\n"  # The token before and after each text.
_RUN_LENGTHS = 2, 3, 4, 5
_WORDS, _PAIRS, _RUNS, _OWN_WORDS, _KINDS = range(5)
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 2**64)
_CHUNK_CHARACTERS = 100_000
_RARE_TERMS_A_COLUMN = 2
_USUAL_RARE_SHARE = 0.12  # Of the terms in a text.


class Spans(NamedTuple):
    """Every occurrence of a term in some texts."""

    starts: Integers
    ends: Integers
    keys: Integers  # From the high bits down: the text, the term's kind (2 bits) and its hash (32 bits).
    token_starts: Integers

    @classmethod
    def of(cls, texts: Sequence[str], salt: int = 0) -> "Spans":
        """With a `salt`, each word is also a term of its own, which tells a subject line's from a body's."""
        tokens = (" ".join([_EDGE, *tokens_of(text)]) for text in texts)
        codes = np.frombuffer(" ".join([*tokens, _EDGE]).casefold().encode("utf-32-le", "surrogatepass"), "<u4")
        spaces, is_edge = np.flatnonzero(codes == ord(" ")), codes == ord(_EDGE)
        firsts, lasts, text_at = np.append(0, spaces + 1), np.append(spaces, len(codes)), np.cumsum(is_edge) - 1
        is_word = ~is_edge[firsts]
        is_pair = is_word[:-1] | is_word[1:]
        found = [(firsts[is_word], lasts[is_word], _WORDS), (firsts[:-1][is_pair], lasts[1:][is_pair], _PAIRS)]
        for length in _RUN_LENGTHS:
            inside = np.flatnonzero(~is_edge[: 1 - length] & (text_at[: 1 - length] == text_at[length - 1 :]))
            found.append((inside, inside + length, _RUNS))
        if salt:
            found.append((firsts[is_word], lasts[is_word], _OWN_WORDS))
        starts, ends = (np.concatenate([one[side] for one in found]) for side in (0, 1))
        kinds = np.concatenate([np.full(len(one[0]), one[2]) for one in found])
        marks = np.where(kinds == _OWN_WORDS, kinds + salt, kinds)
        hashes = scrambled(_polynomial(codes, starts, ends) + (marks.astype(np.uint64) << np.uint64(48)))
        keys = (text_at[starts] * _KINDS + kinds) << 32 | (hashes >> np.uint64(32)).astype(np.int64)
        return cls(starts, ends, keys, firsts)


def _polynomial(codes: np.ndarray, starts: Integers, ends: Integers) -> np.ndarray:
    """Each span's characters as the digits of a number, modulo 2**64."""
    powers, inverses = (np.cumprod(np.full(len(codes), base, np.uint64)) for base in (_BASE, _INVERSE))
    sums = np.append(np.uint64(0), np.cumsum(codes * powers))
    return np.asarray((sums[ends] - sums[starts]) * inverses[starts])


class SparseRows(NamedTuple):
    """In order of rows. Entries in one place add up."""

    rows: Integers
    columns: Integers
    values: Floats


class Vocabulary(BaseModel):
    """A column for each common term, and fewer columns than terms for the rare ones.

    Any term at all, seen or not, falls into a column that has a weight, so no rare one can be looked up.
    """

    model_config = ConfigDict(defer_build=True)  # A model with no text loads sooner.

    common: list[Annotated[int, Field(ge=0, lt=2**32)]]  # Hashes, in order.
    idf: list[float]  # For each of those, and then for all the rare.
    shared: int = Field(gt=0)  # Columns for the rare.

    @classmethod
    def of(cls, columns: Sequence[tuple[Sequence[str], int]], least_holders: int, most: int) -> Self:
        """From each column's different texts and its salt, with at most `most` columns."""
        held = []
        for texts, salt in columns:
            held += [np.unique(Spans.of(texts[chunk], salt).keys).astype(np.uint32) for chunk in chunks(texts)]
        hashes, holders = np.unique(np.concatenate(held), return_counts=True)
        commonest = np.argsort(-holders, kind="stable")[: most * 3 // 4]
        kept = np.sort(commonest[holders[commonest] >= least_holders])
        count = sum(len(texts) for texts, _ in columns)
        idf = 1 + np.log((1 + count) / (1 + np.append(holders[kept], least_holders / 2))).clip(0)
        # Where training had few rare terms, they teach little, and a new text's unknown words would only add noise.
        idf[-1] *= np.clip((1 - holders[kept].sum() / max(1, holders.sum())) / _USUAL_RARE_SHARE, 0.3, 1) ** 2
        shared = min((len(hashes) - len(kept)) // _RARE_TERMS_A_COLUMN, most - len(kept))
        return cls(common=hashes[kept].tolist(), idf=idf.round(2).tolist(), shared=max(1, shared))

    @property
    def size(self) -> int:
        return len(self.common) + self.shared

    def rows(self, spans: Spans) -> SparseRows:
        """One a text, of length 1, in which each kind of term counts alike."""
        keys, counts = np.unique(spans.keys, return_counts=True)
        return self._weighted(keys, counts)

    def token_scores(self, spans: Spans, table: Floats, direction: Floats) -> Floats:
        """Of one text's product with `table @ direction`, each token's part. A term's is spread over its characters."""
        keys, term_of, counts = np.unique(spans.keys, return_inverse=True, return_counts=True)
        row, size = self._weighted(keys, counts), spans.token_starts[-1] + 2
        each = (row.values * (table[row.columns] @ direction) / counts)[term_of] / (spans.ends - spans.starts)
        by_character = np.cumsum(np.bincount(spans.starts, each, size) - np.bincount(spans.ends, each, size))
        return np.asarray(np.add.reduceat(by_character, spans.token_starts)[1:-1])

    def token_weights(self, spans: Spans) -> Floats:
        """The IDF of each of one text's tokens. Their spans come first."""
        return self._looked_up(spans.keys[: len(spans.token_starts) - 2])[1]

    def _weighted(self, keys: Integers, counts: Integers) -> SparseRows:
        columns, idf = self._looked_up(keys)
        values, block = (1 + np.log(counts)) * idf, keys >> 32
        values /= np.sqrt(3 * np.bincount(block, np.square(values)))[block]
        return SparseRows(block // _KINDS, columns, values.astype(np.float32))

    def _looked_up(self, keys: Integers) -> tuple[Integers, Floats]:
        (common, idf), hashes, rare = self._arrays, keys & (2**32 - 1), len(self.common)
        places = common.searchsorted(hashes)
        known = common[places] == hashes
        return np.where(known, places, rare + hashes % self.shared), idf[np.where(known, places, rare)]

    @cached_property
    def _arrays(self) -> tuple[Integers, Floats]:
        return np.array([*self.common, 2**32]), np.array(self.idf)


def chunks(texts: Sequence[str], characters: int = _CHUNK_CHARACTERS) -> Iterator[slice]:
    """Runs of texts whose terms fit in bounded memory."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= characters or end == len(texts):
            yield slice(start, end)
            start, size = end, 0
