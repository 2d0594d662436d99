"""Gathers the concepts worth scoring, and the part of the hierarchy that joins them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import (
    ABSENT,
    Flags,
    Floats,
    Ints,
    Links,
    Rows,
    among,
    distinct,
    positions_in,
)
from conceptset.model.brief import Brief
from conceptset.model.evidence import Evidence

#: Descendants of the seeds that are scored one by one. Deeper ones follow their ancestors.
MAX_INSIDE = 600
#: Outsiders taken from the sources, and then from under the best of them.
MAX_FOUND = 320
MAX_BELOW_FOUND = 280
#: The descendants of a concept with more than this are too many to look through.
MAX_BRANCH = 1_000
SOURCE_DEPTH = 200
#: Reciprocal rank fusion: a source's nth concept scores 1 / (RANK_OFFSET + n).
RANK_OFFSET = 10


@dataclass(frozen=True)
class Candidates:
    """Concepts by ascending row. Other arrays align with `rows`, or hold positions in it."""

    rows: Rows
    is_seed: Flags
    is_inside: Flags
    #: How strongly the sources agreed on the concept.
    retrieval: Floats
    #: One, plus the concepts under it that are not candidates and so follow it.
    weights: Ints
    #: Every pair of a candidate and another that is its ancestor.
    lower: Ints
    upper: Ints
    levels: Ints
    #: The nearest candidates above each, and an order in which those come first.
    parents: Links
    top_down: Ints

    def __len__(self) -> int:
        return len(self.rows)


def gather(evidence: Evidence, brief: Brief, wanted: Rows) -> Candidates:
    """`wanted` are candidates whatever the sources say: the library's, or a reviewer's."""
    vocabulary = evidence.vocabulary
    inside = distinct(
        np.concatenate(
            [
                brief.leading_seeds,
                *(upper_part(evidence, rows) for rows in (brief.seeds, brief.subtree)),
            ]
        )
    )

    def admissible(rows: Rows) -> Flags:
        in_domain = np.isin(vocabulary.domains.codes[rows], brief.domains)
        return in_domain & vocabulary.is_standard[rows] & vocabulary.is_valid[rows]

    def is_outsider(rows: Rows) -> Flags:
        return admissible(rows) & (~among(brief.subtree, rows))

    rankings = [
        rows[is_outsider(rows)][:SOURCE_DEPTH] for rows in _sources(evidence, brief, inside)
    ]
    votes = np.concatenate([1 / (RANK_OFFSET + np.arange(len(rows))) for rows in rankings])
    voted, places = np.unique(np.concatenate(rankings), return_inverse=True)
    scores = np.bincount(places, votes, len(voted))
    found = voted[np.argsort(-scores, kind="stable")[:MAX_FOUND]]
    if (
        len(found) < SOURCE_DEPTH
    ):  # A seed with no relatives and no name to match still gets a ranking.
        padding = evidence.commonest[is_outsider(evidence.commonest)]
        found = _first_distinct(np.append(found, padding))[:SOURCE_DEPTH]

    branches = found[vocabulary.descendants.degrees(found) <= MAX_BRANCH]
    owners, slots = vocabulary.descendants.slots(branches)
    below = vocabulary.descendants.targets[slots]
    crowding = vocabulary.descendants.degrees(branches)[owners] ** 0.5
    cost = (owners + RANK_OFFSET) * crowding * (1 + vocabulary.descendant_levels[slots])
    keep = is_outsider(below) & ~np.isin(below, found)
    below = _first_distinct(below[keep][np.argsort(cost[keep], kind="stable")])[:MAX_BELOW_FOUND]

    rows = distinct(np.concatenate([inside, found, below, wanted]))
    retrieval = np.append(scores, 0)[positions_in(voted, rows)] / len(rankings)
    return _connect(evidence, brief, rows, retrieval)


def upper_part(evidence: Evidence, rows: Rows) -> Rows:
    """As many of the rows as can be scored: those with most descendants, so that none is cut off
    from its ancestors, and of leaves those in use."""
    if len(rows) <= MAX_INSIDE:
        return rows
    sizes = evidence.vocabulary.descendants.degrees(rows)
    priority = (2 * sizes + (evidence.usage[rows] > 0)) * len(rows) - np.arange(len(rows))
    return rows[np.argpartition(-priority, MAX_INSIDE)[:MAX_INSIDE]]


def _sources(evidence: Evidence, brief: Brief, inside: Rows) -> Iterator[Rows]:
    """Each source's concepts, best first."""
    vocabulary, names = evidence.vocabulary, evidence.names
    skipped = range(len(brief.phrases))[brief.ruled_out_columns]
    wanted = {brief.phrases[i].lower(): i for i in range(len(brief.phrases)) if i not in skipped}
    for phrase in wanted.values():
        rows, scores = names.words.search(brief.phrase_words[phrase])
        yield rows[np.argsort(-scores, kind="stable")]
        if names.meaning is not None and brief.phrase_vectors is not None:
            count = SOURCE_DEPTH + min(len(brief.subtree), SOURCE_DEPTH)
            yield names.meaning.nearest(brief.phrase_vectors[phrase], brief.domains, count)

    yield _family(evidence, brief.leading_seeds)
    other_parents = vocabulary.parents.pairs(inside)[1]
    shared, votes = np.unique(other_parents, return_counts=True)
    yield shared[np.argsort(-votes / vocabulary.descendants.degrees(shared), kind="stable")]

    categories, votes = np.unique(names.categories.of_concept.pairs(inside)[1], return_counts=True)
    share = votes / names.categories.concepts.degrees(categories)
    best = categories[np.argsort(-share, kind="stable")[:SOURCE_DEPTH]]
    yield _first_distinct(names.categories.concepts.pairs(best)[1])

    yield evidence.pairs.neighbours(brief.leading_seeds, 4)


