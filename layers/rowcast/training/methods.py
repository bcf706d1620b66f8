"""The chosen method, after feature selection where that applies: from examples to what the report is made from."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from rowcast.features.constructed import constructed_in
from rowcast.history import planning
from rowcast.history.plans import Plan
from rowcast.history.profiles import Execution, Traits, Trials
from rowcast.history.store import History
from rowcast.messages import Message, Setting
from rowcast.model.overlap import RowFilter
from rowcast.model.report import EnsembleSummary, ReportBase, Resources
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Examples, Prepared
from rowcast.settings import Settings
from rowcast.training.deep import planning as deep_planning
from rowcast.training.fitting.trials import Fitted, Progress, fit_plan
from rowcast.training.headroom import expected_gain
from rowcast.training.landmarking import with_trials
from rowcast.training.selection import policy
from rowcast.training.selection.choosing import Selection, select
from rowcast.training.structure import Structure

_SELECTION_SHARE = 0.4  # The most of the time left that selection may take.
_USEFUL_SHARE = 0.05
_WELL_UNDER_A_MINUTE = 20


Select = Callable[[Examples, Structure | None, Settings, float], Selection | None]


@dataclass(frozen=True)
class Partitioned:
    """What only the partitions know, of a table whose prepared rows are a sample."""

    rows: int  # Those that were learned from or scored.
    table_rows: int
    data_hash: str  # By which the history knows the table.
    checksum: str  # Of all its values.
    learned_rows: RowFilter
    workers: list[Resources]


@dataclass(frozen=True)
class Result:
    fitted: Fitted
    expected_seconds: float
    selection: Selection | None
    plan: Plan | None = None  # For auto and classic.
    ensemble: EnsembleSummary | None = None  # For deep.
    partitioned: Partitioned | None = None
    trials: Trials | None = None


@dataclass(frozen=True)
class Fitter:
    prepared: Prepared
    settings: Settings
    history: History
    structure: Structure | None

    def fit(
        self,
        examples: Examples,
        budget: float,
        deadline: float,
        progress: Progress = lambda *_: None,
        like: Result | None = None,
    ) -> Result:
        """`examples` are the prepared ones or some of their rows. `like` asks for a quick copy of an earlier fit.

        The `deadline` counts only if the user gave a budget. Otherwise the clock has no say in the model.
        """
        deadline = deadline if self.settings.budget else math.inf
        settings, traits = self.settings, self.prepared.traits
        if selection := self.select(examples, deadline, progress):
            examples = examples.only(selection.inputs)
            traits = Traits.of(traits.profile, traits.rows, traits.classes, examples.fields)
            if settings.budget:
                settings = settings.model_copy(update={"budget": self.left_after(selection) * settings.budget})
        if settings.chosen_method == "deep":
            from rowcast.training.deep.ensemble import fit_deep

            deep = fit_deep(examples, self.structure, settings.seed, budget, deadline, progress)
            result = Result(
                deep.fitted, deep_planning.expected(traits, settings).seconds, selection, None, deep.summary
            )
        else:
            if like and like.plan:
                leaders = useful_members(like.fitted.executions)[:2]
                folds = like.plan.fitted_folds if like.partitioned else min(3, like.plan.fitted_folds)
                # These rows must find their own constructed features, or the others' labels would have had a say.
                effort = min(1, like.plan.search_effort) if constructed_in(like.fitted.encoding) else 0
                plan = replace(like.plan.only(leaders), fitted_folds=folds, search_effort=effort)
            else:
                traits = with_trials(traits, examples, settings)
                plan = planning.plan(traits, settings, self.history, self.prepared.identity, cores())
            fitted = fit_plan(examples, plan, settings.seed, deadline, progress, selection.seen if selection else None)
            result = Result(fitted, plan.seconds, selection, plan, trials=traits.trials)
        if selection and selection.late:
            return replace(result, fitted=replace(result.fitted, cut_short=True))
        return result

    def select(
        self, examples: Examples, deadline: float, progress: Progress, search: Select | None = None
    ) -> Selection | None:
        if not policy.wanted(examples, self.settings):
            return None
        progress(0, "Choosing columns")
        now = time.monotonic()
        return (search or select)(examples, self.structure, self.settings, now + _SELECTION_SHARE * (deadline - now))

    @staticmethod
    def left_after(selection: Selection | None) -> float:
        """The share of a budget that fitting then has."""
        return 1 - _SELECTION_SHARE if selection else 1

    def describe(self, result: Result, report: ReportBase) -> None:
        """Add what selection and the method have to say."""
        report.ensemble = result.ensemble
        # The trials do not read text, and a long default run would not be given much more time.
        is_comparable = not self.prepared.traits.text and result.expected_seconds < _WELL_UNDER_A_MINUTE
        if result.trials and is_comparable and not self.settings.budget:
            report.expected_gain = expected_gain(result.trials, result.fitted)
        if result.selection:
            report.selection = result.selection.summary
            report.validation += " Feature selection had not seen the scored rows."
            report.excluded_columns = [*report.excluded_columns, *result.selection.dropped]
            if result.selection.late:
                report.warnings.append(
                    Message("Feature selection ran out of time and kept every column. Raise ", Setting("budget"), ".")
                )
        elif self.settings.select_features and not self.structure:
            report.warnings.append("The table has too few rows or columns for feature selection, so all were kept.")
        if self.structure and self.settings.chosen_method == "auto" and not result.fitted.examples.is_amount:
            report.advice.append(
                Message(
                    f"Each row looks like {self.structure.in_words()}. The deep method (",
                    Setting("method", "deep"),
                    ") takes a minute or two, and is often more accurate on such data.",
                )
            )


def useful_members(executions: list[Execution]) -> list[str]:
    """The members that carried weight, the heaviest first."""
    least = _USEFUL_SHARE * sum(one.weight for one in executions)
    return [one.candidate for one in sorted(executions, key=lambda one: -one.weight) if one.weight >= least]
