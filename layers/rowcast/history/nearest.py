"""The orchestrator of Poolwan and Smanchat: for each classic model, the best execution on the nearest table.

The paper clusters a model's profiles by K-means, with K the number of different dataset profiles. With that K every
different profile is its own centre, so the nearest profile is the same answer with no iteration.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rowcast.history.candidates import CLASSIC, CLASSIC_MODELS
from rowcast.history.profiles import Execution, Run, Traits, kind_topic
from rowcast.history.store import History, shipped

RECENT_RUNS = 200


class Precedent(NamedTuple):
    execution: Execution
    run: Run
    distance: float


def classic_precedents(traits: Traits, history: History) -> list[Precedent]:
    """One for each of the five models, the most accurate first."""
    runs = history.runs(kind_topic("classic"), RECENT_RUNS) + [run for run in shipped().runs if run.kind == "classic"]
    return nearest_executions(traits.counts, runs)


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
