"""Answers beside their true outcomes, as counts of bounded size that can be added up over the parts of a file."""

from typing import Self

import numpy as np

from rowcast.tables.columns import Floats, Integers

_BINS, _WIDEST_LOGIT = 320, 8
_LEAST_PROBABILITY = 1e-6


def losses(probabilities: Floats, y: Integers) -> Floats:
    return np.asarray(-np.log(np.maximum(probabilities[np.arange(len(y)), y], _LEAST_PROBABILITY)))


def area(cases: Floats, others: Floats) -> Floats:
    """Each class's AUC, from two histograms of shape (classes, bins). NaN where either is empty."""
    pairs = cases.sum(axis=1) * others.sum(axis=1)
    in_order = (cases * (others.cumsum(axis=1) - others / 2)).sum(axis=1)
    return np.asarray(in_order / np.where(pairs > 0, pairs, np.nan))


def area_error(auc: Floats, cases: Floats, others: Floats) -> Floats:
    """The standard error of an AUC, by Hanley and McNeil's formula, with the scarcer side taken as the cases."""
    few, many = np.maximum(1, np.minimum(cases, others)), np.maximum(1, np.maximum(cases, others))
    auc = np.maximum(auc, 1 - auc).clip(max=0.999)
    spread = auc * (1 - auc) + (few - 1) * (auc / (2 - auc) - auc**2) + (many - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    return np.asarray(np.sqrt(spread / (few * many)))


class Histogram:
    """For each class, rows by their probability of it. Each array is (classes, bins)."""

    def __init__(self, classes: int) -> None:
        self.counts = np.zeros((3, classes, _BINS))

    @property
    def rows(self) -> Floats:
        return np.asarray(self.counts[0])

    @property
    def expected(self) -> Floats:
        """The cases that the probabilities foretell."""
        return np.asarray(self.counts[1])

    @property
    def cases(self) -> Floats:
        return np.asarray(self.counts[2])

    def add(self, probabilities: Floats, y: Integers) -> None:
        classes = np.arange(probabilities.shape[1])
        sure = probabilities.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        bins = ((np.log(sure / (1 - sure)) / _WIDEST_LOGIT + 1) * _BINS / 2).clip(0, _BINS - 1).astype(np.intp)
        places = (bins + classes * _BINS).ravel()
        for counts, weights in zip(self.counts, (None, probabilities, y[:, None] == classes), strict=True):
            counts += np.bincount(places, None if weights is None else weights.ravel(), counts.size).reshape(-1, _BINS)

    def areas(self) -> Floats:
        return area(self.cases, self.rows - self.cases)

    def expected_areas(self) -> Floats:
        """What `areas` would be if the probabilities were true."""
        return area(self.expected, self.rows - self.expected)


class Scorecard:
    def __init__(self, classes: int) -> None:
        self.known, self.everyone = Histogram(classes), Histogram(classes)  # With an outcome; with or without.
        self._sums = np.zeros(4)

    @classmethod
    def of(cls, probabilities: Floats, y: Integers) -> Self:
        card = cls(probabilities.shape[1])
        card.add(probabilities, y)
        return card

    def add(self, probabilities: Floats, y: Integers) -> None:
        """`y` is negative where the outcome is not known."""
        self.everyone.add(probabilities, y)
        probabilities, y = probabilities[y >= 0], y[y >= 0]
        self.known.add(probabilities, y)
        loss = losses(probabilities, y)
        entropy = -probabilities * np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
        self._sums += [np.sum(probabilities.argmax(axis=1) == y), loss.sum(), np.square(loss).sum(), entropy.sum()]

    def merge(self, other: "Scorecard") -> None:
        self.known.counts += other.known.counts
        self.everyone.counts += other.everyone.counts
        self._sums += other._sums

    @property
    def rows(self) -> int:
        """Those with an outcome."""
        return round(float(self.known.rows[0].sum()))

    @property
    def missing(self) -> int:
        return round(float(self.everyone.rows[0].sum())) - self.rows

    @property
    def cases(self) -> Floats:
        return np.asarray(self.known.cases.sum(axis=1))

    @property
    def accuracy(self) -> float:
        return float(self._sums[0] / self.rows)

    @property
    def log_loss(self) -> float:
        return float(self._sums[1] / self.rows)

    @property
    def log_loss_error(self) -> float:
        return float(np.sqrt(max(0, self._sums[2] / self.rows - self.log_loss**2) / self.rows))

    @property
    def expected_log_loss(self) -> float:
        """What `log_loss` would be if the probabilities were true."""
        return float(self._sums[3] / self.rows)

    @property
    def guessing_log_loss(self) -> float:
        shares = self.cases[self.cases > 0] / self.rows
        return float(-(shares * np.log(shares)).sum()) + 0.0

    @property
    def auc(self) -> float | None:
        areas = self.known.areas()
        return None if np.isnan(areas).all() else float(np.nanmean(areas))
