"""Real snapshots of an invented vocabulary, with only the parts that an audit reads."""

from datetime import UTC, datetime, timedelta

from conceptset.formats.imported import ImportedSet
from conceptset.formats.read.library import save_library
from conceptset.store.manifest import Manifest
from conceptset.vocabulary.expression import Item
from tests.features.sites import write_counts
from tests.vocabularies import concept, invent


def icd(code):
    return concept(f"Code {code}", vocabulary="ICD10CM", code=code, standard=None)


def retired(name):
    return concept(name, standard=None, invalid="U")


def concept_set(text, name="Moon"):
    """From "1d 2xm": ids, with d for descendants, x for excluded and m for mapped."""
    items = [Item(int(each.strip("dxm")), *(f in each for f in "dxm")) for each in text.split()]
    return ImportedSet(name, tuple(items))


def add_snapshot(store, concepts, records, library=(), **links):
    store.snapshots.mkdir(parents=True, exist_ok=True)
    vocabulary = invent(store.building / "vocabulary", concepts, **links)
    write_counts(store.building / "counts", vocabulary, records, {})
    save_library(library, store.building / "library")
    empty = {name: {} for name in ("settings", "sizes", "missing_evidence", "evaluation", "stages")}
    day = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=len(store.ids()))
    store.promote(
        store.add(Manifest(release="0", created_at=day, vocabulary_version="v1", **empty))
    )
    return store.current()
