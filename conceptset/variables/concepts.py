"""The OMOP concepts that a class may stand for, which can seed a concept set."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from conceptset.arrays import NO_ROWS, first_of_each
from conceptset.errors import NotFoundError
from conceptset.search.tokens import terms_of, words_of

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

CONCEPTS = 10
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
    """The top concepts of what the class's name is read as, best first.

    The reader will guess, but "Fall from height" is not the class "Height". So only a sense counts
    that says no more than the class does.
    """
    from conceptset.reading.reader import Asked  # The encoder is slow to load.

    try:
        reading = snapshot.reader.read(Asked(name, NO_ROWS))
    except NotFoundError:
        return []
    said = terms_of(f"{name} {description} {AROUND_A_MEASURE}", f"{name} {AROUND_A_DISEASE}")
    # The reader would take a drug product for its ingredient.
    first = snapshot.search.ranked(name, standard_only=True, limit=1)
    rows = [first if words_of(name) in map(words_of, snapshot.vocabulary.names(first)) else NO_ROWS]
    for sense in dict.fromkeys([*reading.meant, *reading.rivals]):
        is_plain = any(label and label <= terms for label in sense.labels for terms in said)
        if (sense.is_exact and sense in reading.meant) or is_plain:
            rows.append(
                sense.tops[np.argsort(-snapshot.usage[sense.tops].astype(int), kind="stable")]
            )
    found = snapshot.vocabulary.concepts.take(first_of_each(np.concatenate(rows))[:CONCEPTS])
    return [Concept(**cells) for cells in found.select(Concept.__annotations__).to_pylist()]
