"""The gate before promotion: is tonight's snapshot clearly worse than the last good ones?"""

import logging
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import NamedTuple

import numpy as np

from conceptset.errors import GateError, StoreError
from conceptset.settings import RefreshSettings
from conceptset.store.manifest import Manifest, NewerFormatError
from conceptset.store.snapshot import Parts
from conceptset.store.snapshots import Store
from conceptset.store.summary import (
    APPROVED_SETS,
    LIBRARY_SETS,
    STANDARD_RECORDS,
    count_approved,
    take_signs,
)

#: A fall by no more than this is never a collapse: one rounding step could make it.
SMALL_FALL = 25
#: With a smaller share of its records under standard concepts, a CDM does not fit the vocabulary.
LEAST_STANDARD_SHARE = 0.1
#: In a CDM of fewer persons than so many thresholds, suppression alone could hide most records.
LEAST_THRESHOLDS = 100
#: Smaller sums of concepts' and of pairs' persons are mostly rounding.
LEAST_CONCEPT_PERSONS, LEAST_PAIR_PERSONS = 200, 5_000
#: Records are repeats if concepts and visits gain persons at under this share of their own rate.
REPEATS_GAIN = 0.1
#: A gain over descendants that was clear of zero is lost if less than this share of it is left.
KEPT_GAIN = 1 / 3
#: Where users have changed more of the library than this, quality is measured on other sets.
SAME_LIBRARY = 0.05

_GIVEN_SETS = "sets of --library"
_DATED = "pairs within five years"

log = logging.getLogger(__name__)


class GateResult(NamedTuple):
    #: Why the new snapshot should not become current; empty if it may.
    objections: list[str]
    #: For its manifest. One that is held has none, so that promoting it by hand starts afresh.
    peaks: dict[str, int]


class Gate:
    def __init__(self, store: Store, settings: RefreshSettings) -> None:
        self._current = _current_manifest(store)
        self._limits = settings.model_dump(include={"max_count_fall", "max_quality_fall"})

    def judge(self, new: Parts, manifest: Manifest) -> GateResult:
        if self._current:
            return compare(self._current, manifest, **self._limits)
        found = [*_other_vocabulary(new, manifest), *_dateless(_shares(manifest), {})]
        return GateResult(found, {})


def held(snapshot_id: str, objections: list[str]) -> GateError:
    return GateError(
        f"Snapshot {snapshot_id} was not promoted: {'; '.join(objections)}. "
        "If the CDM was still loading, refresh again when it is whole. "
        f"If this is meant, run `conceptset snapshots promote {snapshot_id}`."
    )


def compare(
    current: Manifest, new: Manifest, *, max_count_fall: float, max_quality_fall: float
) -> GateResult:
    kept, found = 1 - max_count_fall, []
    last, sizes, shares = _sizes(current) | _shares(current), _sizes(new), _shares(new)
    best = {what: max(value, current.peaks.get(what, 0)) for what, value in last.items()}
    for table in sorted(current.signs.keys() & new.signs.keys()):
        what = f"{table} records"
        if _repeats_rows(table, current, new, kept):
            found.append(
                f"{what} rose from {last[what]:,} to {sizes[what]:,} while its concepts "
                "gained hardly a person, as when rows are loaded twice"
            )
        elif _repeats_rows(table, new, current, kept):  # Tonight repairs that.
            best[STANDARD_RECORDS] -= best[what] - sizes[what]
            best[what] = sizes[what]

    def fell(what: str, after: int, unit: str = "") -> str:
        when = "" if best[what] == last[what] else " on an earlier night"
        return f"{what} fell from {best[what]:,}{unit}{when} to {after:,}{unit}"

    for what in _sizes(current):
        before, after = best[what], sizes.get(what, 0)
        if before - after > max(max_count_fall * before, SMALL_FALL) or after == 0 < before:
            found.append(fell(what, after))
    for what, after in shares.items():
        # A pair is lost with the date or the visit of either of its events.
        if what in best and after < min(kept**2 * best[what], best[what] - SMALL_FALL):
            found.append(fell(what, after, " in 1,000"))
    found += [*_dateless(shares, last), *_worse_model(current, new, max_quality_fall)]

    peaks = {what: max(value, best.get(what, 0)) for what, value in (sizes | shares).items()}
    peaks.pop(_GIVEN_SETS, None)  # People tidy a library a few sets at a time.
    return GateResult(found, {} if found else peaks)


def _sizes(manifest: Manifest) -> dict[str, int]:
    """Users may archive their own sets as they like."""
    sizes = dict(manifest.sizes)
    sizes[_GIVEN_SETS] = sizes.pop(LIBRARY_SETS, 0) - sizes.pop(APPROVED_SETS, 0)
    return sizes


