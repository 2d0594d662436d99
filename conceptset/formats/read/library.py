"""A library of concept sets: a file, a folder, a PhenotypeLibrary checkout or a WebAPI."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import orjson

from conceptset.errors import InputError
from conceptset.formats.choices import NO_CHOICES, Choices
from conceptset.formats.files import read_file
from conceptset.formats.imported import ImportedSet, NoSetsError, unknown_ids
from conceptset.formats.read.reader import read_sets, set_files
from conceptset.settings import WebApiLogin
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item

log = logging.getLogger(__name__)


def read_library(
    location: Path | str,
    vocabulary: Vocabulary,
    login: WebApiLogin | None = None,
    last_library: Callable[[], Sequence[ImportedSet]] = tuple,
    choices: Choices = NO_CHOICES,
) -> list[ImportedSet]:
    """The distinct, non-empty sets, in order of file name or WebAPI id.

    Cohort definitions repeat their sets: equal ones count once, under the first name.
    """
    if str(location).lower().startswith(("http://", "https://")):
        from conceptset.formats.read.webapi import fetch_sets  # httpx is slow to import.

        found: Iterable[ImportedSet] = fetch_sets(
            str(location), login or WebApiLogin(), last_library()
        )
    else:
        found = _from_files(
            Path(location).expanduser(), vocabulary, choices._replace(keeps_unknown_ids=True)
        )
    distinct: dict[frozenset[Item], ImportedSet] = {}
    for concept_set in found:
        if concept_set.items:
            first = distinct.setdefault(items := frozenset(concept_set.items), concept_set)
            if concept_set.description and not first.description:
                distinct[items] = replace(first, description=concept_set.description)
    if incomplete := sum(bool(unknown_ids(vocabulary, each)) for each in distinct.values()):
        log.info("%d of %d sets name concepts that the vocabulary lacks", incomplete, len(distinct))
    return list(distinct.values())


def _from_files(path: Path, vocabulary: Vocabulary, choices: Choices) -> Iterator[ImportedSet]:
    if not path.is_dir():
        yield from read_sets(read_file(path), path.name, vocabulary, choices)
        return
    names = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
    is_empty = True
    for name in set_files(names):
        try:
            yield from read_sets(read_file(path / name), name, vocabulary, choices)
            is_empty = False
        except NoSetsError as error:
            log.warning("Skipped in the library: %s", error)
    if is_empty:
        raise InputError(f"{path} holds no concept set. Give a folder of ATLAS exports.")


def save_library(sets: Sequence[ImportedSet], folder: Path) -> None:
    """Keep the sets in a snapshot, with all that an audit needs of their files."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sets.json").write_bytes(orjson.dumps(sets, option=orjson.OPT_NON_STR_KEYS))


def load_library(folder: Path) -> list[ImportedSet]:
    return [
        ImportedSet(
            name=saved["name"],
            items=tuple(Item(**item) for item in saved["items"]),
            source=saved["source"],
            details={int(concept_id): each for concept_id, each in saved["details"].items()},
            rejected=tuple(saved["rejected"]),
            unknown_codes=tuple(saved["unknown_codes"]),
            notes=tuple(saved["notes"]),
            description=saved.get("description", ""),  # Format 1 has neither.
            criteria=tuple(saved.get("criteria", ())),
        )
        for saved in orjson.loads((folder / "sets.json").read_bytes())
    ]
