"""Carrying out a plan: from examples to a graph and its held-out answers."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from rowcast.errors import InputError
from rowcast.features.encoding import Encoding
from rowcast.history.candidates import CLASSIC, EVERY, TEXT, Candidate
from rowcast.history.families import Family
from rowcast.history.plans import Plan
from rowcast.history.profiles import Execution
from rowcast.learners.base import CROWD
from rowcast.learners.graph import Graph
from rowcast.messages import Message, Setting
from rowcast.model.predictor import AmountPredictor, Predictor
from rowcast.model.runtime import Runtime
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Coded, Floats, Integers, Mask
from rowcast.tasks.base import HeldOut
from rowcast.training.construction.search import with_constructed
from rowcast.training.fitting import spreads
from rowcast.training.fitting.blending import Blend, Price, blend
from rowcast.training.fitting.contest import contest
from rowcast.training.fitting.crossval import Outcome, Outcomes, cross_validate
from rowcast.training.fitting.cycles import without_needless_instants
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.discrete_numbers import with_discrete_numbers
from rowcast.training.fitting.features import for_classic, plain_encoding, with_text_scores
from rowcast.training.fitting.folds import assign_folds, sample_rows
from rowcast.training.text.sizing import with_text_member

Progress = Callable[[float, str], object]  # The share done, and what is being done. It may raise to stop the run.
_CLEARLY = 2  # Standard errors by which challengers must win.
_PRICE = 1e-4  # The share of the loss that a member must save for each microsecond that it takes to answer a row.
_LEAST_PRICED_ROWS = 5000  # Held out. Fewer cannot tell so small a saving from none.
_LEAST_DISTINCT = 0.9  # Groups for each row.
_CONTESTED = " The most accurate of the suggested models was kept, and no row had a say in which model scored it."
STOPPED_EARLY = Message(
    "Training was stopped early to keep to the time budget. A larger ", Setting("budget"), " may do better."
)


@dataclass(frozen=True)
class Fitted:
    """What every method produces, and all that the report and the model file are made from."""

    examples: Examples  # The rows and inputs that were used.
    encoding: Encoding
    graph: bytes
    scored: Integers  # Rows of `examples` ...
    answers: Floats  # ... and the answers of models that had not seen them.
    executions: list[Execution]
    holds_rows: bool
    validation: str
    warnings: list[str]
    cut_short: bool = False  # The clock stopped it, so it says little about what the table allows.
    averages_unknown: bool = True  # The classic method takes the typical value instead.

    @property
    def held_out(self) -> HeldOut:
        return self.examples.held_out(self.answers, self.scored)

    def scored_on(self, others: Examples) -> HeldOut:
        """Its answers for other rows of the table that it was fitted on."""
        by_name = {field.name: (field, values) for field, values in zip(others.fields, others.values, strict=True)}
        values = []
        for field in self.examples.fields:
            before, given = by_name[field.name]  # The classic method has made categories of text.
            values.append(field.read(given.data) if field is not before and isinstance(given.data, Coded) else given)
        return others.held_out(self.predictor.probabilities(values))

    @cached_property
    def predictor(self) -> Predictor:
        examples = self.examples
        if examples.is_amount:
            return AmountPredictor(examples.fields, self.encoding, Runtime(self.graph))
        return Predictor(examples.fields, self.encoding, Runtime(self.graph), examples.classes, self.averages_unknown)


@dataclass(frozen=True)
class Trial:
    """A plan's candidates, cross-validated and blended, but not yet exported."""

    dataset: Dataset
    result: Outcomes
    blend: Blend

    @classmethod
    def of(cls, dataset: Dataset, result: Outcomes, classic: bool, price: Price | None = None) -> "Trial":
        """A classic model is only calibrated, and keeps its own choice of class."""
        if not result.outcomes:
            raise InputError(
                "This model could not be fitted to the table's values. Use ", Setting("method", "auto"), "."
            )
        examples, loss, rows = dataset.examples, dataset.examples.task.loss, result.rows
        prior, least = (np.zeros(loss.outputs), 0.01) if classic else (loss.prior(examples.y, examples.weights), 0)
        scores = [outcome.scores for outcome in result.outcomes]
        blended = blend(loss, scores, examples.y[rows], examples.weights[rows], result.bounds, prior, least, price)
        return cls(dataset, result, blended)

    @property
    def held_out(self) -> HeldOut:
        return self.dataset.examples.held_out(self.blend.answers, self.result.rows)

    def beats(self, other: "Trial") -> bool:
        """Whether its held-out loss is lower by more than luck explains."""
        loss, own = self.dataset.examples.task.loss, self.held_out
        gains = loss.by_row(other.blend.answers, own.y) - loss.by_row(own.answers, own.y)
        return own.mean(gains) > _CLEARLY * own.standard_error(gains)

    def leaders(self) -> list[str]:
        """The members that carry weight, the heaviest first."""
        order = np.argsort(-self.blend.weights, kind="stable")[: np.count_nonzero(self.blend.weights)]
        return [self.result.outcomes[index].candidate.name for index in order.tolist()]

    def executions(self, counted: Mask | slice = slice(None)) -> list[Execution]:
        rows = self.dataset.examples.only([]).take(self.result.rows[counted])
        return [
            execution(one, one.scores[counted], weight, rows)
            for one, weight in zip(self.result.outcomes, self.blend.weights.tolist(), strict=True)
        ]


