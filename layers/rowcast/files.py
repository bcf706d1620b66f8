"""Where local state lives, and how files are written so that nobody sees half of one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rowcast.errors import InputError, quoted

PathLike = str | os.PathLike[str]


def home() -> Path:
    """The folder for local state: `ROWCAST_HOME`, or the user's data directory."""
    import platformdirs

    return Path(os.environ.get("ROWCAST_HOME") or platformdirs.user_data_dir("rowcast", appauthor=False)).expanduser()


def existing_file(path: PathLike) -> Path:
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{quoted(path.name)} is a folder. Name a file inside it.")
    if not path.is_file():
        raise InputError(f"There is no file {quoted(path.name)} in {path.absolute().parent}. Check the name.")
    if not os.access(path, os.R_OK):
        raise InputError(f"You may not read {quoted(path.name)}. Check its permissions.")
    return path


def check_destination(path: Path, *sources: Path) -> None:
    """Refuse a place that cannot be written, before any work is spent on what would go there."""
    folder = path.absolute().parent
    if path.is_dir():
        raise InputError(f"{quoted(path.name)} is a folder. Give the name of a file to write.")
    if path.exists() and any(path.samefile(source) for source in sources):
        raise InputError(f"Writing {quoted(path.name)} would destroy an input of this command. Choose another name.")
    if path.exists() and not path.is_file():
        raise InputError(f"{quoted(path)} is a device or a pipe. Give the name of a file to write.")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"The folder {folder} does not exist or cannot be written. Create it, or choose another.")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once the block has ended well and the bytes are on disk."""
    path = Path(path).resolve()  # Through a link, not over it.
    check_destination(path)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
