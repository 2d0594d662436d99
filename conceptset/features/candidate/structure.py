"""Where each candidate stands to the seeds: in the hierarchy, in source codes and in records."""

import numpy as np

from conceptset.arrays import (
    ABSENT,
    Flags,
    Floats,
    Ints,
    Numbers,
    among,
    group_max,
    positions_in,
)
from conceptset.features.candidate.candidates import Candidates
from conceptset.features.indexes import SiteIndexes
from conceptset.features.pairs import FEATURE_NAMES
from conceptset.kernels import kernel
from conceptset.reading.reading import Reading
from conceptset.vocabulary.relations import DEFINING, LEADING_BACK


def hierarchy_features(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates
) -> dict[str, Numbers]:
    vocabulary, rows, size = indexes.vocabulary, candidates.rows, len(candidates)
    lower, upper, levels = candidates.lower, candidates.upper, candidates.levels
    under_seed, over_seed = candidates.is_seed[upper], candidates.is_seed[lower]
    sizes = vocabulary.descendants.degrees(rows)
    shared = np.bincount(upper, candidates.is_inside[lower], size)

    # The narrowest ancestor that a concept shares with a seed, and how far each is from it.
    _, seed_slots = vocabulary.ancestors.slots(reading.leading_seeds)
    above_seeds, places = np.unique(vocabulary.ancestors.targets[seed_slots], return_inverse=True)
    seed_levels = -group_max(places, -vocabulary.ancestor_levels[seed_slots], len(above_seeds))
    owners, slots = vocabulary.ancestors.slots(rows)
    ancestors = vocabulary.ancestors.targets[slots]
    meeting = positions_in(above_seeds, ancestors)
    meets = meeting != ABSENT
    path = vocabulary.ancestor_levels[slots[meets]] + seed_levels[meeting[meets]]
    breadth = np.log(vocabulary.descendants.degrees(above_seeds))[meeting[meets]]
    foreign = ~meets & (~among(reading.subtree, ancestors))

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
        "branch_over_subtree": sizes / len(reading.subtree),
        "parents": vocabulary.parents.degrees(rows),
        "depth": indexes.pairs.semantic.depths[rows],
        "subtree_size": np.full(size, len(reading.subtree)),
        "seeds": np.full(size, len(reading.seeds)),
        "same_domain": np.isin(
            vocabulary.domains.codes[rows], vocabulary.domains.codes[reading.seeds]
        ),
        "retrieval": candidates.retrieval,
        "is_seed": candidates.is_seed,
        "is_drug": vocabulary.domains.among(rows, ["Drug"]),
        "is_procedure": vocabulary.domains.among(rows, ["Procedure"]),
        "ingredients": indexes.names.drugs.ingredient_counts[rows],
    }


def category_features(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates
) -> dict[str, Numbers]:
    categories, size = indexes.names.categories, len(candidates)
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
        "source_codes": indexes.vocabulary.mapped_from.degrees(candidates.rows),
    }


def record_features(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates
) -> dict[str, Numbers]:
    usage = np.log1p(indexes.usage[candidates.rows])
    seed_usage = np.log1p(indexes.usage[reading.leading_seeds[0]])
    return {
        "usage": usage,
        "usage_over_seed": usage - seed_usage,
        "branch_usage": np.maximum(
            usage, group_max(candidates.upper, usage[candidates.lower], len(usage))
        ),
    }


def definition_features(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates
) -> dict[str, Numbers]:
    """By SNOMED's defining relations: site, morphology, cause, method and the like."""
    vocabulary, size = indexes.vocabulary, len(candidates)
    owners, values = vocabulary.linked(candidates.rows, DEFINING)
    of_seeds = np.unique(values[candidates.is_seed[owners]])
    # A narrower site or morphology is still the seed's.
    places, above = vocabulary.ancestors.pairs(values)
    is_shared = among(of_seeds, above)
    shared = np.unique(owners[places[is_shared]] << 32 | above[is_shared]) >> 32
    causes, caused_by = vocabulary.linked(candidates.rows, LEADING_BACK)
    return {
        "shared_definition": np.bincount(shared, minlength=size) / max(len(of_seeds), 1),
        "defined_by_seed": np.bincount(causes, among(reading.subtree, caused_by), size) > 0,
    }


def pair_features(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates
) -> dict[str, Numbers]:
    """The 21 pair features of each candidate, each against the leading seed nearest by it."""
    seeds, rows = reading.leading_seeds, candidates.rows
    pairs = indexes.pairs.compute(np.repeat(seeds, len(rows)), np.tile(rows, len(seeds)))
    pairs = pairs.reshape(len(seeds), len(rows), -1)
    features = dict(zip(FEATURE_NAMES, np.fmax.reduce(pairs).T, strict=True))
    distances = pairs[:, :, FEATURE_NAMES.index("levenshtein_distance")]
    return features | {"levenshtein_distance": np.fmin.reduce(distances)}


def branch_features(
    candidates: Candidates, own: dict[str, Numbers], is_over_seed: Flags
) -> dict[str, Numbers]:
    """Each feature again: the best above the concept, and the mean under it."""
    values = np.nan_to_num(np.array(list(own.values()), np.float32).T.copy())
    # A seed's ancestors match the name as it does, which says nothing of their other branches.
    above, below = _over_branches(candidates.lower, candidates.upper, ~is_over_seed, values)
    return {
        f"{name}_{side}": found[:, column]
        for column, name in enumerate(own)
        for side, found in (("above", above), ("below", below))
    }


@kernel(error_model="numpy")
def _over_branches(
    lower: Ints, upper: Ints, is_telling: Flags, values: Floats
) -> tuple[Floats, Floats]:
    best, sums = np.full(values.shape, np.nan, np.float32), np.zeros(values.shape)
    counts = np.zeros((len(values), 1))
    for link in range(len(lower)):
        under, over = lower[link], upper[link]
        counts[over, 0] += 1
        for column in range(values.shape[1]):
            sums[over, column] += values[under, column]
            if is_telling[over] and not best[under, column] >= values[over, column]:
                best[under, column] = values[over, column]
    return best, sums / counts
