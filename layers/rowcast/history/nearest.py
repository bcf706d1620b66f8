"""The orchestrator of Poolwan and Smanchat: for each classic model, the best execution on the nearest table.

The paper clusters a model's profiles by K-means, with K the number of different dataset profiles. With that K every
different profile is its own centre, so the nearest profile is the same answer with no iteration.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rowcast.history.candidates import CLASSIC, CLASSIC_MODELS
from rowcast.history.profiles import Execution, Run, Traits
from rowcast.history.store import shipped


class Precedent(NamedTuple):
    execution: Execution
    run: Run
    distance: float


def classic_precedents(traits: Traits, own: Sequence[Run] = ()) -> list[Precedent]:
    """One for each of the five models, the most accurate first, from the shipped runs and any `own` ones."""
    return nearest_executions(traits.counts, [*own, *(run for run in shipped().runs if run.kind == "classic")])


def nearest_executions(counts: Sequence[int], runs: Sequence[Run]) -> list[Precedent]:
    clusters: dict[tuple[int, ...], list[Run]] = {}
    for run in runs:
        clusters.setdefault(run.traits.counts, []).append(run)
    found: dict[str, Precedent] = {}
    for distance, centre in sorted((math.dist(counts, centre), centre) for centre in clusters):
        members = [Precedent(one, run, distance) for run in clusters[centre] for one in run.executions]
        for member in sorted(members, key=lambda member: -member.execution.accuracy):
            if member.execution.candidate in CLASSIC:
                found.setdefault(member.execution.model, member)
        if len(found) == len(CLASSIC_MODELS):
            break
    return sorted(found.values(), key=lambda precedent: -precedent.execution.accuracy)
