"""Files in a folder."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rowcast.service.ports import UploadForm

_ABANDONED_SECONDS = 86_400  # A large workbook's file lies untouched until its last row is ready.


class FolderFiles:
    """There are no versions: the service gives every local upload a key of its own.

    A file is written under scratch/KEY/ and then moved. So what a crash leaves half-written is found without a search,
    and goes when its key is deleted. A folder's name may be a model's, so a folder goes with its last file.
    """

    def __init__(self, folder: Path, upload_form: Callable[[str], UploadForm]) -> None:
        self.upload_form = upload_form
        self._root, self._scratch = folder / "files", folder / "scratch"
        self._scratch.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def write(self, key: str) -> Iterator[BinaryIO]:
        path, partial = _inside(self._root, key), _inside(self._scratch, key) / secrets.token_hex(12)
        try:
            while not partial.exists():
                _put(partial, Path.touch)
            with partial.open("r+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            while not _put(path, partial.replace):
                partial.stat()  # Raises if the key was deleted meanwhile.
            _sync(path.parent)
        finally:
            partial.unlink(missing_ok=True)
            _prune(partial.parent, self._scratch)
            _prune(path.parent, self._root)

    def read(self, key: str, version: str | None = None, start: int = 0, length: int | None = None) -> bytes:
        with _inside(self._root, key).open("rb") as file:
            file.seek(start)
            return file.read(length)

    @contextmanager
    def local(self, key: str, version: str | None = None) -> Iterator[Path]:
        yield self.download(key, "")

    def delete(self, key: str, version: str | None = None) -> None:
        _remove_tree(self._scratch, key)
        (path := _inside(self._root, key)).unlink(missing_ok=True)
        _prune(path.parent, self._root)

    def delete_folder(self, prefix: str) -> None:
        for top in (self._scratch, self._root):
            _remove_tree(top, prefix.removesuffix("/"))
        self._clear_keyless()

    def download(self, key: str, filename: str, seconds: float = 0) -> Path:
        (path := _inside(self._root, key)).stat()
        return path

    def clear_scratch(self) -> None:
        """Another process may be writing there, so only files that have long lain untouched go."""
        self._clear_keyless()
        for folder, _, names in os.walk(self._scratch):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    if path.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                        path.unlink()
            _prune(Path(folder), self._scratch)

    def clear_empty_folders(self) -> None:
        for folder, folders, names in os.walk(self._root):
            if not folders and not names:
                _prune(Path(folder), self._root)

    def _clear_keyless(self) -> None:
        """A home of format 1 has its half-written files directly in scratch/, with no sign of whose they are."""
        for path in self._scratch.iterdir():
            if path.is_file():
                path.unlink(missing_ok=True)


def _inside(top: Path, key: str) -> Path:
    parts = key.split("/")
    if any(part in ("", ".", "..") or "\\" in part or Path(part).anchor for part in parts):
        raise ValueError(f"The key {key!r} would leave its folder.")
    return top.joinpath(*parts)


def _put(path: Path, make: Callable[[Path], object]) -> bool:
    """Make the file, and its folders. False if one of those was removed just then, for being empty."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        make(path)
    except FileNotFoundError:
        return False
    except FileExistsError as error:
        if Path(error.filename).is_file() or Path(error.filename).is_symlink():
            raise
        return False
    return True


def _remove_tree(top: Path, key: str) -> None:
    while (folder := _inside(top, key)).exists():
        try:
            shutil.rmtree(folder)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):  # Another process is deleting or writing there.
                raise
    _prune(folder.parent, top)


def _prune(folder: Path, top: Path) -> None:
    """Remove the folder and those above it, as far as they are empty."""
    while folder != top:
        with suppress(OSError):
            folder.rmdir()
        folder = folder.parent


def _sync(folder: Path) -> None:
    """A file's name survives a power cut only once its folder is on disk. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
