"""`rowcast compare`"""

from argparse import Namespace

from rowcast.cli import display
from rowcast.cli.sources import sources_of
from rowcast.contest.verdict import Contest, Gain
from rowcast.training.comparing import compare

_FIGURES = (
    ("Log loss", "log_loss", ".3f"),
    ("Profit", "profit", ",.0f"),
    ("Accuracy", "accuracy", ".1%"),
    ("AUC", "auc", ".3f"),
    ("Mean error", "mae", ",.5g"),
    ("Root mean squared error", "rmse", ",.5g"),
)


def run(arguments: Namespace) -> None:
    contest = compare(
        arguments.old,
        arguments.new,
        sources_of(arguments),
        related=arguments.related,
        sheet=arguments.sheet,
        encoding=arguments.encoding,
    )
    if arguments.json:
        print(contest.model_dump_json())
        return
    display.say(_advice(contest), "bold")
    for sentence in dict.fromkeys([*(objection.reason for objection in contest.objections), contest.summary]):
        display.say(sentence)
    if contest.old and contest.new:
        old, new, gains = dict(contest.old), dict(contest.new), dict(contest)
        display.table(
            ["", "Old", "New", "Gain (95% interval)"],
            [
                (
                    name,
                    format(old[figure], spec),
                    format(new[figure], spec),
                    _written(gains.get(f"{figure}_gain"), spec),
                )
                for name, figure, spec in _FIGURES
                if old.get(figure) is not None and new.get(figure) is not None
            ],
        )


def _advice(contest: Contest) -> str:
    if contest.objections:
        return "Keep the old model."
    if not contest.rows:
        return "The models were not compared. If the new one learned from several files, give them all."
    return "The new model may replace the old one."


def _written(gain: Gain | None, spec: str) -> str:
    return f"{gain.value:+{spec}} ({gain.interval[0]:+{spec}} to {gain.interval[1]:+{spec}})" if gain else ""