def is_classic(plan: Plan) -> bool:
    return plan.candidates[0] in CLASSIC


def dataset_for(examples: Examples, plan: Plan, seed: int) -> Dataset:
    if plan.rows < examples.rows:
        examples = examples.take(sample_rows(examples.strata, plan.rows, seed))
    fold_of = assign_folds(examples.strata, examples.groups, plan.folds, seed)
    if is_classic(plan):
        return Dataset(*for_classic(examples), fold_of, seed)
    if plan.candidates == [TEXT.name] and not plan.challengers:
        return Dataset(examples, with_text_scores(Encoding(features=[]), examples), fold_of, seed, nests_text=False)
    encoding = with_discrete_numbers(plain_encoding(examples), examples, fold_of)
    encoding = without_needless_instants(encoding, examples, seed)
    encoding = with_constructed(encoding, examples, fold_of, seed, plan.search_effort)
    return Dataset(examples, with_text_scores(encoding, examples), fold_of, seed)


def try_plan(
    examples: Examples, plan: Plan, seed: int, deadline: float = math.inf, progress: Progress = lambda *_: None
) -> Trial:
    plan = plan if is_classic(plan) else with_text_member(plan, examples)
    dataset = dataset_for(examples, plan, seed)
    done: list[Outcome] = []
    members = len(plan.candidates + plan.challengers + plan.lengthened(plan.candidates))

    def finished(outcome: Outcome) -> None:
        done.append(outcome)
        progress(min(1, len(done) / members), "Training")

    def trained(names: list[str]) -> Outcomes:
        return cross_validate(dataset, [EVERY[name] for name in names], plan.fitted_folds, deadline, finished)

    if plan.rivals:
        progress(0, "Trying the suggested models")
        trial = _contested(dataset, plan, deadline, lambda _: progress(0, "Training"))
    else:
        trial = Trial.of(dataset, trained(plan.candidates), is_classic(plan))
        # Long forms come second, so that a clock that stops them takes nothing from what the default would give.
        if not trial.result.cut_short and (long := plan.lengthened(trial.leaders())):
            more = trained(long)
            trial = Trial.of(dataset, replace(more, outcomes=trial.result.outcomes + more.outcomes), classic=False)
    # Challengers come afterwards, so that they take no time from the candidates.
    if plan.challengers and time.monotonic() < deadline and (others := trained(plan.challengers)).outcomes:
        joined = others.outcomes if is_classic(plan) else trial.result.outcomes + others.outcomes
        rival = Trial.of(dataset, replace(others, outcomes=joined, cut_short=trial.result.cut_short), is_classic(plan))
        if not others.cut_short and rival.beats(trial):
            return rival
    return trial


def _pruned(trial: Trial, plan: Plan) -> Trial:
    """Not where rows come in groups: held-out groups hide what a member is worth for a group that it has seen."""
    outcomes, groups = trial.result.outcomes, trial.dataset.examples.groups[trial.result.rows]
    needed = max(_LEAST_PRICED_ROWS, _LEAST_DISTINCT * len(groups))
    if not plan.prunes or len(outcomes) < 2 or len(np.unique(groups)) < needed:
        return trial

    @cache
    def price(member: int) -> float:
        graph = Graph(trial.dataset.matrix.shape[1])
        _export(outcomes[member], graph, plan)
        return _PRICE * graph.microseconds()

    return Trial.of(trial.dataset, trial.result, classic=False, price=price)


def _export(member: Outcome, graph: Graph, plan: Plan) -> str:
    return member.learner.export(graph, member.states[: plan.folds_kept_of(member.candidate)])


