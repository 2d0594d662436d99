"""What a new snapshot holds and lacks, for its manifest."""

from conceptset.store.snapshot import Parts

STANDARD_RECORDS = "records with a standard concept"


def measure(new: Parts) -> dict[str, int]:
    vocabulary, counts = new.vocabulary, new.counts
    return {
        "concepts": len(vocabulary),
        "ancestor links": len(vocabulary.ancestors.targets) - len(vocabulary),
        "mappings": len(vocabulary.maps_to.targets),
        "synonyms": len(vocabulary.synonyms.targets),
        "catalogue entries": len(new.catalogue.sets),
        "library sets": len(new.library),
        "persons": counts.total_persons,
        **{f"{table} records": records for table, records in counts.table_records.items()},
        STANDARD_RECORDS: int(counts.records[vocabulary.is_standard].sum()),
        "recorded concepts": int((counts.records > 0).sum()),
        "concept pairs": len(counts.partners.targets) // 2,
    }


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
