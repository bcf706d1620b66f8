"""What is to be trained on a table, and the time and memory that it should take."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from rowcast.history import costs
from rowcast.history.candidates import ENSEMBLE, LONG, Candidate
from rowcast.history.profiles import Traits

PLANNED_SHARE = 0.6  # Of a budget. Predicted costs can be short by half, and the clock should rarely have to step in.
LEAST_ROWS = 500  # No budget samples a table down to fewer.
_MOST_LONG = 7
_KEPT_FOLDS = 5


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
    long_forms: dict[str, float] = field(default_factory=dict)  # Those of the candidates, with their CPU seconds ...
    spare_seconds: float = 0  # ... and what may be spent on them.
    keeps_all_folds: bool = False  # Of the members that answer quickly. Otherwise five folds' models are averaged.
    prunes: bool = False  # Members that cost more time in answering than they are worth are left out of the blend.
    slowness: dict[str, float] = field(default_factory=dict)  # By which similar tables correct the candidates' costs.
    rivals: list[str] = field(default_factory=list)  # A classic plan's other suggestions, which a trial may prefer ...
    trial_rows: int = 0  # ... on so many rows.

    @property
    def fold_rows(self) -> float:
        return self.rows * (1 - 1 / self.folds)

    def only(self, candidates: list[str]) -> "Plan":
        """With these, and nothing that would follow or contest them."""
        return replace(self, candidates=candidates, challengers=[], rivals=[], long_forms={})

    def folds_kept_of(self, candidate: Candidate) -> int:
        is_quick = candidate.bags == 1 and candidate.facts.answers_quickly
        return self.fitted_folds if self.keeps_all_folds and is_quick else _KEPT_FOLDS

    def lengthened(self, members: Sequence[str]) -> list[str]:
        """The long forms that the spare time buys, for members in order of their worth."""
        own = [name for name in self.long_forms if LONG[name] is not ENSEMBLE]
        forms = [[name for name in self.long_forms if name not in own]]
        forms += [[name for name in own if LONG[name].of == member] for member in members]
        chosen: dict[int, str] = {}
        for choice in (-1, 0):  # The shorter form of each, and then the longer.
            for index, names in enumerate(filter(None, forms)):
                tried = chosen | {index: names[choice]}
                seconds = sum(self.long_forms[name] for name in tried.values())
                if len(tried) <= _MOST_LONG and seconds <= self.spare_seconds:
                    chosen = tried
        return list(chosen.values())


def cost_of(name: str, traits: Traits, plan: Plan) -> float:
    slowness = plan.slowness.get(LONG[name].of if name in LONG else name, 1)
    return slowness * costs.cpu_seconds(name, traits, plan.fold_rows, plan.fitted_folds)


def total_cost(plan: Plan, traits: Traits) -> float:
    return sum(cost_of(name, traits, plan) for name in plan.candidates + plan.challengers)


def trial_cost(plan: Plan, traits: Traits) -> float:
    """Ten fits of each, on three fifths of the trial's rows."""
    return sum(costs.cpu_seconds(name, traits, 0.6 * plan.trial_rows, 10) for name in plan.candidates + plan.rivals)


def costed(plan: Plan, traits: Traits, cores: int) -> Plan:
    """Folds may differ in which rival they pick, so the slowest counts beside the history's choice."""
    names = plan.candidates + plan.challengers + plan.lengthened(plan.candidates)
    cost = partial(cost_of, traits=traits, plan=plan)
    cpu, busy = sum(map(cost, names)), min(cores, plan.fitted_folds * len(names))
    if plan.rivals:
        cpu += trial_cost(plan, traits) + max(map(cost, plan.rivals))
    return replace(
        plan,
        seconds=costs.overhead_seconds(traits, plan.rows) + costs.wall_seconds(cpu, busy),
        memory_mb=costs.memory_megabytes(traits, plan.rows, plan.fitted_folds, names),
    )
