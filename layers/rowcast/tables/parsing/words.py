"""Free text as words, in any script."""

import re

from rowcast.tables.cells import Cell, tidy

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts in which spaces do not mark off the words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_RUN = re.compile(f"[{_UNSPACED}]+")
# \w alone would cut words at the vowel signs of Hebrew, Arabic and the Indic scripts.
_LETTER = "[\\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff]"
_WORD = re.compile(f"{_LETTER}+|[\u2600-\u27bf\U0001f300-\U0001faff]")  # Each emoji is a word.
_SPACED_WORD = f"(?:(?![{_UNSPACED}]){_LETTER})+"
_TOKEN = re.compile(f"{_SPACED_WORD}(?:'{_SPACED_WORD})?|\\S")
_ASCII_TOKEN = re.compile(r"\w+(?:'\w+)?|\S")


def words_of(cell: Cell) -> list[str]:
    """The different words of a cell, in order. In scripts without spaces, characters and their pairs serve."""
    text = tidy(cell).casefold()
    if text.isascii():
        return list(dict.fromkeys(_WORD.findall(text)))
    pieces = [run[i : i + size] for run in _RUN.findall(text) for size in (1, 2) for i in range(len(run))]
    return list(dict.fromkeys(_WORD.findall(_RUN.sub(" ", text)) + pieces))


def tokens_of(text: str) -> list[str]:
    """All of a text in order, but for its spaces: each word, and each other character by itself."""
    return (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)


def is_unspaced(token: str) -> bool:
    return bool(_RUN.match(token))
