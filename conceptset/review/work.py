"""A person's work on a set, answer by answer, and the query that it amounts to."""

from itertools import compress
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from conceptset.arrays import ABSENT
from conceptset.formats.atlas import expression_json, items_from_json
from conceptset.proposal.query import (
    MAX_ANSWERS,
    MAX_DESCRIPTION,
    MAX_SEEDS,
    ConceptId,
    Cut,
    Phrases,
    Query,
    Seed,
)
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, expand


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    concept_id: ConceptId
    accepted: bool
    branch: bool = Field(False, description="Whether it covers the concept's descendants too.")
    note: str = Field("", max_length=5_000)


class Work(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field("", max_length=500, description="The phenotype, as the model is told it.")
    description: str = Field("", max_length=MAX_DESCRIPTION)
    wanted: Phrases = []
    ruled_out: Phrases = []
    mentioned: Phrases = []
    seeds: list[Seed] = Field([], max_length=MAX_SEEDS)
    expression: dict[str, Any] | None = Field(None, description="A set to start from.")
    answers: list[Answer] = Field(
        [], max_length=MAX_ANSWERS, description="Oldest first. A later one overrules an earlier."
    )
    cut: Cut = "balanced"


class DraftContent(BaseModel):
    """Work as it is kept between answers."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(
        "",
        max_length=5_000,
        pattern=r"^[^\x00]*$",  # PostgreSQL cannot store NUL.
        description="Only a label: renaming changes no proposal.",
    )
    work: Work
    set_id: int | None = Field(None, ge=0, lt=2**31 - 1, description="The saved set it edits.")
    base_version: int | None = Field(None, ge=0, lt=2**31 - 1)


def query_of(vocabulary: Vocabulary, work: Work) -> Query:
    """A query in which no concept is both accepted and rejected."""
    drafted = items_from_json(work.expression) if work.expression else ()
    # An answer can outlive its concept, and must not keep the work from opening.
    is_known = vocabulary.rows([answer.concept_id for answer in work.answers]) != ABSENT
    answered = [
        Item(answer.concept_id, descendants=answer.branch, excluded=not answer.accepted)
        for answer in compress(work.answers, is_known)
    ]
    # Exclusions win within an expression, so they count as later than its inclusions.
    ordered = [*sorted(drafted, key=lambda item: item.excluded), *answered]
    covers = {item: _covered(vocabulary, item) for item in ordered}
    is_in = {concept: not item.excluded for item in ordered for concept in covers[item]}

    binding = dict.fromkeys([*drafted, *(item for item in answered if item.descendants)])
    items: list[Item] = []
    for item in binding:
        standing = [concept for concept in covers[item] if is_in[concept] != item.excluded]
        if item.excluded and len(standing) < len(covers[item]):
            # No inclusion can overrule an exclusion, so what is left of it is spelled out.
            items += [Item(concept, excluded=True) for concept in standing]
        elif standing:
            items.append(item)

    singles = dict.fromkeys(item.concept_id for item in answered)
    return Query(
        name=work.name or None,
        description=work.description or None,
        wanted=work.wanted,
        ruled_out=work.ruled_out,
        mentioned=work.mentioned,
        seeds=work.seeds,
        expression=expression_json(vocabulary, list(dict.fromkeys(items))) if items else None,
        accepted=[concept for concept in singles if is_in[concept]],
        rejected=[concept for concept in singles if not is_in[concept]],
        cut=work.cut,
    )


def _covered(vocabulary: Vocabulary, item: Item) -> list[int]:
    if item.descendants or item.mapped:
        return vocabulary.ids[expand(vocabulary, [item])].tolist()
    return [item.concept_id]
