"""Suggests new classes: groups of similar variables that no class took."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from conceptset.variables.task import NO_CLASS, Variable
from conceptset.variables.text import content_words
from conceptset.variables.vectors import Encode, Vectorizer

#: Clustering compares all pairs, so more wordings than this are sampled.
MAX_WORDINGS = 3000
MIN_WORDINGS, MAX_SUGGESTED, EXAMPLES = 3, 50, 5
#: The least mean cosine between two groups that are merged.
MIN_LIKENESS = 0.22


@dataclass(frozen=True)
class NewClass:
    name: str
    variable_ids: list[str]
    examples: list[str]


def suggest_classes(
    variables: Sequence[Variable], labels: Sequence[str], encode: Encode | None
) -> list[NewClass]:
    """Largest first, each named by the words that set it apart."""
    from sklearn.cluster import AgglomerativeClustering

    by_wording: dict[str, list[Variable]] = {}
    for variable, label in zip(variables, labels, strict=True):
        if label == NO_CLASS:
            by_wording.setdefault(variable.wording, []).append(variable)
    firsts = [repeats[0] for repeats in by_wording.values()]
    if len(firsts) < MIN_WORDINGS:
        return []
    drawn = np.sort(np.random.default_rng(0).permutation(len(firsts))[:MAX_WORDINGS])
    firsts = [firsts[row] for row in drawn]
    # Without ids, which would make neighbours of variables that are merely left over together.
    vectors = Vectorizer(encode).fit([replace(first, id="") for first in firsts])
    clustering = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=1 - MIN_LIKENESS
    )
    groups = clustering.fit_predict(1 - vectors.cosines(vectors))
    everywhere = _term_counts(firsts)
    suggested = []
    for group, size in Counter(groups).most_common(MAX_SUGGESTED):
        if size >= MIN_WORDINGS:
            members = [firsts[row] for row in np.flatnonzero(groups == group)]
            ids = [variable.id for first in members for variable in by_wording[first.wording]]
            examples = [member.text for member in members[:EXAMPLES]]
            suggested.append(NewClass(_name(members, everywhere), ids, examples))
    return suggested


def _name(members: list[Variable], everywhere: Counter[str]) -> str:
    inside = _term_counts(members)

    def merit(term: str) -> tuple[float, int]:
        return inside[term] ** 2 / (everywhere[term] + len(members)), len(term)

    return max(inside, key=merit, default=members[0].text).capitalize()


def _term_counts(variables: list[Variable]) -> Counter[str]:
    """How many of the variables use each run of up to three words."""
    counts: Counter[str] = Counter()
    for found in (content_words(variable.text) for variable in variables):
        runs = (
            found[start : start + length] for start in range(len(found)) for length in (1, 2, 3)
        )
        counts.update(dict.fromkeys(map(" ".join, runs), 1))
    return counts
