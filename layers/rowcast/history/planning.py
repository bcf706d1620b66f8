"""Which models to train on a table, on how many rows and folds, for a given time.

The plan comes from predicted costs, not from the clock, so the same table and settings give the same model. Its
candidates come from the shipped history alone. A user's own history can only add challengers, which are used if they
win on held-out rows, so nothing that it holds can make a model worse than a fresh home's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rowcast.history import costs
from rowcast.history.candidates import AUTO, ENSEMBLE, LONG
from rowcast.history.classic_planning import plan_classic
from rowcast.history.plans import LEAST_ROWS, PLANNED_SHARE, Plan, cost_of, costed, total_cost
from rowcast.history.portfolios import Neighbours, nearest_runs
from rowcast.history.profiles import TRIAL_ROWS, Traits, columns_topic, kind_topic
from rowcast.history.store import History, shipped
from rowcast.settings import Settings

DEFAULT_BUDGET = 20.0
_CELLS_IN_DEFAULT_BUDGET = 3_000_000
_REFERENCE_CORES = 2
_FOLDS = 5
_MANY_ROWS = 100_000  # Past this, two tenths are enough to score on.
_LEAST_ROWS_FOR_LONG = 300
_ENSEMBLE_SHARE = 0.6
_PRICE = 0.004  # The share of the error that the usual time must save, by default.
_MOST_USUAL = 2  # Times the usual time, which is what the tables that gain most get.
_BOOSTER = "boosting_deep"  # Where five folds of it are slow, fewer are fitted.
_OFTEN_CONSTRUCTED = 0.08  # Of similar tables. Where so many gained from constructed features, the search is wider.
_OWN_RUNS, _OWN_SURVEYS = 20, 30
_CPU_SECONDS_A_SEARCH, _MOST_SEARCH_EFFORT = 5, 9  # A usual search takes up to about a tenth of those seconds.
_SIMILAR_SIZE = 4  # Times as many rows, or as few.


@dataclass(frozen=True)
class Identity:
    """How a table is recognised in the history."""

    columns_hash: str
    data_hash: str = ""


def budget_seconds(traits: Traits, settings: Settings) -> float:
    return settings.budget or DEFAULT_BUDGET * max(1, traits.rows * traits.width / _CELLS_IN_DEFAULT_BUDGET)


def usual_cpu_seconds(traits: Traits) -> float:
    """What a table of this size typically gets when no budget is given."""
    work = traits.rows * math.sqrt(max(1, traits.width) / 20) * math.sqrt(max(2, traits.classes) / 2)
    return 1.3 + 0.9 * math.pow(work / 4000, 0.7)


def plan(traits: Traits, settings: Settings, history: History, identity: Identity, cores: int) -> Plan:
    if settings.chosen_method == "classic":
        return plan_classic(traits, settings, history, cores)
    neighbours = Neighbours.of(traits, shipped().runs, shipped().replays)
    chosen = usual_plan(neighbours, traits, settings, cores)
    most = _most_cpu_seconds(traits, settings, chosen.rows, cores)
    if settings.budget:
        chosen = _extended(chosen, neighbours, traits, most)
    effort = _search_effort(settings, most, neighbours)
    room = most - total_cost(chosen, traits) if settings.budget else min(most, usual_cpu_seconds(traits))
    proposed = [name for name in _own_portfolio(traits, history, identity) if name not in chosen.candidates]
    challengers = _filled(proposed, traits, chosen, room)
    chosen = replace(chosen, search_effort=effort, challengers=challengers, prunes=not settings.budget)
    if settings.budget and chosen.rows >= _LEAST_ROWS_FOR_LONG:
        chosen = _with_long_forms(chosen, traits, most - total_cost(chosen, traits))
    return costed(chosen, traits, cores)


def _with_long_forms(plan: Plan, traits: Traits, spare: float) -> Plan:
    """The ensemble may take most of the spare time, but must leave some for the leading member."""
    forms = {
        name: cost
        for name, form in LONG.items()
        for cost in [cost_of(name, traits, plan)]
        if (cost <= _ENSEMBLE_SHARE * spare if form is ENSEMBLE else form.of in plan.candidates)
        and plan.rows <= form.most_rows
    }
    return replace(plan, long_forms=forms, spare_seconds=spare, keeps_all_folds=True)


def _own_portfolio(traits: Traits, history: History, identity: Identity) -> list[str]:
    """What exploring found on these columns, or else the user's own survey, if its table is the nearest of all."""
    explored = [
        run
        for run in history.runs(columns_topic(identity.columns_hash), _OWN_RUNS)
        if run.kind == "explore" and 1 / _SIMILAR_SIZE < run.traits.rows / traits.rows < _SIMILAR_SIZE
    ]
    if own := history.runs(kind_topic("survey"), _OWN_SURVEYS):
        nearest = nearest_runs(traits, [*own, *(run for run in shipped().runs if run.kind == "survey")])[0]
        own = [nearest] if nearest in own else []
    portfolio = next((run.portfolio for run in (*explored, *own) if run.portfolio), [])
    return [name for name in portfolio if name in AUTO]


