"""What a person has said of a set, and the query that it amounts to."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from conceptset.arrays import ABSENT, Ints, Rows, positions_in
from conceptset.errors import LimitError
from conceptset.fields import Note, RecordId
from conceptset.formats.read.atlas import items_from_json
from conceptset.formats.write.atlas import expression_json
from conceptset.proposal.query import (
    MAX_ANSWERS,
    MAX_DESCRIPTION,
    MAX_SEEDS,
    Advice,
    ConceptId,
    Cut,
    Phrases,
    Query,
    Seed,
)
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, coverage

#: How many concepts the distinct branches of a set and its answers may cover, each counted anew.
MAX_COVERED = 5_000_000


class Remark(BaseModel):
    model_config = ConfigDict(extra="forbid")

    concept_id: ConceptId
    note: str = Field("", max_length=5_000)
    author: str = Field("", max_length=500)


class Answer(Remark):
    accepted: bool
    branch: bool = Field(False, description="Whether it covers the concept's descendants too.")

    @property
    def item(self) -> Item:
        return Item(self.concept_id, descendants=self.branch, excluded=not self.accepted)


class Work(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field("", max_length=500, description="The phenotype, as the model is told it.")
    description: str = Field("", max_length=MAX_DESCRIPTION)
    wanted: Phrases = []
    ruled_out: Phrases = []
    mentioned: Phrases = []
    seeds: list[Seed] = Field([], max_length=MAX_SEEDS)
    expression: dict[str, Any] | None = Field(None, description="A set to grow from.")
    imported: bool = Field(False, description="Whether the set came whole, and was not proposed.")
    answers: list[Answer] = Field(
        [], max_length=MAX_ANSWERS, description="Oldest first. A later one overrules an earlier."
    )
    remarks: list[Remark] = Field(
        [], max_length=MAX_ANSWERS, description="Notes that go with no answer."
    )
    cut: Cut = "balanced"
    advice: Advice | None = Field(None, description="An assistant's. Any answer overrules it.")


class DraftContent(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Note = Field("", description="Only a label: renaming changes no proposal.")
    work: Work = Field(default_factory=Work)
    set_id: RecordId | None = Field(None, description="The saved set that it edits.")
    base_version: RecordId | None = None


def covered_by(vocabulary: Vocabulary, items: Sequence[Item]) -> tuple[Ints, Rows]:
    """Like `coverage`, within a limit."""
    rows = vocabulary.rows([item.concept_id for item in items if item.descendants])
    if vocabulary.descendants.degrees(rows[rows != ABSENT]).sum() > MAX_COVERED:
        raise LimitError(
            f"The set's branches and those of its answers cover over {MAX_COVERED:,} concepts. "
            "Leave out the branches that lie within others."
        )
    return coverage(vocabulary, items)


def query_of(vocabulary: Vocabulary, work: Work, drafted: Sequence[Item] | None = None) -> Query:
    """A query with the last word on each concept. `drafted` stands in for the work's expression."""
    if drafted is None:
        drafted = items_from_json(work.expression) if work.expression else ()
    # An answer can outlive its concept, and must not keep the work from opening.
    is_known = vocabulary.rows([answer.concept_id for answer in work.answers]) != ABSENT
    answered = [answer.item for answer in compress(work.answers, is_known)]
    # Exclusions win within an expression, so they count as later than its inclusions.
    ordered = [*sorted(drafted, key=lambda item: item.excluded), *answered]
    ordered = list(dict.fromkeys(reversed(ordered)))  # From here on the first has the last word.
    owners, covered = covered_by(vocabulary, ordered)
    by_owner = np.argsort(owners, kind="stable")
    owners, covered = owners[by_owner], covered[by_owner]
    rows, first = np.unique(covered, return_index=True)
    includes = np.array([not item.excluded for item in ordered], bool)
    is_in = includes[owners[first]]
    stands = is_in[positions_in(rows, covered)] == includes[owners]
    ends = np.searchsorted(owners, np.arange(len(ordered) + 1)).tolist()
    standing = np.bincount(owners[stands], minlength=len(ordered)).tolist()

    items: list[Item] = []
    places = {item: at for at, item in enumerate(ordered)}
    for item in dict.fromkeys([*drafted, *(item for item in answered if item.descendants)]):
        at = places[item]
        span = slice(ends[at], ends[at + 1])
        if item.excluded and standing[at] < span.stop - span.start:
            # No inclusion can overrule an exclusion, so what is left of it is spelled out.
            left = vocabulary.ids[covered[span][stands[span]]].tolist()
            items += [Item(concept, excluded=True) for concept in left]
        elif standing[at] or span.start == span.stop:
            items.append(item)

    singles = list(dict.fromkeys(item.concept_id for item in answered))
    is_accepted = is_in[positions_in(rows, vocabulary.rows(singles))]
    return Query(
        name=work.name or None,
        description=work.description or None,
        wanted=work.wanted,
        ruled_out=work.ruled_out,
        mentioned=work.mentioned,
        seeds=work.seeds,
        expression=expression_json(vocabulary, list(dict.fromkeys(items))) if items else None,
        accepted=list(compress(singles, is_accepted)),
        rejected=list(compress(singles, ~is_accepted)),
        cut=work.cut,
        advice=work.advice,
    )
