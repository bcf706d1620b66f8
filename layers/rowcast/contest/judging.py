"""The contest: both models on the same rows, each answering only for rows that it has not learned from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rowcast.columns.category import CategoryField
from rowcast.contest import amounts, reports, rows
from rowcast.contest.pairing import Side, paired
from rowcast.contest.verdict import Contest, Objection, Rivals
from rowcast.errors import InputError, listed
from rowcast.model.amounts.report import AmountReport
from rowcast.model.amounts.scale import Scale
from rowcast.model.drift import LEAST_ROWS
from rowcast.model.model import Model
from rowcast.model.overlap import Overlap
from rowcast.tables import hashing
from rowcast.tables.columns import Coded, Floats, Integers, Mask
from rowcast.tables.hashing import Hashes
from rowcast.tables.table import Table, name_key
from rowcast.tasks.base import HeldOut

_BY_CHANCE = 0.5  # Where more rows than this have a twin in training, equal rows are different cases.


@dataclass(frozen=True)
class Schooling:
    """The table that a model was trained on, and its held-out answers for it if they are still known."""

    table: Table
    held_out: HeldOut | None


@dataclass(frozen=True)
class Entrant:
    model: Model
    name: str
    schooling: Callable[[], Schooling | None] = lambda: None  # Asked for only where the model alone cannot tell.


def judge(old: Entrant, new: Entrant, table: Table, held_out: HeldOut | None = None) -> Contest:
    """`held_out` are the new model's answers for the table, if it was trained on it."""
    rivals = Rivals(old.model.report, new.model.report, old.name)
    if name_key(rivals.old.target) != name_key(rivals.new.target):
        return reports.by_reports(rivals, "they predict different columns.")
    if type(rivals.old) is not type(rivals.new):
        return reports.by_reports(rivals, "one predicts classes, and the other an amount.")
    if leaks := reports.mended_leaks(rivals):
        return reports.by_reports(rivals, f"the score of {old.name} rests on {listed(leaks)}, which may be a leak.")
    lacking = [one for one in rivals.old.columns if one.name in old.model.asked and not table.matches(one.name)]
    if needed := [one.name for one in lacking if one.importance >= rows.RELIED_ON]:
        contest = Contest(verdict="cannot_tell", summary=f"Cannot tell yet: {old.name} cannot answer for these rows.")
        reason = f"Its file lacks {listed(needed)}, on which {old.name} relies."
        return reports.settled(rivals, contest, [Objection(cause="lacks_columns", reason=reason)])
    blank = Coded([""], np.zeros(table.rows, dtype=np.int8))
    names, columns = [*table.names, *(one.name for one in lacking)], [*table.columns, *[blank] * len(lacking)]
    try:
        view, is_sure = _view(old, replace(table, names=names, columns=columns))
    except InputError as error:
        return reports.by_reports(rivals, f"{old.name} cannot read these rows. {error}")
    contest = _scored(view, new.model, table, held_out or _fair_answers(new, table))
    if not is_sure and contest.rows:
        contest.summary += f" It is not known which rows {old.name} learned from; any of those here would flatter it."
    return reports.settled(rivals, contest, [*amounts.objections(view), *rows.objections(view, new.model)])


def _view(entrant: Entrant, table: Table) -> tuple[rows.OldView, bool]:
    """And whether it is known which rows the model has learned from."""
    model = entrant.model
    _, values = model.read(table)
    y = model.manifest.truth_in(table, table.position(model.report.target)).array
    finished, hashes = model.predictor.probabilities(values), hashing.of_rows(values)
    probabilities = finished.copy()
    unseen, labelled = _unseen(model, hashes), y >= 0 if model.classes else np.isfinite(y)
    if (unseen is None or np.sum(unseen & labelled) < LEAST_ROWS) and (schooling := entrant.schooling()):
        learned = hashing.of_rows(model.read(schooling.table)[1])
        unseen = ~np.isin(hashes, learned)
        scored = schooling.held_out
        if np.sum(unseen & labelled) < LEAST_ROWS and scored and scored.source_rows is not None:
            # The same rows again, with other settings. Its held-out answers are as good as new ones.
            place = _places(hashes, learned[scored.source_rows])
            probabilities[place >= 0] = scored.answers[place[place >= 0]]
            unseen |= place >= 0
    known = np.ones(table.rows, dtype=bool) if unseen is None else unseen
    view = rows.OldView(model, entrant.name, model.widened(table), values, probabilities, finished, y, known)
    return view, unseen is not None


