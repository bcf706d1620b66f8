"""The service's state in a local home."""

from pathlib import Path

from rowcast.history.store import LocalHistory
from rowcast.local.files import FolderFiles
from rowcast.local.records import SqliteRecords
from rowcast.local.signing import Signer
from rowcast.local.users import TokenHolder
from rowcast.service.ports import Launcher, Service


class Home:
    """The history is the one that the command line uses; the rest is in service/."""

    def __init__(self, path: Path, launcher: Launcher, token: str | None = None) -> None:
        self.folder, self.has_token = path / "service", token is not None
        for folder in (path, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        records = SqliteRecords(self.folder / "records.sqlite")
        self.signer = Signer(records)
        self.files = FolderFiles(self.folder, self.signer.upload_form)
        self.service = Service(self.files, records, launcher, LocalHistory(path), TokenHolder(token))
