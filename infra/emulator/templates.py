"""The synthesised template, and what an emulator can deploy of it."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from infra.bundles import ROOT, THIS_PYTHON, Bundles, cached

Template = dict[str, Any]
_EVERY_BRANCH = {
    "spark_vcpus": "32",
    "spark_image": "never-built",
    "cost_of": "stack",
    "torch_index": "https://never.invalid",
}


def template(options: Mapping[str, str] = _EVERY_BRANCH, region: str = "us-east-1") -> Template:
    """Synthesised once for any state of the code. Its assets hold no packages, as no emulator is given them."""
    constructs = [
        path for path in sorted((ROOT / "infra").glob("*.py")) if path.stem not in ("account", "demo", "first_user")
    ]
    constants = (
        "aws/bucket",
        "aws/dynamo",
        "aws/machines",
        "aws/quotas",
        "service/storage/layout",
        "service/resources",
    )
    inputs = [options, region, ROOT / "cdk.json", ROOT / "constraints.txt", *constructs]
    inputs += [ROOT / "layers" / "rowcast" / f"{name}.py" for name in constants]

    def build(folder: Path) -> None:
        command = [sys.executable, "-m", __name__, str(folder), json.dumps(options)]
        subprocess.run(command, cwd=ROOT, env=os.environ | {"CDK_DEFAULT_REGION": region}, check=True)

    folder = cached("template", inputs, build)
    whole, report, assets, metadata = (
        json.loads((folder / f"{name}.json").read_text())
        for name in ("Rowcast.template", "validation-report", "Rowcast.assets", "Rowcast.metadata")
    )
    warnings = [note["data"] for notes in metadata.values() for note in notes if note["type"] == "aws:cdk:warning"]
    images = list(assets["dockerImages"].values())
    return {**whole, "Findings": report["pluginReports"], "Images": images, "Warnings": warnings}


def of_type(whole: Template, kind: str) -> dict[str, dict[str, Any]]:
    """The properties of such resources, by logical id."""
    return {id_: one.get("Properties", {}) for id_, one in whole["Resources"].items() if one["Type"] == f"AWS::{kind}"}


def function_name(properties: Mapping[str, Any]) -> str:
    return str(properties["Description"].removeprefix("Rowcast: "))


def keeping(whole: Template, keep: Callable[[str], bool], stand_ins: Mapping[str, str]) -> Template:
    """Only resources of some types. A reference to any other, or to a parameter, becomes text.

    That text is its name, such as "Pool" or "Pool.Arn", unless `stand_ins` has another for the name.
    """
    dropped = {id_ for id_, one in whole["Resources"].items() if not keep(one["Type"].removeprefix("AWS::"))}
    dropped |= set(whole["Parameters"])

    def cut(value: Any) -> Any:
        match value:
            case {"Ref": str(name)} if name in dropped:
                return stand_ins.get(name, name)
            case {"Fn::GetAtt": [name, attribute]} if name in dropped:
                return stand_ins.get(f"{name}.{attribute}", f"{name}.{attribute}")
            case {"DependsOn": list(names), **rest}:
                return cut(rest) | {"DependsOn": [name for name in names if name not in dropped]}
            case dict():
                return {key: cut(inner) for key, inner in value.items()}
            case list():
                return [cut(inner) for inner in value]
        return value

    resources = cut(whole["Resources"])
    kept = {id_: one for id_, one in resources.items() if id_ not in dropped}
    return {
        "Resources": kept,
        "Outputs": cut(whole["Outputs"]),
        "Dropped": {id_: resources[id_] for id_ in dropped & set(resources)},
    }


def _synthesise(folder: str, options: str) -> None:
    from aws_cdk import App

    from infra.app import synthesise

    context = json.loads((ROOT / "cdk.json").read_text())["context"]
    context |= {"name": "Rowcast", "aws:cdk:disable-asset-staging": True, **json.loads(options)}
    synthesise(App(outdir=folder, context=context), Bundles(THIS_PYTHON, packages=False))


if __name__ == "__main__":
    _synthesise(*sys.argv[1:])
