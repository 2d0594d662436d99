"""One version of a study, as its package is written from it."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from conceptset.formats.imported import Details
from conceptset.formats.provenance import Signature
from conceptset.review.work import WITHOUT_NUL, RecordId, Work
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


@dataclass(frozen=True)
class UnreadRow:
    #: As the protocol's own program numbers it.
    row: int
    name: str
    problem: str


class SiteCounts(BaseModel):
    """The file that a partner sends back. It holds only counts that their snapshot holds."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal["conceptset site counts 1"]
    site: Label = Field(min_length=1)
    study: Label
    vocabulary_version: Label
    threshold: int = Field(ge=1, lt=2**31)
    persons: Count
    #: By each set's number: a digest of the expression that was counted.
    expressions: dict[RecordId, Label] = {}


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
    #: One for each partner.
    sites: tuple[SiteCounts, ...] = ()
