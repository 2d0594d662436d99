"""Where the commands on sets find their sets, and where they put what they write."""

import re
import sys
from collections.abc import Sequence
from contextlib import closing
from itertools import chain, count
from pathlib import Path

import orjson

from conceptset.errors import InputError
from conceptset.formats.files import MAX_BYTES, is_zip, read_file
from conceptset.formats.imported import UNNAMED, ImportedSet
from conceptset.formats.library import read_library
from conceptset.formats.names import Format, format_for
from conceptset.formats.reader import only_set, read_sets, sets_named
from conceptset.formats.scripts import one_line
from conceptset.formats.writer import export
from conceptset.settings import Settings
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.expression import ConceptSet


def find_sets(
    source: str, store: Path, snapshot: Snapshot, name: str | None = None
) -> list[ImportedSet]:
    """The sets in a file, a folder, standard input (-) or saved work (saved:12)."""
    vocabulary = snapshot.vocabulary
    if source == "-":
        sets = read_sets(sys.stdin.buffer.read(MAX_BYTES + 1), UNNAMED, vocabulary)
    elif saved := re.fullmatch(r"saved:(\d{1,9})", source):
        sets = [_saved_set(store, int(saved[1]))]
    elif Path(source).is_dir():
        sets = read_library(Path(source), vocabulary)
    else:
        sets = read_sets(read_file(Path(source)), Path(source).name, vocabulary)
    return sets_named(sets, name)


def find_set(source: str, store: Path, snapshot: Snapshot, name: str | None) -> ImportedSet:
    found = only_set(find_sets(source, store, snapshot, name))
    show_notes([found])
    return found


def _saved_set(store: Path, set_id: int) -> ImportedSet:
    from conceptset.store.saved.database import open_saved_work  # SQLAlchemy is slow to import.
    from conceptset.store.saved.sets import load_set

    with closing(open_saved_work(store, Settings.load().database)) as saved:
        found = load_set(saved, set_id)
    return ImportedSet(found.name, found.items, f"saved:{set_id}")


def show_notes(sets: Sequence[ImportedSet]) -> None:
    for each in sets:
        for note in each.notes:
            print(one_line(f"{each.name}: {note}"), file=sys.stderr)


def print_json(result: object) -> None:
    sys.stdout.buffer.write(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE))


def write_sets(
    sets: Sequence[ConceptSet], format: Format | None, snapshot: Snapshot, out: str | None
) -> None:
    """One set goes to standard output, a file or a folder. Several go to a folder."""
    target = Path(out or "")
    to_folder = bool(out and (out.endswith("/") or target.is_dir()))
    if len(sets) != 1 and not to_folder and (not out or target.suffix or target.is_file()):
        raise InputError(
            f"There are {len(sets)} sets. Choose one with --set, or give --out a folder."
        )
    format = format or format_for(out)
    for each in sets:
        exported = export(each, format, snapshot.vocabulary, snapshot.counts, snapshot.id)
        if not out:
            if is_zip(exported.data) and sys.stdout.isatty():
                raise InputError(f"The format {format} is not text. Name a file with --out.")
            sys.stdout.buffer.write(exported.data)
            continue
        path = _unused(target, exported.filename) if to_folder or sets[1:] else target
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(exported.data)
        print(f"Wrote {path}", file=sys.stderr)


def _unused(folder: Path, filename: str) -> Path:
    """Different sets often share a name, and the folder may be where they came from."""
    first = folder / filename
    others = (first.with_stem(f"{first.stem} ({number})") for number in count(2))
    return next(path for path in chain([first], others) if not path.exists())
