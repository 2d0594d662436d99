"""Suggests new classes: groups of similar variables that no class took."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from conceptset.variables.task import NO_CLASS, Variable
from conceptset.variables.text import phrases, stop_words
from conceptset.variables.vectors import Encode, Vectorizer

#: Clustering compares all pairs, so more wordings than this are sampled.
MAX_WORDINGS = 3000
MIN_WORDINGS, MAX_SUGGESTED, EXAMPLES = 3, 50, 5
#: The least mean cosine between two groups that are merged.
MIN_LIKENESS = 0.22
MAX_NAME_WORDS, MAX_NAME_LENGTH, MAX_ACRONYM = 4, 60, 4
#: Words of any questionnaire or laboratory form, which name no subject.
FORM_WORDS = frozenset(
    "use used uses using take takes taken taking took had did does ever currently current "  # noqa: SIM905
    "past last time times day days week weeks month months year years exam visit form baseline "
    "number total value level result type specify report reported question code yes told "
    "said following best old new data numerical imputed derived calculated max maximum mean "
    "mmol umol nmol pmol meq mmhg unit units".split()
)


@dataclass(frozen=True)
class NewClass:
    name: str
    variable_ids: list[str]
    #: The positions of those variables.
    rows: list[int]
    #: The first few of their distinct `wordings`, and all of them.
    examples: list[str]
    wordings: list[str]


def suggest_classes(
    variables: Sequence[Variable],
    labels: Sequence[str],
    encode: Encode | None,
    answered: Collection[int] = (),
) -> list[NewClass]:
    """Largest first, each named by the words that set it apart."""
    from sklearn.cluster import AgglomerativeClustering

    by_wording: dict[str, list[int]] = {}
    for row, label in enumerate(labels):
        if label == NO_CLASS and row not in answered:
            by_wording.setdefault(variables[row].wording, []).append(row)
    firsts = [variables[repeats[0]] for repeats in by_wording.values()]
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
    suggested: list[NewClass] = []
    for group, size in Counter(groups).most_common(MAX_SUGGESTED):
        if size >= MIN_WORDINGS:
            members = [firsts[row] for row in np.flatnonzero(groups == group)]
            rows = [row for first in members for row in by_wording[first.wording]]
            ids = [variables[row].id for row in rows]
            taken = {new.name.lower() for new in suggested}
            name, texts = _name(members, everywhere, taken), [member.text for member in members]
            suggested.append(NewClass(name, ids, rows, texts[:EXAMPLES], texts))
    return sorted(suggested, key=lambda new: -len(new.rows))


def _name(members: list[Variable], everywhere: Counter[str], taken: set[str]) -> str:
    """The phrase that most of them, and few others, use. Failing that, the shortest description."""
    inside = _term_counts(members)

    def merit(term: str) -> tuple[float, int]:
        subjects = sum(map(_is_subject, term.split()))
        return inside[term] ** 2 / (everywhere[term] + len(members)) * subjects**0.5, len(term)

    least = max(2, len(members) / 3)
    shared = [term for term, uses in inside.items() if uses >= least and term not in taken]
    if not shared:
        return min((member.text for member in members), key=len)[:MAX_NAME_LENGTH].strip()
    # A short word that is in capitals wherever there are small letters is an acronym.
    written = {w for m in members if not m.text.isupper() for w in re.findall(r"\w+", m.text)}
    acronyms = {w.lower(): w for w in written if w.isupper() and len(w) <= MAX_ACRONYM}
    spelt = {w.lower() for w in written if not w.isupper()}
    words = max(shared, key=merit).split()
    name = " ".join(word if word in spelt else acronyms.get(word, word) for word in words)
    return name[0].upper() + name[1:]


def _term_counts(variables: list[Variable]) -> Counter[str]:
    """How many of the variables use each term."""
    return Counter(term for variable in variables for term in dict.fromkeys(_terms(variable.text)))


def _terms(text: str) -> Iterator[str]:
    """Runs of words within a phrase that begin and end with a subject: "cups of coffee"."""
    for found in map(str.split, phrases(text)):
        subjects = [place for place, word in enumerate(found) if _is_subject(word)]
        for first, last in combinations_with_replacement(subjects, 2):
            run = found[first : last + 1]
            if len(run) <= MAX_NAME_WORDS and all(map(str.isalpha, run)):
                yield " ".join(run)


def _is_subject(word: str) -> bool:
    return len(word) > 2 and word.isalpha() and word not in stop_words() and word not in FORM_WORDS