def _contested(dataset: Dataset, plan: Plan, deadline: float, finished: Callable[[Outcome], object]) -> Trial:
    """The most accurate of a classic plan's candidate and its rivals, with held-out answers that do not flatter it."""
    now = time.monotonic()
    picks = contest(dataset, plan.candidates + plan.rivals, plan.trial_rows, now + (deadline - now) / 2, finished)
    picked = [EVERY[name] for name in dict.fromkeys([picks.winner, *picks.by_fold])]
    result = cross_validate(dataset, picked, plan.fitted_folds, deadline, finished)
    best = Trial.of(dataset, replace(result, outcomes=result.outcomes[:1]), classic=True)
    answers, pick_of_row = best.blend.answers.copy(), np.array(picks.by_fold)[dataset.fold_of[result.rows]]
    for other in result.outcomes[1:]:
        rows = pick_of_row == other.candidate.name
        answers[rows] = Trial.of(dataset, replace(result, outcomes=[other]), classic=True).blend.answers[rows]
    return replace(best, blend=replace(best.blend, answers=answers))


def fit_plan(
    examples: Examples,
    plan: Plan,
    seed: int,
    deadline: float = math.inf,
    progress: Progress = lambda *_: None,
    unscored: Integers | None = None,
) -> Fitted:
    """`auto` averages the folds' models. `classic` trains its model once more, on all rows.

    The `unscored` groups, on which the inputs were chosen, are learned from but count in no score.
    """
    trial = _pruned(try_plan(examples, plan, seed, deadline, progress), plan)
    dataset, result, weights = trial.dataset, trial.result, trial.blend.weights
    members = [(outcome, float(weight)) for outcome, weight in zip(result.outcomes, weights, strict=True) if weight > 0]
    members = members or [(result.outcomes[0], 0.0)]
    if is_classic(plan):
        outcome, weight = members[0]
        members = [(replace(outcome, states=[next(outcome.learner.stages(dataset.fold(dataset.folds))).state]), weight)]
    graph = Graph(dataset.matrix.shape[1])
    exported = [(_export(one, graph, plan), one.scores.shape[1], weight) for one, weight in members]
    families = [outcome.candidate.facts for outcome, _ in members]
    warnings: list[str] = [_disclosure(family) for family in families if family.discloses]
    if dataset.examples.rows < examples.rows:
        warnings.append(
            f"To keep to the time budget, {dataset.examples.rows:,} of the {examples.rows:,} rows were used."
        )
    if result.cut_short:
        warnings.append(STOPPED_EARLY)
    counted = slice(None) if unscored is None else ~np.isin(dataset.examples.groups[result.rows], unscored)
    scored = result.rows[counted]
    part = "All rows were" if len(scored) == dataset.examples.rows else f"{len(scored):,} rows were"
    answer, rows = trial.blend.export(graph, exported), dataset.examples.only([]).take(result.rows)
    finished, answers = spreads.finished(
        graph, answer, rows, trial.blend.answers, dataset.encoding, lambda: dataset.matrix[result.rows], seed
    )
    return Fitted(
        examples=dataset.examples,
        encoding=dataset.encoding,
        graph=finished,
        scored=scored,
        answers=answers[counted],
        executions=trial.executions(counted),
        holds_rows=any(_holds_rows(family, dataset.examples) for family in families),
        validation=f"{part} scored by models that had not seen them ({dataset.folds}-fold cross-validation)."
        + _CONTESTED * bool(plan.rivals),
        warnings=warnings,
        cut_short=result.cut_short,
        averages_unknown=not is_classic(plan),
    )


def _holds_rows(family: Family, examples: Examples) -> bool:
    if not family.holds_class_means:
        return family.holds_rows
    return any(len(np.unique(examples.groups[examples.y == label])) < CROWD for label in np.unique(examples.y))


def _disclosure(family: Family) -> Message:
    return Message(
        f"This model's file holds {family.discloses}. Share it only as you would the table, or train with ",
        Setting("method", "auto"),
        ", which holds no row.",
    )


class Timed(Protocol):
    @property
    def candidate(self) -> Candidate: ...
    @property
    def seconds(self) -> float: ...
    @property
    def cpu_seconds(self) -> float: ...


def execution(member: Timed, scores: Floats, weight: float, rows: Examples) -> Execution:
    figures = rows.task.summary(rows.held_out(rows.task.loss.answers(scores)))
    return Execution(
        candidate=member.candidate.name,
        model=member.candidate.family,
        hyperparameters=member.candidate.parameters,
        seconds=round(member.seconds, 3),
        cpu_seconds=round(member.cpu_seconds, 4),
        peak_memory_mb=0,
        weight=round(weight, 3),
        **{name: round(value, 4) for name, value in figures.items()},
    )