def usual_plan(neighbours: Neighbours, traits: Traits, settings: Settings, cores: int) -> Plan:
    """The members that are worth their time. A budget only limits it."""
    rows, usual = traits.rows, usual_cpu_seconds(traits)
    while settings.budget and rows > _MANY_ROWS and costs.overhead_seconds(traits, rows) > settings.budget / 2:
        rows = rows * 3 // 4  # Or merely handling the rows would leave no time to learn from them.
    most = min(_MOST_USUAL * usual, _most_cpu_seconds(traits, settings, rows, cores))

    def filled(shape: Plan) -> Plan:
        while shape.rows > LEAST_ROWS and min(_costs(traits, shape).values()) > most:
            shape = replace(shape, rows=shape.rows * 3 // 4)
        cost = _costs(traits, shape)
        portfolio = neighbours.portfolio(cost, usual, most, _PRICE)
        has_trees = any(AUTO[name].family == AUTO[_BOOSTER].family for name in portfolio)
        # Trials on a sample cannot rule out what trees would find in all the rows.
        if shape.rows > TRIAL_ROWS and not has_trees and cost[_BOOSTER] <= most / 2:
            portfolio = neighbours.portfolio(cost, usual, most, _PRICE, [_BOOSTER])
        return replace(shape, candidates=portfolio or [min(cost, key=cost.__getitem__)])

    shape = Plan([], rows, _FOLDS, _FOLDS, slowness=neighbours.slowness)
    if traits.rows > _MANY_ROWS:
        return filled(replace(shape, folds=10, fitted_folds=2))
    if traits.rows > 10_000 and cost_of(_BOOSTER, traits, shape) > min(usual, most) / 2:
        return filled(replace(shape, folds=8, fitted_folds=2))  # Better several kinds of model than five copies of one.
    chosen = filled(shape)
    # With ten folds each model learns from more of the rows, which is worth most where there is little noise.
    learnable = 1 - traits.trials.least if traits.trials else 0
    return _tenfold(chosen, traits, min(most, usual * (1 + (_MOST_USUAL - 1) * learnable)))


def _extended(usual: Plan, neighbours: Neighbours, traits: Traits, most: float) -> Plan:
    """More folds and more members. Most of an ample budget is left for the long forms."""
    if usual.fitted_folds < _FOLDS and 3 * total_cost(more := replace(usual, fitted_folds=_FOLDS), traits) <= most:
        usual = more
    spent = total_cost(usual, traits)
    room, unit = min(most, max(2 * spent, most / 4)), usual_cpu_seconds(traits)
    chosen = replace(usual, candidates=neighbours.portfolio(_costs(traits, usual), unit, room, 0, usual.candidates))
    return _tenfold(chosen, traits, most / 3) if traits.rows <= _MANY_ROWS else chosen


def _tenfold(plan: Plan, traits: Traits, cpu_seconds: float) -> Plan:
    tenfold = replace(plan, folds=10, fitted_folds=10)
    return tenfold if total_cost(tenfold, traits) <= cpu_seconds else plan


def _most_cpu_seconds(traits: Traits, settings: Settings, rows: int, cores: int) -> float:
    """Without a budget the cores do not count, so that every machine trains the same model."""
    left = budget_seconds(traits, settings) - costs.overhead_seconds(traits, rows)
    return max(0.05, PLANNED_SHARE * left) / costs.wall_seconds(1, cores if settings.budget else _REFERENCE_CORES)


def _search_effort(settings: Settings, most: float, neighbours: Neighbours) -> float:
    usual = 2 if neighbours.constructed_share > _OFTEN_CONSTRUCTED else 1
    if not settings.budget:
        return usual
    searches = most / _CPU_SECONDS_A_SEARCH
    return 0 if searches < 0.5 else min(_MOST_SEARCH_EFFORT, max(1, usual * searches))


def _filled(order: Sequence[str], traits: Traits, shape: Plan, cpu_seconds: float) -> list[str]:
    """Each candidate, in turn, for which enough of the time is left."""
    chosen = []
    for name in order:
        if (cost := cost_of(name, traits, shape)) <= cpu_seconds:
            chosen.append(name)
            cpu_seconds -= cost
    return chosen


def _costs(traits: Traits, plan: Plan) -> dict[str, float]:
    return {name: cost_of(name, traits, plan) for name in AUTO}
