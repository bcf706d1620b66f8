"""Which encoding a text file is in, and telling the user when that is a guess."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import chardet

from rowcast.errors import InputError, quoted
from rowcast.limits import LEAST_HOLDERS
from rowcast.messages import Message, Setting
from rowcast.tables.table import Origin

_SHOWN_LINES = 1000
ENCODING_BLOCK = 1_000_000  # Bytes.
_SAVED_BY_SPREADSHEETS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "mac-roman"),
    *("cp874", "cp932", "cp949", "cp950", "gb18030"),
)
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7")
_ACCENTED_WORD = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")


def encoding_of(blocks: Iterable[bytes], origin: Origin) -> str:
    """The encoding of a file, given in blocks of whole lines. A code page is a guess, so `origin` gets a warning."""
    block = next((block for block in blocks if not block.isascii() or b"\0" in block[:8]), b"")
    found = chardet.detect(
        block, max_bytes=len(block) + 1, include_encodings=_SAVED_BY_SPREADSHEETS, compat_names=False
    )
    if not (encoding := found["encoding"]):
        raise not_text(origin)
    if not encoding.startswith("utf"):
        _warn(origin, encoding.replace("cp125", "windows-125"), block.decode(encoding, "replace"))
    return encoding


def _warn(origin: Origin, page: str, text: str) -> None:
    """Shows the commonest accented word. One that few rows hold may be a name, which a model's report must not keep."""

    def warning(example: str) -> Message:
        other = Setting("encoding", "windows-1250" if page == "windows-1252" else "windows-1252")
        said = f"{origin.name} is not UTF-8, and was read as {page}, which gives {example}. "
        return Message(said, "If that is wrong, save it as CSV UTF-8 or name its code page, as in ", other, ".")

    lines = islice((line for line in text.splitlines() if not line.isascii()), _SHOWN_LINES)
    holders = Counter(word for line in lines for word in dict.fromkeys(_ACCENTED_WORD.findall(line)))
    for word, rows in holders.most_common(1):
        origin.warnings.append(told := warning(quoted(word)))
        if rows < LEAST_HOLDERS:
            told.discreet = warning(f"letters such as {quoted(max(word))}")


def codec_named(name: str) -> str:
    """Python's name for the encoding that a user named."""
    with suppress(LookupError, ValueError):
        "".encode(name)  # Fails for codecs that are not for text, such as base64.
        if (codec := codecs.lookup(name).name) not in _NOT_FOR_FILES:
            return codec
    example = Setting("encoding", "windows-1252")
    raise InputError(f"There is no encoding called {quoted(name)}. Name a code page, as in ", example, ".")


def not_text(origin: Origin) -> InputError:
    return InputError(f"{origin.name} is not a table: its bytes are not text. Use a CSV, xlsx or Parquet file.")


def undecodable(origin: Origin) -> InputError:
    return InputError(
        f"{origin.name} is not all in {origin.encoding}. Save it again as CSV UTF-8, or name its code page with ",
        Setting("encoding"),
        ".",
    )
