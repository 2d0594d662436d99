"""The OMOP concepts that a class may stand for, which can seed a concept set."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from conceptset.variables.text import content_words, words

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

CONCEPTS, SEARCHED = 10, 30
MAX_WORDS = 12
#: Vocabularies put these words around the name of a measure, and of a disease.
AROUND_A_MEASURE = "finding measurement level mass volume moles serum plasma"
AROUND_A_DISEASE = "disorder disease"


@dataclass(frozen=True)
class Concept:
    concept_id: int
    concept_name: str
    domain_id: str
    vocabulary_id: str


def concepts_for(snapshot: "Snapshot", name: str, description: str) -> list[Concept]:
    """Standard concepts whose name or synonym says no more than the class does, best first.

    A search always finds something, but "Fall from height" is not the class "Height".
    """
    vocabulary, usage = snapshot.vocabulary, snapshot.counts.descendant_records
    found: list[int] = []
    for text in (name, " ".join(content_words(description)[:MAX_WORDS])):
        if words(text):
            rows = snapshot.search.ranked(text, usage, standard_only=True, limit=SEARCHED)
            found += rows.tolist()
    readings = [
        _stems(f"{name} {description} {AROUND_A_MEASURE}"),
        _stems(f"{name} {AROUND_A_DISEASE}"),
    ]
    concepts = []
    for row in dict.fromkeys(found):
        (cells,) = vocabulary.concepts.slice(row, 1).select(Concept.__annotations__).to_pylist()
        synonyms = vocabulary.synonym_names.take(vocabulary.synonyms.of(row)).to_pylist()
        names = filter(None, map(_stems, [cells["concept_name"], *synonyms]))
        if any(stems <= reading for stems in names for reading in readings):
            concepts.append(Concept(**cells))
    return concepts[:CONCEPTS]


def _stems(text: str) -> set[str]:
    """The same for "hypertension" and "hypertensive"."""
    stems = {re.sub(r"(?<=\w{4})(ion|ive|s)$", "", word) for word in words(text)}
    return stems - {"and", "in", "of", "or", "the"}
