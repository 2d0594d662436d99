"""What the senses of the reading, and the library's habits, say of each candidate."""

import numpy as np

from conceptset.arrays import Flags, Floats, Links, Numbers, among, group_max, group_mean
from conceptset.features.candidate.candidates import Candidates
from conceptset.features.indexes import SiteIndexes
from conceptset.model.library import own_terms
from conceptset.reading.reading import Reading


def sense_features(
    indexes: SiteIndexes, reading: Reading, candidates: Candidates
) -> dict[str, Numbers]:
    senses, rows, size = reading.senses, candidates.rows, len(candidates)
    holds = np.array([among(sense.members, rows) for sense in senses], bool).reshape(-1, size)
    doubts = np.array([among(sense.doubtful, rows) for sense in senses], bool).reshape(-1, size)
    f1, precision, recall = (
        np.array([(s.f1, s.precision, s.recall) for s in senses]).reshape(-1, 3).T
    )
    source = np.array([sense.source for sense in senses], str)
    is_entry, is_set = source == "catalogue", source == "library"

    def best(weights: Floats, said: Flags = holds) -> Floats:
        return (weights[:, None] * said).max(axis=0, initial=0)

    def vote(weights: Floats, said: Flags = holds) -> Floats:
        return weights @ said / max(weights.sum(), 1e-9)

    def at_most(weights: Floats) -> Floats:
        return np.full(size, weights.max(initial=0))

    votes = vote(f1**3)
    children, parents = candidates.parents.pairs(np.arange(size))
    family_vote = group_mean(parents, votes[children], size)
    # What a sense takes beyond the seeds is more doubtful than the sense as a whole.
    outside = (holds & ~candidates.is_inside) @ candidates.weights
    beyond = outside / np.maximum(holds @ candidates.weights, 1)
    outer_precision = np.clip((precision - (1 - beyond)) / np.maximum(beyond, 0.05), -1, 1)
    return {
        "entry_precision": best(precision * is_entry),
        "entry_f1": best(f1 * is_entry),
        "entry_vote": vote(f1**3 * is_entry),
        "entry_support": (precision**2 * is_entry) @ holds,
        "in_best_entry": vote(is_entry & (f1 == (f1 * is_entry).max(initial=0))),
        "entry_doubt": best(f1 * is_entry, doubts),
        "entry_doubt_vote": vote(f1**3 * is_entry, doubts | holds),
        "entry_omission": best(recall * is_entry, ~holds & ~doubts),
        "branch_precision": best(precision * ~is_entry * ~is_set),
        "branch_f1": best(f1 * ~is_entry * ~is_set),
        "library_precision": best(precision * is_set),
        "library_f1": best(f1 * is_set),
        "sense_precision": best(precision),
        "sense_precision_outside": best(outer_precision + 1),
        "sense_f1_under_best": best(f1) - f1.max(initial=0),
        "in_meant": np.any(
            [np.zeros(size), *(among(each.members, rows) for each in reading.meant)], axis=0
        ),
        "is_exact": np.full(size, all(each.is_exact for each in reading.meant)),
        "sense_vote": votes,
        "sense_vote_of_siblings": group_max(children, family_vote[parents], size, np.nan),
        "sense_omission": best(recall, ~holds),
        "sense_omission_vote": vote(recall**6, ~holds),
        "expected_size": np.full(size, max(votes @ candidates.weights, 1)),
        "best_f1": at_most(f1),
        "best_entry_f1": at_most(f1 * is_entry),
        "best_branch_f1": at_most(f1 * ~is_entry * ~is_set),
        "is_named": np.full(size, reading.is_named),
        "has_encoder": np.full(size, reading.name.vector is not None),
    }


def library_features(
    indexes: SiteIndexes, candidates: Candidates, visible: Flags
) -> dict[str, Numbers]:
    """From the `visible` sets alone. A family has one vote, however many versions it has."""
    library, size = indexes.library, len(candidates)
    votes = visible / np.bincount(library.family)[library.family]
    included, including = library.including.pairs(candidates.rows)
    dropped, dropping = library.dropping.pairs(candidates.rows)
    weights = candidates.weights * candidates.is_inside
    shared = np.bincount(including, weights[included], len(votes))
    sizes = library.sets.members.degrees(np.arange(len(votes)))
    overlap = visible * np.minimum(shared / np.sqrt(sizes * weights.sum()), 1)
    owners, terms = own_terms(indexes.vocabulary, indexes.names, candidates.rows)
    used, places = np.unique(terms, return_inverse=True)

    def term_votes(links: Links, weights: Floats) -> Numbers:
        positions, sets = links.pairs(used)
        return np.bincount(positions, weights[sets], len(used))[places]

    against = term_votes(library.dropping_term, votes * library.drop_weight)
    drop_rate = against / (against + term_votes(library.keeping_term, votes) + 2)
    return {
        "library_includes": np.bincount(included, votes[including], size),
        "library_overlap": group_max(included, overlap[including], size),
        "library_drops": np.bincount(dropped, (votes * library.drop_weight)[dropping], size),
        "library_drops_term": group_max(owners, drop_rate, size),
    }
