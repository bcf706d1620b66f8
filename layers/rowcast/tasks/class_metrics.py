"""The report's figures for classes. Every one heeds the rows' weights."""

from collections.abc import Sequence

import numpy as np
import sklearn
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from rowcast.model.decisions.intervals import wilson
from rowcast.model.report import AutomationPoint, ClassScore, Metrics
from rowcast.tables.columns import Floats, Mask
from rowcast.tasks.base import HeldOut
from rowcast.tasks.log_loss import LogLoss

_CONFIDENCES = np.array([0.999, 0.995, *(np.arange(99, -1, -1) / 100)])


def losses(held_out: HeldOut) -> Floats:
    """Each row's, from which come both the log loss and its standard error."""
    return LogLoss.by_row(held_out.answers, held_out.y)


def right(held_out: HeldOut) -> Mask:
    return np.asarray(held_out.answers.argmax(axis=1) == held_out.y)


def accuracy(held_out: HeldOut) -> float:
    return held_out.mean(right(held_out))


def class_shares(held_out: HeldOut) -> Floats:
    return np.asarray(np.bincount(held_out.y, held_out.weights, held_out.answers.shape[1]) / held_out.weights.sum())


def confusion(held_out: HeldOut) -> Floats:
    """The weight of each true class (rows) and answer (columns). The scores by class are taken from it, for speed."""
    classes = held_out.answers.shape[1]
    cells = held_out.y * classes + held_out.answers.argmax(axis=1)
    return np.bincount(cells, held_out.weights, classes**2).reshape(classes, classes).astype(np.float64)


def in_whole_rows(table: Floats) -> list[list[int]]:
    """Rounds the running total, so that weighted cells still add up to the number of rows."""
    rounded: list[list[int]] = np.diff(table.cumsum().round(), prepend=0).astype(int).reshape(table.shape).tolist()
    return rounded


def _by_class(table: Floats) -> tuple[Floats, Floats, Floats]:
    true, answered = np.nonzero(table)
    with sklearn.config_context(skip_parameter_validation=True):
        precision, recall, f1, _ = precision_recall_fscore_support(
            true, answered, labels=np.arange(len(table)), sample_weight=table[true, answered], zero_division=0
        )
    return precision, recall, f1


def summary(held_out: HeldOut) -> dict[str, float]:
    table = confusion(held_out)
    precision, recall, f1 = (float(scores[table.sum(axis=1) > 0].mean()) for scores in _by_class(table))
    log_loss = held_out.mean(losses(held_out))
    return {"accuracy": accuracy(held_out), "precision": precision, "recall": recall, "f1": f1, "log_loss": log_loss}


def class_scores(table: Floats, labels: Sequence[str]) -> list[ClassScore]:
    return [
        ClassScore(label=label, rows=round(rows), precision=precision, recall=recall, f1=f1)
        for label, rows, precision, recall, f1 in zip(labels, table.sum(axis=1), *_by_class(table), strict=True)
    ]


def metrics(held_out: HeldOut) -> Metrics:
    shares = class_shares(held_out)
    return Metrics(
        **summary(held_out),
        accuracy_interval=accuracy_interval(held_out),
        baseline_accuracy=shares.max(),
        baseline_log_loss=held_out.mean(-np.log(shares[held_out.y])),
        auc=_auc(held_out),
    )


def accuracy_interval(held_out: HeldOut) -> tuple[float, float]:
    """Where the accuracy on as many new rows falls 95 times in 100.

    This is Wilson's interval at half the effective rows: the new rows' luck adds as much variance as these rows' did.
    """
    share, error, most = accuracy(held_out), held_out.standard_error(right(held_out)), held_out.effective_rows()
    effective = min(most, share * (1 - share) / error**2 if error > 1e-12 else len(np.unique(held_out.groups)))
    interval = wilson(share, effective / 2)
    return interval.low, interval.high


def beats_guessing(held_out: HeldOut) -> bool:
    """Whether the log loss is clearly below that of always answering with the class shares."""
    gains = -np.log(class_shares(held_out)[held_out.y]) - losses(held_out)
    return held_out.is_clearly_above(gains, 0.001)


def automation(held_out: HeldOut) -> list[AutomationPoint]:
    confidence, correct = held_out.answers.max(axis=1), right(held_out)
    shares, rightly = (held_out.shares_reaching(confidence, _CONFIDENCES, among)[::-1] for among in (True, correct))
    return [
        AutomationPoint(confidence=least, share=share, accuracy=hits / share)
        for least, share, hits in zip(_CONFIDENCES[::-1].tolist(), shares.tolist(), rightly.tolist(), strict=True)
        if share
    ]


def _auc(held_out: HeldOut) -> float | None:
    present = np.unique(held_out.y).tolist()
    if len(present) < 2:
        return None
    with sklearn.config_context(skip_parameter_validation=True):
        areas = [
            roc_auc_score(held_out.y == label, held_out.answers[:, label], sample_weight=held_out.weights)
            for label in present[held_out.answers.shape[1] == 2 :]
        ]
    return float(np.mean(areas))
