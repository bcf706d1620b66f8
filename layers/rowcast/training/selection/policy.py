"""When selection runs without being asked for, and when its result is then used."""

from rowcast.history.profiles import Traits
from rowcast.model.report import SelectionSummary
from rowcast.settings import Settings


def wanted(traits: Traits, settings: Settings) -> bool:
    if settings.select_features is not None:
        return settings.select_features
    return settings.chosen_method == "deep"


def accepted(summary: SelectionSummary, settings: Settings) -> bool:
    return True
