"""A query and its answer, the same in Python, on the command line and over HTTP."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StringConstraints, ValidationError

from conceptset.errors import InputError
from conceptset.formats.imported import MAX_DESCRIPTION
from conceptset.proposal.cut import Cut
from conceptset.reading.tagger import Role

MAX_SEEDS = 10_000
MAX_ANSWERS = 50_000

ConceptId = Annotated[int, Field(ge=0, lt=2**63)]
Seed = (
    Annotated[StrictInt, Field(ge=0, lt=2**63)] | Annotated[str, StringConstraints(max_length=500)]
)
Phrases = Annotated[list[Annotated[str, StringConstraints(max_length=500)]], Field(max_length=200)]


class Verdict(BaseModel):
    model_config = ConfigDict(extra="forbid")

    concept_id: ConceptId
    accepted: bool
    branch: bool = Field(False, description="Whether it covers the concept's descendants too.")
    reason: str = Field("", max_length=500)


class AdvisedReading(BaseModel):
    """What an assistant's reading changes in the query."""

    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, max_length=500, description="Read in place of an unknown name.")
    wanted: Phrases = []
    ruled_out: Phrases = []


class Advice(BaseModel):
    """All that an assistant said of a query. If it failed, there is only a note."""

    model_config = ConfigDict(extra="forbid")

    model: str = Field(max_length=200, description="The language model's name.")
    reading: AdvisedReading = Field(default_factory=AdvisedReading)
    verdicts: list[Verdict] = Field(
        [],
        max_length=MAX_ANSWERS,
        description="One on a single concept outranks one on a branch; else a rejection wins.",
    )
    notes: list[Annotated[str, StringConstraints(max_length=2_000)]] = Field([], max_length=20)
    calls: int = Field(0, ge=0, description="How many replies it rests on.")
    tokens: int | None = Field(None, ge=0, description="Theirs and the requests', if reported.")


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str | int | None = Field(None, description="Returned as it is, to match answers up.")
    name: str | None = Field(None, max_length=500, description="What the set is called.")
    description: str | None = Field(
        None, max_length=MAX_DESCRIPTION, description='What belongs in it: "excluding neonatal".'
    )
    wanted: Phrases = Field([], description="Phrases that belong in it. They are never parsed.")
    ruled_out: Phrases = Field([], description="Phrases that do not.")
    mentioned: Phrases = Field([], description="Phrases of the description that ask for nothing.")
    seeds: list[Seed] = Field(
        [], max_length=MAX_SEEDS, description="Concept ids, codes (ICD10CM:E11.9) or words."
    )
    expression: dict[str, Any] | None = Field(
        None, description="A draft ATLAS expression. Its inclusions and exclusions are binding."
    )
    accepted: list[ConceptId] = Field([], max_length=MAX_ANSWERS)
    rejected: list[ConceptId] = Field([], max_length=MAX_ANSWERS)
    domains: list[str] | None = Field(
        None, max_length=100, description="Where to look. By default, the seeds' domains."
    )
    cut: Cut = "balanced"
    grow: bool = Field(True, description="If false, the set is the draft and the answers, exactly.")
    advice: Advice | None = Field(
        None, description="That of an assisted proposal, to apply again with no model at hand."
    )


class ReadPart(BaseModel):
    text: str
    role: Role
    in_name: bool = Field(False, description="Whether it is the name or a part of that.")
    meaning: str | None = Field(None, description="The entry or concept that it was taken for.")
    source: Literal["catalogue", "vocabulary", "library"] | None = None
    model_labelled: bool = Field(False, description="Whether no clinician has read that entry.")
    guess: bool = Field(False, description="Whether nothing has just this name.")
    alternatives: list[str] = Field([], description="Other names that it may mean.")
    matched: bool = Field(True, description="If false, no concept here was found for it.")
    concepts: int = Field(0, description="How many it brought in, removed or gave back.")
    records: int | None = Field(
        None, description="Theirs, at this site; null if under the threshold."
    )
    overruled: int = Field(0, description="How many more, but for the seeds, a draft or answers.")
    assistant: str | None = Field(None, description="The language model that wrote it, if one did.")


class Candidate(BaseModel):
    concept_id: int
    name: str
    domain: str
    probability: float
    member: bool
    descendant: bool = Field(description="Whether it is a seed or lies under one.")
    records: int | None = Field(description="At this site; null if under the threshold.")
    via: int | None = Field(description="The concept through which the expansion reached it.")
    reasons: list[str]
    assistant: str | None = Field(None, description="The language model that decided, if one did.")


class CutSummary(BaseModel):
    concepts: int
    records: int


class Proposal(BaseModel):
    id: str | int | None
    name: str
    seeds: list[int] = Field(
        description="The concepts that the query's seeds, or its name, stand for."
    )
    reading: list[ReadPart] = Field(description="How each phrase was taken.")
    members: list[int]
    ranking: list[tuple[int, float]] = Field(description="Concept id and probability, best first.")
    candidates: list[Candidate] = Field(description="The ranking, with names and reasons.")
    expression: dict[str, Any] = Field(description="For ATLAS; resolves to exactly `members`.")
    questions: list[int] = Field(description="The concepts most worth asking about, best first.")
    settled: bool = Field(description="Whether further answers would change little.")
    cut: Cut
    cuts: dict[Cut, CutSummary]
    calibrated: bool = Field(description="If false, the probabilities are only scores.")
    library_set: str | None = Field(description="A library set of the same name, if any.")
    advice: Advice | None = Field(None, description="What the assistant said, if one was asked.")
    notes: list[str]
    snapshot: str
    vocabulary_version: str


def parse_query(document: object) -> Query:
    try:
        return Query.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        field = f' "{first["loc"][0]}"' if first["loc"] else ""
        raise InputError(f"The query's{field} is not valid: {first['msg']}.") from None
