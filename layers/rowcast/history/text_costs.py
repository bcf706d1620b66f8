"""How much free text a run learns from, and what that adds to its time and memory."""

from typing import NamedTuple

from pydantic import BaseModel

from rowcast.limits import REMEMBERED_TEXTS
from rowcast.settings import Settings

_FITTING_SECONDS = 60  # Of one core, unless a budget says otherwise.
_MOST_FITTING_SECONDS = 4 * _FITTING_SECONDS  # Memory grows with them.
_TOKENS = 750_000  # That the encoder reads, unless a budget sets it.
_ENCODER_SHARE, _FITTING_SHARE = 0.35, 0.3  # Of a budget.
_WORK_A_SECOND = 1_500_000  # Characters times passes over them.
_TOKENS_A_SECOND = 9000  # On one core.
TOKENS_A_RUN = 4  # What a text costs beside its own tokens.
TOKEN_LIMITS = 128, 96, 64, 48, 32  # To which long texts are cut, in turn.
_NESTED_COST = 2.5  # Beside other columns, the scores are fitted for each pair of parts as well.
_PASSES = 9  # What a character costs beside one pass for each output.
_ROW_CHARACTERS = 30  # What a row costs beside its text.
_LEAST_ROWS = 300
_CHARACTERS_A_TOKEN = 4
_USED_SHARE = 0.4  # Of the fitting seconds, since most fits converge early.
_SECONDS_A_CHARACTER = 1e-6  # To read and score it, on one core.
_BYTES_A_CHARACTER, _BYTES_A_FITTED_CHARACTER, _ENCODER_MEGABYTES = 10, 110, 130


class TextSize(BaseModel):
    columns: int
    characters: float  # In a row, on average.
    is_alone: bool  # Whether the table has no other input.

    def work(self, outputs: int) -> float:
        """Of fitting the weights to one row."""
        return (_ROW_CHARACTERS + self.characters) * (_PASSES + outputs) * (1 if self.is_alone else _NESTED_COST)

    def affordable_rows(self, outputs: int, seconds: float) -> int:
        """How many the weights can be learned from. Every row is still scored."""
        return max(_LEAST_ROWS, int((seconds or _FITTING_SECONDS) * _WORK_A_SECOND / self.work(outputs)))


class Allowance(NamedTuple):
    fitting_seconds: float  # 0 is the usual.
    tokens: float

    @classmethod
    def of(cls, settings: Settings, cores: int) -> "Allowance":
        seconds = (settings.budget or 0) * cores
        tokens = _ENCODER_SHARE * seconds * _TOKENS_A_SECOND or _TOKENS
        return cls(min(_MOST_FITTING_SECONDS, _FITTING_SHARE * seconds), tokens)


class TextCost(NamedTuple):
    seconds: float = 0
    memory_mb: float = 0


def text_cost(text: TextSize | None, rows: int, classes: int, settings: Settings, cores: int) -> TextCost:
    """Every text is taken to differ from the others."""
    if text is None:
        return TextCost()
    seconds, size = _SECONDS_A_CHARACTER * rows * text.characters, _BYTES_A_CHARACTER * rows * text.characters
    if settings.chosen_method == "classic":
        return TextCost(seconds, size / 1e6)
    allowed, outputs = Allowance.of(settings, cores), 1 if classes == 2 else classes
    fitted = min(rows, text.affordable_rows(outputs, allowed.fitting_seconds))
    tokens = 0 if (settings.text_model or "").casefold() == "none" else _tokens_read(text, rows, allowed.tokens)
    return TextCost(
        seconds + (_USED_SHARE * fitted * text.work(outputs) / _WORK_A_SECOND + tokens / _TOKENS_A_SECOND) / cores,
        (size + _BYTES_A_FITTED_CHARACTER * fitted * text.characters) / 1e6 + _ENCODER_MEGABYTES * bool(tokens),
    )


def _tokens_read(text: TextSize, rows: int, allowed: float) -> float:
    texts, each = rows * text.columns, text.characters / text.columns / _CHARACTERS_A_TOKEN
    costs = (texts * (TOKENS_A_RUN + min(most, each)) for most in TOKEN_LIMITS if texts <= REMEMBERED_TEXTS)
    return next((cost for cost in costs if cost <= allowed), 0)
