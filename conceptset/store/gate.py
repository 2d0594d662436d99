"""The gate before promotion: is tonight's snapshot clearly worse than the current one?"""

import logging

import numpy as np

from conceptset.errors import GateError, StoreError
from conceptset.settings import RefreshSettings
from conceptset.store.manifest import Manifest, NewerFormatError
from conceptset.store.snapshot import Snapshot
from conceptset.store.snapshots import Store
from conceptset.store.summary import STANDARD_RECORDS

#: A fall by no more than this is never a collapse: one rounding step could make it.
SMALL_FALL = 25
#: With a smaller share of its records under standard concepts, a CDM does not fit the vocabulary.
LEAST_STANDARD_SHARE = 0.1
#: In a CDM of fewer persons than so many thresholds, suppression alone could hide most records.
LEAST_THRESHOLDS = 100
#: A gain over descendants that was clear of zero is lost if less than this share of it is left.
KEPT_GAIN = 1 / 3

log = logging.getLogger(__name__)


class Gate:
    def __init__(self, store: Store, settings: RefreshSettings) -> None:
        self._current = _current_manifest(store)
        self._settings = settings

    def admit(self, new: Snapshot) -> None:
        """Raise GateError unless the snapshot may become current."""
        if self._current:
            limits = self._settings.model_dump(include={"max_count_fall", "max_quality_fall"})
            found = objections(self._current, new.manifest, **limits)
        else:
            found = first_objections(new)
        if found:
            raise GateError(
                f"Snapshot {new.id} was not promoted: {'; '.join(found)}. "
                "If the CDM was still loading, refresh again when it is whole. "
                f"If this is meant, run `conceptset snapshots promote {new.id}`."
            )


def objections(
    current: Manifest, new: Manifest, *, max_count_fall: float, max_quality_fall: float
) -> list[str]:
    """Why the new snapshot should not replace the current one; empty if it may."""
    found = []
    for what, before in current.sizes.items():
        after = new.sizes.get(what, 0)
        if before - after > max(max_count_fall * before, SMALL_FALL) or after == 0 < before:
            found.append(f"{what} fell from {before:,} to {after:,}")
    was, now = current.evaluation.get("quality"), new.evaluation.get("quality")
    # Another format's figure was measured on other queries.
    is_comparable = current.format_version == new.format_version
    if is_comparable and was is not None and now is not None and was - now > max_quality_fall:
        found.append(f"quality on held-out library sets fell from {was:.3f} to {now:.3f}")
    had, has = current.evaluation.get("gain"), new.evaluation.get("gain")
    if (
        had
        and has
        and had["low"] > 0
        and has["mean"] < KEPT_GAIN * had["mean"]
        and max_quality_fall < 1
    ):
        found.append(
            f"the gain in F1 over seeds and descendants fell from {had['mean']:.3f} "
            f"to {has['mean']:.3f}"
        )
    lost_encoder = "encoder" in new.missing_evidence.keys() - current.missing_evidence.keys()
    if lost_encoder and new.settings["encoder"] == current.settings["encoder"]:
        found.append("the sentence encoder is no longer available")
    return found


def first_objections(new: Snapshot) -> list[str]:
    """With nothing to compare with, the sign by which a CDM shows on its own that it is wrong."""
    counts, vocabulary = new.counts, new.vocabulary
    # Most of a small site's concepts are suppressed, but the hierarchy's tops hold their records.
    is_top = vocabulary.is_standard & (np.diff(vocabulary.parents.starts) == 0)
    standard = max(new.manifest.sizes[STANDARD_RECORDS], counts.descendant_records[is_top].sum())
    records = sum(counts.table_records.values())
    is_large = counts.total_persons >= LEAST_THRESHOLDS * counts.threshold
    if is_large and standard < LEAST_STANDARD_SHARE * records:
        return [
            f"only {standard:,} of {records:,} records have a standard concept of this vocabulary, "
            "so check that it is the one that the CDM was mapped to"
        ]
    return []


def _current_manifest(store: Store) -> Manifest | None:
    """A snapshot too damaged to compare with is no reason to stop."""
    for snapshot_id in filter(None, (store.current_id(), store.previous_id())):
        try:
            return Manifest.read(store.snapshots / snapshot_id)
        except NewerFormatError:
            raise
        except StoreError:
            log.warning("The manifest of snapshot %s cannot be read.", snapshot_id)
    return None
