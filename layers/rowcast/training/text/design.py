"""Some rows' texts as matrices, and the experts' tables that are learned from them."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse

from rowcast.features.base import Matrix
from rowcast.features.terms import Spans, chunks
from rowcast.features.text import Texts, TextScores
from rowcast.tables.columns import Integers
from rowcast.tables.values import Values
from rowcast.tasks.log_loss import LogLoss
from rowcast.training.text import experts
from rowcast.training.text.experts import Design, Targets

_SPARSE_STRENGTH, _DENSE_STRENGTH = 0.1, 0.1
_MARK = 0.3  # The value of the columns that say filled and blank. At 1 they would slow the solver.


class TextDesign:
    """An expert's table is laid out as `feature`'s. Those on terms come first, and then any on embeddings."""

    def __init__(self, feature: TextScores, values: Sequence[Values], targets: Targets) -> None:
        self._feature, self._targets = feature, targets
        columns = [Texts.of(values[index]) for index in feature.inputs]
        self._terms: Design = sum(self._terms_of(column, place) for place, column in enumerate(columns))
        blank = np.column_stack([column.blank[column.codes] for column in columns])
        self._marks = np.stack([1 - blank, blank], axis=2).reshape(len(blank), -1).astype(np.float32)
        self._embeddings = np.zeros((len(blank), 0), dtype=np.float32)
        if feature.embedded:
            embedded = (feature.embeddings(columns[place].texts)[columns[place].codes] for place in feature.embedded)
            self._embeddings = np.hstack(list(embedded))
        self.has_classes = isinstance(targets.loss, LogLoss)
        self.term_experts = 1 + self.has_classes

    def _terms_of(self, column: Texts, place: int) -> Design:
        vocabulary, parts = self._feature.vocabulary, []
        for chunk in chunks(column.texts):
            terms = vocabulary.rows(Spans.of(column.texts[chunk], self._feature.salt(place)))
            places = terms.rows.astype(np.int32), terms.columns.astype(np.int32)
            parts.append(scipy.sparse.csr_array((terms.values, places), (chunk.stop - chunk.start, vocabulary.size)))
        return scipy.sparse.vstack(parts, format="csr")[column.codes]

    def tables(self, rows: Integers, with_encoder: bool = True) -> Matrix:
        """What each expert learns from these rows: (experts, *table_shape)."""
        feature, targets, terms = self._feature, self._targets.take(rows), self._terms[rows]
        with_encoder = with_encoder and bool(feature.embedded)
        tables = np.zeros((self.term_experts * (1 + with_encoder), *feature.table_shape), dtype=np.float32)
        if not len(rows):
            return tables
        marks, marked = _MARK * self._marks[rows], slice(feature.vocabulary.size, feature.sparse_size)
        x = scipy.sparse.hstack([terms, scipy.sparse.csr_array(marks)], format="csr")
        tables[0, : feature.sparse_size] = experts.penalised(x, targets, _SPARSE_STRENGTH * len(feature.inputs))
        tables[0, marked] *= _MARK
        if self.has_classes:
            tables[1, : feature.vocabulary.size] = experts.naive_bayes(terms, targets)
        if with_encoder:
            self._fit_embeddings(rows, targets, tables[self.term_experts :])
        return tables

    def _fit_embeddings(self, rows: Integers, targets: Targets, tables: Matrix) -> None:
        """The fits see the embeddings centred and scaled, which the tables then take in."""
        feature, marks = self._feature, self._marks[rows]
        marked, dense = slice(feature.vocabulary.size, feature.sparse_size), slice(feature.sparse_size, None)
        blocks = np.hsplit(self._embeddings[rows], len(feature.embedded))
        centres, scales = [], []
        for place, block in zip(feature.embedded, blocks, strict=True):
            filled = marks[:, 2 * place]
            shares = filled * targets.weights / max(float(filled @ targets.weights), 1e-9)
            centres.append(shares @ block)
            block -= filled[:, None] * centres[-1]
            # Halfway between one scale for all dimensions and one for each, with rows of about length 1.
            variances = shares @ np.square(block)
            scales.append((len(blocks) * len(variances) * (variances + variances.mean()) / 2 + 1e-3) ** -0.5)
        x = np.hstack(blocks) * np.concatenate(scales)
        tables[0, marked.start :] = experts.penalised(np.hstack([_MARK * marks, x]), targets, _DENSE_STRENGTH)
        tables[0, marked] *= _MARK
        if self.has_classes:
            tables[1, dense], intercepts = experts.discriminant(x, targets)
            tables[1, list(map(feature.filled_row, feature.embedded))] = intercepts / len(blocks)
        tables[:, dense] *= np.concatenate(scales)[:, None]
        for place, centre in zip(feature.embedded, centres, strict=True):
            tables[:, feature.filled_row(place)] -= centre @ tables[:, feature.embedding_rows(place)]

    def scores(self, rows: Integers, table: Matrix) -> Matrix:
        """As `TextScores.scores`, for rows whose terms are at hand."""
        terms, rest = np.split(table, [self._feature.vocabulary.size])
        return np.asarray(self._terms[rows] @ terms + np.hstack([self._marks[rows], self._embeddings[rows]]) @ rest)
