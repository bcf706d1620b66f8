"""The deep ensemble, from examples to a graph and its answers on the test part."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rowcast.errors import InputError, counted
from rowcast.features.encoding import Encoding
from rowcast.history.profiles import Execution
from rowcast.learners.graph import Graph
from rowcast.messages import Message, Setting
from rowcast.model.report import EnsembleSummary
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats
from rowcast.tasks import class_metrics
from rowcast.tasks.base import HeldOut
from rowcast.training.deep.combining import Answers, Calibration, tuned_rule
from rowcast.training.deep.device import repeatable, tensors
from rowcast.training.deep.export import export
from rowcast.training.deep.inputs import cell_columns, deep_encoding
from rowcast.training.deep.members import Member
from rowcast.training.deep.networks import recipes
from rowcast.training.deep.planning import LEAST_GROUPS, PLANNED_SHARE
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.fitting.parts import for_training, split
from rowcast.training.fitting.trials import STOPPED_EARLY, Fitted, Progress
from rowcast.training.structure import Structure

_MOST_VALIDATION_ROWS, _FEW_TEST_ROWS = 10_000, 50


class Deep(NamedTuple):
    fitted: Fitted
    summary: EnsembleSummary
    members: list[Member]  # Also those that the rule does not use.
    calibrations: list[Calibration]


def fit_deep(
    examples: Examples,
    structure: Structure | None,
    seed: int,
    budget: float,
    deadline: float = math.inf,
    progress: Progress = lambda *_: None,
    encoding: Encoding | None = None,
) -> Deep:
    """The steps are planned from `budget` alone. A deadline only matters on a machine slower than the plan's.

    Partitions whose graphs are to be merged share an `encoding`, from `deep_encoding`.
    """
    if (groups := len(np.unique(examples.groups))) < LEAST_GROUPS:
        raise InputError(
            f"The deep method needs {LEAST_GROUPS} independent rows for its training, validation and test parts, and "
            f"the table has {counted(groups, 'such row')}. Use ",
            Setting("method", "auto"),
            ".",
        )
    encoding = encoding or deep_encoding(examples, structure)
    with repeatable(seed):
        return _fit(examples, structure, encoding, seed, PLANNED_SHARE * budget, deadline, progress)


def _fit(
    examples: Examples,
    structure: Structure | None,
    encoding: Encoding,
    seed: int,
    seconds: float,
    deadline: float,
    progress: Progress,
) -> Deep:
    parts, cells = split(examples, seed), cell_columns(examples, structure, encoding) if structure else None
    fold, encoding = for_training(examples.take(parts.training), encoding, seed)
    watched = parts.validation[sample_rows(examples.strata[parts.validation], _MOST_VALIDATION_ROWS, seed)]
    rows, validation, test = (
        tensors(fold.x, fold.y, fold.weights),
        *(
            tensors(encoding.matrix(part.values), part.y, part.weights)
            for part in (examples.take(watched), examples.take(parts.test))
        ),
    )
    growth = examples.rows / len(parts.training)
    members = [Member(recipe, fold, cells, seconds * recipe.share, growth) for recipe in recipes(cells)]
    clock = _Clock(deadline, progress, 1 + growth)
    spent = [clock.run(one, 1, lambda *timing, one=one: one.fit(rows, validation, *timing)) for one in members]

    y, weights = examples.y[watched], examples.weights[watched]
    calibrations = [Calibration.of(member.scores(validation), y, weights) for member in members]
    on_validation, on_test = (
        np.stack([calibration.apply(one.scores(part)) for one, calibration in zip(members, calibrations, strict=True)])
        for part in (validation, test)
    )
    rule, rule_losses = tuned_rule(Answers(on_validation, y, weights), seed)
    shares = rule.shares(on_validation)
    used = np.flatnonzero(shares)
    rule, kept = rule.only(used), [members[index] for index in used]
    settings = {index: rule.settings(place) for place, index in enumerate(used.tolist())}

    fold, encoding = for_training(examples, encoding, seed)
    rows, graph, answers = tensors(fold.x, fold.y, fold.weights), Graph(fold.x.shape[1]), []
    clock.left = growth * sum(member.recipe.share for member in kept)
    for index, one in zip(used, kept, strict=True):
        spent[index] += clock.run(one, growth, lambda *timing, one=one: one.refit(fold, rows, *timing))
        answers.append(calibrations[index].export(graph, export(one.network, graph), examples.classes))

    late = any(member.hurried for member in members)
    rough = Message(
        f"The scores are rough, being from only {len(parts.test)} rows. With ",
        Setting("method", "auto"),
        ", every row is scored.",
    )
    fitted = Fitted(
        examples=examples,
        encoding=encoding,
        graph=graph.finish(rule.export(graph, answers), examples.classes),
        scored=parts.test,
        answers=rule.combine(on_test[used]),
        executions=[
            _execution(
                one, settings.get(index, {}), spent[index], shares[index], examples.held_out(on_test[index], parts.test)
            )
            for index, one in enumerate(members)
        ],
        holds_rows=False,
        validation=f"{len(parts.test):,} rows were set aside and scored by networks that had not seen them."
        + ("" if late else " The networks were then trained on all rows."),
        warnings=[*[STOPPED_EARLY] * late, *[rough] * (len(parts.test) < _FEW_TEST_ROWS)],
        cut_short=late,
    )
    summary = EnsembleSummary(
        structure=structure.in_words() if structure else "plain columns",
        rule=rule.name,
        validation_log_loss={name: round(loss, 4) for name, loss in rule_losses.items()},
        device=rows.x.device.type,
    )
    return Deep(fitted, summary, members, calibrations)


class _Clock:
    """Shares out the time that is left among the fits that are left, and reports how far they are."""

    def __init__(self, deadline: float, progress: Progress, work: float) -> None:
        self._deadline, self._progress = deadline, progress
        self._work = self.left = work

    def run(self, member: Member, size: float, fit: Callable[..., None]) -> Floats:
        """Calls `fit(deadline, progress)`, and returns its seconds and its CPU seconds."""
        work, started = member.recipe.share * size, np.array([time.monotonic(), time.process_time()])

        def report(done: float) -> None:
            self._progress(
                1 - (self.left - min(1, done) * work) / self._work, f"Training the {member.recipe.name.upper()}"
            )

        report(0)
        # A small member may take twice its share, so that a passing hiccup does not change the model.
        share = min(1, work / self.left * (2 - work / self.left))
        fit(self._deadline * share + time.monotonic() * (1 - share), report)
        self.left -= work
        return np.asarray([time.monotonic(), time.process_time()] - started)


def _execution(member: Member, settings: dict[str, float], spent: Floats, share: float, held_out: HeldOut) -> Execution:
    return Execution(
        candidate=member.recipe.name,
        model=member.recipe.name,
        hyperparameters=member.parameters | settings,
        seconds=round(spent[0], 3),
        cpu_seconds=round(spent[1], 3),
        peak_memory_mb=0,
        weight=max(round(share, 3), 0.001 * bool(share)),
        **{name: round(value, 4) for name, value in class_metrics.summary(held_out).items()},
    )
