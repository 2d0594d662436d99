"""A proposal as a set to write to a file, with what is known of how it came to be."""

from typing import Any

from conceptset.formats.imported import ImportedSet
from conceptset.formats.provenance import provenance_of
from conceptset.formats.read.atlas import items_from_json
from conceptset.proposal.query import Proposal, Query


def set_of(proposal: Proposal, query: Query | None = None) -> ImportedSet:
    work: dict[str, Any] = proposal.model_dump(include={"name", "seeds", "cut", "advice"})
    if query:
        work |= query.model_dump(include={"seeds", "wanted", "ruled_out", "expression"})
        work["imported"] = not query.grow
        work["answers"] = [
            {"concept_id": each, "accepted": accepted}
            for accepted, answered in ((True, query.accepted), (False, query.rejected))
            for each in answered
        ]
    return ImportedSet(
        proposal.name,
        items_from_json(proposal.expression),
        description=(query and query.description) or "",
        provenance=provenance_of(work),
    )
