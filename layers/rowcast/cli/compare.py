"""`rowcast compare`"""

from argparse import Namespace

from rowcast.cli import display
from rowcast.cli.sources import source_of
from rowcast.contest.verdict import Gain
from rowcast.training.comparing import compare


def run(arguments: Namespace) -> None:
    contest = compare(
        arguments.old,
        arguments.new,
        source_of(arguments),
        related=arguments.related,
        sheet=arguments.sheet,
        encoding=arguments.encoding,
    )
    if arguments.json:
        print(contest.model_dump_json())
        return
    display.say("Keep the old model." if contest.objections else "The new model may replace the old one.", "bold")
    for sentence in dict.fromkeys([*(objection.reason for objection in contest.objections), contest.summary]):
        display.say(sentence)
    if (old := contest.old) and (new := contest.new):
        figures = [
            ("Log loss", old.log_loss, new.log_loss, ".3f", contest.log_loss_gain),
            ("Profit", old.profit, new.profit, ",.0f", contest.profit_gain),
            ("Accuracy", old.accuracy, new.accuracy, ".1%", None),
            ("AUC", old.auc, new.auc, ".3f", None),
        ]
        display.table(
            ["", "Old", "New", "Gain (95% interval)"],
            [
                (name, format(before, spec), format(after, spec), _written(gain, spec))
                for name, before, after, spec, gain in figures
                if before is not None and after is not None
            ],
        )


def _written(gain: Gain | None, spec: str) -> str:
    return f"{gain.value:+{spec}} ({gain.interval[0]:+{spec}} to {gain.interval[1]:+{spec}})" if gain else ""
