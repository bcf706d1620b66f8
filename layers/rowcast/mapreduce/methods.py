"""What each method trains on one partition. All partitions share one encoding, so that their graphs can be joined."""

import math
import time
from dataclasses import dataclass

from rowcast.features.encoding import Encoding
from rowcast.history.candidates import EVERY, Candidate
from rowcast.history.plans import Plan
from rowcast.learners.graph import Graph
from rowcast.mapreduce.members import Member, PartitionModel, as_scores
from rowcast.preparing.examples import Examples
from rowcast.training.fitting.crossval import cross_validate
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.folds import assign_folds
from rowcast.training.structure import Structure
from rowcast.training.text.sizing import with_text_member


@dataclass(frozen=True)
class Portfolio:
    encoding: Encoding
    plan: Plan
    seconds: float | None  # Only a budget that the user gave lets the clock step in.

    def __call__(self, examples: Examples, seed: int) -> PartitionModel:
        deadline, plan = time.monotonic() + (self.seconds or math.inf), with_text_member(self.plan, examples)
        fold_of = assign_folds(examples.strata, examples.groups, plan.folds, seed)
        dataset = Dataset(examples, self.encoding, fold_of, seed)
        candidates = [EVERY[name] for name in plan.candidates]
        result = cross_validate(dataset, candidates, plan.fitted_folds, deadline, at_once=1)
        members = []
        for one in result.outcomes:
            graph, outputs = Graph(self.encoding.width), one.scores.shape[1]
            scores = graph.finish(one.learner.export(graph, one.states), outputs)
            members.append(Member(one.candidate, scores, outputs, one.seconds, one.cpu_seconds, one.learner.holds_rows))
        return PartitionModel(members, dataset.encoding.tables, result.cut_short)


@dataclass(frozen=True)
class DeepEnsemble:
    encoding: Encoding
    structure: Structure | None
    budget: float
    seconds: float | None

    def __call__(self, examples: Examples, seed: int) -> PartitionModel:
        from rowcast.training.deep.ensemble import fit_deep

        deadline = time.monotonic() + (self.seconds or math.inf)
        deep = fit_deep(examples, self.structure, seed, self.budget, deadline, encoding=self.encoding)
        fitted = deep.fitted
        member = Member(
            Candidate("deep_ensemble", "ensemble", {}),
            as_scores(fitted.graph, self.encoding.width, examples.classes),
            examples.classes,
            sum(one.seconds for one in fitted.executions),
            sum(one.cpu_seconds for one in fitted.executions),
            fitted.holds_rows,
        )
        return PartitionModel([member], fitted.encoding.tables, fitted.cut_short, fitted.executions, deep.summary)
