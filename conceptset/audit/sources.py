"""The sets that a user names: a file, a folder, saved work or a library set."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from conceptset.errors import NotFoundError
from conceptset.formats.choices import NO_CHOICES, Choices
from conceptset.formats.files import read_file
from conceptset.formats.imported import ImportedSet, some
from conceptset.formats.provenance import Signature, provenance_of
from conceptset.formats.read.library import read_library
from conceptset.formats.read.reader import read_sets
from conceptset.settings import Settings
from conceptset.store.saved import has_saved_work
from conceptset.store.snapshot import Snapshot
from conceptset.store.summary import SAVED_SET
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, expand, item_row, resolve

if TYPE_CHECKING:
    from conceptset.store.saved.sets import SavedSet, SetVersion

LIBRARY = "library:"


def sets_at(
    source: Path | str, store: Path, snapshot: Snapshot, choices: Choices = NO_CHOICES
) -> list[ImportedSet]:
    """`source` is a path, saved:12 for a set that was saved in the store, or library:NAME."""
    vocabulary = snapshot.vocabulary
    if is_in_library(source):
        return [library_set(snapshot.library, str(source).removeprefix(LIBRARY).strip())]
    if (set_id := saved_set_id(str(source))) is not None:
        [found] = saved_sets(store, set_id)
        return [imported_from(vocabulary, found)]
    path = Path(source).expanduser()
    if path.is_dir():
        return read_library(path, vocabulary, choices=choices)
    return read_sets(read_file(path), path.name, vocabulary, choices)


def imported_from(vocabulary: Vocabulary, saved: "SavedSet") -> ImportedSet:
    """With its description, and the concepts outside it that its author rejected."""
    work = saved.work or {}
    refused = [
        Item(answer["concept_id"], descendants=answer.get("branch", False))
        for answer in work.get("answers", ())
        if not answer["accepted"]
    ]
    rejected = np.setdiff1d(expand(vocabulary, refused), resolve(vocabulary, saved.items))
    refused_ids = tuple(vocabulary.ids[rejected].tolist())
    found = ImportedSet(
        saved.name, saved.items, f"saved:{saved.set_id}", saved.details, refused_ids
    )
    return with_record(found, work, saved)


def with_record(
    concept_set: ImportedSet, work: Mapping[str, Any], saved: "SetVersion | None"
) -> ImportedSet:
    """With the description and the provenance of its work, and of its saved version."""
    signed = (saved.version, *signatures_of(saved)) if saved else ()
    description = work.get("description") or (saved.description if saved else "")
    return replace(concept_set, description=description, provenance=provenance_of(work, *signed))


def signatures_of(saved: "SetVersion") -> tuple[Signature, Signature | None]:
    """Who saved a version, and who approved it."""
    approved = Signature(saved.approved_by or "", saved.approved_at) if saved.approved_at else None
    return Signature(saved.saved_by, saved.saved_at, saved.note), approved


def saved_id(concept_set: ImportedSet) -> int | None:
    """The saved set that a library set is, if it joined the library by being approved."""
    found = re.fullmatch(rf"{SAVED_SET}(\d+)", concept_set.source)
    return int(found[1]) if found else None


def library_addresses(library: Sequence[ImportedSet]) -> list[str]:
    """For each set, a key that outlasts refreshes. Items count only where the rest repeats."""
    places = Counter((each.name, each.source) for each in library)

    def address(each: ImportedSet) -> str:
        items = sorted(map(item_row, each.items)) if places[each.name, each.source] > 1 else None
        digest = sha256(json.dumps([each.name, each.source, items]).encode()).hexdigest()[:10]
        words = re.findall("[a-z0-9]+", each.name[:60].lower())[:6] or ["set"]
        return "-".join([*words, digest])

    return list(map(address, library))


def library_set_at(library: Sequence[ImportedSet], address: str) -> ImportedSet:
    """By its address, or by its position from 0, which a refresh can change."""
    if re.fullmatch(r"[0-9]{1,9}", address) and int(address) < len(library):
        return library[int(address)]
    if address in (addresses := library_addresses(library)):
        return library[addresses.index(address)]
    raise NotFoundError(
        f"The library has no set {address}. It may have been renamed, moved or taken out."
    )


def is_saved_set(source: str) -> bool:
    """Whether it is meant as one, with or without a good number."""
    return source.startswith("saved:")


def saved_set_id(source: str) -> int | None:
    """12, of saved:12."""
    found = re.fullmatch(r"saved: ?(\d{1,9})", source)
    return int(found[1]) if found else None


def is_in_library(source: object) -> bool:
    return isinstance(source, str) and source.startswith(LIBRARY)


def library_set(library: list[ImportedSet], name: str) -> ImportedSet:
    """Of several with one name, the first; NAME#2 is the second."""
    for spelled, number in ((name, 1), *re.findall(r"^(.+)#([1-9]\d{0,5})$", name)):
        found = [each for each in library if each.name.casefold() == spelled.casefold()]
        if len(found) >= int(number):
            chosen = found[int(number) - 1]
            which = f"The library has {len(found)} sets of this name; this is {spelled}#{number}."
            return replace(chosen, source=LIBRARY, notes=chosen.notes + (which,) * (len(found) > 1))
    close = get_close_matches(name, dict.fromkeys(each.name for each in library))
    hint = f" Did you mean {some(f'{each!r}' for each in close)}?" if close else ""
    raise NotFoundError(f"The library has no set called {name!r}.{hint}")


def saved_sets(store: Path, set_id: int | None = None) -> "list[SavedSet]":
    """The latest version of one saved set, or of each."""
    database = Settings.load().database
    if set_id is None and not has_saved_work(store, database):
        return []
    from conceptset.store.saved.database import open_saved_work  # SQLAlchemy is slow to import.
    from conceptset.store.saved.sets import latest_sets, load_set

    with closing(open_saved_work(store, database)) as saved:
        return latest_sets(saved) if set_id is None else [load_set(saved, set_id)]
