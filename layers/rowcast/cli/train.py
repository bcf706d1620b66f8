"""`rowcast train` and `rowcast suggest`"""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rowcast.cli import display
from rowcast.cli.options import settings_of
from rowcast.cli.report import show_report
from rowcast.cli.sources import inputs_of, source_of, sources_of
from rowcast.errors import InputError, quoted
from rowcast.files import check_destination, existing_file
from rowcast.messages import as_option, spelled

if TYPE_CHECKING:
    from rowcast.model.model import Model


def run(arguments: Namespace) -> None:
    settings, output = settings_of(arguments), Path(arguments.output)
    source = sources_of(arguments)
    check_destination(output, *inputs_of(arguments), *map(existing_file, arguments.more))
    if arguments.held_out and arguments.held_out.resolve() == output.resolve():
        raise InputError("--held-out and -o name the same file. Name two.")
    with display.progress_bar() as progress:
        from rowcast.training.api import train

        model = train(
            source,
            related=arguments.related,
            held_out=arguments.held_out,
            progress=progress,
            **settings.model_dump(),
        )
        model.save(output)
    show_model(model, output, arguments.json)
    if arguments.held_out and not arguments.json:
        display.say(f'The held-out answers are in {arguments.held_out}. Check the rows where "suspect" is true.')


def show_model(model: "Model", output: Path, as_json: bool) -> None:
    if as_json:
        print(model.report.model_dump_json(context=spelled(as_option)))
        return
    show_report(model.report)
    display.say(f"The model is in {output}.")


def suggest(arguments: Namespace) -> None:
    from rowcast.training import api

    found = api.suggest(source_of(arguments), related=arguments.related, **settings_of(arguments).model_dump())
    if arguments.json:
        print(found.model_dump_json())
        return
    if found.is_amount:
        cost = f"about {found.auto.expected_seconds:.1f} s and {found.auto.expected_memory_mb:,.0f} MB"
        display.say(f"{quoted(found.target)} is an amount, which only auto predicts. {found.rows:,} rows take {cost}.")
        return
    display.say(f"To predict {quoted(found.target)} from {found.rows:,} rows:")
    display.table(
        ["Model", "Configuration", "Taken from", "Accuracy here", "Seconds", "Memory (MB)"],
        [
            (
                one.model,
                ", ".join(f"{name}={value}" for name, value in one.hyperparameters.items())
                or (f"a blend of {len(one.candidates)}" if one.method == "auto" else "-"),
                f"{one.similar_table} ({one.similar_table_accuracy:.0%})" if one.similar_table else "similar tables",
                "cannot be used" if one.expected_accuracy is None else f"{one.expected_accuracy:.0%}",
                f"{one.expected_seconds:.1f}",
                f"{one.expected_memory_mb:,.0f}",
            )
            for one in (found.auto, *found.suggestions)
        ],
        words=3,
    )
    display.say()
    display.say("`rowcast train` uses auto. Choose another with --model NAME.")
