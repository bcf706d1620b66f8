"""Families of classes that are stored by the name of their kind, so that adding a kind is adding a module."""

import importlib
import pkgutil
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict


class Registered(BaseModel):
    """A direct subclass is the root of a family. Its own subclasses join by giving `kind` a default."""

    model_config = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True, defer_build=True)
    _members: ClassVar[dict[str, Any]]
    _package: ClassVar[str]

    kind: str

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if Registered in cls.__bases__:
            cls._members, cls._package = {}, cls.__module__.rpartition(".")[0]
        elif not cls.model_fields["kind"].is_required():
            cls._members[cls.model_fields["kind"].default] = cls

    @classmethod
    def kinds(cls) -> dict[str, type[Self]]:
        """Those in the root's package, and any others that have been imported."""
        for module in _modules(cls._package):
            importlib.import_module(module)
        return cls._members

    @classmethod
    def of_stored(cls, stored: object) -> object:
        """For pydantic's `BeforeValidator`: a dict becomes an instance of the class that it names."""
        if not isinstance(stored, dict):
            return stored
        kind = stored.get("kind")
        # A model that is loaded to answer one row should not wait for kinds that it does not use.
        for module in sorted(_modules(cls._package), key=lambda module: module != f"{cls._package}.{kind}"):
            if kind in cls._members:
                break
            importlib.import_module(module)
        if kind not in cls._members:
            raise ValueError("There is no such kind.")
        return cls._members[kind].model_validate(stored)


@cache
def _modules(package: str) -> list[str]:
    return [f"{package}.{module.name}" for module in pkgutil.iter_modules(importlib.import_module(package).__path__)]
