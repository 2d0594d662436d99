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
    if to_folder or len(sets) != 1:
        taken: set[Path] = set()
        for each in sets:
            write_into(target, each, format, snapshot, taken)
        return
    data = export(sets[0], format, snapshot.vocabulary, snapshot.counts, snapshot.id).data
    if out:
        write_file(target, data)
    elif is_zip(data) and sys.stdout.isatty():
        raise InputError(f"The format {format} is not text. Name a file with --out.")
    else:
        sys.stdout.buffer.write(data)


def write_into(
    folder: Path, concept_set: ConceptSet, format: Format, snapshot: Snapshot, taken: set[Path]
) -> Path:
    """Sets often share a name, and may have come from the folder. A rerun adds no copies."""
    exported = export(concept_set, format, snapshot.vocabulary, snapshot.counts, snapshot.id)
    first = folder / exported.filename
    others = (first.with_stem(f"{first.stem} ({number})") for number in count(2))
    path = next(
        each
        for each in chain([first], others)
        if each not in taken
        and (not each.exists() or (each.is_file() and each.read_bytes() == exported.data))
    )
    taken.add(path)
    write_file(path, exported.data)
    return path


def write_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    print(f"Wrote {path}", file=sys.stderr)