def _family(evidence: Evidence, seeds: Rows) -> Rows:
    """Ever wider circles of relatives, until there are enough to rank."""
    vocabulary = evidence.vocabulary
    above = vocabulary.ancestors.union(seeds)
    above = above[np.argsort(vocabulary.descendants.degrees(above), kind="stable")]
    circles = [vocabulary.parents.union(seeds)]
    for row in above[~np.isin(above, seeds)][:8]:
        circles += [vocabulary.children.of(row)[:SOURCE_DEPTH], np.array([row])]
    circles += [vocabulary.descendants.of(row)[: 2 * SOURCE_DEPTH] for row in above[:12]]
    return _first_distinct(np.concatenate(circles))


def _first_distinct(rows: Rows) -> Rows:
    return rows[np.sort(np.unique(rows, return_index=True)[1])]


def _connect(evidence: Evidence, brief: Brief, rows: Rows, retrieval: Floats) -> Candidates:
    vocabulary = evidence.vocabulary
    lower, slots = vocabulary.ancestors.slots(rows)
    upper = positions_in(rows, vocabulary.ancestors.targets[slots])
    # Ordering by depth also breaks the cycles that a vocabulary should not have, but may.
    top_down = np.argsort(vocabulary.ancestors.degrees(rows), kind="stable")
    place = np.argsort(top_down)
    keep = (upper != ABSENT) & (place[upper] < place[lower])
    lower, upper, levels = lower[keep], upper[keep], vocabulary.ancestor_levels[slots[keep]]

    nearest = np.full(len(rows), np.iinfo(levels.dtype).max, levels.dtype)
    np.minimum.at(nearest, lower, levels)
    direct = levels <= np.maximum(nearest[lower], 1)
    owners, children = vocabulary.children.pairs(rows)
    unscored = ~among(rows, children)
    followers = np.bincount(
        owners[unscored], vocabulary.descendants.degrees(children[unscored]), len(rows)
    )
    # Branches overlap, so their sizes may add up to more than there is.
    at_most = vocabulary.descendants.degrees(rows) - np.bincount(upper, minlength=len(rows))
    return Candidates(
        weights=np.minimum(1 + followers.astype(int), at_most),
        rows=rows,
        is_seed=among(brief.seeds, rows),
        is_inside=among(brief.subtree, rows),
        retrieval=retrieval,
        lower=lower,
        upper=upper,
        levels=levels,
        parents=Links.from_pairs(lower[direct], upper[direct], len(rows))[0],
        top_down=top_down,
    )
