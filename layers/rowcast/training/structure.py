"""Whether a table's columns are the pixels of an image or the steps of a sequence.

Names propose (pixel0, pixel1 ... or ax_t0, ax_t1 ...) and values confirm: neighbours must be more alike than distant
cells. No label is read. A table without a long run of numbered names costs one pass over its names.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rowcast.columns.base import Field
from rowcast.errors import InputError, counted
from rowcast.messages import Setting
from rowcast.preparing.examples import Examples, Prepared
from rowcast.settings import Settings
from rowcast.tables.columns import Floats, Integers

Names = NDArray[np.object_]
_NUMBER = re.compile(r"[0-9]{1,18}")
_LEAST_STEPS, _LEAST_SIDE, _MOST_CHANNELS = 16, 4, 32
_MOST_ASPECT = 4
_RATINGS = 11  # Neighbouring questions of a survey are alike too, but their answers have no more levels than this.
_SAMPLE_ROWS = 300
_CLEARLY = 0.08  # A difference between two mean correlations.


@dataclass(frozen=True)
class Structure:
    kind: Literal["image", "sequence"]
    cells: Names  # Column names: (channels, height, width). A sequence has height 1.

    @property
    def names(self) -> set[str]:
        return set(self.cells.ravel().tolist())

    def places(self, fields: Sequence[Field]) -> Integers:
        """Each cell's field, or -1 for one that is no input, such as a pixel that is the same in every row."""
        position = {field.name: index for index, field in enumerate(fields) if _is_numeric(field)}
        return np.array([position.get(name, -1) for name in self.cells.ravel().tolist()]).reshape(self.cells.shape)

    def in_words(self) -> str:
        channels, height, width = self.cells.shape
        layers = f" in {channels} channels" if channels > 1 else ""
        if self.kind == "image":
            return f"an image of {height} x {width} pixels{layers}"
        return f"a sequence of {width} steps{layers}"


def structure_of(prepared: Prepared, settings: Settings) -> Structure | None:
    """What `settings.structure` says, or else what the table shows. None for plain columns."""
    kind, _, size = (settings.structure or "").partition(":")
    if kind == "columns":
        return None
    examples = prepared.examples
    names = [name for name in prepared.table.names if name != examples.target.name]
    numbered = _numbered(names)
    found = None if numbered is None else _detected(numbered, examples)
    if not kind:
        return found
    sizes = [int(number) for number in size.split("x") if number]
    if (
        found
        and found.kind == kind
        and sizes in ([], [*found.cells.shape[1:]] if kind == "image" else [len(found.cells)])
    ):
        return found
    numeric = {field.name for field in examples.fields if _is_numeric(field)}
    flat = {column.name for column in prepared.excluded if column.reason.endswith("the same in every row")}
    in_order = [[name for name in names if name in wanted] for wanted in (numeric | flat, numeric)]
    for run in [*([] if numbered is None else [numbered]), *(np.array([one], dtype=object) for one in in_order)]:
        stated = _image(run, sizes) if kind == "image" else _sequence(run, sizes)
        if stated and (stated.places(examples.fields) >= 0).any():
            return stated
    raise InputError(
        f"The table has {counted(len(numeric), 'column')} of numbers that vary, which do not make ",
        Setting("structure", settings.structure),
        f". Give the size as {'image:HEIGHTxWIDTH' if kind == 'image' else 'sequence:CHANNELS'}, or use ",
        Setting("exclude"),
        " on columns that are no part of it.",
    )


def _is_numeric(field: Field) -> bool:
    return field.kind == "number"


def _numbered(names: Sequence[str]) -> Names | None:
    """The longest runs of names that differ only in their numbers: (runs, length), each in its numbers' order."""
    runs: dict[str, list[str]] = {}
    for name in names:
        runs.setdefault(_NUMBER.sub("0", name), []).append(name)
    length = max(map(len, runs.values()))
    if length < _LEAST_STEPS:
        return None
    longest = [run for _, run in sorted(runs.items()) if len(run) == length]
    return np.array([sorted(run, key=lambda name: [*map(int, _NUMBER.findall(name))]) for run in longest], dtype=object)


