"""Pair features over an invented vocabulary, with counts given by hand."""

import json

import numpy as np

from conceptset.arrays import Links, save_arrays
from conceptset.counts import WINDOWS, Counts
from conceptset.features.indexes import SiteIndexes
from conceptset.features.pairs import FEATURE_NAMES, PairFeatures, build_pair_evidence
from conceptset.search.names import NameIndex, build_name_index
from tests.vocabularies import invent


class Site:
    """`persons` is by concept id; `together` by two ids, one count or one for each window."""

    def __init__(self, folder, vocabulary, persons=None, together=None, seed=0):
        self.folder, self.vocabulary = folder / "pairs", vocabulary
        self.counts = write_counts(folder / "counts", vocabulary, persons or {}, together or {})
        build_pair_evidence(vocabulary, self.counts, self.folder, seed)
        self.pairs = PairFeatures(vocabulary, self.counts, self.folder)

    def indexes(self):
        """With an index of names, and no catalogue or library."""
        build_name_index(self.vocabulary, None, folder := self.folder.parent / "names")
        names, counts = NameIndex(self.vocabulary, folder), self.counts
        return SiteIndexes(self.vocabulary, names, None, None, counts.records, counts, self.pairs)

    def features(self, first_id, second_id):
        left, right = self.vocabulary.rows([first_id, second_id])[:, None]
        return dict(zip(FEATURE_NAMES, self.pairs.compute(left, right)[0].tolist(), strict=True))

    def neighbours(self, concept_id, k):
        rows = self.pairs.neighbours(self.vocabulary.rows([concept_id]), k)
        return set(self.vocabulary.ids[rows].tolist())


def invent_site(folder, concepts, is_a=(), **counts):
    return Site(folder, invent(folder / "vocabulary", concepts, is_a=is_a), **counts)


def write_counts(folder, vocabulary, persons, together):
    by_row = np.zeros(len(vocabulary), np.int32)
    by_row[vocabulary.rows(list(persons))] = list(persons.values())
    firsts, seconds = (vocabulary.rows([pair[side] for pair in together]) for side in (0, 1))
    windows = [np.broadcast_to(count, len(WINDOWS)) for count in together.values()]
    partners, order = Links.from_pairs(np.r_[firsts, seconds], np.r_[seconds, firsts], len(by_row))
    partners.save(folder, "partners")
    alike = ("records", "persons", "descendant_records", "descendant_persons", "paired_persons")
    pair_persons = np.array(windows * 2, np.int32).reshape(-1, len(WINDOWS))[order]
    save_arrays(folder, pair_persons=pair_persons, **dict.fromkeys(alike, by_row))
    summary = {"threshold": 11, "total_persons": int(by_row.sum()), "table_records": {}}
    (folder / "counts.json").write_text(json.dumps(summary))
    return Counts(folder)
