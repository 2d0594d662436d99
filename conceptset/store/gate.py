"""The gate before promotion: is tonight's snapshot clearly worse than the current one?"""

from conceptset.store.manifest import Manifest

#: A fall by no more than this is never a collapse: one rounding step could make it.
SMALL_FALL = 25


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
    if was is not None and now is not None and was - now > max_quality_fall:
        found.append(f"quality on held-out library sets fell from {was:.3f} to {now:.3f}")
    lost_encoder = "encoder" in new.missing_evidence.keys() - current.missing_evidence.keys()
    if lost_encoder and new.settings["encoder"] == current.settings["encoder"]:
        found.append("the sentence encoder is no longer available")
    return found
