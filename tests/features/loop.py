"""The 21 features as a plain loop over pairs: the tests' oracle and the benchmark's baseline."""

import math
from functools import cache

import networkx as nx
import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, Jaro, JaroWinkler, Levenshtein

from conceptset.counts import WINDOWS

NAN = math.nan
VISIT, DAYS_60, DAYS_180, DAYS_360, _, LIFETIME = range(len(WINDOWS))


class PlainLoop:
    """Whatever depends on one concept alone is cached, so a second pass does only the pairs' work.

    The vectors are learned, and so are taken from `embedding` rather than learned again.
    """

    def __init__(self, vocabulary, counts, embedding):
        self.vocabulary, self.counts, self.embedding = vocabulary, counts, embedding
        self.graph = nx.DiGraph()
        self.ic, self.depth = {}, {}
        self.concept = cache(self.concept)

    def compute(self, left_rows, right_rows):
        pairs = zip(left_rows.tolist(), right_rows.tolist(), strict=True)
        return np.array([self.pair(a, b) for a, b in pairs], np.float32)

    def pair(self, a, b):
        name_a, recorded_a, persons_a, partners_a, vectors_a, above_a, total_a = self.concept(a)
        name_b, recorded_b, persons_b, _, vectors_b, above_b, total_b = self.concept(b)

        lexical = (NAN,) * 5
        if name_a and name_b:
            lexical = (
                Levenshtein.distance(name_a, name_b),
                Indel.normalized_similarity(name_a, name_b),
                Jaro.similarity(name_a, name_b),
                JaroWinkler.similarity(name_a, name_b),
                fuzz.partial_ratio(name_a, name_b) / 100,
            )

        dice = (NAN,) * 5
        if recorded_a == recorded_b and persons_a:
            dice = (1,) * 5
        elif together := partners_a.get(recorded_b):
            dice = [2 * shared / (persons_a + persons_b) or NAN for shared in together]

        cosines = np.vecdot(vectors_a, vectors_b).tolist()

        semantic = (0, NAN, NAN, NAN, NAN, NAN, NAN, 0)
        if common := above_a & above_b:
            contents = [self.ic[ancestor] for ancestor in common]
            mica, shared = max(contents), sum(contents)
            both = self.ic[a] + self.ic[b]
            lin = 2 * mica / both if both else NAN
            semantic = (
                a in above_b or b in above_a,
                mica,
                2 * max(map(self.depth.get, common)) / (self.depth[a] + self.depth[b]),
                lin,
                1 / (1 + both - 2 * mica),
                lin * (1 - math.exp(-mica)),
                lin * (1 - 1 / (1 + mica)),
                shared / (total_a + total_b - shared) if both else NAN,
            )
        return (*lexical, *dice, *cosines, *semantic)

    def concept(self, row):
        self.add_to_graph(row)
        above = frozenset([row, *self.graph.predecessors(row)])
        persons, recorded = self.counts.paired_persons, row
        if not persons[row]:
            below = self.vocabulary.descendants.of(row)
            recorded = int(below[np.argmax(persons[below])])
        partners = self.counts.partners
        together = self.counts.pair_persons[
            partners.starts[recorded] : partners.starts[recorded + 1]
        ]
        windows = together[:, [VISIT, DAYS_60, DAYS_180, DAYS_360, LIFETIME]].tolist()
        return (
            self.vocabulary.names([row])[0].lower()[:255],
            recorded,
            int(persons[recorded]),
            dict(zip(partners.of(recorded).tolist(), windows, strict=True)),
            self.embedding.vectors(row),
            above,
            sum(self.ic[ancestor] for ancestor in above),
        )

    def add_to_graph(self, row):
        if row in self.graph:
            return
        ancestors = [above for above in self.vocabulary.ancestors.of(row).tolist() if above != row]
        self.graph.add_node(row)
        for ancestor in ancestors:
            self.add_to_graph(ancestor)
            self.graph.add_edge(ancestor, row)
        self.ic[row] = -math.log(len(self.vocabulary.descendants.of(row)) / len(self.vocabulary))
        self.depth[row] = 1 + max((self.depth[ancestor] for ancestor in ancestors), default=0)
