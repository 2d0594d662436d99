"""A concept set as a file gave it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from conceptset.arrays import ABSENT
from conceptset.errors import InputError
from conceptset.formats.provenance import Provenance
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import ConceptSet, Item

UNNAMED = "Concept set"
MAX_DESCRIPTION = 20_000
#: How the description of an exported set begins. It says nothing of what the set holds.
WRITTEN_BY = "Written by conceptset"
#: An item's flags, by ATLAS's titles.
FLAGS = {"includeDescendants": "descendants", "isExcluded": "excluded", "includeMapped": "mapped"}

#: The columns of CONCEPT that a file can repeat, and that can go stale in it.
DETAILS = (
    "concept_name",
    "concept_code",
    "domain_id",
    "vocabulary_id",
    "concept_class_id",
    "standard_concept",
    "invalid_reason",
)
#: What a file says of each concept id, under the names of DETAILS.
Details = Mapping[int, Mapping[str, str]]


class NoSetsError(InputError):
    """No set can be told in the file, as opposed to a set with a fault in it."""


@dataclass(frozen=True, slots=True)
class ImportedSet(ConceptSet):
    """Its items include those that this vocabulary lacks: another site's may have them."""

    source: str = ""
    details: Details = field(default_factory=dict, hash=False, repr=False)
    #: Concepts that a reviewer's column said no to.
    rejected: tuple[int, ...] = ()
    unknown_codes: tuple[str, ...] = ()
    #: What the user should be told about how the file was read.
    notes: tuple[str, ...] = ()
    description: str = ""
    #: The domains of the criteria that use it, if it came from a cohort.
    criteria: tuple[str, ...] = ()
    provenance: Provenance = field(default=Provenance(), compare=False, repr=False)

    @property
    def title(self) -> str | None:
        """Its name, unless that is only its file's or its sheet's, which may say nothing."""
        return None if self.name == UNNAMED or self.name in self.source else self.name[:500]

    @property
    def binding(self) -> tuple[Item, ...]:
        """Its items as a draft: what a reviewer said no to must not be proposed again."""
        return (*self.items, *(Item(concept_id, excluded=True) for concept_id in self.rejected))


def as_description(*paragraphs: str) -> str:
    """No longer than a query's may be."""
    return "\n".join(dict.fromkeys(filter(None, map(str.strip, paragraphs))))[:MAX_DESCRIPTION]


def as_imported(concept_set: ConceptSet) -> ImportedSet:
    if isinstance(concept_set, ImportedSet):
        return concept_set
    return ImportedSet(concept_set.name, concept_set.items)


def unknown_ids(vocabulary: Vocabulary, concept_set: ConceptSet) -> list[int]:
    ids = list(dict.fromkeys(item.concept_id for item in concept_set.items))
    rows = vocabulary.rows(ids).tolist()
    return [concept_id for concept_id, row in zip(ids, rows, strict=True) if row == ABSENT]


def lacking_details(vocabulary: Vocabulary, concept_set: ImportedSet) -> dict[int, dict[str, str]]:
    """What the file says of the concepts that this vocabulary cannot describe."""
    said = concept_set.details
    return {
        each: dict(said[each]) for each in unknown_ids(vocabulary, concept_set) if said.get(each)
    }


def gap_notes(vocabulary: Vocabulary, concept_set: ImportedSet) -> list[str]:
    """What the set lacks of its file."""
    notes = []
    if unknown := unknown_ids(vocabulary, concept_set):
        notes.append(f"Concept ids that this vocabulary lacks have no effect: {some(unknown)}.")
    if concept_set.unknown_codes:
        notes.append(f"Unknown codes were left out: {some(concept_set.unknown_codes)}.")
    if not concept_set.items:
        notes.append("The set is empty.")
    if "\ufffd" in concept_set.name:
        notes.append("The file is not UTF-8, so some letters of the set's name are lost.")
    return notes


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(values: Iterable[object], shown: int = 10) -> str:
    """The first few values, for a message."""
    rest = iter(values)
    listed = ", ".join(_clipped(str(value)) for value in islice(rest, shown))
    more = sum(1 for _ in rest)
    return f"{listed} and {more:,} more" if more else listed


def _clipped(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:37]}...{text[-20:]}"