def _shares(manifest: Manifest) -> dict[str, int]:
    """How many pairs in 1,000 show that a table has visits, has dates, and has different dates."""
    shares: dict[str, int] = {}
    for table, signs in manifest.signs.items():
        persons = signs.pair_persons
        parts = {
            "pairs in one visit": persons["visit"],
            _DATED: persons["years_5"],
            "pairs months or years apart": persons["years_5"] - persons["days_60"],
        }
        if (ever := persons["lifetime"]) >= LEAST_PAIR_PERSONS:
            shares |= {f"{table} {name}": 1000 * part // ever for name, part in parts.items()}
    return shares


def _repeats_rows(table: str, fewer: Manifest, more: Manifest, kept: float) -> bool:
    """Whether one snapshot has far more of a table's records, which tell nothing new."""
    records, more_records = (each.sizes[f"{table} records"] for each in (fewer, more))
    signs, more_signs = fewer.signs[table], more.signs[table]
    if signs.concept_persons < LEAST_CONCEPT_PERSONS or not 0 < records < kept * more_records:
        return False
    growth = 1 + REPEATS_GAIN * (more_records / records - 1)
    return (
        more_signs.concept_persons <= growth * signs.concept_persons
        and more_signs.pair_persons["visit"] <= growth * signs.pair_persons["visit"]
    )


def _dateless(shares: dict[str, int], last: dict[str, int]) -> Iterator[str]:
    """Every CDM must have dates, so this needs no night to compare with."""
    for what, share in shares.items():
        if what.endswith(_DATED) and share == 0 and what not in last:
            yield f"{what.removesuffix(_DATED)}has no dates"


def _worse_model(current: Manifest, new: Manifest, max_quality_fall: float) -> Iterator[str]:
    approved = new.sizes.get(APPROVED_SETS, 0) - current.sizes.get(APPROVED_SETS, 0)
    is_same_library = abs(approved) <= SAME_LIBRARY * current.sizes.get(LIBRARY_SETS, 0)
    # Another format's figure was measured on other queries.
    is_comparable = is_same_library and current.format_version == new.format_version
    was, now = current.evaluation.get("quality"), new.evaluation.get("quality")
    if is_comparable and was is not None and now is not None and was - now > max_quality_fall:
        yield f"quality on held-out library sets fell from {was:.3f} to {now:.3f}"
    had, has = current.evaluation.get("gain"), new.evaluation.get("gain")
    had_gain = is_comparable and had and had["low"] > 0 and max_quality_fall < 1
    if had_gain and had and has and has["mean"] < KEPT_GAIN * had["mean"]:
        yield (
            f"the gain in F1 over seeds and descendants fell from {had['mean']:.3f} "
            f"to {has['mean']:.3f}"
        )
    lost_encoder = "encoder" in new.missing_evidence.keys() - current.missing_evidence.keys()
    if lost_encoder and new.settings["encoder"] == current.settings["encoder"]:
        yield "the sentence encoder is no longer available"


def _other_vocabulary(new: Parts, manifest: Manifest) -> Iterator[str]:
    counts, vocabulary = new.counts, new.vocabulary
    # Most of a small site's concepts are suppressed, but the hierarchy's tops hold their records.
    tops = vocabulary.tops(np.flatnonzero(vocabulary.is_standard & (counts.descendant_records > 0)))
    standard = max(manifest.sizes[STANDARD_RECORDS], counts.descendant_records[tops].sum())
    records = sum(counts.table_records.values())
    is_large = counts.total_persons >= LEAST_THRESHOLDS * counts.threshold
    if is_large and standard < LEAST_STANDARD_SHARE * records:
        yield (
            f"only {standard:,} of {records:,} records have a standard concept of this vocabulary, "
            "so check that it is the one that the CDM was mapped to"
        )


def _current_manifest(store: Store) -> Manifest | None:
    """A snapshot too damaged to compare with is no reason to stop."""
    for snapshot_id in filter(None, (store.current_id(), store.previous_id())):
        try:
            manifest = Manifest.read(store.snapshots / snapshot_id)
        except NewerFormatError:
            raise
        except StoreError:
            log.warning("The manifest of snapshot %s cannot be read.", snapshot_id)
            continue
        if not manifest.signs:  # An earlier release took none.
            with suppress(StoreError), closing(store.open(snapshot_id)) as snapshot:
                manifest.signs = take_signs(snapshot)
                manifest.sizes[APPROVED_SETS] = count_approved(snapshot)
        return manifest
    return None
