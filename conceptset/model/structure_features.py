"""Where each candidate stands to the seeds: in the hierarchy, in source codes and in records."""

import numpy as np

from conceptset.arrays import ABSENT, Numbers, among, positions_in
from conceptset.features.pairs import FEATURE_NAMES
from conceptset.model.brief import Brief
from conceptset.model.candidates import Candidates
from conceptset.model.evidence import Evidence
from conceptset.model.grouped import group_max, group_mean


def hierarchy_features(
    evidence: Evidence, brief: Brief, candidates: Candidates
) -> dict[str, Numbers]:
    vocabulary, rows, size = evidence.vocabulary, candidates.rows, len(candidates)
    lower, upper, levels = candidates.lower, candidates.upper, candidates.levels
    under_seed, over_seed = candidates.is_seed[upper], candidates.is_seed[lower]
    sizes = vocabulary.descendants.degrees(rows)
    shared = np.bincount(upper, candidates.is_inside[lower], size)

    # The narrowest ancestor that a concept shares with a seed, and how far each is from it.
    _, seed_slots = vocabulary.ancestors.slots(brief.leading_seeds)
    above_seeds, places = np.unique(vocabulary.ancestors.targets[seed_slots], return_inverse=True)
    seed_levels = -group_max(places, -vocabulary.ancestor_levels[seed_slots], len(above_seeds))
    owners, slots = vocabulary.ancestors.slots(rows)
    ancestors = vocabulary.ancestors.targets[slots]
    meeting = positions_in(above_seeds, ancestors)
    meets = meeting != ABSENT
    path = vocabulary.ancestor_levels[slots[meets]] + seed_levels[meeting[meets]]
    breadth = np.log(vocabulary.descendants.degrees(above_seeds))[meeting[meets]]
    foreign = ~meets & (~among(brief.subtree, ancestors))

    return {
        "is_inside": candidates.is_inside,
        "levels_under_seed": -group_max(lower[under_seed], -levels[under_seed], size, np.nan),
        "levels_over_seed": -group_max(upper[over_seed], -levels[over_seed], size, np.nan),
        "path_to_seed": -group_max(owners[meets], -path, size, np.nan),
        "common_ancestor_size": -group_max(owners[meets], -breadth, size, np.nan),
        "seed_ancestors_shared": np.bincount(owners[meets], minlength=size) / len(above_seeds),
        "foreign_ancestors": np.bincount(owners[foreign], minlength=size),
        "branch_size": sizes,
        "branch_share_inside": shared / sizes,
        "subtree_share_under": shared / candidates.is_inside.sum(),
        "branch_over_subtree": sizes / len(brief.subtree),
        "parents": vocabulary.parents.degrees(rows),
        "depth": vocabulary.ancestors.degrees(rows),
        "request_subtree_size": np.full(size, len(brief.subtree)),
        "request_seeds": np.full(size, len(brief.seeds)),
        "same_domain": np.isin(
            vocabulary.domains.codes[rows], vocabulary.domains.codes[brief.seeds]
        ),
        "retrieval": candidates.retrieval,
    }


def category_features(
    evidence: Evidence, brief: Brief, candidates: Candidates
) -> dict[str, Numbers]:
    categories, size = evidence.names.categories, len(candidates)
    owners, held = categories.of_concept.pairs(candidates.rows)
    present, slots = np.unique(held, return_inverse=True)
    is_inside = candidates.is_inside[owners]
    others_inside = np.bincount(slots, is_inside)[slots] - is_inside
    others = np.maximum(categories.concepts.degrees(present)[slots] - 1, 1)
    has_seed = np.bincount(slots, candidates.is_seed[owners])[slots] > 0
    return {
        "seed_category": group_max(owners, has_seed / others**0.5, size, np.nan),
        "category_share_inside": group_max(owners, others_inside / others, size, np.nan),
        "subtree_share_in_category": group_max(
            owners, others_inside / max(is_inside.sum(), 1), size, np.nan
        ),
        "source_codes": evidence.vocabulary.mapped_from.degrees(candidates.rows),
    }


def record_features(evidence: Evidence, brief: Brief, candidates: Candidates) -> dict[str, Numbers]:
    usage = np.log1p(evidence.usage[candidates.rows])
    seed_usage = np.log1p(evidence.usage[brief.leading_seeds[0]])
    return {
        "usage": usage,
        "usage_over_seed": usage - seed_usage,
        "branch_usage": np.maximum(
            usage, group_max(candidates.upper, usage[candidates.lower], len(usage))
        ),
    }


def pair_features(evidence: Evidence, brief: Brief, candidates: Candidates) -> dict[str, Numbers]:
    """The 21 pair features of each candidate, each at its greatest over the leading seeds."""
    seeds, rows = brief.leading_seeds, candidates.rows
    columns = evidence.pairs.compute(np.repeat(seeds, len(rows)), np.tile(rows, len(seeds)))
    columns = np.fmax.reduce(columns.reshape(len(seeds), len(rows), -1))
    return dict(zip(FEATURE_NAMES, columns.T, strict=True))


#: Matches that say something about a concept's relatives too.
INHERITED = (
    "part_match", "part_words", "seed_words", "novel_words", "explained", "ruled_out_words",
    "contrast", "title_meaning", "part_meaning", "seed_meaning", "part_meaning_over_seeds",
    "category_share_inside",
)  # fmt: skip


def branch_features(candidates: Candidates, own: dict[str, Numbers]) -> dict[str, Numbers]:
    """Each match again: the best above the concept, and the mean under it."""
    size, lower, upper = len(candidates), candidates.lower, candidates.upper
    # A seed's ancestors match the title as it does, which says nothing of their other branches.
    telling = np.isnan(own["levels_over_seed"][upper]) & ~candidates.is_seed[upper]
    features = {}
    for name in filter(own.__contains__, INHERITED):
        values = np.nan_to_num(own[name])
        features[f"{name}_above"] = group_max(lower[telling], values[upper[telling]], size, np.nan)
        features[f"{name}_below"] = group_mean(upper, values[lower], size)
    return features