def _image(run: Names, sizes: Sequence[int]) -> Structure | None:
    height, width = sizes or [math.isqrt(run.shape[1])] * 2
    if min(height, width) < 2 or run.size % (height * width):
        return None
    return Structure("image", run.reshape(-1, height, width))


def _sequence(run: Names, sizes: Sequence[int]) -> Structure | None:
    channels = sizes[0] if sizes else len(run)
    if run.size % channels or run.size < 2 * channels:
        return None
    return Structure("sequence", run.reshape(channels, 1, -1))


def _detected(run: Names, examples: Examples) -> Structure | None:
    plain = Structure("sequence", run[:, None])
    places = plain.places(examples.fields)[:, 0]
    if np.sum(places >= 0) < max(0.3 * places.size, 0.5 * len(examples.fields)):
        return None
    likeness = _likeness(examples, places)
    length = run.shape[1]
    divisors = [size for size in range(2, length // 2 + 1) if not length % size]

    def at(lag: int) -> float:
        return _mean(likeness(lag))

    near, far = at(1), float(np.median([at(length * share // 11) for share in (4, 5, 6)]))
    # Cells one row apart are more alike than those a little less, and a little more, than a row apart.
    widths = [width for width in divisors if min(width, length // width) >= _LEAST_SIDE]
    widths = [width for width in widths if 1 / _MOST_ASPECT <= width**2 / length <= _MOST_ASPECT]
    peaks = [width for width in widths if at(width) > max(at(width // 2), at(width + width // 2), far) + _CLEARLY]
    steps = likeness(1)  # And unlike a wave, an image breaks where a row ends.
    peaks = [width for width in peaks if _mean(steps[:, width - 1 :: width]) < 0.9 * near < 2 * at(width)]
    if peaks and near > min(far, 0.1) + _CLEARLY:
        return Structure("image", run.reshape(len(run), -1, max(peaks, key=at)))
    counts = [
        count for count in divisors if len(run) == 1 and count <= _MOST_CHANNELS and length >= _LEAST_STEPS * count
    ]
    count = max([1, *counts], key=at)
    levels = np.unique([examples.values[place].array[:_SAMPLE_ROWS] for place in places[places >= 0]])
    if len(levels) <= _RATINGS or at(count) < 0.5 or 1 - at(count) > 0.7 * (1 - far):
        return None
    if count > 1:  # x0, y0, x1, y1 ...
        return Structure("sequence", run.reshape(-1, count).T[:, None])
    for count in reversed(counts):  # x0, x1 ... y0, y1 ..., which breaks where a channel ends.
        if (steps[0, length // count - 1 :: length // count] < 0.75 * near).all():
            return Structure("sequence", run.reshape(count, 1, -1))
    return plain


def _mean(correlations: Floats) -> float:
    return float(np.nanmean(correlations)) if np.isfinite(correlations).any() else 0


def _likeness(examples: Examples, places: Integers) -> Callable[[int], Floats]:
    """For a lag, each cell's correlation with the cell so much later: (runs, length - lag), NaN where one is flat."""
    rows = slice(None, None, max(1, examples.rows // _SAMPLE_ROWS))
    sample = np.array([examples.values[place].array[rows] for place in places.flat], dtype=np.float64)
    sample = np.nan_to_num(sample, posinf=0, neginf=0).clip(-1e100, 1e100).reshape(*places.shape, -1)
    sample -= sample.mean(axis=2, keepdims=True)
    size = np.linalg.norm(sample, axis=2, keepdims=True)
    sample /= np.where((size > 0) & (places[..., None] >= 0), size, np.nan)
    return lambda lag: np.einsum("clr,clr->cl", sample[:, :-lag], sample[:, lag:])
