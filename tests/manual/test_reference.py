"""Whatever a user can call, pass or get back is named in the reference."""

import argparse
import inspect
import re
from typing import get_args, get_type_hints

import pytest
from pydantic import BaseModel
from typing_extensions import is_typeddict

import rowcast
from rowcast.cli.main import parser
from rowcast.history.suggestions import Suggestions
from rowcast.messages import option_of
from rowcast.model.amounts.report import AmountReport
from rowcast.model.predictions import Estimate, Prediction
from rowcast.model.summary import FileSummary
from rowcast.settings import Settings, Terms
from rowcast.tables.scanner import Scan
from tests.manual.pages import BLOCK, ROOT

# Without an underscore only because other modules use them.
INTERNAL = {
    *("asked", "check_filled", "contents", "fields", "manifest", "predictor", "read", "summaries", "under", "widened"),
    *("file", "is_postgres", "name", "parts"),
}
STORED_FOR_THE_RULE = {"audit_totals", "spare_ranking"}


def text_of(place):
    """Of "page", or of "page#heading" with the sections below that."""
    page, _, heading = place.partition("#")
    text = BLOCK.sub("", (ROOT / "docs" / f"{page}.md").read_text())
    if not heading:
        return text
    start = re.search(rf"^(#+) `?{heading}`?$", text, re.MULTILINE)
    assert start, f"{page}.md has no heading {heading}"
    return re.split(rf"^#{{1,{len(start[1])}}} ", text[start.end() :], flags=re.MULTILINE)[0]


def undocumented(names, *places):
    code = re.findall(r"`([^`]+)`", " ".join(map(text_of, places)))
    return sorted(set(names) - set(re.findall(r"[\w-]+", " ".join(code))))


def parameters_of(function):
    return set(inspect.signature(function).parameters) - {"self"}


def fields_in(annotation):
    """Of a record, and of the records inside it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {name: field.annotation for name, field in annotation.model_fields.items()}
    elif is_typeddict(annotation):
        fields = get_type_hints(annotation)
    else:
        return set().union(*map(fields_in, get_args(annotation)))
    names = fields.keys() - STORED_FOR_THE_RULE
    return names.union(*(fields_in(fields[name]) for name in names))


@pytest.mark.parametrize("name", rowcast.__all__)
def test_each_public_name_has_a_section_with_its_parameters_and_members(name):
    public = getattr(rowcast, name)
    if inspect.isfunction(public):
        takes_settings = parameters_of(public) >= Settings.model_fields.keys()
        names = parameters_of(public) - (Settings.model_fields.keys() if takes_settings else set())
    elif issubclass(public, BaseModel | Exception):
        names = set()
    else:
        members = {key for key in vars(public) if not key.startswith(("_", "set_"))} - INTERNAL
        methods = filter(inspect.isfunction, (getattr(public, key) for key in members))
        names = members.union(*map(parameters_of, methods), () if public is rowcast.Model else parameters_of(public))
    assert undocumented(names, f"python#{name}") == []


def test_each_method_of_a_model_is_shown_with_its_own_parameters(churn_model):
    assert undocumented({key for key in vars(churn_model) if key[0] != "_"} - INTERNAL, "python#Model") == []
    signatures = re.findall(r"`(\w+)\((.*?)\)`", text_of("python#Model").partition("###")[0])
    assert len(signatures) >= 10
    for method, shown in signatures:
        real = {"terms" if one in Terms.model_fields else one for one in parameters_of(getattr(rowcast.Model, method))}
        assert set(re.findall(r"\w+", shown)) == real, method


@pytest.mark.parametrize(
    ("record", "places"),
    [
        (Settings, ["settings"]),
        (Scan, ["python#scan"]),
        (Suggestions, ["python#suggest"]),
        (Prediction, ["python#Answers"]),
        (Estimate, ["python#Answers"]),
        (rowcast.Contest, ["python#Contest"]),
        (FileSummary, ["scored-files#The summary", "next-month#A scored file", "python#Model", "amounts"]),
        (rowcast.Report, ["report", "decisions#What the report shows", "python#Model"]),
        (AmountReport, ["report", "amounts#The report", "python#Report"]),
    ],
    ids=lambda one: getattr(one, "__name__", ""),
)
def test_each_field_of_a_record_is_named(record, places):
    assert undocumented(fields_in(record), *places) == []


def words_of(command):
    """Its options, and its subcommands with theirs."""
    for action in command._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            for name, subcommand in action.choices.items():
                yield from (name, *words_of(subcommand))


def test_each_command_and_option_is_named():
    settings = map(option_of, Settings.model_fields)
    assert undocumented(set(words_of(parser())) - {"-h", "--help", "--version", *settings}, "command-line") == []
