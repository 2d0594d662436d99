"""What an audit can say about a set."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from conceptset.audit.concepts import Concept
from conceptset.fields import Note
from conceptset.proposal.query import ConceptId

Kind = Literal[
    "empty",
    "unknown",
    "retired",
    "non_standard",
    "excluded_source_code",
    "cancelled",
    "wrong_domain",
    "ruled_out",
    "contradiction",
    "foreign",
    "dominant",
    "no_records",
    "unmapped_nearby",
    "missing",
    "mixed_domains",
    "idle_exclusion",
    "stale_details",
]
#: Kinds that do not change which records the set finds, or that are a matter of judgement.
ADVICE = frozenset(get_args(Kind)[get_args(Kind).index("ruled_out") :])


@dataclass(slots=True)
class Edit:
    """A change that moves nothing else. `add` and `drop` move the concepts `ids`. `replace` puts
    them in the place of the items of `concept_id`, with their flags: all, or those `excluded` so.
    """

    action: Literal["add", "drop", "replace"]
    label: Note
    ids: list[ConceptId]
    concept_id: ConceptId | None = None
    excluded: bool | None = None


@dataclass(slots=True)
class Finding:
    """`related` holds the replacements, the missing concept, or the concepts at fault."""

    kind: Kind
    concept_id: int | None
    message: str
    related: list[Concept] = field(default_factory=list)
    #: Ways to mend it, of which one is enough.
    edits: list[Edit] = field(default_factory=list)
    severity: Literal["warning", "advice"] = field(init=False)

    def __post_init__(self) -> None:
        self.severity = "advice" if self.kind in ADVICE else "warning"


def adding(concept: Concept) -> Edit:
    return Edit("add", f"Add {label(concept)}", [concept.concept_id])


def dropping(concept: Concept, ids: list[int]) -> Edit:
    more = f" and {len(ids) - 1:,} under it" * (len(ids) > 1)
    return Edit("drop", f"Drop {label(concept)}{more}", ids)


def replacing(concept_id: int, heirs: list[Concept], excluded: bool | None = None) -> Edit:
    """With no heirs, the items are removed."""
    what = f"{'the exclusion of ' if excluded else ''}{concept_id}"
    text = f"Replace {what} with {labels(heirs)}" if heirs else f"Remove {what}"
    return Edit("replace", text, [heir.concept_id for heir in heirs], concept_id, excluded)


def label(concept: Concept) -> str:
    return f'{concept.concept_id} "{concept.name}"'


def labels(concepts: list[Concept]) -> str:
    more = f" and {len(concepts) - 3} more" if concepts[3:] else ""
    return ", ".join(map(label, concepts[:3])) + more
