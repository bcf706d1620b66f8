"""What the history suggests for a table, with each suggestion's time and memory."""

from typing import Any

from pydantic import BaseModel, Field

from rowcast.history import costs, planning
from rowcast.history.classic_planning import plan_of_one
from rowcast.history.nearest import classic_precedents
from rowcast.history.plans import Plan
from rowcast.history.profiles import Traits
from rowcast.history.store import History
from rowcast.history.text_costs import text_cost
from rowcast.settings import Method, Settings


class Suggestion(BaseModel):
    model: str  # "auto", or one of the five classic models.
    method: Method
    candidates: list[str]
    hyperparameters: dict[str, Any] = {}
    expected_accuracy: float | None = None  # On this table; None until a probe has run.
    expected_seconds: float
    expected_memory_mb: float
    similar_table: str | None = None
    similar_table_accuracy: float | None = None  # What the paper shows, and chooses by.


class Suggestions(BaseModel):
    target: str
    rows: int
    auto: Suggestion
    suggestions: list[Suggestion]  # The five classic models, the most accurate on a similar table first.
    is_amount: bool = Field(False, description="Then only auto applies, and no accuracy is expected.")
    expected_gain: float | None = Field(None, description="Only in some stored jobs. The report has a better one.")
    pace: float = 1  # The expected seconds are the plans' times this, which is how this user's recent runs compared.


def from_history(
    target: str, traits: Traits, settings: Settings, history: History, identity: planning.Identity, cores: int
) -> Suggestions:
    pace = costs.pace(history)

    def suggestion(plan: Plan, **details: Any) -> Suggestion:
        asked = settings.model_copy(update={"method": details["method"], "model": None})
        text = text_cost(traits.text, traits.rows, traits.classes, asked, cores)
        seconds = round(pace * (plan.seconds + text.seconds), 2)
        memory = round(plan.memory_mb + text.memory_mb)
        return Suggestion(candidates=plan.candidates, expected_seconds=seconds, expected_memory_mb=memory, **details)

    auto = planning.plan(
        traits, settings.model_copy(update={"method": "auto", "model": None}), history, identity, cores
    )
    classic = [
        suggestion(
            plan_of_one(execution.candidate, traits, cores),
            model=execution.model,
            method="classic",
            hyperparameters=execution.hyperparameters,
            similar_table=run.table,
            similar_table_accuracy=execution.accuracy,
        )
        for execution, run, _ in ([] if traits.is_amount else classic_precedents(traits))
    ]
    return Suggestions(
        target=target,
        rows=traits.rows,
        auto=suggestion(auto, model="auto", method="auto"),
        suggestions=classic,
        is_amount=traits.is_amount,
        pace=pace,
    )
