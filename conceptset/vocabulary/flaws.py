"""Faults of a site's vocabulary that a refresh works around, and what to tell the site of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse

from conceptset.arrays import Flags, Ints, Links, Rows
from conceptset.vocabulary.concepts import Vocabulary

_NAMED_IDS = 6


class Loops:
    """Groups of concepts that all lie above one another, each put in its likeliest order."""

    def __init__(self, ancestors: Links, levels: Ints) -> None:
        size, targets = len(ancestors.starts) - 1, ancestors.targets
        links = np.broadcast_to(1.0, len(targets)), targets, ancestors.starts.astype(targets.dtype)
        graph = sparse.csr_array(links, (size, size))
        self._groups = sparse.csgraph.connected_components(graph, connection="strong")[1]
        is_looped = np.bincount(self._groups)[self._groups] > 1
        self.rows: Rows = np.flatnonzero(is_looped)

        # A wrong row adds just one descendant, so the broader concept still has no fewer.
        breadth = np.bincount(targets[is_looped[targets]], minlength=size)[self.rows]
        owners, slots = ancestors.slots(self.rows)
        depth = np.bincount(owners, levels[slots], len(self.rows))
        self._places = np.zeros(size, np.int32)
        self._places[self.rows[np.lexsort((depth, -breadth))]] = np.arange(len(self.rows))

    def lead_up(self, children: Rows, parents: Rows) -> Flags:
        """Which links neither stay in place nor lead down again within a loop."""
        is_higher = self._places[parents] < self._places[children]
        return is_higher | (self._groups[children] != self._groups[parents])


def warnings_about(vocabulary: Vocabulary) -> Iterator[str]:
    if len(vocabulary.nameless):
        yield of_nameless(Counter(vocabulary.vocabularies.of(vocabulary.nameless)))
    if len(vocabulary.looped):
        yield of_loops(vocabulary.ids[vocabulary.looped].tolist())


def of_nameless(by_vocabulary: Mapping[str, int]) -> str:
    counts = ", ".join(f"{count:,} of {name}" for name, count in sorted(by_vocabulary.items()))
    remedy = "Load the vocabulary again."
    if "CPT4" in by_vocabulary:
        remedy = (
            "Athena leaves CPT4's names out: run cpt.sh or cpt.bat from its download, with a UMLS "
            "key, and load CONCEPT again."
        )
    return f"Some concepts have no name ({counts}), so a synonym or the code stands in. {remedy}"


def of_loops(concept_ids: Sequence[int]) -> str:
    named = ", ".join(map(str, concept_ids[:_NAMED_IDS]))
    if len(concept_ids) > _NAMED_IDS:
        named += f" and {len(concept_ids) - _NAMED_IDS:,} more"
    return (
        f"The hierarchy loops: concepts {named} lie above their own ancestors. Sets resolve as in "
        "ATLAS, and so may take in too much. Correct their rows in CONCEPT_ANCESTOR."
    )
