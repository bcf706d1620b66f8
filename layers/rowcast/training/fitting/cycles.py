"""Dates that matter only by a cycle which training has seen a few times, such as the pay days of three months.

Learners could as well fit each turn by the date itself. Shuffled rows cannot tell the two apart, but later dates would
all get the level of the last days. So where the cycles do as well alone, the date itself is left out.
"""

import numpy as np

from rowcast.features.calendar import DateWaves
from rowcast.features.encoding import Encoding
from rowcast.features.numeric import Number
from rowcast.preparing.examples import Examples
from rowcast.training.construction.baseline import Baseline
from rowcast.training.fitting.folds import sample_rows

_LEAST_GROUPS, _MOST_ROWS = 50, 12_000
_MOST_WIDTH = 400
_LEADING = 3  # Only so many of the most relevant inputs are looked at.


def without_needless_instants(encoding: Encoding, examples: Examples, seed: int) -> Encoding:
    dates = {waves.inputs[0] for _, waves in encoding.of_type(DateWaves)}
    if not dates or len(np.unique(examples.groups)) < _LEAST_GROUPS or encoding.width > _MOST_WIDTH:
        return encoding
    sample = examples.take(sample_rows(examples.strata, _MOST_ROWS // examples.task.loss.outputs, seed))
    baseline = Baseline.of(sample, encoding, seed)
    for date in filter(dates.__contains__, baseline.relevant[:_LEADING]):
        narrower = Encoding(features=[one for one in encoding.features if (type(one), one.inputs) != (Number, [date])])
        if Baseline.of(sample, narrower, seed).matches(baseline):
            encoding = narrower
    return encoding
