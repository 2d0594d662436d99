"""What a user could do instead: rankings of the concepts outside the seeds' subtree."""

from collections.abc import Callable

import numpy as np

from conceptset.arrays import Rows, among
from conceptset.evaluation.metrics import RANKING_DEPTH
from conceptset.model.brief import Brief
from conceptset.model.evidence import Evidence


def baselines(evidence: Evidence) -> dict[str, Callable[[Brief], Rows]]:
    """Each searches for the set's name. As a set, each gives the seeds and their descendants."""
    names, vocabulary = evidence.names, evidence.vocabulary

    def outside(brief: Brief, rows: Rows) -> Rows:
        in_domain = np.isin(vocabulary.domains.codes[rows], brief.domains)
        return rows[in_domain & ~among(brief.subtree, rows)][:RANKING_DEPTH]

    def by_words(brief: Brief) -> Rows:
        rows, scores = names.words.search(brief.phrase_words[0])
        return outside(brief, rows[np.argsort(-scores, kind="stable")])

    def by_meaning(brief: Brief) -> Rows:
        assert names.meaning is not None
        assert brief.phrase_vectors is not None
        count = RANKING_DEPTH + len(brief.subtree)
        return outside(brief, names.meaning.nearest(brief.phrase_vectors[0], brief.domains, count))

    def nothing(brief: Brief) -> Rows:
        return np.empty(0, int)

    methods: dict[str, Callable[[Brief], Rows]] = {"descendants": nothing, "name search": by_words}
    return methods | {"embedding search": by_meaning} if names.meaning else methods
