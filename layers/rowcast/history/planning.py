"""Which models to train on a table, on how many rows and folds, for a given time.

The plan comes from predicted costs, not from the clock, so the same table and settings give the same model. Its
candidates come from the shipped history alone. A user's own history can only add challengers, which are used if they
win on held-out rows, so nothing that it holds can make a model worse than a fresh home's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from rowcast.history import costs
from rowcast.history.candidates import AUTO, EVERY, FOR_AMOUNTS, LONG
from rowcast.history.nearest import classic_precedents
from rowcast.history.profiles import Run, Traits, columns_topic, kind_topic
from rowcast.history.store import History, shipped
from rowcast.settings import Settings

DEFAULT_BUDGET = 20.0
_CELLS_IN_DEFAULT_BUDGET = 3_000_000
_PLANNED_SHARE = 0.6  # Of a budget. Predicted costs can be short by half, and the clock should rarely have to step in.
_REFERENCE_CORES = 2
_FOLDS, _CLASSIC_FOLDS = 5, 10
_MANY_ROWS = 100_000  # Past this, two tenths are enough to score on.
_LARGE_TABLE_ROWS = 30_000
_LEAST_ROWS = 500
_LEAST_ROWS_FOR_LONG = 1000
_OWN_RUNS, _OWN_SURVEYS, _OWN_CLASSIC_RUNS = 20, 30, 200
_CPU_SECONDS_A_SEARCH, _MOST_SEARCH_EFFORT = 5, 9  # A usual search takes up to about a tenth of those seconds.
_TRIAL_CPU_SECONDS = 3
_SIMILAR_SIZE = 4  # Times as many rows, or as few.


@dataclass(frozen=True)
class Plan:
    candidates: list[str]
    rows: int  # Fewer than the table has, if the budget allows no more.
    folds: int
    fitted_folds: int  # Only the first so many are held out in turn.
    seconds: float = 0  # Expected, for the whole run.
    memory_mb: float = 0
    challengers: list[str] = field(default_factory=list)  # Trained as well, and used only if they clearly do better.
    search_effort: float = 0  # For constructed features: 0 is no search, and 1 the usual one.
    rivals: list[str] = field(default_factory=list)  # A classic plan's other suggestions, which a trial may prefer ...
    trial_rows: int = 0  # ... on so many rows.

    @property
    def fold_rows(self) -> float:
        return self.rows * (1 - 1 / self.folds)


@dataclass(frozen=True)
class Identity:
    """How a table is recognised in the history."""

    columns_hash: str
    data_hash: str = ""


def budget_seconds(traits: Traits, settings: Settings) -> float:
    return settings.budget or DEFAULT_BUDGET * max(1, traits.rows * traits.width / _CELLS_IN_DEFAULT_BUDGET)


def usual_cpu_seconds(traits: Traits) -> float:
    """What is worth spending when no budget is given; beyond it, the history shows little gain."""
    work = traits.rows * math.sqrt(max(1, traits.width) / 20) * math.sqrt(max(2, traits.classes) / 2)
    return 1.3 + 0.9 * math.pow(work / 4000, 0.7)


def plan(traits: Traits, settings: Settings, history: History, identity: Identity, cores: int) -> Plan:
    if settings.chosen_method == "classic":
        return _classic(traits, settings, history, cores)
    surveys = [run for run in shipped().runs if run.portfolio]
    portfolio = FOR_AMOUNTS if traits.is_amount else nearest_run(traits, surveys).portfolio
    chosen = within_budget(portfolio, traits, settings, cores)
    if settings.budget and chosen.rows == traits.rows >= _LEAST_ROWS_FOR_LONG:
        chosen = _extended(portfolio, traits, settings, cores) or chosen
    chosen = replace(chosen, search_effort=_search_effort(traits, settings, chosen.rows, cores))
    if traits.is_amount:
        return _costed(chosen, traits, cores)
    proposed = [name for name in _own_portfolio(traits, history, identity, surveys) if name not in chosen.candidates]
    room = _worth_spending(traits, settings, chosen.rows, cores)
    if settings.budget:
        room -= sum(_cost(name, traits, chosen) for name in chosen.candidates)
    return _costed(replace(chosen, challengers=_filled(_usable(proposed, traits), traits, chosen, room)), traits, cores)


def _classic(traits: Traits, settings: Settings, history: History, cores: int) -> Plan:
    def suggested(own: Sequence[Run]) -> list[str]:
        """The most accurate on similar tables first."""
        found = [EVERY[one.execution.candidate] for one in classic_precedents(traits, own)]
        wanted = [one for one in found if settings.model in (None, one.family)]
        return [one.name for one in wanted if one.facts.takes_classes(traits.classes)] or [wanted[0].name]

    first, *others = suggested([])
    chosen = classic_plan(first, traits, cores)
    limit = _PLANNED_SHARE * (settings.budget or math.inf)
    while chosen.seconds > limit and chosen.rows > _LEAST_ROWS:
        chosen = _costed(replace(chosen, rows=chosen.rows * 3 // 4), traits, cores)
    for name in others:
        contested = _with_trial(replace(chosen, rivals=[*chosen.rivals, name]), traits, cores)
        chosen = contested if contested.seconds <= limit else chosen
    # A survey compares the models. A training run records only one, which says nothing about the others.
    surveys = [run for run in history.runs(kind_topic("classic"), _OWN_CLASSIC_RUNS) if len(run.executions) > 1]
    challenged = _costed(replace(chosen, challengers=suggested(surveys)[:1]), traits, cores)
    return challenged if challenged.challengers != chosen.candidates and challenged.seconds <= limit else chosen


def _with_trial(plan: Plan, traits: Traits, cores: int) -> Plan:
    """On all the rows if that is quick."""
    rows = plan.rows
    while rows > 2 * _LEAST_ROWS and _trial_cost(replace(plan, trial_rows=rows), traits) > _TRIAL_CPU_SECONDS:
        rows = rows * 3 // 4
    return _costed(replace(plan, trial_rows=rows), traits, cores)


def _trial_cost(plan: Plan, traits: Traits) -> float:
    """Ten fits of each, on three fifths of the trial's rows."""
    return sum(costs.cpu_seconds(name, traits, 0.6 * plan.trial_rows, 10) for name in plan.candidates + plan.rivals)


