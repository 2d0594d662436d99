"""Rebuilds an earlier release's snapshot from its own vocabulary, counts and library."""

from datetime import UTC, datetime

import conceptset
from conceptset.catalogue.index import stored_site_entries
from conceptset.refresh import learn
from conceptset.store.building import Building
from conceptset.store.manifest import FORMAT_VERSION
from conceptset.store.snapshot import Snapshot
from conceptset.store.snapshots import Store
from conceptset.store.summary import measure, missing_evidence

#: The folders that every format has alike.
KEPT = ("vocabulary", "library", "network", "counts", "search", "pairs")


def upgrade(store: Store) -> Snapshot:
    """Build a snapshot beside the current one, and promote it. The old one stays as it was."""
    with store.lock(), store.naming_a_full_disk():
        old, new = store.current(), Building(store)
        old.verify()
        keys = [new.take_over(name, old.folder) for name in KEPT if name in old.manifest.stages]
        encoder = old.folder / "names" / "meaning" / "encoder"
        entries, seed = stored_site_entries(old.folder / "catalogue"), old.manifest.settings["seed"]
        evaluation = learn(new, encoder if encoder.is_dir() else None, entries, seed, *keys)
        changes = {
            "format_version": FORMAT_VERSION,
            "release": conceptset.__version__,
            "created_at": datetime.now(UTC),
            "sizes": measure(new),
            "missing_evidence": old.manifest.missing_evidence | missing_evidence(new, None),
            "evaluation": evaluation,
            "stages": new.finish(),
        }
        snapshot_id = store.add(old.manifest.model_copy(update=changes))
        return store.open(store.promote(snapshot_id))
