"""The cascade and the vote, each tuned on the validation part by the hybrid search. Needs no PyTorch.

Both take the members' calibrated probabilities, (members, rows, classes), and each is written twice: in numpy, and as
ONNX operators.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple

import numpy as np
import scipy.optimize

from rowcast.learners.graph import FLOAT, Graph
from rowcast.tables.columns import Floats, Integers
from rowcast.tasks.log_loss import LogLoss, log_probabilities
from rowcast.training.selection.search import POPULATION, minimise

_EVALUATIONS = 250
_MOST_CELLS = 20_000
_LEAST_WEIGHT = 0.04  # A member with less is not worth its final fit, or its place in the model file.
_NEVER = 0.999  # A threshold above this takes the member out of the cascade.
_DOUBT = 2.0  # How many rows' worth of loss it takes to move all the vote's weight away from where it started.


@dataclass(frozen=True)
class Cascade:
    """The first member whose confidence passes its threshold answers, or else the last."""

    name: ClassVar[Literal["cascade"]] = "cascade"
    thresholds: Floats

    @classmethod
    def at(cls, point: Floats) -> "Cascade":
        thresholds = np.append(1 - (1 - point) ** 2, 0)  # Finer near certainty, where most answers are.
        return cls(np.where(thresholds > _NEVER, np.inf, thresholds))

    def _answering(self, members: Floats) -> Integers:
        return np.asarray((members.max(axis=2) >= self.thresholds[:, None]).argmax(axis=0))

    def combine(self, members: Floats) -> Floats:
        return np.asarray(members[self._answering(members), np.arange(members.shape[1])])

    def shares(self, members: Floats) -> Floats:
        return np.asarray(np.bincount(self._answering(members), minlength=len(members)) / members.shape[1])

    def only(self, used: Integers) -> "Cascade":
        return Cascade(np.append(self.thresholds[used][:-1], 0))

    def settings(self, member: int) -> dict[str, float]:
        return {"threshold": round(float(self.thresholds[member]), 4)}

    def export(self, graph: Graph, members: Sequence[str]) -> str:
        answer = members[-1]
        for member, threshold in reversed(list(zip(members[:-1], self.thresholds.tolist(), strict=False))):
            sure = graph.op("GreaterOrEqual", graph.op("ReduceMax", member, [1]), threshold)
            answer = graph.op("Where", sure, member, answer)
        return answer


@dataclass(frozen=True)
class Vote:
    """Where members with a quorum of the weight name one class, they alone answer. Otherwise all do, by weight.

    A mean is less sure than it may be, so it is raised to a power.
    """

    name: ClassVar[Literal["vote"]] = "vote"
    weights: Floats
    quorum: float
    power: float = 1

    @classmethod
    def at(cls, point: Floats) -> "Vote":
        weights = point[2:] ** 2 + 1e-9
        weights = np.where(weights < _LEAST_WEIGHT * weights.sum(), 0, weights)
        return cls(weights / weights.sum(), 0.501 + 0.498 * float(point[0]), 1 + float(point[1]))

    def combine(self, members: Floats) -> Floats:
        choices = members.argmax(axis=2)
        agreeing = np.einsum("m,mor->or", self.weights, choices[:, None] == choices) >= self.quorum
        weights = self.weights[:, None] * (agreeing | ~agreeing.any(axis=0))
        raised = np.einsum("mr,mrc->rc", weights, members) ** self.power
        return np.asarray(raised / raised.sum(axis=1, keepdims=True))

    def shares(self, members: Floats) -> Floats:
        return self.weights

    def only(self, used: Integers) -> "Vote":
        return replace(self, weights=self.weights[used])

    def settings(self, member: int) -> dict[str, float]:
        return {"quorum": round(self.quorum, 4), "power": round(self.power, 4)}

    def export(self, graph: Graph, members: Sequence[str]) -> str:
        stacked = graph.op("Concat", *(graph.op("Unsqueeze", member, [1]) for member in members), axis=1)
        choices = graph.op("ArgMax", stacked, axis=2)  # (rows, members, 1)
        same = graph.op("Cast", graph.op("Equal", choices, graph.op("Transpose", choices, perm=[0, 2, 1])), to=FLOAT)
        weights = self.weights[:, None].astype(np.float32)
        agreeing = graph.op(
            "Cast", graph.op("GreaterOrEqual", graph.op("MatMul", same, weights), self.quorum), to=FLOAT
        )
        undecided = graph.op("Sub", 1.0, graph.op("ReduceMax", agreeing, [1]))
        counted = graph.op("Mul", graph.op("Add", agreeing, undecided), weights)
        summed = graph.op("ReduceSum", graph.op("Mul", stacked, counted), [1], keepdims=0)
        raised = graph.op("Pow", summed, self.power)
        return graph.op("Div", raised, graph.op("ReduceSum", raised, [1]))


Rule = Cascade | Vote


@dataclass(frozen=True)
class Calibration:
    """Scores to probabilities: sharpened or softened, and never quite certain."""

    sharpness: float
    floor: float

    @classmethod
    def of(cls, scores: Floats, y: Integers, weights: Floats) -> "Calibration":
        def loss(exponent: float) -> float:
            # The square keeps a few easy rows, all answered rightly, from asking for endless confidence.
            return float((weights * LogLoss.by_row(cls(np.exp(exponent), floor).apply(scores), y)).sum()) + exponent**2

        floor = 0.5 / (float(weights.sum()) + 50)
        return cls(float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=(-4, 2), method="bounded").x)), floor)

    def apply(self, scores: Floats) -> Floats:
        probabilities = np.exp(log_probabilities(self.sharpness * scores))
        return np.asarray((1 - self.floor) * probabilities + self.floor / scores.shape[1])

    def export(self, graph: Graph, scores: str, classes: int) -> str:
        probabilities = graph.op("Softmax", graph.op("Mul", scores, self.sharpness))
        return graph.op("Add", graph.op("Mul", probabilities, 1 - self.floor), self.floor / classes)


class Answers(NamedTuple):
    """The members' probabilities for some rows, with those rows' classes and weights."""

    members: Floats
    y: Integers
    weights: Floats

    def take(self, rows: Integers) -> "Answers":
        return Answers(self.members[:, rows], self.y[rows], self.weights[rows])

    def loss(self, rule: Rule) -> float:
        return float(np.average(LogLoss.by_row(rule.combine(self.members), self.y), weights=self.weights))


def tuned_rule(answers: Answers, seed: int) -> tuple[Rule, dict[str, float]]:
    """The better rule, tuned on these rows, and the log loss of both.

    Thresholds fit a few rows' luck more easily than weights do, so each rule is tuned on half the rows and scored on
    the other half, both ways round.
    """
    random = np.random.default_rng(seed)
    rows = random.permutation(len(answers.y))[: max(1000, _MOST_CELLS // answers.members.shape[2])]
    halves = [answers.take(half) for half in np.array_split(rows, 2)]
    tuners: dict[str, Callable[[Answers, np.random.Generator], Rule]] = {"vote": _vote, "cascade": _cascade}
    held_out = dict.fromkeys(tuners, 0.0)
    for name, tune in tuners.items():
        for one, other in (halves, halves[::-1]):
            held_out[name] += other.loss(tune(one, random)) / 2
    return tuners[min(held_out, key=held_out.__getitem__)](answers.take(rows), random), held_out


def _vote(answers: Answers, random: np.random.Generator) -> Vote:
    """Starts from the paper's weights, which are the members' accuracies, and from each member alone."""
    accuracy = np.average(answers.members.argmax(axis=2) == answers.y, axis=1, weights=answers.weights) + 1e-3
    rows = float(answers.weights.sum())

    def loss(point: Floats) -> float:
        vote = Vote.at(point)
        moved = float(np.square(vote.weights - accuracy / accuracy.sum()).sum()) + (vote.power - 1) ** 2
        return answers.loss(vote) + _DOUBT * moved / rows

    weights = np.vstack([np.sqrt(accuracy / accuracy.max()), np.eye(len(accuracy))])
    return Vote.at(_searched(loss, np.hstack([np.tile([1, 0], (len(weights), 1)), weights]), random))


def _cascade(answers: Answers, random: np.random.Generator) -> Cascade:
    alone = 1 - np.eye(len(answers.members))[:, :-1]
    return Cascade.at(_searched(lambda point: answers.loss(Cascade.at(point)), alone, random))


def _searched(loss: Callable[[Floats], float], known: Floats, random: np.random.Generator) -> Floats:
    start = np.vstack([known, random.random((POPULATION - len(known), known.shape[1]))])
    return minimise(loss, start, _EVALUATIONS, random).point
