"""The sets that a user names: a file, a folder, or saved work."""

import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from conceptset.formats.files import read_file
from conceptset.formats.imported import ImportedSet
from conceptset.formats.library import read_library
from conceptset.formats.reader import read_sets
from conceptset.settings import Settings
from conceptset.store.saved import has_saved_work
from conceptset.vocabulary.concepts import Vocabulary

if TYPE_CHECKING:
    from conceptset.store.saved.sets import SavedSet


def sets_at(source: Path | str, store: Path, vocabulary: Vocabulary) -> list[ImportedSet]:
    """`source` is a path, or saved:12 for a set that was saved in the store."""
    if saved := re.fullmatch(r"saved:(\d{1,9})", str(source)):
        [found] = saved_sets(store, int(saved[1]))
        return [ImportedSet(found.name, found.items, saved[0])]
    path = Path(source).expanduser()
    if path.is_dir():
        return read_library(path, vocabulary)
    return read_sets(read_file(path), path.name, vocabulary)


def saved_sets(store: Path, set_id: int | None = None) -> "list[SavedSet]":
    """The latest version of one saved set, or of each."""
    database = Settings.load().database
    if set_id is None and not has_saved_work(store, database):
        return []
    from conceptset.store.saved.database import open_saved_work  # SQLAlchemy is slow to import.
    from conceptset.store.saved.sets import latest_sets, load_set

    with closing(open_saved_work(store, database)) as saved:
        return latest_sets(saved) if set_id is None else [load_set(saved, set_id)]
