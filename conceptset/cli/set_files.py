"""Where the commands on sets find their sets, and where they put what they write."""

import gc
import sys
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

import orjson

from conceptset.audit.sources import sets_at
from conceptset.errors import InputError
from conceptset.formats.choices import NO_CHOICES, Choices
from conceptset.formats.files import MAX_BYTES, is_zip
from conceptset.formats.imported import UNNAMED, ImportedSet
from conceptset.formats.names import Format, format_for
from conceptset.formats.read.reader import only_set, read_sets, sets_named
from conceptset.formats.write.scripts import one_line
from conceptset.formats.write.writer import export
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.expression import ConceptSet


def find_sets(
    source: str,
    store: Path,
    snapshot: Snapshot,
    name: str | None = None,
    choices: Choices = NO_CHOICES,
) -> list[ImportedSet]:
    """The sets in a file, a folder, saved:12, library:NAME or standard input (-)."""
    gc.disable()  # A large table's rows hold no cycles, and searching them doubles the time.
    try:
        if source != "-":
            return sets_named(sets_at(source, store, snapshot, choices), name)
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
        return sets_named(read_sets(data, UNNAMED, snapshot.vocabulary, choices), name)
    finally:
        gc.enable()


def find_set(
    source: str, store: Path, snapshot: Snapshot, name: str | None, choices: Choices = NO_CHOICES
) -> ImportedSet:
    found = only_set(find_sets(source, store, snapshot, name, choices))
    show_notes([found])
    return found


def show_notes(sets: Sequence[ImportedSet]) -> None:
    for each in sets:
        for text in each.notes:
            note(each, text)


def note(concept_set: ConceptSet, text: str) -> None:
    print(one_line(f"{concept_set.name}: {text}"), file=sys.stderr)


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
    format = format or format_for(None if to_folder else out)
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
