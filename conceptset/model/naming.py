"""Where a title names concepts beside its seeds, or under them."""

import numpy as np

from conceptset.arrays import Flags, Numbers, among
from conceptset.features.words import stems_of
from conceptset.model.brief import Brief
from conceptset.model.candidates import Candidates
from conceptset.model.evidence import Evidence

#: A concept has a part of the title from this share of its words, by rarity, and has what the
#: title adds to the seed from the next.
HAS_PART, HAS_QUALIFIER = 0.9, 0.75
#: With less of the title than this, the seed may be another name for the same thing.
SHARES_WORDS = 0.2
#: How well a subtype's name must match, and how much better than the seed's.
LEAST_MATCH, LEAST_LEAD = 0.7, 0.1


def named_outright(evidence: Evidence, brief: Brief, candidates: Candidates) -> Flags:
    """Concepts of the seeds' own domains, and not above them, whose name is a part of the title."""
    vocabulary, rows = evidence.vocabulary, candidates.rows
    owners, words = evidence.names.words.name_words(rows)
    lengths, is_named = np.bincount(owners, minlength=len(rows)), np.zeros(len(rows), bool)
    of_seeds = brief.phrase_words[brief.seed_columns]
    for text, part in zip(brief.title.parts, brief.phrase_words[brief.part_columns], strict=True):
        if len(part) and not any(np.array_equal(part, seed) for seed in of_seeds):
            shared = np.bincount(owners, among(part, words), len(rows))
            is_same = (shared == len(part)) & (lengths == len(part))
            # `part` lacks the words that no concept uses, and without them it names something else.
            if is_same.any() and len(stems_of(text)) == len(part):
                is_named |= is_same
    is_named &= vocabulary.domains.among(rows, vocabulary.domains.of(brief.seeds))
    return is_named & ~among(vocabulary.ancestors.union(brief.seeds), rows)


def beside_the_subtype(candidates: Candidates, features: dict[str, Numbers]) -> Flags:
    """If the title names a subtype of the one seed, the descendants that are not of it."""

    def has_the_words(of: str) -> Flags:
        has_part = features[f"part_words{of}"] >= HAS_PART
        return has_part | (features[f"novel_words{of}"] >= HAS_QUALIFIER)

    is_below = candidates.is_inside & ~candidates.is_seed
    is_named = is_below & has_the_words("") & (features["part_match"] >= LEAST_MATCH)
    is_named &= features["part_match_over_seeds"] >= LEAST_LEAD
    of_seeds = features["part_words"][candidates.is_seed]
    if len(of_seeds) == 1 and SHARES_WORDS <= of_seeds[0] < HAS_PART and is_named.any():
        is_over = np.bincount(candidates.upper, is_named[candidates.lower], len(candidates)) > 0
        return is_below & ~is_over & ~has_the_words("") & ~has_the_words("_above")
    return np.zeros(len(candidates), bool)
