"""Models that are ready to answer. A version never changes, so only a loaded one's rule can be stale."""

import threading
from collections import OrderedDict

from rowcast.model.model import Model
from rowcast.service.ports import Files
from rowcast.service.storage import layout
from rowcast.settings import Terms

_KEPT = 16
_KEPT_BYTES = 200_000_000  # Of weights; loaded, they take several times as much.


def read_model(files: Files, name: str, job_id: str, terms: Terms | None = None) -> Model:
    """Without `terms`, it decides as it was trained to."""
    model = Model.from_bytes(files.read(layout.version_file(name, job_id, "model.rowcast")), name)
    return model if terms is None else model.under(terms)


class WarmModels:
    """By the job that trained them, since a name and a number come round again after a model is deleted."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._models: OrderedDict[str, Model] = OrderedDict()
        self._changing, self._loading = threading.Lock(), threading.Lock()

    def ready(self, job_id: str) -> Model | None:
        """Never waits for a file."""
        with self._changing:
            if model := self._models.get(job_id):
                self._models.move_to_end(job_id)
            return model

    def get(self, name: str, job_id: str, terms: Terms) -> Model:
        model = self.ready(job_id) or self._loaded(name, job_id)
        if not model.rule.follows(terms):
            model = model.under(terms)
            with self._changing:
                self._models[job_id] = model
        return model

    def _loaded(self, name: str, job_id: str) -> Model:
        with self._loading:  # So that a burst of requests for a new version loads it once.
            model = self.ready(job_id) or read_model(self._files, name, job_id)
            with self._changing:
                self._models[job_id] = model
                while len(self._models) > 1 and self._too_many():
                    self._models.popitem(last=False)
        return model

    def _too_many(self) -> bool:
        return len(self._models) > _KEPT or sum(one.contents.size for one in self._models.values()) > _KEPT_BYTES
