"""One version of a study, as its package is written from it."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from conceptset.fields import WITHOUT_NUL, RecordId
from conceptset.formats.imported import Details, ImportedSet, counted
from conceptset.formats.provenance import Signature, provenance_of
from conceptset.proposal.query import ConceptId
from conceptset.review.work import Work
from conceptset.study.guesses import Guess, marked
from conceptset.vocabulary.expression import Item

Role = Literal["indication", "exclusion", "exposure", "outcome", "covariate", "negative control"]

Count = Annotated[int, Field(ge=0, lt=2**53)]
Label = Annotated[str, Field(max_length=500, pattern=WITHOUT_NUL)]


@dataclass(frozen=True)
class StudySet:
    #: From 1. It is the set's for good, whatever becomes of the other rows, and its cohort's id.
    number: int
    name: str
    items: tuple[Item, ...]
    role: Role | None = None
    description: str = ""
    details: Details = field(default_factory=dict)
    work: Work = field(default_factory=Work)
    #: The saved set and the version of it that holds just these items, if there is one.
    set_id: int | None = None
    version: int | None = None
    saved: Signature | None = None
    approved: Signature | None = None
    guess: Guess | None = None

    @property
    def open_guess(self) -> Guess | None:
        return None if self.approved else self.guess

    def concept_set(self) -> ImportedSet:
        """As it is written, alone or in the package."""
        work = self.work.model_dump(exclude={"expression"}) | {"expression": self.work.expression}
        return ImportedSet(
            marked(self.name, self.open_guess),
            self.items,
            details=self.details,
            description=self.description or self.work.description,
            provenance=provenance_of(work, self.version, self.saved, self.approved),
        )


@dataclass(frozen=True)
class UnreadRow:
    #: As the protocol's own program numbers it.
    row: int
    name: str
    problem: str


@dataclass(frozen=True)
class Agreement:
    """Over the concepts that both judged. `kappa` is Cohen's: null if all verdicts are the same."""

    reviewers: tuple[str, str]
    concepts: int
    agreed: int
    percent: float
    kappa: float | None

    def __str__(self) -> str:
        kappa = "undefined" if self.kappa is None else f"{self.kappa:.2f}"
        return (
            f"{' and '.join(self.reviewers)} agreed on {self.agreed:,} of the "
            f"{counted(self.concepts, 'concept')} that both judged ({self.percent:.0f}%; "
            f"Cohen's kappa {kappa})."
        )


class CountedSet(BaseModel):
    """One set at a partner's. Its counts are null if they stand for too few persons."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    number: RecordId
    name: str = Field(max_length=5_000, pattern=WITHOUT_NUL)
    #: A digest of the items that were counted.
    expression: Label
    concepts: Count
    #: How many of the items their vocabulary lacks.
    lacking: Count
    records: Count | None
    least_persons: Count | None
    #: The members that have a count.
    recorded: list[ConceptId]
    #: Concepts with a count that their store finds missing from the set.
    missing: list[ConceptId]


class SiteCounts(BaseModel):
    """The file that a partner sends back. It holds only their snapshot's counts, and sums."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal["conceptset site counts 1"]
    site: Label = Field(min_length=1)
    study: Label
    vocabulary_version: Label
    threshold: int = Field(ge=1, lt=2**31)
    persons: Count
    sets: list[CountedSet]
    #: The name and the records of each concept that a set lists.
    concepts: dict[ConceptId, tuple[Label, Count]]

    @model_validator(mode="after")
    def _lists_every_concept(self) -> Self:
        if any({*each.recorded, *each.missing} - self.concepts.keys() for each in self.sets):
            raise ValueError("a set lists a concept that has no count")
        return self


@dataclass(frozen=True)
class StudyContents:
    name: str
    version: int
    saved: Signature
    #: What the sets were proposed with. The counts come from the snapshot that writes them.
    snapshot: str
    vocabulary_version: str
    #: In the protocol's order.
    sets: tuple[StudySet, ...]
    unread: tuple[UnreadRow, ...] = ()
    #: For each pair of reviewers, and how many concepts are still to adjudicate.
    agreements: tuple[Agreement, ...] = ()
    disputes: int = 0
    #: One for each partner.
    sites: tuple[SiteCounts, ...] = ()
