"""The OMOP concepts that a class may stand for, which can seed a concept set."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from conceptset.variables.text import content_words

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

CONCEPTS = 10
MAX_WORDS = 12


@dataclass(frozen=True)
class Concept:
    concept_id: int
    concept_name: str
    domain_id: str
    vocabulary_id: str


def concepts_for(snapshot: "Snapshot", name: str, description: str) -> list[Concept]:
    """Standard concepts, best first: found by the class's name, then by its description."""
    vocabulary, usage = snapshot.vocabulary, snapshot.counts.descendant_records
    rows: list[int] = []
    for text in (name, " ".join(content_words(description)[:MAX_WORDS])):
        if re.search(r"\w", text):
            rows += snapshot.search.ranked(text, usage, standard_only=True, limit=CONCEPTS).tolist()
    best = list(dict.fromkeys(rows))[:CONCEPTS]
    if not best:
        return []
    found = vocabulary.concepts.select(list(Concept.__annotations__)).take(best)
    return [Concept(**row) for row in found.to_pylist()]
