"""The objections that the old model finds in the new file. Such a file can win the contest, as it sets the answers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rowcast.columns.category import CategoryField
from rowcast.columns.inference import kind_of, type_table
from rowcast.contest.verdict import Objection
from rowcast.errors import InputError, listed, quoted
from rowcast.model.drift import LEAST_ROWS, DriftWatch
from rowcast.model.model import Model
from rowcast.model.scorecard import Scorecard, area_error
from rowcast.tables.cells import NOT_YET, key
from rowcast.tables.columns import Floats, Integers, Mask, Numeric, Targets
from rowcast.tables.table import Table, name_key
from rowcast.tables.values import Values

RELIED_ON, _USED = 0.05, 0.01  # A column's importance.
_Z = 3
_LEAST_IN_A_CLASS = 10
_UNRIPE = 0.15  # At most this share of the cases that were due.
_SURPRISE = 14  # A log likelihood ratio: once in a million, which leaves room for trying every length and order.
_SORTED_RUN = 12
_COLUMNS_SEARCHED = 200


@dataclass(frozen=True)
class OldView:
    """The new file as the old model sees it. Each array has one entry a row."""

    model: Model
    name: str
    table: Table
    values: list[Values]
    probabilities: Floats  # Held-out ones where it has learned from a row and those are known.
    finished: Floats  # The model's own, for every row.
    y: Targets  # Negative where the outcome is none of its classes; or the amount, and NaN where there is none.
    unseen: Mask

    @property
    def labelled(self) -> Mask:
        return np.asarray(self.y >= 0 if self.model.classes else np.isfinite(self.y))

    @property
    def latest(self) -> Mask:
        """The labelled rows that are new, if those are enough. The rows that they were added to would hide a change."""
        fresh = self.labelled & self.unseen
        return fresh if fresh.sum() >= LEAST_ROWS else self.labelled


def objections(view: OldView, new: Model) -> list[Objection]:
    if not view.model.report.better_than_guessing:
        return []
    of_classes = (list(_flipped(view)) or _still_usual(view)) if view.model.classes else []
    return [*of_classes, *_learned_pending(view, new), *_other_values(view, new)]


def _flipped(view: OldView) -> Iterator[Objection]:
    known, classes = view.latest, view.model.classes
    y, probabilities = view.y[known], view.probabilities[known]
    card = Scorecard.of(probabilities, y)
    areas = card.known.areas()
    swapped = (card.cases >= _LEAST_IN_A_CLASS) & (
        areas + _Z * area_error(areas, card.cases, len(y) - card.cases) < 0.5
    )
    if len(classes) > 2:  # Two of many can trade places and each still rank above the rest.
        answered = np.bincount(y * len(classes) + probabilities.argmax(axis=1), minlength=len(classes) ** 2)
        shares = answered.reshape(len(classes), -1) / np.maximum(1, card.cases)[:, None]
        was_found = np.array([score.recall > 0.6 for score in view.model.manifest.class_report().by_class])
        taken_for_another = (shares.argmax(axis=1) != np.arange(len(classes))) & (shares.max(axis=1) > 0.6)
        swapped = (card.cases >= _LEAST_IN_A_CLASS) & was_found & taken_for_another
        swapped &= swapped[shares.argmax(axis=1)]
    if swapped.any():
        names = classes if len(classes) == 2 else [classes[index] for index in np.flatnonzero(swapped)]
        yield Objection(
            cause="flipped",
            reason=f"The coding of {quoted(view.model.report.target)} seems to be flipped: {listed(names)} mean "
            f"in this file the opposite of what they meant to {view.name}. Check the export.",
        )


def _learned_pending(view: OldView, new: Model) -> Iterator[Objection]:
    not_yet = NOT_YET - set(map(key, view.model.classes))
    if added := [label for label in new.classes if key(label) in not_yet]:
        reason = f"It has learned {listed(added)} as an outcome. Leave outcomes that are not in yet blank."
        yield Objection(cause="unripe", reason=reason)


def _still_usual(view: OldView) -> Iterator[Objection]:
    target = view.model.manifest.target
    assert isinstance(target, CategoryField)
    for usual in {int(np.bincount(view.y[view.labelled], minlength=1).argmax()), int(np.argmax(target.counts))}:
        if found := unripe(view, quoted(target.categories[usual]), view.y != usual, 1 - view.probabilities[:, usual]):
            yield from found
            return


def unripe(view: OldView, usual: str, happened: Mask, due: Floats) -> list[Objection]:
    """The latest rows all read as the `usual` outcome, since nothing has had the time to happen to them.

    `due` is each row's chance of any other outcome.
    """
    labelled = np.flatnonzero(view.labelled)
    for which, order in _latest_first(view, labelled) if len(labelled) >= LEAST_ROWS else ():
        if rows := _barren_start(happened[order], due[order]):
            start = order[:rows]
            reason = (
                f"{which.format(f'{rows:,}')} nearly all say {usual}: {happened[start].sum():,} do not, where "
                f"{view.name} expects about {due[start].sum():,.0f}. Their outcomes may not be in yet. Leave those "
                "blank, or wait for them."
            )
            return [Objection(cause="unripe", reason=reason)]
    return []


def _latest_first(view: OldView, rows: Integers) -> Iterator[tuple[str, Integers]]:
    """Each order that may be that of time, with words for its first so many rows."""
    table, settings = view.table, view.model.manifest.settings
    for position, (name, column) in enumerate(zip(table.names[:_COLUMNS_SEARCHED], table.columns, strict=False)):
        is_time = name_key(name) == name_key(settings.time or "")
        with suppress(InputError):
            if is_time or (not isinstance(column, Numeric) and kind_of(name, column) == "date"):
                moments = type_table(table.only([position]), None, settings.date_order)[0].values.array[rows]
                named = quoted(name).replace("{", "{{").replace("}", "}}")
                yield f"The latest {{}} rows by {named}", rows[np.argsort(-moments, kind="stable")]
    yield "The file's last {} rows", rows[::-1]
    yield "The file's first {} rows", rows
    if not view.unseen.all():
        mixed = np.random.default_rng(0).permutation(rows)
        yield "{} of the new rows", mixed[np.argsort(~view.unseen[mixed], kind="stable")]


def _barren_start(happened: Mask, due: Floats) -> int:
    """How many rows at the start have far fewer cases than the rest of the file gives reason to expect."""
    seen, expected = happened.cumsum(), due.cumsum()
    # Where the outcome has grown rarer throughout, less is due at the start too.
    expected = expected * np.minimum(1, (seen[-1] - seen) / np.maximum(1e-9, expected[-1] - expected))
    surprise = expected - seen + seen * np.log(np.maximum(seen, 1) / np.maximum(expected, 1e-9))
    surprise[seen > _UNRIPE * expected] = 0
    rows = int(surprise.argmax()) + 1
    is_sorted_by_outcome = happened[rows : rows + _SORTED_RUN].all()
    return rows if surprise[rows - 1] > _SURPRISE and not is_sorted_by_outcome else 0


def _other_values(view: OldView, new: Model) -> Iterator[Objection]:
    """Euros that became cents, or names that became codes: callers go on sending the former."""
    kinds = {name_key(field.name): field.kind for field in new.fields}
    relied_on = {column.name for column in view.model.report.columns if column.importance >= _USED}
    rows = np.flatnonzero(view.unseen)
    for field, values in zip(view.model.fields, view.values, strict=True):
        if field.name in relied_on and kinds.get(name_key(field.name)) == field.kind and len(rows) >= LEAST_ROWS:
            watch, values = DriftWatch(field), values.take(rows)
            watch.add(view.table.columns[view.table.position(field.name)].take(rows), values)
            strange = np.any([np.zeros(len(rows), dtype=bool), *(mask for mask, _ in field.unusual(values))], axis=0)
            if strange.mean() > 0.5 and (drift := watch.drift()) and drift.moved > 0.5:
                yield Objection(
                    cause="callers",
                    reason=f"Most values of {quoted(field.name)} are unlike any that {view.name} knows. If its unit or "
                    "its codes have changed, callers' rows would be misread.",
                )
