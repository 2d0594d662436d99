"""Findings about single items: what has become of their concepts, and what their flags do."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from conceptset.arrays import ABSENT, Rows, among, distinct
from conceptset.audit.concepts import describe, describe_each, known_rows
from conceptset.audit.findings import Edit, Finding, adding, label, labels, replacing
from conceptset.fields import Json
from conceptset.formats.imported import Details, ImportedSet, unknown_ids
from conceptset.formats.tables import key
from conceptset.formats.write.atlas import concepts_json
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.codes import find_codes
from conceptset.vocabulary.expression import ConceptSet, Item, coverage
from conceptset.vocabulary.relations import explain_value, replacements


def unknown_concepts(
    snapshot: Snapshot, concept_set: ConceptSet, details: Details
) -> Iterator[Finding]:
    for concept_id in unknown_ids(snapshot.vocabulary, concept_set):
        said = details.get(concept_id, {})
        name = f' "{said["concept_name"]}"' if "concept_name" in said else ""
        message = f"{concept_id}{name} is not in this vocabulary, so it has no effect here."
        same_code = []
        if "concept_code" in said and "vocabulary_id" in said:
            [rows] = find_codes(snapshot.vocabulary, [said["concept_code"]], said["vocabulary_id"])
            if same_code := describe(snapshot, rows):
                message += f" Its code belongs to {labels(same_code)}."
        yield Finding("unknown", concept_id, message, same_code, [replacing(concept_id, same_code)])


def outdated_concepts(
    snapshot: Snapshot, rows: Rows, concept_set: ImportedSet, members: Rows
) -> Iterator[Finding]:
    """Retired and non-standard concepts among `rows`, with what replaces them."""
    vocabulary, details = snapshot.vocabulary, concept_set.details
    excluded = {item.concept_id for item in concept_set.items if item.excluded}
    is_usable = vocabulary.is_standard[rows] | vocabulary.is_classification[rows]
    rows = rows[~(is_usable & vocabulary.is_valid[rows])]
    successors = describe_each(snapshot, [replacements(vocabulary, row) for row in rows])
    for row, concept, others in zip(rows, describe(snapshot, rows), successors, strict=True):
        if others:
            remedy = f"Use {labels(others)}."
        else:
            remedy = explain_value(vocabulary, row) or "The vocabulary names no replacement."
        edits = [replacing(concept.concept_id, others)] if others else []
        if not concept.valid:
            # It often maps to its former parent, and excluding that would empty the branch.
            heirs = vocabulary.rows([other.concept_id for other in others])
            if (
                concept.concept_id in excluded
                and among(members, vocabulary.subtree(heirs)).sum() > 1
            ):
                edits = []
            message = f"{label(concept)} is retired. {remedy}"
            edits.append(replacing(concept.concept_id, []))
            yield Finding("retired", concept.concept_id, message, others, edits)
            continue
        said = details.get(concept.concept_id, {}).get("standard_concept", "")
        state = "no longer" if said.upper() in ("S", "STANDARD") else "not"
        message = f"{label(concept)} is {state} standard, so only source columns hold it. {remedy}"
        yield Finding("non_standard", concept.concept_id, message, others, edits)


def stale_details(snapshot: Snapshot, details: Details) -> Iterator[Finding]:
    rows = known_rows(snapshot, [concept_id for concept_id, said in details.items() if said])
    nameless = set(snapshot.vocabulary.ids[np.intersect1d(rows, snapshot.vocabulary.nameless)])
    for concept in concepts_json(snapshot.vocabulary, rows):
        concept_id = concept["CONCEPT_ID"]
        if concept_id in nameless:  # The file knows better than what stands in.
            concept = concept | {"CONCEPT_NAME": ""}
        if changes := "; ".join(_changes(details[concept_id], concept)):
            message = f"The file's details of {concept_id} are out of date: {changes}."
            edit = Edit("replace", f"Update the details of {concept_id}", [concept_id], concept_id)
            yield Finding("stale_details", concept_id, message, edits=[edit])


def _changes(said: Mapping[str, str], concept: Json) -> Iterator[str]:
    for column, old in said.items():
        new = concept[column.upper()]
        if old == new or not new or "\ufffd" in old:
            continue
        spellings = (key(new), key(concept.get(f"{column.upper()}_CAPTION") or new))
        is_shortened = old.endswith("...") and key(new).startswith(key(old))
        if key(old) not in spellings and not is_shortened:
            yield f'{column} was "{old}" and is "{new}"'


def idle_exclusions(
    snapshot: Snapshot, exclusions: Sequence[Item], included: Rows, members: Rows
) -> Iterator[Finding]:
    """Exclusions that remove nothing. A source code's is a trap: its records stay in."""
    vocabulary = snapshot.vocabulary
    owners, covered = coverage(vocabulary, exclusions)
    rows = vocabulary.rows([item.concept_id for item in exclusions])
    effective = rows[owners[among(included, covered)]]
    rows = np.setdiff1d(rows[rows != ABSENT], effective)
    targets = [replacements(vocabulary, row) for row in rows]
    still_in = describe_each(snapshot, [t[among(members, t)] for t in targets])
    for concept, kept in zip(describe(snapshot, rows), still_in, strict=True):
        message = f"Excluding {label(concept)} has no effect"
        edits = [replacing(concept.concept_id, kept, excluded=True)]
        if kept:
            message += f": its records come in as {labels(kept)}. Exclude that, if you mean to."
            yield Finding("excluded_source_code", concept.concept_id, message, kept, edits)
        else:
            message += ", as nothing includes it."
            yield Finding("idle_exclusion", concept.concept_id, message, edits=edits)


def cancelled_items(
    snapshot: Snapshot, inclusions: Sequence[Item], exclusions: Sequence[Item], members: Rows
) -> Iterator[Finding]:
    """Included concepts that an exclusion takes out again."""
    vocabulary = snapshot.vocabulary
    rows = vocabulary.rows([item.concept_id for item in inclusions])
    lost = np.flatnonzero((rows != ABSENT) & ~among(members, rows))
    if not lost.size:
        return
    owners, covered = coverage(vocabulary, [inclusions[position] for position in lost.tolist()])
    still_adding = set(rows[lost[owners[among(members, covered)]]].tolist())

    lost_rows = distinct(rows[lost])
    excluded_rows = vocabulary.rows([item.concept_id for item in exclusions])
    owners, covered = coverage(vocabulary, exclusions)
    hits = among(lost_rows, covered)
    causes: dict[int, set[int]] = {row: set() for row in lost_rows.tolist()}
    for row, cause in zip(
        covered[hits].tolist(), excluded_rows[owners[hits]].tolist(), strict=True
    ):
        causes[row].add(cause)

    culprits = describe_each(snapshot, [np.array(sorted(each)) for each in causes.values()])
    for row, concept, others in zip(causes, describe(snapshot, lost_rows), culprits, strict=True):
        # Including a branch and excluding its head is how people say "only its descendants".
        if causes[row] != {row} or row not in still_adding:
            message = (
                f"{label(concept)} is included, but the exclusion of {labels(others)} cancels it. "
                "Narrow the exclusion, or remove the item."
            )
            edits = [adding(concept)]
            if row not in still_adding:
                edits.append(replacing(concept.concept_id, [], excluded=False))
            yield Finding("cancelled", concept.concept_id, message, others, edits)
