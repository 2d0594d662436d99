"""What the catalogue's names show of the language: which terms matter, and which are alike."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations
from math import log1p

from conceptset.search.tokens import Terms

#: A term starts out as if it had told two entries apart so often.
NECESSITY_PRIOR = 2
LEAST_NECESSITY = 0.15
#: Where more terms than this can fill one gap in a name, they are neither alike nor opposites.
MAX_SWAPS = 12

#: For each entry, the terms of each of its names.
Labels = Sequence[Sequence[Terms]]


def term_weights(labels: Labels) -> dict[str, float]:
    """IDF, discounted for a term that names can do without, such as "disease" or "agents"."""
    called = _entries_called(labels)
    idle, telling = Counter[str](), Counter[str]()
    for terms, entries in called.items():
        for term in terms:
            if shorter := called.get(terms - {term}):
                (idle if shorter & entries else telling)[term] += 1
    uses = Counter(term for names in labels for term in frozenset().union(*names))
    return {
        term: log1p(len(labels) / count)
        * max(1 - idle[term] / (idle[term] + telling[term] + NECESSITY_PRIOR), LEAST_NECESSITY)
        for term, count in uses.items()
    }


def term_swaps(labels: Labels) -> dict[str, dict[str, float]]:
    """For two terms by which alone some names differ: up to 1 if those name one entry, as with
    "surgery" and "procedure", and down to -1 if they name two, as with "high" and "low"."""
    gaps = defaultdict(list)
    for terms, entries in _entries_called(labels).items():
        for term in terms if len(terms) > 1 else ():
            gaps[terms - {term}].append((term, entries))
    same, different = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for fillers in gaps.values():
        for (one, own), (other, others) in permutations(fillers, 2):
            if own & others:
                same[one, other] += 1
            elif len(fillers) <= MAX_SWAPS:
                different[one, other] += 1
    swaps: dict[str, dict[str, float]] = defaultdict(dict)
    for pair in same.keys() | {pair for pair, count in different.items() if count > 2}:
        lead = (same[pair] - different[pair]) / (same[pair] + different[pair] + 1)
        swaps[pair[0]][pair[1]] = round(lead, 2)
    return swaps


def _entries_called(labels: Labels) -> dict[Terms, set[int]]:
    called = defaultdict(set)
    for number, names in enumerate(labels):
        for terms in names:
            called[terms].add(number)
    return called
