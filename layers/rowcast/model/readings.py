"""How a row's cells were read, for the person who typed them."""

from collections.abc import Sequence

import numpy as np

from rowcast.columns.base import Field
from rowcast.tables.values import Values


def readings_of(fields: Sequence[Field], values: Sequence[Values]) -> list[dict[str, str | None]]:
    """For each row, by column: None for a cell that gave no value, and no entry for one that is taken as it stands."""
    rows: list[dict[str, str | None]] = [{} for _ in range(values[0].rows)]
    for field, given in zip(fields, values, strict=True):
        for row, is_lacking in enumerate(field.lacking(given).tolist()):
            if is_lacking:
                rows[row][field.name] = None
            elif reading := field.reading(given.take(np.array([row]))):
                rows[row][field.name] = reading
    return rows
