"""Negative control outcomes. CohortGenerator takes one concept for each, and no expression."""

from typing import NamedTuple

import numpy as np

from conceptset.arrays import Rows, among
from conceptset.formats.write.set_tables import SetTables
from conceptset.study.contents import StudySet
from conceptset.study.guesses import unmarked
from conceptset.vocabulary.relations import replacements

#: A set of several controls numbers them from so many times its own number.
_BLOCK = 100_000


class Control(NamedTuple):
    cohort_id: int
    cohort_name: str
    outcome_concept_id: int


def controls_of(study_set: StudySet, tables: SetTables) -> list[Control]:
    """A list that was given is a list of controls. A proposal is one for each seed, or its name."""
    vocabulary, work = tables.vocabulary, study_set.work
    if tables.provenance.origin == "proposed":
        rows = _leading(tables, work.seeds)[: max(len(work.seeds), 1)]
    else:
        listed = vocabulary.rows([item.concept_id for item in tables.items if not item.excluded])
        rows = _recordable(tables, listed[among(tables.members, listed)])
    ids = vocabulary.ids[rows].tolist()
    if len(ids) == 1:
        # The file has only an id, and the set's name may be far from that concept's.
        [name] = vocabulary.names(rows)
        named = tables.name + f": {name}" * (name.casefold() not in tables.name.casefold())
        return [Control(study_set.number, named, ids[0])]
    return [
        Control(study_set.number * _BLOCK + place, f"{tables.name}: {name}", concept_id)
        for place, (concept_id, name) in enumerate(zip(ids, vocabulary.names(rows), strict=True), 1)
    ]


def _recordable(tables: SetTables, rows: Rows) -> Rows:
    """A source code gives way to what it maps to."""
    vocabulary = tables.vocabulary
    found = (
        [row] if vocabulary.is_standard[row] else replacements(vocabulary, row).tolist()
        for row in rows.tolist()
    )
    return np.array(list(dict.fromkeys(row for each in found for row in each)), int)


def _leading(tables: SetTables, seeds: list[int | str]) -> Rows:
    """The concepts that were asked for, and then the tops of the branches, the largest first."""
    vocabulary = tables.vocabulary
    members = tables.members[vocabulary.is_standard[tables.members]]
    said = {str(each).strip().casefold() for each in seeds or [unmarked(tables.name)]}
    named = zip(vocabulary.ids[members].tolist(), vocabulary.names(members), strict=True)
    asked = members[np.array([bool({str(n), it.casefold()} & said) for n, it in named], bool)]
    tops = np.setdiff1d(vocabulary.tops(members), asked)
    owners, below = vocabulary.descendants.pairs(tops)
    owners, below = owners[among(members, below)], below[among(members, below)]
    records = tables.counts.records[below] if tables.counts else None
    sizes = [np.bincount(owners, weights, len(tops)) for weights in (None, records)]
    return np.concatenate([asked, tops[np.lexsort(sizes)[::-1]]])
