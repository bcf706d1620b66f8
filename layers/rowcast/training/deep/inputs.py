"""The networks' inputs: auto's encoding, except that the cells of an image or sequence share a scale."""

import numpy as np

from rowcast.features.encoding import Encoding
from rowcast.features.numeric import Number
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Integers
from rowcast.training.fitting.features import auto_encoding
from rowcast.training.structure import Structure

_SAMPLE_ROWS = 2000


def deep_encoding(examples: Examples, structure: Structure | None) -> Encoding:
    """A filter must see a stroke alike wherever it is, so each channel has one centre and one scale.

    An image's centre is its background, which makes 0 right for padding and for pixels that are the same in every row.
    """
    encoding = auto_encoding(examples)
    if structure is None:
        return encoding
    places, features = structure.places(examples.fields), list(encoding.features)
    column_of = _columns_of_fields(encoding)
    rows = slice(None, None, max(1, examples.rows // _SAMPLE_ROWS))

    def values(fields: Integers) -> np.ndarray:
        found = np.array([examples.values[field].array[rows] for field in fields[fields >= 0]], dtype=np.float64)
        return found[np.isfinite(found)].clip(-1e150, 1e150)

    for channel in places:
        if not len(inside := values(channel)):
            continue
        inside = inside.clip(*np.quantile(inside, [0.001, 0.999]))
        centre = float(inside.mean())
        if structure.kind == "image":
            border = values(np.concatenate([channel[0], channel[-1], channel[:, 0], channel[:, -1]]))
            centre = float(np.median(border if len(border) else inside))
        scale = float(inside.std()) or 1.0
        for field in channel[channel >= 0].tolist():
            features[column_of[field]] = Number(inputs=[field], centre=centre, scale=scale)
    return Encoding(features=features)


def cell_columns(examples: Examples, structure: Structure, encoding: Encoding) -> Integers:
    """The matrix's column for each cell, or -1: (channels, height, width)."""
    places, column_of = structure.places(examples.fields), _columns_of_fields(encoding)
    return np.array([column_of.get(int(field), -1) for field in places.flat]).reshape(places.shape)


def _columns_of_fields(encoding: Encoding) -> dict[int, int]:
    """The continuous features come first, a column each, and a number has just one."""
    return {one.inputs[0]: column for column, one in enumerate(encoding.features) if isinstance(one, Number)}
