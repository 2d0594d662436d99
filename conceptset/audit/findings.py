"""What an audit can say about a set."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from conceptset.audit.concepts import Concept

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
class Finding:
    """`related` holds the replacements, the missing concept, or the concepts at fault."""

    kind: Kind
    concept_id: int | None
    message: str
    related: list[Concept] = field(default_factory=list)
    severity: Literal["warning", "advice"] = field(init=False)

    def __post_init__(self) -> None:
        self.severity = "advice" if self.kind in ADVICE else "warning"


def label(concept: Concept) -> str:
    return f'{concept.concept_id} "{concept.name}"'


def labels(concepts: list[Concept]) -> str:
    more = f" and {len(concepts) - 3} more" if concepts[3:] else ""
    return ", ".join(map(label, concepts[:3])) + more
