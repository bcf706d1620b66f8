"""Model files of earlier formats, converted once on loading. Nothing else knows those formats."""

from collections.abc import Callable, Mapping
from typing import Any

from rowcast.tables.cells import key
from rowcast.tables.parsing.dates import LONGEST_CLOCK
from rowcast.tables.values import BLANK, UNKNOWN

Json = dict[str, Any]
Arrays = Mapping[str, bytes]  # The archive's entries other than the manifest, by name.
FORMAT = 2


def upgraded(manifest: Json, entries: Arrays) -> tuple[Json, Arrays]:
    while manifest["format"] < FORMAT:
        manifest, entries = _STEPS[manifest["format"]](manifest, entries)
    return manifest, entries


def _from_1(manifest: Json, entries: Arrays) -> tuple[Json, Arrays]:
    """Format 1's matrix had four runs of columns, and took an unknown value for a blank. The features here do too."""
    encoding, fields = manifest["encoding"], manifest["fields"]
    measures, itemised = encoding["measures"], encoding.get("items", [])
    vocabularies = {items["field"]: items.get("vocabulary") or [] for items in itemised}
    features = [_numeric_1(measure, encoding.get("tames_outliers", True)) for measure in measures]
    features += [_gap_mark_1(measure) for measure in measures if measure.get("marks_gaps")]
    for items in itemised:
        columns = [[BLANK, UNKNOWN] if item == items["count"] else [item] for item in items["slots"]]
        if columns:
            features.append(
                {"kind": "one_hot", "inputs": [items["field"]], "count": items["count"], "columns": columns}
            )
    upgraded = {"model.onnx": entries["model.onnx"]}
    for items in itemised:
        if classes := items["evidence"]:
            table = entries[f"evidence/{items['field']}.f32"]
            upgraded[f"features/{len(features)}.f32"] = table + table[-4 * len(classes) :]
            shared = {"inputs": [items["field"]], "count": items["count"], "levels": items.get("levels")}
            features.append({"kind": "target_encoding", "classes": classes, **shared})
    return manifest | {
        "format": 2,
        "fields": [_field_1(field, vocabularies.get(index, [])) for index, field in enumerate(fields)],
        "encoding": {"features": features},
        "averages_unknown": False,
    }, upgraded


def _numeric_1(measure: Json, compress: bool) -> Json:
    scaling = {name: measure[name] for name in ("low", "high", "soften", "centre", "scale", "fill")}
    feature = {"kind": "number", "inputs": [measure["field"]], "compress": compress, **scaling}
    if measure["since"] is not None:
        return feature | {"kind": "date_difference", "inputs": [measure["field"], measure["since"]]}
    if measure["part"] == "lookup":
        return feature | {"kind": "ordinal", "numbers": measure["lookup"]}
    return feature if measure["part"] == "value" else feature | {"kind": "date_part", "cycle": measure["part"]}


def _gap_mark_1(measure: Json) -> Json:
    """A category with no place in the order was a gap too."""
    if measure["part"] != "lookup":
        return {"kind": "blank", "inputs": [measure["field"]], "unreadable": True}
    items = [code for code, number in enumerate(measure["lookup"]) if number is None]
    columns = [[*items, BLANK, UNKNOWN]]
    return {"kind": "one_hot", "inputs": [measure["field"]], "count": len(measure["lookup"]), "columns": columns}


def _field_1(field: Json, vocabulary: list[str]) -> Json:
    """Every kind had the attributes of all. Each class now ignores those that are not its own."""
    quantiles, categories = field["quantiles"], field["categories"]
    added = {"vocabulary": vocabulary, "case_matters": len(set(map(key, categories))) < len(categories)}
    if quantiles:
        low, high = quantiles[0], quantiles[-1]
        margin = high / 10 - low / 10
        added |= {
            "bounds": (max(low - margin, -1.7e308), min(high + margin, 1.7e308)),
            "whole": all(float(value).is_integer() for value in quantiles),
            "is_clock": low >= 0 and high < LONGEST_CLOCK,
        }
    return field | added


_STEPS: dict[int, Callable[[Json, Arrays], tuple[Json, Arrays]]] = {1: _from_1}
