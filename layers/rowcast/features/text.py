"""What a row's texts say about the target: one linear model on their terms and their sentence embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from pydantic import ConfigDict, Field

from rowcast.features.base import Matrix, TableFeature
from rowcast.features.terms import Spans, Vocabulary, chunks
from rowcast.tables.cells import Cell, has_no_value, tidy
from rowcast.tables.columns import Coded, Floats, Integers
from rowcast.tables.contacts import without_contacts
from rowcast.tables.parsing.words import is_unspaced, tokens_of
from rowcast.tables.values import Values

_CHUNK_CELLS = 2_000_000
_EMBEDDED_TOKENS = 8  # Of one text, for its reasons.


@runtime_checkable
class Encoder(Protocol):
    @property
    def dimensions(self) -> int: ...

    def embed(self, texts: Sequence[str], most_tokens: int) -> Matrix: ...


@dataclass(frozen=True)
class TextPlan:
    """How training is to read a table's texts."""

    seconds: float = 0  # Of one core, for fitting. 0 for the usual.
    encoder: Encoder | None = None
    embedded: tuple[str, ...] = ()  # Column names.
    most_tokens: int = 0


class Texts(NamedTuple):
    """A column's different texts, as they are learned from. A blank is empty."""

    texts: list[str]
    codes: Integers

    @classmethod
    def of(cls, values: Values) -> "Texts":
        assert isinstance(values.data, Coded)
        return cls(list(map(cleaned, values.data.values)), values.data.codes)

    @property
    def blank(self) -> Integers:
        """1 or 0 for each different text."""
        return np.array([not text for text in self.texts], dtype=np.intp)


def cleaned(cell: Cell) -> str:
    return "" if has_no_value(cell) else without_contacts(tidy(cell)).strip()


class TextScores(TableFeature):
    """How far all the text columns together move each of the task's scores from the prior.

    The table has a row for each column of the vocabulary; two for each input, for when it is filled and when it is
    blank; and then one for each dimension of each embedded input. Those last are 0 where the encoder did not help.
    """

    model_config = ConfigDict(defer_build=True)

    kind: str = "text_scores"
    outputs: int
    vocabulary: Vocabulary
    embedded: list[int] = []  # Places among `inputs`.
    dimensions: int = 0
    most_tokens: int = Field(0, le=512)
    fitted_rows: int = Field(0, exclude=True)  # The most that training learns the table from.
    encoder: Encoder | None = Field(None, exclude=True)  # The model file holds it as two files.

    @property
    def width(self) -> int:
        return self.outputs

    @property
    def table_shape(self) -> tuple[int, ...]:
        return self.sparse_size + len(self.embedded) * self.dimensions, self.outputs

    @property
    def sparse_size(self) -> int:
        return self.vocabulary.size + 2 * len(self.inputs)

    @property
    def uses_encoder(self) -> bool:
        return self.table is not None and bool(self.table[self.sparse_size :].any())

    def salt(self, place: int) -> int:
        return salt_of(place, len(self.inputs))

    def filled_row(self, place: int) -> int:
        """The next one is for a blank."""
        return self.vocabulary.size + 2 * place

    def embedding_rows(self, place: int) -> slice:
        start = self.sparse_size + self.embedded.index(place) * self.dimensions
        return slice(start, start + self.dimensions)

    def embeddings(self, texts: Sequence[str]) -> Matrix:
        assert self.encoder
        return self.encoder.embed(texts, self.most_tokens)

    def write(self, values: Sequence[Values], out: Matrix) -> None:
        if self.table is not None:
            out[:] = self.scores(values, self.table)

    def scores(self, values: Sequence[Values], table: Floats) -> Floats:
        """(rows, the table's columns). Each different text is scored once, and by itself."""
        total = np.zeros((values[self.inputs[0]].rows, table.shape[1]))
        for place, index in enumerate(self.inputs):
            column = Texts.of(values[index])
            scores = table[self.filled_row(place) + column.blank].astype(np.float64)
            dense = table[self.embedding_rows(place)].astype(np.float64) if place in self.embedded else np.zeros(0)
            for chunk in chunks(column.texts, _CHUNK_CELLS // (20 + table.shape[1])):
                terms = self.vocabulary.rows(Spans.of(column.texts[chunk], self.salt(place)))
                firsts = np.flatnonzero(np.diff(terms.rows, prepend=-1))
                products = table[terms.columns] * terms.values[:, None]
                scores[chunk][terms.rows[firsts]] += np.add.reduceat(products, firsts)
                if dense.any():
                    scores[chunk] += self.embeddings(column.texts[chunk]) @ dense
            total += scores[column.codes]
        return total

    def word_scores(self, index: int, cell: Cell, direction: Floats) -> dict[str, float]:
        """About how far each word of input `index`'s cell moves the scores along `direction`."""
        assert self.table is not None
        place, text = self.inputs.index(index), cleaned(cell)
        tokens, spans = tokens_of(text), Spans.of([text], self.salt(place))
        scores = self.vocabulary.token_scores(spans, self.table, direction)
        if tokens and place in self.embedded and self.uses_encoder:
            # A sentence's embedding is close to the sum of its words' own, the rarer counting more.
            idf = self.vocabulary.token_weights(spans) * [token[0].isalnum() for token in tokens]
            rarest = np.argsort(-idf, kind="stable")[:_EMBEDDED_TOKENS]
            alone = self.embeddings([tokens[i].casefold() for i in rarest]) @ self.table[self.embedding_rows(place)]
            moves = (alone + self.table[self.filled_row(place)]) @ direction
            scores[rarest] += (moves - np.median(moves) * (len(moves) > 2)) * idf[rarest] / (np.linalg.norm(idf) or 1)
        return _by_word(tokens, scores.tolist())


def salt_of(place: int, inputs: int) -> int:
    return place + 1 if inputs > 1 else 0


def _by_word(tokens: Sequence[str], scores: Sequence[float]) -> dict[str, float]:
    """By each word's first spelling. Where spaces mark no words, two neighbouring characters serve as one."""
    spelling: dict[str, str] = {}
    totals: dict[str, float] = {}
    place = 0
    while place < len(tokens):
        end = place + 1 + _is_one_word(tokens[place : place + 3], scores[place : place + 3])
        word = "".join(tokens[place:end])
        word = spelling.setdefault(word.casefold(), word)
        totals[word], place = totals.get(word, 0) + sum(scores[place:end]), end
    return totals


def _is_one_word(tokens: Sequence[str], scores: Sequence[float]) -> bool:
    """Whether the first two go together better than the second and third."""
    unspaced = len(tokens) > 1 and is_unspaced(tokens[0]) and is_unspaced(tokens[1])
    return unspaced and (len(tokens) == 2 or abs(scores[0]) >= abs(scores[2]))
