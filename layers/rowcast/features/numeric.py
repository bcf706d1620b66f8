"""Features of one number a row, and their scaling."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from rowcast.features.base import Feature, Matrix, Writer
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.values import Values

_LARGEST = 1e300
_LARGEST_SINGLE = 1e30
_BLOCK_CELLS = 200_000


class NumericFeature(Feature):
    """What `raw` gives is limited, softened, centred and scaled in float64, and only then rounded to float32."""

    is_continuous: ClassVar[bool] = True

    low: float = -_LARGEST
    high: float = _LARGEST
    soften: float = 0  # If set, sizes beyond it count logarithmically.
    centre: float = 0
    scale: float = 1
    compress: bool = True  # Whether outliers are drawn in.
    fill: float = 0  # What stands for a gap, after scaling.

    def raw(self, values: Sequence[Values]) -> Floats | Integers:
        """NaN for a gap."""
        raise NotImplementedError

    def varies(self, sample: Sequence[Values]) -> bool:
        raw = self.raw(sample)
        finite = raw[np.isfinite(raw)]
        return bool(len(finite) and finite.min() < finite.max())

    def standardised(self, sample: Sequence[Values]) -> Self:
        """With its scaling fitted. The constants are rounded, so that none is a row's own value."""
        raw = self.raw(sample).astype(np.float64)
        finite = np.sort(np.clip(raw[np.isfinite(raw)], -_LARGEST, _LARGEST))
        if not len(finite):
            return self
        soften = _rounded(_softening(finite))
        centre, scale = _centre_and_scale(np.arcsinh(finite / soften) if soften else finite)
        centre, scale = round(centre, 1 - math.floor(math.log10(scale))), _rounded(scale)
        return self.model_copy(update={"soften": soften, "centre": centre, "scale": scale})

    def write(self, values: Sequence[Values], out: Matrix) -> None:
        _Scaler([self])(values, out)

    @classmethod
    def writer(cls, run: Sequence[Self]) -> Writer:
        return _Scaler(run)


class Number(NumericFeature):
    kind: str = "number"

    def raw(self, values: Sequence[Values]) -> Floats | Integers:
        return values[self.inputs[0]].array


class Part(NumericFeature):
    """One of the further numbers in a cell."""

    kind: str = "part"
    part: int = 0

    def raw(self, values: Sequence[Values]) -> Floats:
        parts = values[self.inputs[0]].parts
        assert parts is not None
        return parts[:, self.part]


class Ordinal(NumericFeature):
    """A number for each category."""

    kind: str = "ordinal"
    numbers: list[float | None]

    def raw(self, values: Sequence[Values]) -> Floats:
        return np.asarray(self._numbers[values[self.inputs[0]].array])

    @cached_property
    def _numbers(self) -> Floats:
        return np.array([*self.numbers, None, None], dtype=np.float64)  # The last serve UNKNOWN and BLANK.


class _Scaler:
    """Many features at once, so that one row costs a few calls of numpy however many columns it has."""

    def __init__(self, features: Sequence[NumericFeature]) -> None:
        self._features = features
        constants = [(one.low, one.high, one.soften, one.centre, one.scale, one.fill) for one in features]
        self._constants = np.array(constants, dtype=np.float64).T.copy()
        self._soft = np.flatnonzero([one.soften for one in features])
        self._plain = np.flatnonzero([not one.compress for one in features])

    def __call__(self, values: Sequence[Values], out: Matrix) -> None:
        low, high, soften, centre, scale, fill = self._constants
        raws = [feature.raw(values) for feature in self._features]
        soft, plain, step = self._soft, self._plain, max(1, _BLOCK_CELLS // len(raws))
        for start in range(0, len(out), step):
            rows = slice(start, start + step)
            block = np.array([raw[rows] for raw in raws], dtype=np.float64).T
            gaps = np.isnan(block)
            with np.errstate(over="ignore"):
                block = np.minimum(np.maximum(block, low), high)
                if len(soft):
                    block[:, soft] = np.arcsinh(block[:, soft] / soften[soft])
                block = np.minimum(np.maximum((block - centre) / scale, -_LARGEST), _LARGEST)
            # Nearly unchanged within two deviations, under 30 however far, and still in order.
            result = 4 * np.arcsinh(np.arcsinh(block / 4))
            if len(plain):
                result[:, plain] = np.clip(block[:, plain], -_LARGEST_SINGLE, _LARGEST_SINGLE)
            out[rows] = np.where(gaps, fill, result)


def _softening(ordered: Floats) -> float:
    """For amounts and rates whose ratios matter, the size from which they do; otherwise 0."""
    sizes = np.sort(np.abs(ordered[ordered != 0]))
    if len(sizes) <= 10:
        return 0
    small, usual, large = sizes[(np.array([0.1, 0.5, 0.99]) * len(sizes)).astype(int)]
    if large > 10 * usual or usual > 1000 * small:
        return max(float(small if ordered[0] >= 0 else usual), float(sizes[-1]) * 1e-300)
    return 0


def _centre_and_scale(ordered: Floats) -> tuple[float, float]:
    edge, half_range = len(ordered) // 100, 0.5 * float(ordered[-1] - ordered[0])
    trimmed = np.clip(ordered, ordered[edge], ordered[-1 - edge])
    centre = float((trimmed / len(trimmed)).sum())
    scale = _deviation(trimmed - centre) or _rounded(half_range, 1) or 1.0
    quartiles = float(ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4])
    if 0 < 30 * quartiles < scale:  # A few absurd values, such as 999999 for "unknown", must not set the scale.
        centre, scale = float(ordered[len(ordered) // 2]), 3 * quartiles
    if np.count_nonzero(np.diff(ordered)) == 1:  # Yes or no: a rare yes must not become an outlier.
        scale = max(scale, _rounded(half_range, 1))
    return centre, scale


def _deviation(deviations: np.ndarray) -> float:
    """The standard deviation, also of numbers whose squares float64 cannot hold."""
    largest = float(np.abs(deviations).max())
    return largest and largest * float((deviations / largest).std())


def _rounded(value: float, digits: int = 2) -> float:
    return float(f"{value:.{digits}g}")
