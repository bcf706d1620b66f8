"""What a model may know of a column: no contact details, and no category that singles people out."""

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.category import CategoryField
from rowcast.columns.inference import anonymised
from rowcast.limits import LEAST_HOLDERS
from rowcast.preparing.agreement import agreement_within
from rowcast.tables.columns import Integers
from rowcast.tables.contacts import holds_contacts

_HELPS = 2  # Standard errors by which rows that share a rare value must agree beyond chance.


def too_private(column: Typed, y: Integers, is_kept: bool) -> str | None:
    """Why the column is no input, if it is none. If the user kept it by name, hashes of its values are enough."""
    if holds_contacts(column.name, column.column, ~column.values.blank()):
        return "it holds people's contact details, which a model must not"
    field = column.field.anonymised(is_kept and _rare_values_help(column, y))
    if isinstance(field, CategoryField) and not (field.known or field.by_digits or field.filled < 1):
        return f"none of its values is in {LEAST_HOLDERS} rows, so they would single people out"
    return None


def as_input(column: Typed, y: Integers) -> Typed:
    return anonymised(column, _rare_values_help(column, y))


def _rare_values_help(column: Typed, y: Integers) -> bool:
    if not isinstance(column.field, CategoryField):
        return False
    rare = np.flatnonzero(column.values.array >= sum(count >= LEAST_HOLDERS for count in column.field.counts))
    return len(rare) > 1 and agreement_within(column.values.array[rare], y[rare]).z > _HELPS
