"""The concept sets that a snapshot's model learned from, as the snapshot holds them."""

from pathlib import Path

from pydantic import TypeAdapter

from conceptset.vocabulary.expression import ConceptSet

_SETS = TypeAdapter(list[ConceptSet])


def library_json(sets: list[ConceptSet]) -> bytes:
    return _SETS.dump_json(sets, exclude_defaults=True)


def save_library(sets: list[ConceptSet], folder: Path) -> None:
    (folder / "sets.json").write_bytes(library_json(sets))


def load_library(folder: Path) -> list[ConceptSet]:
    return _SETS.validate_json((folder / "sets.json").read_bytes())
