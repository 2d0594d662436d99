"""Proposes a whole OMOP concept set from a seed concept, with probabilities and reasons."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conceptset.client import Client, ProposedSet
    from conceptset.errors import ConceptsetError
    from conceptset.vocabulary.expression import ConceptSet, Item

__all__ = ["Client", "ConceptSet", "ConceptsetError", "Item", "ProposedSet"]

# Both libraries report on their use to their makers unless told not to before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_HOMES = {
    "Client": "client",
    "ProposedSet": "client",
    "ConceptsetError": "errors",
    "ConceptSet": "vocabulary.expression",
    "Item": "vocabulary.expression",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that `conceptset --help` loads no heavy library.
    if name == "__version__":
        return import_module("importlib.metadata").version("conceptset")
    if name in _HOMES:
        return getattr(import_module(f"conceptset.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'conceptset' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
