"""Which of the classic method's five models are tried on a table, and on how many rows."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rowcast.history.candidates import EVERY
from rowcast.history.nearest import classic_precedents
from rowcast.history.plans import LEAST_ROWS, PLANNED_SHARE, Plan, costed, trial_cost
from rowcast.history.profiles import Run, Traits, kind_topic
from rowcast.history.store import History
from rowcast.settings import Settings

_FOLDS = 10
_OWN_RUNS = 200
_TRIAL_CPU_SECONDS = 3


def plan_classic(traits: Traits, settings: Settings, history: History, cores: int) -> Plan:
    def suggested(own: Sequence[Run]) -> list[str]:
        """The most accurate on similar tables first."""
        found = [EVERY[one.execution.candidate] for one in classic_precedents(traits, own)]
        wanted = [one for one in found if settings.model in (None, one.family)]
        return [one.name for one in wanted if one.facts.takes_classes(traits.classes)] or [wanted[0].name]

    first, *others = suggested([])
    chosen = plan_of_one(first, traits, cores)
    limit = PLANNED_SHARE * (settings.budget or math.inf)
    while chosen.seconds > limit and chosen.rows > LEAST_ROWS:
        chosen = costed(replace(chosen, rows=chosen.rows * 3 // 4), traits, cores)
    for name in others:
        contested = _with_trial(replace(chosen, rivals=[*chosen.rivals, name]), traits, cores)
        chosen = contested if contested.seconds <= limit else chosen
    # A survey compares the models. A training run records only one, which says nothing about the others.
    surveys = [run for run in history.runs(kind_topic("classic"), _OWN_RUNS) if len(run.executions) > 1]
    challenged = costed(replace(chosen, challengers=suggested(surveys)[:1]), traits, cores)
    return challenged if challenged.challengers != chosen.candidates and challenged.seconds <= limit else chosen


def _with_trial(plan: Plan, traits: Traits, cores: int) -> Plan:
    """On all the rows if that is quick."""
    rows = plan.rows
    while rows > 2 * LEAST_ROWS and trial_cost(replace(plan, trial_rows=rows), traits) > _TRIAL_CPU_SECONDS:
        rows = rows * 3 // 4
    return costed(replace(plan, trial_rows=rows), traits, cores)


def plan_of_one(candidate: str, traits: Traits, cores: int) -> Plan:
    return costed(Plan([candidate], traits.rows, _FOLDS, _FOLDS), traits, cores)
