"""What a minute of training is likely to gain over the default."""

import math

from rowcast.history.profiles import Trials
from rowcast.training.fitting.trials import Fitted

_REPEATED = 0.08  # Of what the default gained over the trials, on a logarithmic scale.
_MOST = 0.15
_EASY = 0.01  # Of the loss of guessing. It is added to each loss, as there is nothing to gain on a solved table.


def expected_gain(trials: Trials, fitted: Fitted) -> float:
    """The share of the error to be saved: of log loss, or of an amount's RMSE.

    A table on which seconds did far better than the quick trials has more to give. A noisy one has not.
    """
    examples, held_out = fitted.examples, fitted.held_out
    loss = examples.task.loss
    guesses = loss.guesses(held_out.y, held_out.weights)
    own, guessing = (held_out.mean(loss.by_row(answers, held_out.y)) for answers in (held_out.answers, guesses))
    gained = math.log((trials.least + _EASY) / (own / (guessing or 1) + _EASY)) / (2 if examples.is_amount else 1)
    return round(min(_MOST, max(0, _REPEATED * gained)), 3)
