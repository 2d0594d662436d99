"""The one table of a candidate's features.

To add one, list its function in `describe` and its name in `_OWN`. A site's model takes it up at
the next refresh, and the shipped one when it is trained again.
"""

from typing import Literal, NamedTuple

import numpy as np

from conceptset.arrays import Flags, Floats
from conceptset.features.candidate import names, senses, structure
from conceptset.features.candidate.candidates import Candidates
from conceptset.features.indexes import SiteIndexes
from conceptset.features.pairs import FEATURE_GROUPS
from conceptset.model.forest import as_matrix
from conceptset.reading.reading import Reading

#: The kind of reason that a feature gives. One of the whole query tells no concept from another.
Theme = Literal[
    "query", "catalogue", "library", "name", "contrast", "seed_name", "hierarchy", "definition",
    "category", "patients", "usage", "shape",
]  # fmt: skip
#: Whether more of a feature can only speak for a concept, only against it, or either way.
FOR, AGAINST, EITHER = 1, -1, 0


class Feature(NamedTuple):
    name: str
    direction: int
    theme: Theme
    #: Whether it is also taken over the concept's ancestors and descendants.
    is_inherited: bool = False


def _all(theme: Theme, direction: int, names: str, *, inherited: bool = False) -> list[Feature]:
    return [Feature(name, direction, theme, inherited) for name in names.split()]


_OWN = (
    *_all("query", EITHER, "is_named has_encoder is_drug is_procedure seeds subtree_size parts"),
    *_all("query", EITHER, "best_f1 best_entry_f1 best_branch_f1 seeds_match seeds_meaning"),
    *_all("query", EITHER, "name_novelty seed_surplus narrowing_borne_out"),
    *_all("query", EITHER, "narrower_match outside_match expected_size is_exact"),
    *_all("catalogue", FOR, "entry_precision entry_f1 entry_vote entry_support in_best_entry"),
    *_all("catalogue", FOR, "entry_doubt entry_doubt_vote"),
    *_all("catalogue", FOR, "sense_precision sense_precision_outside sense_f1_under_best"),
    *_all("catalogue", FOR, "sense_vote", inherited=True),
    *_all("catalogue", FOR, "sense_vote_of_siblings in_meant"),
    *_all("catalogue", AGAINST, "entry_omission sense_omission sense_omission_vote"),
    *_all("library", FOR, "library_precision library_f1 library_includes library_overlap"),
    *_all("library", AGAINST, "library_drops library_drops_term"),
    *_all("name", FOR, "branch_precision branch_f1 retrieval"),
    *_all(
        "name", FOR, "part_match part_terms novel_terms narrowing_terms explained", inherited=True
    ),
    *_all("name", FOR, "name_meaning part_meaning part_meaning_over_seeds", inherited=True),
    *_all("name", FOR, "name_terms name_terms_in_own_name name_match part_terms_in_own_name"),
    *_all("name", FOR, "part_match_over_seeds part_match_under_best shared_terms"),
    *_all("name", FOR, "explained_own_name name_meaning_over_seeds name_over_seed_meaning"),
    *_all("name", FOR, "part_meaning_under_best meaning_under_best meaning_over_crowd"),
    *_all("name", FOR, "meaning_over_members"),
    *_all("name", AGAINST, "meaning_rank"),
    *_all("contrast", AGAINST, "contrast", inherited=True),
    *_all("seed_name", FOR, "seed_terms seed_meaning", inherited=True),
    *_all("seed_name", FOR, "seed_match subtree_meaning member_meaning"),
    *_all("seed_name", FOR, "levenshtein_ratio jaro jaro_winkler partial_ratio"),
    *_all("seed_name", AGAINST, "levenshtein_distance"),
    *_all("hierarchy", FOR, "seed_ancestors_shared branch_share_inside"),
    *_all("hierarchy", FOR, " ".join(FEATURE_GROUPS["semantic"][1:])),
    *_all("hierarchy", AGAINST, "path_to_seed common_ancestor_size foreign_ancestors"),
    *_all("hierarchy", EITHER, "is_ancestor levels_over_seed subtree_share_under"),
    *_all("definition", FOR, "shared_definition defined_by_seed"),
    *_all("category", FOR, "category_share_inside", inherited=True),
    *_all("category", FOR, "seed_category subtree_share_in_category"),
    *_all("patients", FOR, " ".join(FEATURE_GROUPS["cooccurrence"] + FEATURE_GROUPS["embedding"])),
    *_all("usage", EITHER, "usage usage_over_seed branch_usage"),
    *_all("shape", EITHER, "is_inside is_seed levels_under_seed branch_size branch_over_subtree"),
    *_all("shape", EITHER, "parents depth source_codes ingredients"),
    *_all("shape", FOR, "same_domain"),
)
FEATURES = (
    *_OWN,
    *(
        Feature(f"{feature.name}_{side}", feature.direction, feature.theme)
        for feature in _OWN
        if feature.is_inherited
        for side in ("above", "below")
    ),
)
DIRECTIONS = {feature.name: feature.direction for feature in FEATURES}
COLUMNS = {name: column for column, name in enumerate(DIRECTIONS)}


def describe(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates, visible: Flags
) -> Floats:
    """A row of FEATURES for each candidate. `visible` marks the library sets that may be read."""
    values = senses.library_features(indexes, candidates, visible)
    if indexes.names.meaning is None:  # The features of meaning are then unknown.
        values = dict.fromkeys(DIRECTIONS, np.full(len(candidates), np.nan)) | values
    for group in (
        senses.sense_features,
        names.term_features,
        names.meaning_features,
        structure.hierarchy_features,
        structure.definition_features,
        structure.category_features,
        structure.record_features,
        structure.pair_features,
    ):
        values |= group(indexes, reading, candidates)
    is_over_seed = ~np.isnan(values["levels_over_seed"]) | candidates.is_given
    inherited = {each.name: values[each.name] for each in FEATURES if each.is_inherited}
    values |= structure.branch_features(candidates, inherited, is_over_seed)
    return as_matrix(values, DIRECTIONS)
