"""What a new snapshot holds and lacks, for its manifest."""

import numpy as np

from conceptset.counts import WINDOWS
from conceptset.store.manifest import Signs
from conceptset.store.snapshot import Parts

STANDARD_RECORDS = "records with a standard concept"
LIBRARY_SETS, APPROVED_SETS = "library sets", "library sets that were approved here"
#: How the source of an approved set begins.
SAVED_SET = "saved set "


def measure(new: Parts) -> dict[str, int]:
    vocabulary, counts = new.vocabulary, new.counts
    return {
        "concepts": len(vocabulary),
        "ancestor links": len(vocabulary.ancestors.targets) - len(vocabulary),
        "mappings": len(vocabulary.maps_to.targets),
        "synonyms": len(vocabulary.synonyms.targets),
        "catalogue entries": len(new.catalogue.sets),
        LIBRARY_SETS: len(new.library),
        APPROVED_SETS: count_approved(new),
        "persons": counts.total_persons,
        **{f"{table} records": records for table, records in counts.table_records.items()},
        STANDARD_RECORDS: int(counts.records[vocabulary.is_standard].sum()),
        "recorded concepts": int((counts.records > 0).sum()),
        "concept pairs": len(counts.partners.targets) // 2,
    }


def count_approved(new: Parts) -> int:
    return sum(each.source.startswith(SAVED_SET) for each in new.library)


def take_signs(new: Parts) -> dict[str, Signs]:
    counts, signs = new.counts, {}
    starts, recorded = counts.partners.starts, np.flatnonzero(counts.descendant_persons)
    for table in counts.table_records:
        rows = recorded[new.vocabulary.domains.among(recorded, [table.split("_")[0].title()])]
        pair_persons = np.zeros(len(WINDOWS), np.int64)
        for row in rows[counts.partners.degrees(rows) > 0].tolist():
            pair_persons += counts.pair_persons[starts[row] : starts[row + 1]].sum(axis=0)
        signs[table] = Signs(
            concept_persons=int(counts.persons[rows].sum()),
            pair_persons=dict(zip(WINDOWS, pair_persons.tolist(), strict=True)),
        )
    return signs


def missing_evidence(new: Parts, why_no_encoder: str | None) -> dict[str, str]:
    missing = {}
    if not len(new.vocabulary.parents.targets):
        missing["hierarchy"] = "The vocabulary has no hierarchy: no concept has descendants."
    if not len(new.counts.partners.targets):
        missing["patients"] = (
            f"No two concepts share {new.counts.threshold} persons, "
            "so proposals have no co-occurrence and no embeddings to go on."
        )
    if why_no_encoder:
        missing["encoder"] = f"Names are compared by their words alone. {why_no_encoder}"
    if not new.library:
        missing["library"] = "With no --library, proposals do not follow this site's habits."
    return missing