def _unseen(model: Model, hashes: Hashes) -> Mask | None:
    """The filter's misses. In a table of a few categories every row hits, and having seen its like is no advantage."""
    if (learned := model.manifest.learned_rows) is None:
        return None
    if learned.coincidence > _BY_CHANCE and not Overlap(np.unique(hashes)).is_beyond_chance(learned):
        return np.ones(len(hashes), dtype=bool)
    return ~learned.hits(hashes)


def _places(hashes: Hashes, among: Hashes) -> Integers:
    """Where each is found, or -1."""
    order = np.argsort(among, kind="stable")
    place = order[np.searchsorted(among[order], hashes).clip(max=len(among) - 1)]
    return np.where(among[place] == hashes, place, -1)


def _fair_answers(entrant: Entrant, table: Table) -> HeldOut:
    view, _ = _view(entrant, table)
    fair = np.flatnonzero(view.unseen & view.labelled)
    y = ranges.scale.standardised(view.y[fair]) if (ranges := entrant.model.manifest.ranges) else view.y[fair]
    groups = np.arange(len(fair))
    if (learned := entrant.model.manifest.learned_rows) and learned.coincidence < _BY_CHANCE:  # Twins are one case.
        groups = np.unique(hashing.of_rows(view.values)[fair], return_inverse=True)[1]
    return HeldOut(view.probabilities[fair], y, groups, np.ones(len(fair)), source_rows=fair)


def _scored(view: rows.OldView, new: Model, table: Table, held_out: HeldOut) -> Contest:
    """Among the classes that both know."""
    assert held_out.source_rows is not None
    if not isinstance(target := view.model.manifest.target, CategoryField):
        return _scored_amounts(view, new, table, held_out)
    in_old = np.array([target.code_of(label) for label in new.classes])
    shared = np.flatnonzero(in_old >= 0)
    kept = np.flatnonzero(view.unseen[held_out.source_rows] & (in_old[held_out.y] >= 0))
    if len(shared) < 2:
        return Contest(verdict="cannot_tell", summary="Cannot tell yet: their classes differ.")
    if len(kept) < LEAST_ROWS:
        return _too_few(len(kept))
    scored, before = held_out.take(kept), view.probabilities[held_out.source_rows[kept]]

    def side(model: Model, answers: Floats, columns: Integers) -> Side:
        among = np.maximum(answers[:, columns], 1e-12)
        own = replace(scored, answers=among / among.sum(axis=1, keepdims=True), y=np.searchsorted(shared, scored.y))
        return Side(own, _profits(model, answers, new, scored.y))

    return paired(side(view.model, before, in_old[shared]), side(new, scored.answers, shared), view.name)


def _scored_amounts(view: rows.OldView, new: Model, table: Table, held_out: HeldOut) -> Contest:
    before, after = view.model.manifest.ranges, new.manifest.ranges
    assert before and after and held_out.source_rows is not None and isinstance(new.report, AmountReport)
    kept = np.flatnonzero(view.unseen[held_out.source_rows])
    if len(kept) < LEAST_ROWS:
        return _too_few(len(kept))
    scored, places = held_out.take(kept), held_out.source_rows[kept]
    finished = new.predictor.probabilities([given.take(places) for given in new.read(table)[1]])

    def side(scale: Scale, *answers: Floats) -> amounts.Side:
        return amounts.Side(*(after.scale.standardised(scale.amounts(one[:, 0])) - scored.y for one in answers))

    old = side(before.scale, view.probabilities[places], view.finished[places])
    own = side(after.scale, scored.answers, finished)
    return amounts.paired(old, own, scored, after.scale, new.report.unit, view.name)


def _too_few(count: int) -> Contest:
    why = f"it takes {LEAST_ROWS} rows that neither has learned from, and the file has {count}."
    return Contest(verdict="cannot_tell", summary=f"Cannot tell yet: {why}")


def _profits(model: Model, answers: Floats, new: Model, y: Integers) -> Floats | None:
    """Each model flags by its own cut-off, and the new one's costs value the flags."""
    rule, own = new.rule, model.rule
    if not rule.has_costs or rule.positive is None or own.positive != rule.positive:
        return None
    flags = own.flags(answers[:, model.classes.index(rule.positive)])
    return np.asarray(rule.profit(flags, np.equal(y, new.classes.index(rule.positive))))
