"""Marking a file's answers against the true outcomes that it holds."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from rowcast.errors import counted, listed, quoted
from rowcast.model.assessment import Score, assess
from rowcast.model.decisions.flag_score import FlagScore
from rowcast.model.decisions.rule import Rule
from rowcast.model.drift import Strangers
from rowcast.model.overlap import Overlap
from rowcast.model.predictions import Predictions
from rowcast.model.scorecard import Scorecard
from rowcast.tables import hashing
from rowcast.tables.table import Table
from rowcast.tables.values import Values

if TYPE_CHECKING:
    from rowcast.model.archive import Manifest


class Marking:
    """Goes through a file part by part. The markings of its pieces can be merged."""

    def __init__(self, classes: int) -> None:
        self._missed, self._hit = Scorecard(classes), Scorecard(classes)  # By the filter of the training rows.
        self._overlap = Overlap(np.zeros(0, dtype=np.uint64))
        self._words = Strangers()  # Outcomes that are no class, such as "pending".
        self._by_flag = np.zeros((2, 2, 2), dtype=np.int64)  # By that filter, by being a case, and by the flag.
        self._parts = Counter[bool]()  # By whether they had the outcome's column.

    def add(self, manifest: "Manifest", table: Table, values: list[Values], predictions: Predictions) -> None:
        found = table.matches(manifest.target.name)
        self._parts[len(found) == 1] += 1
        if len(found) != 1:
            return
        column = table.columns[found[0]]
        truth = manifest.target.read(column)
        self._words.add(column, truth)
        y, hit = truth.array, np.zeros(table.rows, dtype=bool)
        if manifest.learned_rows and table.rows:
            hashes = hashing.of_rows(values)
            hit, self._overlap = manifest.learned_rows.hits(hashes), self._overlap.merged(hashes[y >= 0])
        self._missed.add(predictions.probabilities[~hit], y[~hit])
        self._hit.add(predictions.probabilities[hit], y[hit])
        if predictions.flags is not None:
            cells = 4 * hit + 2 * (y == predictions.outcome) + predictions.flags
            self._by_flag += np.bincount(cells[y >= 0], minlength=8).reshape(2, 2, 2)

    def merge(self, other: "Marking") -> None:
        self._missed.merge(other._missed)
        self._hit.merge(other._hit)
        self._overlap = self._overlap.merged(other._overlap.hashes)
        self._words.merge(other._words)
        self._parts += other._parts
        self._by_flag += other._by_flag

    @property
    def unknown_outcomes(self) -> int:
        return self._words.rows

    def learned_rows(self, manifest: "Manifest") -> int:
        return self._overlap.learned_rows(manifest.learned_rows, self._hit.rows, self._missed.rows)

    def score(self, manifest: "Manifest", rule: Rule) -> Score | None:
        card = Scorecard(len(manifest.classes))
        card.merge(self._missed)
        by_flag = self._by_flag[0]
        if not self.learned_rows(manifest):
            card.merge(self._hit)
            by_flag = self._by_flag.sum(axis=0)
        score = assess(card, manifest.class_report())
        if score and rule.cutoff is not None:
            score.flags = FlagScore.of(rule, by_flag.tolist())
            score.summary = f"{score.flags.in_words(rule)} {score.summary}"
        return score

    def note(self, manifest: "Manifest") -> str | None:
        """Why some rows, or all, have no part in the score."""
        target = quoted(manifest.target.name)
        if not self._parts[True]:
            return f"The file has no column {target} with true answers, so the answers were not checked."
        if self._words.rows:
            words = f", such as {listed(common, 'or', 3)}" if (common := self._words.common()) else ""
            return (
                f"In {counted(self._words.rows, 'row')}, {target} says something that the model does not know{words}. "
                f"Such rows count in no score. It knows {listed(manifest.classes)}."
            )
        return None if self._labelled else f"Column {target} is blank, so the answers were not checked."

    def warnings(self, manifest: "Manifest", score: Score | None) -> list[str]:
        warnings = learned_warning(self.learned_rows(manifest), score.rows if score else 0)
        if self._words.rows > self._labelled:
            warnings.append(self.note(manifest) or "")
        return warnings + (score.problems if score else [])

    @property
    def _labelled(self) -> int:
        return self._missed.rows + self._hit.rows


def learned_warning(learned: int, scored: int) -> list[str]:
    rest = f"The score is from {counted(scored, 'row')} that it had not." if scored else "None is scored."
    return [f"The model had learned from about {learned:,} of the rows with a true answer. {rest}"] if learned else []
