"""`rowcast train` and `rowcast suggest`"""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rowcast.cli import display
from rowcast.cli.report import show_report
from rowcast.errors import InputError, quoted
from rowcast.files import check_destination, existing_file
from rowcast.settings import Settings

if TYPE_CHECKING:
    from rowcast.model.model import Model


def settings_of(arguments: Namespace) -> dict[str, Any]:
    types = {}
    for given in arguments.type or ():
        column, equals, kind = given.rpartition("=")
        if not equals:
            raise InputError(f"--type {quoted(given)} names no kind. Write it like --type postcode=category.")
        types[column] = kind
    values = {name: getattr(arguments, name, None) for name in Settings.model_fields} | {"types": types}
    return Settings.checked(**values).model_dump(exclude_defaults=True)


def run(arguments: Namespace) -> None:
    settings, output = settings_of(arguments), Path(arguments.output)
    check_destination(output, existing_file(arguments.file))
    with display.progress_bar() as progress:
        from rowcast.training.api import train

        model = train(arguments.file, progress=progress, **settings)
        model.save(output)
    show_model(model, output, arguments.json)


def show_model(model: "Model", output: Path, as_json: bool) -> None:
    if as_json:
        print(model.report.model_dump_json())
        return
    show_report(model.report)
    rows = (
        " It contains some training rows, so share it as you would the table." * model.manifest.contains_training_rows
    )
    display.say(f"The model is in {output}.{rows}")


def suggest(arguments: Namespace) -> None:
    from rowcast.training import api

    found = api.suggest(arguments.file, **settings_of(arguments))
    if arguments.json:
        print(found.model_dump_json())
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
