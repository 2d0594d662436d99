"""A reading: what a query's words mean in this vocabulary. No later step looks at the text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from conceptset.arrays import NO_ROWS, Floats, Ints, Rows
from conceptset.reading.tagger import Role
from conceptset.search.tokens import Terms
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.drugs import ProductFilter

Source = Literal["catalogue", "vocabulary", "library"]


@dataclass(frozen=True, eq=False)
class Phrase:
    text: str
    #: Its terms in each way that it may be read: first in plain words, then as it was typed.
    wordings: tuple[Terms, ...]
    #: The plain wording in the vocabulary's term index.
    ids: Ints
    #: Gives its vector, which most phrases of a description never need.
    encode: Callable[[], Floats] | None
    #: Ways to read it that leave something out: a bracket, a purpose, what it denies.
    looser: tuple[Terms, ...] = ()
    #: The concepts closest to it, best first.
    by_terms: Rows = field(default_factory=NO_ROWS.copy)
    by_meaning: Rows = field(default_factory=NO_ROWS.copy)

    @property
    def terms(self) -> Terms:
        return self.wordings[0]

    @cached_property
    def vector(self) -> Floats | None:
        return self.encode() if self.encode else None


@dataclass(eq=False)
class Sense:
    """Something that words may mean: a catalogue entry, a concept's branch or a library set."""

    vocabulary: Vocabulary
    source: Source
    #: Its place in the catalogue or the library, or its concept's row.
    position: int
    name: str
    domain: int
    labels: list[Terms]
    members: Rows
    doubtful: Rows = field(default_factory=NO_ROWS.copy)
    is_model_labelled: bool = False
    stored_tops: Rows | None = None

    #: How it is expected to compare with the set that the user has in mind.
    f1: float = 0.0
    precision: float = 0.0
    recall: float = 0.0
    #: The phrase that it matches best, its label that does, and how well, up to one.
    phrase: Phrase | None = None
    label: Terms = frozenset()
    match: float = 0.0
    #: How close it is in meaning to the whole name.
    cosine: float = 0.0

    @property
    def is_exact(self) -> bool:
        return self.phrase is not None and self.label in self.phrase.wordings

    @cached_property
    def current(self) -> Rows:
        """Its standard, valid members."""
        return self.members[self.vocabulary.is_current(self.members)]

    @cached_property
    def tops(self) -> Rows:
        return self.vocabulary.tops(self.current) if self.stored_tops is None else self.stored_tops


class Said(NamedTuple):
    role: Role
    phrase: Phrase
    #: Phrases that stand side by side in one list share this number.
    group: int


class Posting(NamedTuple):
    """The labels that have a term. Only those of the concepts `within` count, if any are given."""

    labels: Ints
    within: Rows | None = None


@dataclass(frozen=True)
class Extent:
    """The concepts that a phrase speaks of."""

    #: The members of what is called just so.
    rows: Rows = field(default_factory=NO_ROWS.copy)
    #: Its terms, and where each is found, the rarest first. A lineage must have them all.
    terms: Ints = field(default_factory=NO_ROWS.copy)
    postings: tuple[Posting, ...] = ()
    #: A name so close to this vector means the phrase too.
    vector: Floats | None = None
    least_cosine: float = 1.0
    #: So does a concept whose own name matches this regular expression.
    pattern: str = ""
    #: The phrase, if it is an exception in so many words.
    text: str = ""


@dataclass(frozen=True)
class Limit:
    """Bars concepts from the set, whatever the model says."""

    text: str
    role: Literal["ruled out", "restriction"]
    extents: tuple[Extent, ...] = ()
    exceptions: tuple[Extent, ...] = ()
    products: ProductFilter = field(default_factory=ProductFilter)
    #: A regular expression for LOINC's words for the specimen that a test must have.
    specimen: str = ""
    domains: Sequence[str] = ()
    #: Whether it bars all but its exceptions.
    bars_all: bool = False


@dataclass(frozen=True)
class Wanted:
    """A phrase that asks for concepts beside the seeds."""

    phrase: Phrase
    senses: tuple[Sense, ...] = ()
    #: A sense joins if the shipped model gives one of its top concepts these log odds.
    least_relatedness: float = -inf
    #: Whether the seeds' subtree has such concepts already.
    is_covered: bool = False


@dataclass(frozen=True)
class Reading:
    name: Phrase
    is_named: bool
    #: What the name joins; the name itself if that is all.
    parts: tuple[Phrase, ...]
    limits: tuple[Limit, ...]
    #: Each phrase of the description, and those that the name rules out.
    said: tuple[Said, ...]
    #: What the words may mean, likeliest first, and what they were taken to mean.
    senses: tuple[Sense, ...]
    meant: tuple[Sense, ...]
    #: The likeliest entries and concepts in any domain, to offer in their place.
    rivals: tuple[Sense, ...]
    #: What the query names outright, beside its seeds.
    wanted: tuple[Wanted, ...]

    #: If false, the seeds are the top concepts of what was meant, and the subtree its members.
    has_seeds: bool
    seeds: Rows
    subtree: Rows
    #: Of many seeds, the most used ones stand for all in comparisons of names and records.
    leading_seeds: Rows
    seed_names: tuple[Phrase, ...]
    #: Codes of the domains in which concepts may be proposed.
    domains: Ints

    @property
    def is_guess(self) -> bool:
        return not self.has_seeds and not all(sense.is_exact for sense in self.meant)
