"""Gathers the concepts worth scoring."""

from collections.abc import Iterator

import numpy as np

from conceptset.arrays import Flags, Rows, among, first_of_each, joined, positions_in
from conceptset.features.candidate.candidates import Candidates
from conceptset.features.indexes import SiteIndexes
from conceptset.proposal.connect import connect
from conceptset.proposal.request import Answers
from conceptset.reading.reading import Reading
from conceptset.vocabulary.relations import DEFINING, LEADING_BACK

#: Descendants of the seeds that are scored one by one. Deeper ones follow their ancestors.
MAX_INSIDE = 600
#: Outsiders taken from the searches, and then from under the best of them.
MAX_FOUND = 260
MAX_BELOW_FOUND = 240
#: A sense gives this many of its top concepts if it is sure to belong, and fewer the less sure.
MAX_OF_SENSE = 2_500
#: A sense of which less than this is expected to belong gives none.
LEAST_PRECISION = 0.08
#: The descendants of a concept with more than this are too many to look through.
MAX_BRANCH = 1_000
SOURCE_DEPTH = 200
#: So many accepted branches each bring so many concepts of like meaning.
MAX_FOLLOWED, ALIKE = 4, 30
#: Reciprocal rank fusion: a source's nth concept scores 1 / (RANK_OFFSET + n).
RANK_OFFSET = 10


def gather(indexes: SiteIndexes, reading: Reading, answers: Answers) -> Candidates:
    vocabulary = indexes.vocabulary
    seeds = upper_part(indexes, reading.seeds) if reading.has_seeds else reading.seeds
    inside = joined([reading.leading_seeds, seeds, upper_part(indexes, reading.subtree)])

    def is_admissible(rows: Rows) -> Flags:
        return np.isin(vocabulary.domains.codes[rows], reading.domains) & vocabulary.is_current(
            rows
        )

    def is_outsider(rows: Rows) -> Flags:
        return is_admissible(rows) & ~among(reading.subtree, rows)

    rankings = [
        rows[is_outsider(rows)][:SOURCE_DEPTH] for rows in _searches(indexes, reading, inside)
    ]
    votes = np.concatenate([1 / (RANK_OFFSET + np.arange(len(rows))) for rows in rankings])
    voted, places = np.unique(np.concatenate(rankings), return_inverse=True)
    scores = np.bincount(places, votes, len(voted))
    found = voted[np.argsort(-scores, kind="stable")[:MAX_FOUND]]
    if (
        len(found) < SOURCE_DEPTH
    ):  # With no relatives and no name to match, there is still a ranking.
        padding = indexes.commonest[is_outsider(indexes.commonest)]
        found = first_of_each(np.append(found, padding))[:SOURCE_DEPTH]

    of_senses = first_of_each(np.concatenate([inside[:0], *_of_senses(indexes, reading)]))
    of_senses = of_senses[is_admissible(of_senses)]
    branches = first_of_each(np.append(of_senses[is_outsider(of_senses)][:SOURCE_DEPTH], found))
    branches = branches[vocabulary.descendants.degrees(branches) <= MAX_BRANCH]
    owners, slots = vocabulary.descendants.slots(branches)
    below = vocabulary.descendants.targets[slots]
    crowding = vocabulary.descendants.degrees(branches)[owners] ** 0.5
    cost = (owners + RANK_OFFSET) * crowding * (1 + vocabulary.descendant_levels[slots])
    keep = is_outsider(below) & ~np.isin(below, np.append(found, of_senses))
    below = first_of_each(below[keep][np.argsort(cost[keep], kind="stable")])[:MAX_BELOW_FOUND]

    rows = joined([inside, of_senses, found, below, *_answered(indexes, reading, answers)])
    retrieval = np.append(scores, 0)[positions_in(voted, rows)] / len(rankings)
    return connect(vocabulary, reading, rows, retrieval, answers.accepted)


