"""Manifests of earlier formats, converted once on loading. Nothing else knows those formats."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
FORMAT = 2


def upgraded(manifest: Json) -> Json:
    while manifest["format"] < FORMAT:
        manifest = _STEPS[manifest["format"]](manifest)
    return manifest


def _from_1(manifest: Json) -> Json:
    return manifest | {"format": 2}


_STEPS: dict[int, Callable[[Json], Json]] = {1: _from_1}
