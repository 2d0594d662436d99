"""How well a label matches a phrase, by the weights of their terms."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from conceptset.catalogue.index import Catalogue
from conceptset.search.tokens import NOT, Terms

#: What is left of a match where one asserts what the other denies.
DENIED = 0.4


class Match(NamedTuple):
    f1: float
    #: The shares of the phrase, and of the label, that the other has.
    covered: float
    explained: float
    label: Terms
    wording: Terms


class Matcher:
    def __init__(self, catalogue: Catalogue) -> None:
        self._weight, self._swaps = catalogue.weight, catalogue.swaps
        self._total = cache(lambda terms: sum(map(self._weight, terms)))
        self._stand_ins = cache(self._find_stand_ins)

    def best(self, labels: Sequence[Terms], wordings: Sequence[Terms]) -> Match:
        best = Match(0.0, 0.0, 0.0, labels[0], wordings[0] if wordings else frozenset())
        for wording in filter(None, wordings):
            stand_ins, opposites = self._stand_ins(wording)
            for label in labels:
                if label == wording:
                    return Match(1.0, 1.0, 1.0, label, wording)
                covered = explained = sum(map(self._weight, wording & label))
                used = set(label)
                for other in sorted(label & stand_ins.keys()):
                    term, likeness = stand_ins[other]
                    if term not in used:
                        used.add(term)
                        covered += likeness * self._weight(term)
                        explained += likeness * self._weight(other)
                if covered:
                    asked, total = self._total(wording), self._total(label)
                    f1 = (covered + explained) / (asked + total)
                    # Rounded, because the order of a set's terms varies from process to process.
                    f1 = round(f1 if opposites.isdisjoint(label) else f1 * DENIED, 6)
                    if f1 > best.f1:
                        best = Match(f1, covered / asked, explained / total, label, wording)
        return best

    def _find_stand_ins(self, wording: Terms) -> tuple[dict[str, tuple[str, float]], Terms]:
        """Other terms that may stand for one of these, and those that deny one."""
        alike = sorted(
            (likeness, other, term)
            for term in wording
            for other, likeness in self._swaps.get(term, {}).items()
            if likeness > 0 and other not in wording
        )
        opposites = frozenset(term[1:] if term[0] == NOT else NOT + term for term in wording)
        return {other: (term, likeness) for likeness, other, term in alike}, opposites - wording
