"""`rowcast history`"""

import time
from argparse import Namespace
from collections.abc import Sequence

from pydantic_core import to_json

from rowcast.cli import display
from rowcast.cli.sources import source_of
from rowcast.errors import InputError
from rowcast.files import check_destination, home
from rowcast.history.profiles import EVERY_RUN, Run
from rowcast.history.store import LocalHistory, shipped, write_shipped

_EXPLORING_SECONDS = 60


def show(arguments: Namespace) -> None:
    limit = max(0, arguments.limit)
    runs = shipped().runs[:limit] if arguments.shipped else LocalHistory().runs(EVERY_RUN, limit)
    _print(runs, arguments, "You have no runs yet. See the shipped ones with `rowcast history list --shipped`.")


def build(arguments: Namespace) -> None:
    from rowcast.training.surveys.surveying import Survey

    if arguments.rows < 10:
        raise InputError(f"--rows {arguments.rows} is too few to learn from. Choose at least 10.")
    if arguments.export:
        check_destination(arguments.export)
    survey = Survey(LocalHistory(), home() / "survey")
    with display.progress_bar() as progress:
        built = survey.build(arguments.folder, progress, arguments.rows)
    if arguments.export:
        write_shipped(arguments.export, built)
    _print(built.runs, arguments, "No table could be used.", skipped=survey.skipped)
    for name, reason in () if arguments.json else survey.skipped.items():
        display.say(f"{name}: {reason}")


def explore(arguments: Namespace) -> None:
    from rowcast.cli.options import settings_of
    from rowcast.training.surveys import surveying

    if arguments.related:
        raise InputError("Exploring takes one table. Leave out --related.")
    settings = settings_of(arguments)
    run = surveying.explore(source_of(arguments), settings, LocalHistory(), settings.budget or _EXPLORING_SECONDS)
    _print([run] if run else [], arguments, "There is nothing left to try on this table within the budget.")


def _print(runs: Sequence[Run], arguments: Namespace, if_none: str, **more: object) -> None:
    if arguments.json:
        print(to_json({"runs": runs, **more}).decode())
    elif not runs:
        display.say(if_none)
    else:
        header = ["When", "Table", "Run", "Best model", "Rows", "Models", "Accuracy", "CPU s", "Peak MB"]
        display.table(header, map(_row, runs), words=4)


def _row(run: Run) -> list[object]:
    best = min(run.executions, key=lambda one: one.error)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.created)) if run.created else "shipped"
    cpu = sum(one.cpu_seconds for one in run.executions)
    figures = [
        f"{run.traits.rows:,}",
        len(run.executions),
        f"{best.accuracy:.1%}" if best.r2 is None else f"R² {best.r2:z.2f}",
        f"{cpu:.1f}",
        round(best.peak_memory_mb),
    ]
    return [when, run.table, run.kind, best.candidate, *figures]
