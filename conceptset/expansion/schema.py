"""A query and its answer, the same in Python, on the command line and over HTTP."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StringConstraints, ValidationError

from conceptset.errors import InputError
from conceptset.model.cut import Cut

MAX_SEEDS = 10_000
MAX_ANSWERS = 50_000

ConceptId = Annotated[int, Field(ge=0, lt=2**63)]
Seed = (
    Annotated[StrictInt, Field(ge=0, lt=2**63)] | Annotated[str, StringConstraints(max_length=500)]
)


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str | int | None = Field(None, description="Returned as it is, to match answers up.")
    name: str | None = Field(None, max_length=500, description="What the set is called.")
    description: str | None = Field(
        None, max_length=5_000, description='What belongs in it: "excluding neonatal".'
    )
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


class CutSummary(BaseModel):
    concepts: int
    records: int


class Proposal(BaseModel):
    id: str | int | None
    name: str
    seeds: list[int] = Field(description="The concepts that the query's seeds stand for.")
    members: list[int]
    ranking: list[tuple[int, float]] = Field(description="Concept id and probability, best first.")
    candidates: list[Candidate] = Field(description="The ranking, with names and reasons.")
    expression: dict[str, Any] = Field(description="For ATLAS; resolves to exactly `members`.")
    questions: list[int] = Field(description="The concepts most worth asking about, best first.")
    settled: bool = Field(description="Whether further answers would change little.")
    cut: Cut
    cuts: dict[Cut, CutSummary]
    calibrated: bool = Field(description="If false, the probabilities are only scores.")
    library_set: str | None = Field(description="The library set that the seeds anchor, if any.")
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