def upper_part(indexes: SiteIndexes, rows: Rows, most: int | None = None) -> Rows:
    """As many of the rows as can be scored: those with most descendants, so that none is cut off
    from its ancestors, and of leaves those in use."""
    most = most or MAX_INSIDE
    if len(rows) <= most:
        return rows
    sizes = indexes.vocabulary.descendants.degrees(rows)
    priority = (2 * sizes + (indexes.usage[rows] > 0)) * len(rows) - np.arange(len(rows))
    return rows[np.argpartition(-priority, most)[:most]]


def _of_senses(indexes: SiteIndexes, reading: Reading) -> Iterator[Rows]:
    """The top concepts of what the words may mean. A sense that was meant gives all of them."""
    for sense in reading.meant:
        if sense.precision > 0.5:
            yield sense.tops
    for wanted in reading.wanted:
        yield from (sense.tops for sense in wanted.senses)
    for sense in reading.senses:
        if sense.precision >= LEAST_PRECISION:
            yield upper_part(indexes, sense.tops, int(MAX_OF_SENSE * sense.precision**2))
        if sense.f1 >= LEAST_PRECISION and len(sense.doubtful):
            doubtful = upper_part(indexes, sense.doubtful, MAX_OF_SENSE)
            most = int(MAX_OF_SENSE * sense.f1**2 / 4)
            yield upper_part(indexes, indexes.vocabulary.tops(np.sort(doubtful)), most)


def _answered(indexes: SiteIndexes, reading: Reading, answers: Answers) -> Iterator[Rows]:
    """What a person has looked at, and the relatives and the like of what they added."""
    vocabulary = indexes.vocabulary
    added = answers.accepted[~among(reading.subtree, answers.accepted)]
    relatives = np.append(vocabulary.descendants.union(added), vocabulary.parents.union(added))
    if meaning := indexes.names.meaning:
        vectors = meaning.vectors(vocabulary.tops(added)[:MAX_FOLLOWED])
        for vector in vectors[~np.isnan(vectors[:, 0])]:
            relatives = np.append(relatives, meaning.nearest(vector, reading.domains, ALIKE))
    for rows in (answers.accepted, answers.rejected, relatives[vocabulary.is_current(relatives)]):
        yield upper_part(indexes, rows)


def _searches(indexes: SiteIndexes, reading: Reading, inside: Rows) -> Iterator[Rows]:
    """Each source's concepts, best first."""
    vocabulary, names, seeds = indexes.vocabulary, indexes.names, reading.leading_seeds
    phrases = reading.name, *reading.parts, *reading.seed_names
    for phrase in {phrase.terms: phrase for phrase in reversed(phrases)}.values():
        yield phrase.by_terms
        yield phrase.by_meaning

    yield _family(indexes, seeds)
    shared, votes = np.unique(vocabulary.parents.pairs(inside)[1], return_counts=True)
    yield shared[np.argsort(-votes / vocabulary.descendants.degrees(shared), kind="stable")]

    categories, votes = np.unique(names.categories.of_concept.pairs(inside)[1], return_counts=True)
    share = votes / names.categories.concepts.degrees(categories)
    best = categories[np.argsort(-share, kind="stable")[:SOURCE_DEPTH]]
    yield first_of_each(names.categories.concepts.pairs(best)[1])

    yield vocabulary.linked(seeds, LEADING_BACK.values())[1]
    values = np.unique(vocabulary.linked(seeds, DEFINING)[1])
    alike, votes = np.unique(vocabulary.linked(values, DEFINING.values())[1], return_counts=True)
    yield alike[np.argsort(-votes, kind="stable")][: int((votes > 1).sum())]

    yield indexes.pairs.neighbours(seeds, 4)


def _family(indexes: SiteIndexes, seeds: Rows) -> Rows:
    """Ever wider circles of relatives, until there are enough to rank."""
    vocabulary = indexes.vocabulary
    above = vocabulary.ancestors.union(seeds)
    above = above[np.argsort(vocabulary.descendants.degrees(above), kind="stable")]
    circles = [vocabulary.parents.union(seeds)]
    for row in above[~np.isin(above, seeds)][:8]:
        circles += [vocabulary.children.of(row)[:SOURCE_DEPTH], np.array([row])]
    circles += [vocabulary.descendants.of(row)[: 2 * SOURCE_DEPTH] for row in above[:12]]
    return first_of_each(np.concatenate(circles))
