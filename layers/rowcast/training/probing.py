"""Expected accuracy on this very table, from a quick trial on a sample of it."""

from dataclasses import replace

import numpy as np

from rowcast.errors import InputError
from rowcast.history import costs
from rowcast.history.plans import Plan
from rowcast.history.store import History
from rowcast.history.suggestions import Suggestion, Suggestions, from_history
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Prepared
from rowcast.preparing.steps import without_gaps
from rowcast.settings import Settings
from rowcast.tasks.class_metrics import accuracy
from rowcast.training.fitting.trials import fit_plan, try_plan
from rowcast.training.landmarking import with_trials
from rowcast.training.resources import one_thread_each

_CPU_SECONDS = {"auto": 0.5, "classic": 0.12}
_LEAST_ROWS = 400
_AUTO = {"method": "auto", "model": None}


def suggestions_for(prepared: Prepared, settings: Settings, history: History) -> Suggestions:
    with one_thread_each():
        traits = with_trials(prepared.traits, prepared.examples, settings.model_copy(update=_AUTO))
    found = from_history(prepared.examples.target.name, traits, settings, history, prepared.identity, cores())
    if found.is_amount:
        return found
    with one_thread_each():
        for suggestion in (found.auto, *found.suggestions):
            suggestion.expected_accuracy = _probe(prepared, suggestion, settings.seed)
    return found


def _probe(prepared: Prepared, suggestion: Suggestion, seed: int) -> float | None:
    """None if the model cannot be used on this table."""
    every = prepared.examples
    try:
        examples = (without_gaps(prepared) if suggestion.method == "classic" else prepared).examples
        # A large table needs no more than two folds to be scored, which leaves the time for more rows.
        plan = Plan(suggestion.candidates[:3], examples.rows, 5, 5 if examples.rows < 3000 else 2)
        while plan.rows > _LEAST_ROWS and _cost(plan, prepared) > _CPU_SECONDS[suggestion.method]:
            plan = replace(plan, rows=plan.rows * 3 // 4)
        if examples is every:
            trial = try_plan(examples, plan, seed)
            return round(accuracy(trial.held_out), 4)
        fitted = fit_plan(examples, plan, seed)
    except InputError:
        return None
    # The rows that the classic method drops must be answered too, and are often the harder ones.
    dropped = every.take(np.flatnonzero(every.has_gap())[:_LEAST_ROWS])
    scores = accuracy(fitted.held_out), accuracy(fitted.scored_on(dropped))
    return round(float(np.average(scores, weights=(examples.rows, every.rows - examples.rows))), 4)


def _cost(plan: Plan, prepared: Prepared) -> float:
    return sum(costs.cpu_seconds(name, prepared.traits, plan.fold_rows, plan.fitted_folds) for name in plan.candidates)