def classic_plan(candidate: str, traits: Traits, cores: int) -> Plan:
    return _costed(Plan([candidate], traits.rows, _CLASSIC_FOLDS, _CLASSIC_FOLDS), traits, cores)


def nearest_run(traits: Traits, runs: Sequence[Run]) -> Run:
    position = traits.position
    return min(runs, key=lambda run: math.dist(position, run.traits.position))


def _own_portfolio(traits: Traits, history: History, identity: Identity, shipped_surveys: Sequence[Run]) -> list[str]:
    """What exploring found on these columns, or else the user's own survey, if its table is the nearest of all."""
    for run in history.runs(columns_topic(identity.columns_hash), _OWN_RUNS):
        if (
            run.kind == "explore"
            and run.portfolio
            and 1 / _SIMILAR_SIZE < run.traits.rows / traits.rows < _SIMILAR_SIZE
        ):
            return run.portfolio
    own = [run for run in history.runs(kind_topic("survey"), _OWN_SURVEYS) if run.portfolio]
    nearest = nearest_run(traits, [*own, *shipped_surveys])
    return nearest.portfolio if nearest in own else []


def within_budget(portfolio: Sequence[str], traits: Traits, settings: Settings, cores: int) -> Plan:
    order, rows = _usable(portfolio, traits), traits.rows
    while settings.budget and rows > _MANY_ROWS and costs.overhead_seconds(traits, rows) > settings.budget / 2:
        rows = rows * 3 // 4  # Or merely handling the rows would leave no time to learn from them.

    def cost(name: str) -> float:
        return _cost(name, traits, shape)

    most, aim = _most_cpu_seconds(traits, settings, rows, cores), _worth_spending(traits, settings, rows, cores)
    shape = Plan([], rows, *((10, 2) if traits.rows > _MANY_ROWS else (_FOLDS, _FOLDS)))
    if traits.rows <= _MANY_ROWS and 2.2 * sum(map(cost, order[:8])) <= aim:
        shape = replace(shape, folds=10, fitted_folds=10)  # Each model then learns from more of the rows.
    leading = order[:3]
    if traits.rows > 10_000 and sorted(map(cost, leading))[len(leading) // 2] > aim / 2:
        shape = replace(shape, folds=8, fitted_folds=2)  # Better several kinds of model than five copies of one.
    while shape.rows > _LEAST_ROWS and min(map(cost, order)) > most:
        shape = replace(shape, rows=shape.rows * 3 // 4)
    return replace(shape, candidates=_filled(order, traits, shape, aim) or [min(order, key=cost)])


def _extended(portfolio: Sequence[str], traits: Traits, settings: Settings, cores: int) -> Plan | None:
    """The default plan, and then what else the budget buys: long candidates, the portfolio's rest, and more folds.

    None if the budget does not pay for the default plan twice over.
    """
    usual = within_budget(portfolio, traits, settings.model_copy(update={"budget": None}), cores)
    most = _most_cpu_seconds(traits, settings, traits.rows, cores)

    def fits(plan: Plan, times: int = 1) -> bool:
        return times * sum(_cost(name, traits, plan) for name in plan.candidates) <= most

    if usual.rows < traits.rows or not fits(usual, times=2):
        return None
    if usual.fitted_folds < _FOLDS and fits(more := replace(usual, fitted_folds=_FOLDS), times=4):
        usual = more
    order = list(dict.fromkeys([*usual.candidates, *LONG, *_usable(portfolio, traits)]))
    chosen = replace(usual, candidates=_filled(order, traits, usual, most))
    tenfold = replace(chosen, folds=10, fitted_folds=10)
    return tenfold if traits.rows <= _MANY_ROWS and fits(tenfold) else chosen


def _usable(portfolio: Sequence[str], traits: Traits) -> list[str]:
    known = [name for name in portfolio if name in AUTO]
    return [name for name in known if traits.rows <= _LARGE_TABLE_ROWS or AUTO[name].facts.for_large_tables]


def _most_cpu_seconds(traits: Traits, settings: Settings, rows: int, cores: int) -> float:
    """Without a budget the cores do not count, so that every machine trains the same model."""
    left = budget_seconds(traits, settings) - costs.overhead_seconds(traits, rows)
    return max(0.05, _PLANNED_SHARE * left) / costs.wall_seconds(1, cores if settings.budget else _REFERENCE_CORES)


def _worth_spending(traits: Traits, settings: Settings, rows: int, cores: int) -> float:
    most = _most_cpu_seconds(traits, settings, rows, cores)
    return most if settings.budget else min(most, usual_cpu_seconds(traits))


def _search_effort(traits: Traits, settings: Settings, rows: int, cores: int) -> float:
    if not settings.budget:
        return 1
    most = _most_cpu_seconds(traits, settings, rows, cores)
    return 0 if most < _CPU_SECONDS_A_SEARCH / 2 else min(_MOST_SEARCH_EFFORT, max(1, most / _CPU_SECONDS_A_SEARCH))


def _filled(order: Sequence[str], traits: Traits, shape: Plan, cpu_seconds: float) -> list[str]:
    """Each candidate, in turn, for which enough of the time is left."""
    chosen = []
    for name in order:
        if (cost := _cost(name, traits, shape)) <= cpu_seconds:
            chosen.append(name)
            cpu_seconds -= cost
    return chosen


def _cost(name: str, traits: Traits, plan: Plan) -> float:
    return costs.cpu_seconds(name, traits, plan.fold_rows, plan.fitted_folds)


def _costed(plan: Plan, traits: Traits, cores: int) -> Plan:
    """Folds may differ in which rival they pick, so the slowest counts beside the history's choice."""
    names, cost = plan.candidates + plan.challengers, partial(_cost, traits=traits, plan=plan)
    cpu, busy = sum(map(cost, names)), min(cores, plan.fitted_folds * len(names))
    if plan.rivals:
        cpu += _trial_cost(plan, traits) + max(map(cost, plan.rivals))
    return replace(
        plan,
        seconds=costs.overhead_seconds(traits, plan.rows) + costs.wall_seconds(cpu, busy),
        memory_mb=costs.memory_megabytes(traits, plan.rows, plan.fitted_folds, names),
    )
