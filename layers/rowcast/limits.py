"""How much Rowcast accepts. Each limit is far above ordinary use, and is checked before the costly work."""

from rowcast.errors import LimitError

FILE_BYTES = 5 * 10**9  # Also what one presigned S3 POST can carry.
UNPACKED_BYTES = 20 * 10**9
UNPACKED_RATIO = 400  # Tables pack about 10 to 1; only a file of one repeated byte nears 1,000.
SMALL_UNPACKED_BYTES = 64 * 10**6  # Up to this size, any ratio is accepted.
WORKBOOK_UNPACKED_BYTES = 2 * 10**9
WORKBOOK_CELLS = 60_000_000
MODEL_UNPACKED_BYTES = 2 * 10**9
COLUMNS = 20_000
CLASSES = 500
CELL_CHARACTERS = 100_000
LINE_CHARACTERS = 4_000_000
REQUEST_ROWS = 10_000
REMEMBERED_TEXTS = 40_000  # By the sentence encoder. Training, importance and reasons ask for each many times.
# In a column of many values, nothing that fewer rows hold may be readable from a model, its report or its form.
LEAST_HOLDERS = 5


def check_unpacked(name: str, packed: int, unpacked: int, most: int = UNPACKED_BYTES) -> None:
    """`name` is the file's, in quotes."""
    allowed = min(most, max(SMALL_UNPACKED_BYTES, packed * UNPACKED_RATIO))
    if unpacked > allowed:
        raise LimitError(
            f"{name} unpacks to more than {allowed / 1e6:,.0f} MB, the limit for a file of its kind and size. "
            "Save it as a plain CSV file, or use fewer rows."
        )


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise LimitError(f"The table has {count:,} columns, and the limit is {COLUMNS:,}. Remove some columns.")


def cell_too_long(place: str) -> LimitError:
    return LimitError(
        f"{place} has a cell of more than {CELL_CHARACTERS:,} characters, which is the limit. "
        "Shorten it, or look there for a quotation mark that is never closed."
    )
