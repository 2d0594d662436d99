"""A title that asks for less than its seed: "Right heart failure", from Heart failure."""

import numpy as np

from conceptset.arrays import Flags, Numbers
from conceptset.model.candidates import Candidates

#: A concept has a part of the title from this share of its words, by rarity, and has what the
#: title adds to the seed from the next.
HAS_PART, HAS_QUALIFIER = 0.9, 0.75
#: With less of the title than this, the seed may be another name for the same thing.
SHARES_WORDS = 0.2
#: How well a subtype's name must match, and how much better than the seed's.
LEAST_MATCH, LEAST_LEAD = 0.7, 0.1


def beside_the_subtype(candidates: Candidates, features: dict[str, Numbers]) -> Flags:
    """If the title names a subtype of the one seed, the descendants that are not of it.

    Few library sets are asked for in this way, so the forests all but ignore it.
    """

    def has_the_words(of: str) -> Flags:
        has_part = features[f"part_words{of}"] >= HAS_PART
        return has_part | (features[f"novel_words{of}"] >= HAS_QUALIFIER)

    is_below = candidates.is_inside & ~candidates.is_seed
    is_named = is_below & has_the_words("") & (features["part_match"] >= LEAST_MATCH)
    is_named &= features["part_match_over_seeds"] >= LEAST_LEAD
    of_seeds = features["part_words"][candidates.is_seed]
    if len(of_seeds) == 1 and SHARES_WORDS <= of_seeds[0] < HAS_PART and is_named.any():
        return is_below & ~has_the_words("") & ~has_the_words("_above")
    return np.zeros(len(candidates), bool)
