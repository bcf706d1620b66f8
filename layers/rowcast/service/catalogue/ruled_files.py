"""A version's model file with the rule in use written into it. The stored file itself never changes."""

from contextlib import suppress

from rowcast.history.profiles import digest
from rowcast.model.archive import copy_under
from rowcast.service.catalogue import models, rules
from rowcast.service.errors import Conflict, NotFound
from rowcast.service.ports import Service
from rowcast.service.storage import layout
from rowcast.service.storage.records import NamedModel, Version


def model_file(service: Service, model: NamedModel, version: Version) -> str:
    """Its key. A copy is made when first asked for, and replaces that for any earlier rule."""
    files, terms = service.files, rules.terms_for(model, version)
    trained = layout.version_file(model.id, version.job, "model.rowcast")
    if terms == rules.trained_terms(version):
        return trained
    folder = layout.version_file(model.id, version.job, layout.RULED)
    key = f"{folder}{digest(terms.given)}.rowcast"
    with suppress(FileNotFoundError):
        files.read(key, length=1)
        return key
    files.delete_folder(folder)
    with files.write(key) as file:
        copy_under(terms, files.read(trained), model.id, file)
    try:  # Whoever adds a file looks afterwards for a deletion that may have missed it.
        models.check_still_there(service.records, model)
        models.version(service.records, models.get(service.records, model.id), version.number)
    except (Conflict, NotFound):
        files.delete_folder(folder)
        raise
    return key
