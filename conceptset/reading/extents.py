"""Which concepts a phrase speaks of: by the catalogue, by its terms and by its meaning."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from conceptset.arrays import (
    NO_ROWS,
    Flags,
    Ints,
    Rows,
    among,
    joined,
)
from conceptset.catalogue.code_systems import CODE_SYSTEMS
from conceptset.reading.lineages import WithAncestors, holders
from conceptset.reading.reading import Extent, Phrase, Posting, Sense
from conceptset.reading.senses import exact_senses
from conceptset.reading.sources import Sources
from conceptset.reading.title import UNSPECIFIED, is_catch_all, is_list
from conceptset.search.tokens import NOT, Terms, lexicon, terms_of, words_of

#: Words that only tie a phrase to its sentence: "pregnancy-related", "in pregnant women".
_IDLE = (
    "related associated induced caused women patients people cases forms kinds disease condition"
)
#: A name means a phrase from this cosine, if it is also so much closer to it than the seeds are.
PARAPHRASE, LEAST_LEAD = 0.84, 0.08
SUBTREE_SAMPLE = 5_000
#: Two terms are opposites if they tell siblings apart this share as often as the likeliest pair.
OPPOSITE_SHARE, LEAST_CONTRASTS = 0.3, 3
#: They are also if they nearly always tell the catalogue's entries apart.
OPPOSED = -0.95


class Context:
    """A phrase is read as said of the set: "viral", of pneumonia, is viral pneumonia."""

    def __init__(
        self,
        sources: Sources,
        names: Sequence[Phrase],
        seeds: Rows,
        subtree: Rows,
        domains: Ints,
        has_seeds: bool,
    ) -> None:
        """`names` are the set's name, its parts and its leading seeds' names."""
        self.sources, self.names, self.seeds, self.domains = sources, names, seeds, domains
        self.subtree = subtree
        #: What is true of more seeds than this is true of the set. Those of a name are its kinds.
        self._quorum = len(seeds) * (0.5 if has_seeds else 0.95)
        self._senses: dict[Phrase, tuple[list[Sense], list[Sense]]] = {}

    def in_subtree(self, extent: Extent) -> Flags:
        """For a sample of the subtree, always the same one."""
        return self._subtree_lineages.within(extent)

    @cached_property
    def _subtree_lineages(self) -> "WithAncestors":
        return WithAncestors(self.sources, self.subtree[:: len(self.subtree) // SUBTREE_SAMPLE + 1])

    @cached_property
    def over_seeds(self) -> Rows:
        """What most seeds lie under. What is true of those cannot be what is to be left out."""
        above, votes = np.unique(
            self.sources.vocabulary.ancestors.pairs(self.seeds)[1], return_counts=True
        )
        return above[votes > self._quorum]

    @cached_property
    def _true_of_seeds(self) -> Terms:
        names = self.sources.names
        terms = names.terms.name_terms(self.over_seeds[~names.is_list[self.over_seeds]])[1]
        own = frozenset(map(names.terms.terms.__getitem__, terms.tolist()))
        return own | telling(own)

    def senses(self, phrase: Phrase) -> tuple[list[Sense], list[Sense]]:
        """Those that are called just so with words of the set's name, and those without."""
        if phrase not in self._senses:
            self._senses[phrase] = self._find_senses(phrase)
        return self._senses[phrase]

    def _find_senses(self, phrase: Phrase) -> tuple[list[Sense], list[Sense]]:
        own, swaps = telling(phrase.terms), self.sources.catalogue.swaps
        wordings = []
        for name in self.names:
            asserted = frozenset(term for term in name.terms if term[0] != NOT)
            # "Chronic", of acute pancreatitis, is chronic pancreatitis.
            kept = {
                term
                for term in asserted
                if min(swaps.get(term, {}).get(each, 0) for each in own) > OPPOSED
            }
            if not own & telling(asserted):
                wordings += [phrase.terms | asserted, own | asserted, own | kept]
        alone = [*phrase.wordings, *([own] if len(own) > 1 else [])]
        joint = [each for each in wordings if each != own]
        # "TIA", of stroke, is not "Stroke or TIA", nor another name of stroke itself.
        kinds = [
            each
            for each in self._called(phrase, joint)
            if each.source == "vocabulary"
            or not (is_list(each.name) or set(each.labels) & set(self.names[0].wordings))
        ]
        return kinds, self._called(phrase, alone)

    def _called(self, phrase: Phrase, wordings: list[Terms]) -> list[Sense]:
        """A concept of the name knows better than an entry, which goes by codes."""
        if not wordings:
            return []
        found = exact_senses(
            self.sources, replace(phrase, wordings=tuple(dict.fromkeys(wordings))), self.domains
        )
        # "Aplastic and other anemias" has the terms of aplastic anemia, and holds far more.
        found = [each for each in found if " and other " not in each.name] or found
        vocabulary = self.sources.vocabulary
        concepts = [each for each in found if each.source == "vocabulary"]
        is_coded = vocabulary.vocabularies.among(
            np.array([each.position for each in concepts], int), CODE_SYSTEMS
        )
        entries = [
            each for each in found if each.source == "catalogue" and not each.name.endswith(")")
        ]
        # An abbreviation may be several things, so of several only one with these words will do.
        if len(entries) > 1:
            own = [each for each in entries if any(words <= each.labels[0] for words in wordings)]
            entries = sorted(own, key=lambda each: len(each.labels[0]))[:1]
        found = concepts if concepts and not is_coded.all() else [*entries, *concepts]
        for sense in found:
            sense.phrase, sense.label = phrase, phrase.terms
        return found

    def extent(self, phrase: Phrase) -> Extent:
        """Empty where the phrase is true of the seeds: "other arthritis" spares osteoarthritis."""
        if UNSPECIFIED.search(phrase.text):
            return self._unspecified(phrase)
        if not phrase.terms or self.is_said_by_name(phrase):
            return Extent()
        joint, alone = self.senses(phrase)
        terms = telling(phrase.terms)
        alone = [
            each for each in alone if each.source == "vocabulary" or not self.holds_seeds(each)
        ]
        found = replace(self.of_terms(terms), rows=joined(each.members for each in alone))
        if self._seed_lineages.within(found).sum() > self._quorum:
            return Extent()
        subtypes = [each.members for each in joint if not self.holds_seeds(each)]
        if len(found.rows) and 2 * among(self.subtree, found.rows).sum() < len(found.rows):
            # A neighbouring disease. A kind of ours that is under it too stays, unless it says so.
            index = self.sources.names.terms
            labels = index.holding(terms)
            outside = joined([found.rows, index.label_owners[labels[index.is_name(labels)]]])
            outside = outside[~among(self.subtree, outside)]
            return replace(self.of_terms(terms, self.subtree), rows=joined([outside, *subtypes]))
        found = replace(found, rows=joined([found.rows, *subtypes]))
        # The encoder hears neither a denial nor a letter, and takes a sibling for a paraphrase.
        is_faint = any(term[0] == NOT or len(term) == 1 for term in terms)
        if is_faint or joint or alone or self.in_subtree(found).any() or phrase.vector is None:
            return found
        meaning = self.sources.names.meaning
        assert meaning is not None
        closest = np.nan_to_num(meaning.vectors(self.over_seeds) @ phrase.vector).max(initial=0)
        return replace(
            found, vector=phrase.vector, least_cosine=max(PARAPHRASE, closest + LEAST_LEAD)
        )

    def _unspecified(self, phrase: Phrase) -> Extent:
        """ "Unspecified eye" is what has just these words in its name, and not all of the eye."""
        words = [
            word for word in words_of(UNSPECIFIED.sub("", phrase.text)) if word not in _IDLE.split()
        ]
        rest = re.escape(" ".join(words)).replace("\\ ", " ")
        return Extent(pattern=rf"(?i)\bunspecified {rest}|{rest},? (unspecified|nos)\b")

    def is_said_by_name(self, phrase: Phrase) -> bool:
        """Whether the phrase is only the set's name again, some of its words, or its initials."""
        name, sets = self.names[0], self.sources.catalogue.sets
        if telling(phrase.terms) <= telling(name.terms):
            return True
        own, others = (joined(map(sets.terms.called, each.wordings)) for each in (name, phrase))
        return not all(is_catch_all(sets.name(each)) for each in np.intersect1d(own, others))

    def holds_seeds(self, sense: Sense) -> bool:
        return bool(among(sense.members, self.seeds).sum() > self._quorum)

    @cached_property
    def _seed_lineages(self) -> "WithAncestors":
        return WithAncestors(self.sources, self.seeds)

    def of_terms(self, terms: Terms, within: Rows | None = None) -> Extent:
        """Only concepts `within` can give a lineage a term that the seeds lack."""
        index, postings = self.sources.names.terms, []
        for term in sorted(terms):
            kin = [index.holding(frozenset([each])) for each in _kindred().get(term, [term])]
            labels = joined(kin) if len(kin) > 1 else kin[0]
            is_free = within is None or term in self._true_of_seeds
            postings.append(Posting(labels, None if is_free else within))
        ids = index.ids(terms)
        return Extent(
            terms=ids if len(ids) == len(terms) else NO_ROWS,
            postings=tuple(sorted(postings, key=lambda each: len(each.labels))),
        )

    def also_as_named(self, phrase: Phrase) -> list[Extent]:
        """An acute set that rules out what is chronic keeps what is acute on chronic."""
        swaps, found = self.sources.catalogue.swaps, []
        for term in sorted(self.names[0].terms):
            if any(swaps.get(term, {}).get(each, 0) <= OPPOSED for each in phrase.terms):
                [posting] = self.of_terms(frozenset([term])).postings
                found.append(Extent(holders(self.sources, posting)))
        return found

    def opposites(self, terms: Terms) -> list[Extent]:
        """For "acute", what is chronic; for "right", what is left."""
        names, found = self.sources.names, {NOT + term for term in terms}
        for swaps in (self.sources.catalogue.swaps.get(term, {}) for term in terms):
            found.update(other for other, likeness in swaps.items() if likeness <= OPPOSED)
        for term in names.terms.ids(terms).tolist():
            others, counts = names.contrasts.of(term)
            is_opposite = counts >= max(LEAST_CONTRASTS, OPPOSITE_SHARE * counts.max(initial=0))
            found.update(map(names.terms.terms.__getitem__, others[is_opposite].tolist()))
        return [
            self.of_terms(frozenset([term])) for term in sorted(found - terms - self._true_of_seeds)
        ]


def telling(terms: Terms) -> Terms:
    """Without idle words, and with one word for all its kin."""
    return frozenset(_kindred().get(term, [term])[0] for term in terms - _idle() or terms)


@cache
def _idle() -> Terms:
    return terms_of(_IDLE)[0]


@cache
def _kindred() -> dict[str, list[str]]:
    """Terms that differ in a name, but are one in a description, as "familial" and "inherited"."""
    groups = [[term for terms in terms_of(*line) for term in terms] for line in lexicon("kindred")]
    return {term: group for group in groups for term in group}
