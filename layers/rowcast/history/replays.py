"""What any blend of the candidates would have lost on the surveyed tables, worked out with no training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from rowcast.history.blend_prior import blend_precision
from rowcast.history.candidates import AUTO
from rowcast.tables.columns import Floats, Integers, Mask

NAMES = list(AUTO)
_EASY_LOG_LOSS, _EASY_SQUARED_LOSS = 0.03, 0.003  # Added before taking ratios, or solved tables would decide for all.
_COST_OF_A_WEIGHT = 0.2  # In log-likelihood, lest luck on a small table pass for gain.
_ROUNDS = 3


class Replay(BaseModel):
    """A quadratic that stands in for one table's held-out scores.

    For blend weights that are `d` away from `weights`, the summed loss is `loss + gradient @ d + |root @ d|² / 2`.
    """

    names: list[str]
    weights: list[float]
    loss: float
    gradient: list[float]
    root: list[float]  # The upper triangle, row after row.
    unit: float  # Times the summed loss, it gives the mean loss of a row.
    guessing: float  # That mean for guessing.
    is_amount: bool


@dataclass(frozen=True)
class Replays:
    """Several tables, over all of `NAMES`. For weights w, a summed loss is `constant - pull @ w + w @ hessian @ w / 2`.

    A candidate that a table has not seen gains nothing there.
    """

    constant: Floats
    pull: Floats
    hessian: Floats
    unit: Floats
    guessing: Floats
    is_amount: Mask
    shares: Floats  # How much each table counts. They sum to 1.

    @classmethod
    def of(cls, replays: Sequence[Replay], counts: Sequence[float]) -> "Replays":
        pulls, hessians = np.zeros((len(replays), len(NAMES))), np.zeros((len(replays), len(NAMES), len(NAMES)))
        constants = []
        for one, pull, hessian in zip(replays, pulls, hessians, strict=True):
            root = np.zeros((len(one.names), len(one.names)))
            root[np.triu_indices(len(root))] = one.root
            own, weights = root.T @ root, np.array(one.weights)
            constants.append(one.loss - weights @ one.gradient + weights @ own @ weights / 2)
            known = [index for index, name in enumerate(one.names) if name in AUTO]
            places = [NAMES.index(one.names[index]) for index in known]
            pull[places] = (own @ weights - one.gradient)[known]
            hessian[np.ix_(places, places)] = own[np.ix_(known, known)]
        unit, guessing = np.array([(one.unit, one.guessing) for one in replays]).T
        is_amount = np.array([one.is_amount for one in replays])
        return cls(np.array(constants), pulls, hessians, unit, guessing, is_amount, np.array(counts) / sum(counts))

    def mean_errors(self, blends: Sequence[Sequence[int]]) -> Floats:
        """For each blend of positions in `NAMES`, all equally long: the tables' mean of the logarithm of its error.

        The error is log loss, or an amount's RMSE.
        """
        members: Integers = np.array(blends, dtype=np.intp)
        mean = np.repeat(self.guessing[:, None], len(members), axis=1)
        if members.size:
            hessian, pull = self.hessian[:, members[:, :, None], members[:, None, :]], self.pull[:, members]
            weights = _best_weights(hessian, pull)
            terms = weights * ((hessian @ weights[..., None])[..., 0] / 2 - pull) + _COST_OF_A_WEIGHT * (weights > 0)
            mean = np.clip((self.constant[:, None] + terms.sum(axis=2)) * self.unit[:, None], 0, mean)
        easy, power = np.where(self.is_amount, _EASY_SQUARED_LOSS, _EASY_LOG_LOSS), np.where(self.is_amount, 0.5, 1)
        return np.asarray(self.shares * power @ np.log(mean + easy[:, None]))


def _best_weights(hessian: Floats, pull: Floats) -> Floats:
    """Many small problems at once. A weight that comes out below 0 is held at 0, and the rest are solved again."""
    count = pull.shape[-1]
    precision = blend_precision(count)
    curvature, pull = hessian + precision, pull + precision.sum(axis=1) / count
    weights, free = np.zeros_like(pull), np.ones(pull.shape, dtype=bool)
    unsettled = free.any(axis=-1)
    for _ in range(_ROUNDS):
        kept = free[unsettled]
        matrices = np.where(kept[:, :, None] & kept[:, None, :], curvature[unsettled], np.eye(count))
        weights[unsettled] = np.linalg.solve(matrices, (pull[unsettled] * kept)[..., None])[..., 0]
        free &= weights > 0
        unsettled = (weights < 0).any(axis=-1)
    return np.asarray(np.maximum(weights, 0))
