"""What a user could do instead: rankings of the concepts outside the seeds' subtree."""

from collections.abc import Callable

from conceptset.arrays import NO_ROWS, Rows, among
from conceptset.evaluation.metrics import RANKING_DEPTH
from conceptset.features.indexes import SiteIndexes
from conceptset.reading.reading import Reading


def baselines(indexes: SiteIndexes) -> dict[str, Callable[[Reading, Rows], Rows]]:
    """Each searches for the set's name. As a set, each gives the seeds and their descendants."""

    def outside(rows: Rows, subtree: Rows) -> Rows:
        return rows[~among(subtree, rows)][:RANKING_DEPTH]

    def by_terms(reading: Reading, subtree: Rows) -> Rows:
        rows = indexes.names.terms.search(reading.name.ids, 2 * RANKING_DEPTH + len(subtree))
        return outside(
            rows[among(reading.domains, indexes.vocabulary.domains.codes[rows])], subtree
        )

    def by_meaning(reading: Reading, subtree: Rows) -> Rows:
        meaning, vector = indexes.names.meaning, reading.name.vector
        assert meaning is not None
        assert vector is not None
        return outside(
            meaning.nearest(vector, reading.domains, RANKING_DEPTH + len(subtree)), subtree
        )

    methods: dict[str, Callable[[Reading, Rows], Rows]] = {
        "descendants": lambda *_: NO_ROWS,
        "name search": by_terms,
    }
    return methods | {"embedding search": by_meaning} if indexes.names.meaning else methods
