"""Proposes a whole OMOP concept set from a seed concept, with probabilities and reasons."""

from typing import Any


def __getattr__(name: str) -> Any:
    # Lazy, so that `conceptset --help` loads no heavy library.
    if name == "__version__":
        from importlib.metadata import version

        return version("conceptset")
    raise AttributeError(f"module 'conceptset' has no attribute {name!r}")
