"""Scoring the latest rows from the earlier ones, which is how a model is really used."""

from collections.abc import Callable

import numpy as np

from rowcast.model.report import LatestPeriod
from rowcast.model.runtime import Runtime
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Coded, Floats
from rowcast.tables.inference import Typed
from rowcast.training import scoring
from rowcast.training.fitting import Fitted

_EARLIER_SHARE = 0.8
_LEAST_ROWS = 10
_CLEARLY = 0.03


def answers(fitted: Fitted, others: Examples) -> Floats:
    """The probabilities for other rows of the table that the model was fitted on."""
    by_name = dict(zip((field.name for field in others.fields), others.values, strict=True))
    given = [(field, by_name[field.name]) for field in fitted.examples.fields]
    values = [field.read(one.data) if isinstance(one.data, Coded) else one for field, one in given]
    return Runtime(fitted.graph).run(fitted.encoding.matrix(values, fitted.evidence, others.rows))


def latest_period(
    examples: Examples, time: Typed, accuracy: float, refit: Callable[[Examples], Fitted]
) -> LatestPeriod | None:
    """`accuracy` is the cross-validated one. None if the rows cannot be parted in time."""
    moments = time.values.array
    known = np.sort(moments[np.isfinite(moments)])
    start = known[int(_EARLIER_SHARE * len(known))]
    if start == known[0] < known[-1]:
        start = known[known > start][0]
    earlier, later = examples.take(np.flatnonzero(moments < start)), examples.take(np.flatnonzero(moments >= start))
    if min(len(np.unique(earlier.units)), later.rows) < _LEAST_ROWS:
        return None
    probabilities = answers(refit(earlier), later)
    right = probabilities.argmax(axis=1) == later.y
    error = scoring.standard_error(right.astype(float), later.units)
    return LatestPeriod(
        column=time.name,
        start=time.field.shown(float(start)),
        rows=later.rows,
        accuracy=right.mean(),
        accuracy_interval=scoring.interval(right, later.units),
        baseline_accuracy=np.mean(later.y == np.bincount(earlier.y).argmax()),
        log_loss=scoring.losses(probabilities, later.y).mean(),
        clearly_worse=bool(accuracy - right.mean() > max(_CLEARLY, 2 * error)),
    )
