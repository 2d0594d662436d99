"""A request in the model's terms: seeds, their subtree, and the phrases to match concepts with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Floats, Ints, Rows, distinct
from conceptset.model.evidence import Evidence
from conceptset.model.title import Title, parse_title
from conceptset.vocabulary.concepts import Vocabulary

#: Of a long list of seeds, the most used ones stand for all in comparisons of names and records.
MAX_LEADING_SEEDS = 8
#: The vocabulary files a clinical finding under either of these.
FINDING_DOMAINS = ("Condition", "Observation")


@dataclass(frozen=True)
class Brief:
    seeds: Rows
    leading_seeds: Rows
    #: The seeds and their valid descendants.
    subtree: Rows
    #: Codes of the domains in which other concepts may be proposed.
    domains: Ints
    title: Title
    is_named: bool
    #: The whole title, its parts, what it rules out, and the leading seeds' names.
    phrases: tuple[str, ...]
    phrase_words: list[Ints]
    phrase_vectors: Floats | None

    @property
    def seed_names(self) -> tuple[str, ...]:
        return self.phrases[self.seed_columns]

    @property
    def part_columns(self) -> slice:
        return slice(1, 1 + len(self.title.parts))

    @property
    def ruled_out_columns(self) -> slice:
        return slice(self.part_columns.stop, self.seed_columns.start)

    @property
    def seed_columns(self) -> slice:
        return slice(len(self.phrases) - len(self.leading_seeds), len(self.phrases))


def write_brief(
    evidence: Evidence,
    seeds: Rows,
    name: str = "",
    description: str = "",
    domains: Sequence[str] | None = None,
) -> Brief:
    vocabulary, meaning = evidence.vocabulary, evidence.names.meaning
    seeds = distinct(seeds)
    leading = seeds[np.argsort(-evidence.usage[seeds], kind="stable")[:MAX_LEADING_SEEDS]]
    subtree = subtree_of(vocabulary, seeds)

    seed_names = vocabulary.names(leading)
    title = parse_title(name, description)
    if not name:
        parts = tuple(dict.fromkeys(filter(None, (*seed_names, *title.parts))))
        title = Title(seed_names[0], parts, title.ruled_out)
    phrases = (title.whole, *title.parts, *title.ruled_out, *seed_names)

    vectors = None
    if meaning is not None:
        # A seed's name was encoded with the vocabulary, unless it is a drug product's.
        stored = zip(seed_names, meaning.vectors(leading), strict=True)
        known = {text.lower(): vector for text, vector in stored if not np.isnan(vector[0])}
        new = list(dict.fromkeys(p.lower() for p in phrases if p.lower() not in known))
        known |= zip(new, meaning.encode(new), strict=True)
        vectors = np.array([known[phrase.lower()] for phrase in phrases])

    codes = domain_codes(vocabulary, domains or vocabulary.domains.of(seeds))
    words = evidence.names.words.words_of_texts(phrases)
    return Brief(seeds, leading, subtree, codes, title, bool(name), phrases, words, vectors)


def subtree_of(vocabulary: Vocabulary, seeds: Rows) -> Rows:
    """The seeds and their valid descendants."""
    below = vocabulary.descendants.union(seeds)
    return distinct(np.concatenate([seeds, below[vocabulary.is_valid[below]]]))


def domain_codes(vocabulary: Vocabulary, domains: Sequence[str]) -> Ints:
    wanted = set(domains)
    if wanted.intersection(FINDING_DOMAINS):
        wanted.update(FINDING_DOMAINS)
    return np.flatnonzero([domain in wanted for domain in vocabulary.domains.names])
