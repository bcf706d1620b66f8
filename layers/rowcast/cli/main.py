"""The arguments, and the one mapping from errors to exit statuses."""

import argparse
import atexit
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import rowcast
from rowcast.errors import InputError
from rowcast.messages import as_option

UNUSABLE_INPUT = 2
_TERMS = ("cutoff", "cost", "gain", "success_rate", "review_below")


class _Parser(argparse.ArgumentParser):
    settings: Sequence[str] | None = None  # Those that it takes as options; empty for all.

    def parse_known_args(self, *args: Any, **keywords: Any) -> Any:
        if self.settings is not None:  # Only now, since the other commands start sooner without pydantic.
            from rowcast.cli.options import add_settings

            add_settings(self, *self.settings)
            self.settings = None
        return super().parse_known_args(*args, **keywords)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def _command(commands: "argparse._SubParsersAction[_Parser]", name: str, run: str, summary: str) -> _Parser:
    """`run` is "module.function" within this package."""
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.set_defaults(run=run)
    return parser


def _table_options(parser: _Parser, settings: Sequence[str] = ("sheet", "encoding")) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, TSV (also gzip'd), xlsx, Parquet, or a database's URL")
    parser.add_argument("--table", metavar="NAME", help="the database's table")
    parser.add_argument("--query", metavar="SQL", help="a SELECT statement, in place of a table")
    parser.settings = settings


def _settings_options(parser: _Parser) -> None:
    _table_options(parser, ())
    _related_option(parser)


def _related_option(parser: _Parser) -> None:
    what = "a related file, or another table of the same database or workbook; may be repeated"
    parser.add_argument("--related", action="append", metavar="FILE", help=what)


def _spark_option(parser: _Parser) -> None:
    parser.add_argument("--spark", metavar="MASTER", help="run on this Spark cluster, such as yarn or local[*]")


def parser() -> argparse.ArgumentParser:
    top = _Parser(prog="rowcast", description="A table in, a model out.")
    top.add_argument("--version", action="version", version=f"rowcast {rowcast.__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    scan = _command(commands, "scan", "scan.run", "Show the columns' types and the dataset profile.")
    _table_options(scan)
    _spark_option(scan)
    _settings_options(_command(commands, "suggest", "train.suggest", "Show what the history suggests for a table."))

    train = _command(commands, "train", "train.run", "Train a model, write it to one file and print its report.")
    _settings_options(train)
    train.add_argument("more", nargs="*", metavar="FILE", help="later files with the same columns, taken as one table")
    _spark_option(train)
    train.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    train.add_argument(
        "--held-out", type=Path, metavar="OUT", help="also write each row's held-out answer, and suspects"
    )

    predict = _command(
        commands, "predict", "predict.run", "Add each row's prediction, with its probabilities or its range, to a file."
    )
    predict.add_argument("model", type=Path, metavar="MODEL", help="a model file from train")
    _table_options(predict, ("sheet", "encoding", *_TERMS))
    _spark_option(predict)
    _related_option(predict)
    predict.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="the file to write: .csv, .tsv, .csv.gz, .xlsx, .xlsm or .parquet (default: CSV on standard output)",
    )
    predict.add_argument("--reasons", action="store_true", help="add the three values that pushed each answer most")
    predict.add_argument("--what-if", action="store_true", help="add a small change that lifts each flag")
    predict.add_argument(
        "--fixed", action="append", metavar="COLUMN", help="a what-if never changes it; may be repeated"
    )
    predict.add_argument("--top", metavar="N", help="only the N likeliest cases, with their rank")

    compare = _command(commands, "compare", "compare.run", "Score two models on the same labelled rows.")
    compare.add_argument("old", type=Path, metavar="OLD", help="the model in use")
    compare.add_argument("new", type=Path, metavar="NEW", help="the model that would replace it")
    _table_options(compare)
    compare.add_argument(
        "more", nargs="*", metavar="FILE", help="later files with the same columns, taken as one table"
    )
    _related_option(compare)

    report = _command(commands, "report", "handover.run", "Print a model's report, or write it as one page.")
    report.add_argument("model", type=Path, metavar="MODEL")
    report.add_argument("-o", "--output", type=Path, metavar="OUT.html", help="the page to write")
    report.settings = _TERMS

    history = _command(commands, "history", "history.show", "List, build or extend the execution profiles.")
    history.set_defaults(shipped=False, limit=20)
    actions = history.add_subparsers(metavar="ACTION")
    show = _command(actions, "list", "history.show", "List your runs, newest first.")
    show.add_argument("--shipped", action="store_true", help="list the shipped history instead")
    show.add_argument("--limit", type=int, default=20, metavar="N", help="how many runs (default: 20)")
    build = _command(actions, "build", "history.build", "Try every candidate on each table of a folder; resumable.")
    build.add_argument("folder", type=Path, metavar="FOLDER", help="tables whose last column is the label")
    build.add_argument("--rows", type=int, default=5000, metavar="N", help="the sample of each table (default: 5000)")
    build.add_argument("--export", type=Path, metavar="FILE", help="also write the result as a shipped history")
    explore = _command(actions, "explore", "history.explore", "Try untried candidates on a table.")
    _settings_options(explore)

    serve = commands.add_parser("serve", help="Run the web app and the API on this machine.")
    serve.set_defaults(run="serve.run")
    serve.add_argument("--port", type=int, default=8000, metavar="N", help="default: 8000")
    serve.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="any but loopback needs ROWCAST_TOKEN")
    serve.add_argument(
        "--explore-minutes", type=float, metavar="N", help="CPU minutes a month for idle exploration; 0 turns it off"
    )
    return top


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours. Looking for garbage among the imports, and at exit, takes 0.3 s.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        arguments = parser().parse_args(argv)
        module, function = arguments.run.split(".")
        if getattr(arguments, "spark", None):
            if getattr(arguments, "more", None):
                raise InputError("Spark takes one path. Put the files in one folder, and name that.")
            module, function = "spark", module
        getattr(importlib.import_module(f"rowcast.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except InputError as error:
        print(error.message.render(as_option), file=sys.stderr)
        return UNUSABLE_INPUT
    except BrokenPipeError:  # As with `| head`. Python flushes once more as it exits, which must go nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", file=sys.stderr)
        return UNUSABLE_INPUT if error.errno in (errno.ENAMETOOLONG, errno.EACCES) else 1
    except KeyboardInterrupt:
        return 1
    return 0
