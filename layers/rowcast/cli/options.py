"""`Settings` as command-line options, and back."""

import argparse
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from rowcast.errors import InputError, quoted
from rowcast.messages import option_of
from rowcast.settings import Placeholder, Settings, Terms


def add_settings(parser: argparse.ArgumentParser, *names: str) -> None:
    """An option for each setting that is named, or else for all."""
    settings, rule = map(parser.add_argument_group, ("settings", "which rows to flag or review (for classes)"))
    for name in names or Settings.model_fields:
        field = Settings.model_fields[name]
        kind: Any = field.annotation
        if get_origin(kind) in (Union, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
        options: dict[str, Any] = {"help": field.description}
        if kind is bool:
            options |= {"action": argparse.BooleanOptionalAction}
        elif get_origin(kind) is Literal:
            options |= {"choices": get_args(kind)}
        else:
            options |= {"metavar": next(one.name for one in field.metadata if isinstance(one, Placeholder))}
            if get_origin(kind) in (list, dict):
                options |= {"action": "append", "help": f"{field.description} May be repeated."}
        (rule if name in Terms.model_fields else settings).add_argument(option_of(name), dest=name, **options)


def settings_of(arguments: argparse.Namespace) -> Settings:
    types = {}
    for given in arguments.types or ():
        column, equals, kind = given.rpartition("=")
        if not equals:
            raise InputError(f"--type {quoted(given)} names no kind. Write it like --type postcode=category.")
        types[column] = kind
    return Settings.checked(**{name: getattr(arguments, name) for name in Settings.model_fields} | {"types": types})
