"""Looks up what phrases may mean, in the catalogue, the vocabulary and the library."""

from collections.abc import Iterator, Sequence

import numpy as np

from conceptset.arrays import ABSENT, NO_ROWS, Flags, Ints, Rows, first_of_each
from conceptset.reading.reading import Phrase, Sense, Source
from conceptset.reading.sources import Sources
from conceptset.search.named_sets import NamedSets
from conceptset.search.names import SOURCE_NAME
from conceptset.search.tokens import Terms, terms_of

#: How many senses each way of looking gives, for the whole name and for one of its parts.
ENTRIES, CONCEPTS, LIBRARY_SETS = (10, 3), (6, 3), (4, 1)
#: Of the sets that have a seed, so many of the smallest are senses whatever they are called.
HOLDING_SEEDS = 6
MAX_EXACT = 6


def find_senses(
    sources: Sources, phrases: Sequence[Phrase], seeds: Rows, domains: Ints, visible: Flags
) -> list[Sense]:
    """The first phrase is the whole name. `visible` marks the library sets that may be read."""
    catalogue, library = sources.catalogue.sets, sources.library.sets
    above = sources.vocabulary.ancestors.union(seeds) if len(seeds) else NO_ROWS

    def sets_for(sets: NamedSets, counts: tuple[int, int], allowed: Flags) -> list[int]:
        allowed = allowed & np.isin(sets.domains, domains)
        if not allowed.any():
            return []
        holding = sets.topped_by(above)
        holding = holding[allowed[holding]]
        found = [holding[np.argsort(sets.members.degrees(holding), kind="stable")[:HOLDING_SEEDS]]]
        for number, phrase in enumerate(phrases):
            count = counts[number > 0]
            found += [
                each[allowed[each]][:count] for each in _closest_sets(sets, phrase, 6 * count)
            ]
        return first_of_each(np.concatenate(found)).tolist()

    rows = [seeds]
    for number, phrase in enumerate(phrases):
        count = CONCEPTS[number > 0]
        rows += [
            exact_concepts(sources, phrase, domains),
            phrase.by_terms[:count],
            phrase.by_meaning[:count],
        ]
    return [
        *(
            set_sense(sources, "catalogue", n)
            for n in sets_for(catalogue, ENTRIES, np.ones(len(catalogue), bool))
        ),
        *(concept_sense(sources, row) for row in _one_of_each_test(sources, np.concatenate(rows))),
        *(set_sense(sources, "library", n) for n in sets_for(library, LIBRARY_SETS, visible)),
    ]


def exact_senses(sources: Sources, phrase: Phrase, domains: Ints) -> list[Sense]:
    """The entries and concepts that are called just so."""
    sets = sources.catalogue.sets
    entries = first_of_each(np.concatenate([sets.terms.called(each) for each in phrase.wordings]))
    entries = entries[np.isin(sets.domains[entries], domains)]
    return [
        *(set_sense(sources, "catalogue", n) for n in entries.tolist()),
        *(concept_sense(sources, row) for row in exact_concepts(sources, phrase, domains).tolist()),
    ]


def exact_concepts(sources: Sources, phrase: Phrase, domains: Ints) -> Rows:
    """By name or synonym, the largest branch first."""
    vocabulary, index, found = sources.vocabulary, sources.names.terms, []
    for terms in phrase.wordings:
        labels = index.holding(terms)
        labels = labels[index.label_terms.degrees(labels) == len(terms)]
        found.append(index.label_owners[labels[sources.names.label_kinds[labels] != SOURCE_NAME]])
    rows = first_of_each(np.concatenate(found))
    rows = rows[np.isin(vocabulary.domains.codes[rows], domains)]
    return rows[np.argsort(-vocabulary.descendants.degrees(rows), kind="stable")[:MAX_EXACT]]


def set_sense(sources: Sources, source: Source, position: int) -> Sense:
    catalogue, is_entry = sources.catalogue, source == "catalogue"
    sets = catalogue.sets if is_entry else sources.library.sets
    return Sense(
        sources.vocabulary,
        source,
        position,
        name=sets.name(position),
        domain=int(sets.domains[position]),
        labels=sets.terms.terms_of_labels(position),
        members=sets.members.of(position),
        stored_tops=sets.tops.of(position),
        doubtful=catalogue.doubtful.of(position) if is_entry else NO_ROWS,
        is_model_labelled=is_entry and catalogue.is_model_labelled(position),
    )


def concept_sense(sources: Sources, row: int) -> Sense:
    """A concept stands for its branch, and a test for all that measure the same in one specimen."""
    vocabulary, names = sources.vocabulary, sources.names
    name = vocabulary.concepts["concept_name"][row].as_py()
    members, labels = vocabulary.descendants.of(row), names.terms.terms_of_labels(row)
    kinds = names.label_kinds[names.terms.labels.of(row)]
    # A source code's name may be far narrower or broader than its concept.
    own: list[Terms] = [
        each for each, kind in zip(labels, kinds, strict=True) if kind != SOURCE_NAME
    ]
    if (group := int(names.lab_tests.group_of[row])) != ABSENT:
        name, members = (
            names.lab_tests.name(group),
            vocabulary.subtree(names.lab_tests.tests.of(group)),
        )
        own += terms_of(name)
    domain = int(vocabulary.domains.codes[row])
    return Sense(vocabulary, "vocabulary", row, name, domain, own or [frozenset()], members)


def _closest_sets(sets: NamedSets, phrase: Phrase, count: int) -> Iterator[Ints]:
    for terms in (*phrase.wordings, *phrase.looser):
        yield sets.terms.called(terms)
    yield sets.terms.search(sets.terms.ids(phrase.terms), count)
    if phrase.vector is not None:
        yield sets.nearest(phrase.vector, count)


def _one_of_each_test(sources: Sources, rows: Rows) -> list[int]:
    groups = sources.names.lab_tests.group_of[rows]
    keys = np.where(groups == ABSENT, rows, -1 - groups)
    return rows[np.sort(np.unique(keys, return_index=True)[1])].tolist()
