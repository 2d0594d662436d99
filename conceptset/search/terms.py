"""An index of labels by their terms. A label's owner is a concept, or a named set."""

from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz import process
from rapidfuzz.distance import OSA

from conceptset.arrays import (
    NO_ROWS,
    Flags,
    Floats,
    Ints,
    Links,
    among,
    distinct,
    first_of_each,
    map_array,
    map_table,
    save_arrays,
    save_table,
)
from conceptset.processes import map_in_processes
from conceptset.search.tokens import Terms, spelled_terms

#: A search reads the labels of its rarest terms first, and no more than this many.
MAX_POSTINGS = 30_000
_BLOCK = 100_000
_MANY_LABELS = 500_000


class TermIndex:
    """A term's id is its place by use, commonest first. An owner's first label is its name."""

    def __init__(self, folder: Path) -> None:
        self.labels = Links.open(folder, "labels")
        self.label_terms = Links.open(folder, "label_terms")
        self.label_owners: Ints = map_array(folder, "label_owners")
        #: From a term to the labels of the searchable owners.
        self._postings = Links.open(folder, "postings")
        self.idf: Floats = map_array(folder, "idf")
        self._label_weights: Floats = map_array(folder, "label_weights")
        table = map_table(folder, "terms")
        self.spellings = table["spelling"]
        self.terms: list[str] = table["term"].to_pylist()
        self.id_of = {term: number for number, term in enumerate(self.terms)}

    def ids(self, terms: Iterable[str]) -> Ints:
        """Ascending. A term that no label has can match nothing, and is left out."""
        return np.array(sorted(self.id_of[term] for term in terms if term in self.id_of), int)

    def is_searchable(self, term: str) -> bool:
        return term in self.id_of and len(self._postings.of(self.id_of[term])) > 0

    def name_terms(self, owners: Ints) -> tuple[Ints, Ints]:
        """For every term of the owners' names: the owner's position, and the term."""
        named = np.flatnonzero(self.labels.degrees(owners))
        places, terms = self.label_terms.pairs(self.labels.starts[owners[named]])
        return named[places], terms

    def terms_of_labels(self, owner: int) -> list[Terms]:
        starts, terms = self.label_terms.starts, self.label_terms.targets
        bounds = starts[self.labels.starts[owner] : self.labels.starts[owner + 1] + 1].tolist()
        return [
            frozenset(map(self.terms.__getitem__, terms[begin:end].tolist()))
            for begin, end in zip(bounds, bounds[1:], strict=False)  # noqa: RUF007
        ]

    def search(self, terms: Ints, count: int, budget: int = MAX_POSTINGS) -> Ints:
        """The owners whose labels share most with the terms (Dice, weighted by IDF), best first."""
        total = self.idf[terms].sum()
        terms = terms[np.argsort(self._postings.degrees(terms), kind="stable")]
        sizes = self._postings.degrees(terms)
        terms = terms[(np.cumsum(sizes) <= budget) | (np.cumsum(sizes) == sizes)]
        places, hits = self._postings.pairs(terms)
        labels, slots = np.unique(hits, return_inverse=True)
        scores = np.bincount(slots, self.idf[terms][places]) / (total + self._label_weights[labels])
        if len(scores) > 4 * count:
            is_near = scores >= np.partition(scores, -4 * count)[-4 * count]
            labels, scores = labels[is_near], scores[is_near]
        best = labels[np.argsort(-scores, kind="stable")[: 4 * count]]
        return first_of_each(self.label_owners[best])[:count]

    def rarest_use(self, terms: Ints) -> int:
        """How many searchable labels have the rarest of the terms."""
        return int(self._postings.degrees(terms).min(initial=len(self.label_owners)))

    def holding(self, terms: Terms) -> Ints:
        """The searchable labels that have all the terms."""
        ids = self.ids(terms)
        if not 0 < len(ids) == len(terms):
            return NO_ROWS
        rarest, *others = sorted(map(self._postings.of, ids), key=len)
        for labels in others:
            rarest = rarest[among(labels, rarest)]
        return rarest

    def called(self, terms: Terms) -> Ints:
        """The searchable owners with a label of just these terms."""
        labels = self.holding(terms)
        return distinct(self.label_owners[labels[self.label_terms.degrees(labels) == len(terms)]])

    def is_name(self, labels: Ints) -> Flags:
        return self.labels.starts[self.label_owners[labels]] == labels

    def respelled(self, term: str) -> str | None:
        """The commonest term of which this may be a typo: one edit, or two from nine letters."""
        found = process.extractOne(
            term, self.terms, scorer=OSA.distance, score_cutoff=1 if len(term) < 9 else 2
        )
        return found[0] if found and found[0][0] == term[0] else None


def build_term_index(owners: Ints, labels: pa.Array, is_searchable: Flags, folder: Path) -> None:
    """`owners` aligns with `labels`, and is ascending. `is_searchable` has one for each owner."""
    size = len(is_searchable)
    places, terms, table = _tokenize(labels)
    save_table(folder, "terms", table)
    Links.from_pairs(owners, np.arange(len(labels)), size)[0].save(folder, "labels")
    Links.from_pairs(places, terms, len(labels))[0].save(folder, "label_terms")
    posted = is_searchable[owners[places]]
    Links.from_pairs(terms[posted], places[posted], len(table))[0].save(folder, "postings")

    uses = np.diff(
        Links.from_distinct_pairs(terms[posted], owners[places[posted]], len(table)).starts
    )
    idf = np.log1p(is_searchable.sum() / np.maximum(uses, 1)).astype(np.float32)
    weights = np.bincount(places, idf[terms], len(labels)).astype(np.float32)
    save_arrays(folder, idf=idf, label_weights=weights, label_owners=owners.astype(np.int32))


def _tokenize(labels: pa.Array) -> tuple[Ints, Ints, pa.Table]:
    """For every term of every label, the label's position and the term's id; and the terms."""
    numbers: dict[str, int] = {}
    spellings: dict[str, str] = {}
    lengths, used = array("i"), array("i")
    blocks = ((labels.slice(at, _BLOCK).to_pylist(),) for at in range(0, len(labels), _BLOCK))
    for block in map_in_processes(_tokenize_block, blocks, is_long=len(labels) > _MANY_LABELS):
        for term, spelling in block.spellings.items():
            spellings.setdefault(term, spelling)
        renumbered = [numbers.setdefault(term, len(numbers)) for term in block.spellings]
        used.frombytes(np.array(renumbered, np.intc)[np.asarray(block.used)].tobytes())
        lengths += block.lengths
    order = np.argsort(-np.bincount(used, minlength=len(numbers)), kind="stable")
    columns = {"term": list(spellings), "spelling": list(spellings.values())}
    table = pa.table({name: pa.array(texts, pa.string()) for name, texts in columns.items()})
    places = np.repeat(np.arange(len(labels), dtype=np.int32), lengths)
    return places, np.argsort(order).astype(np.int32)[np.asarray(used, int)], table.take(order)


class _Block(NamedTuple):
    #: Its terms as they first appear, each with a word that spells it.
    spellings: dict[str, str]
    #: How many terms each label has, and their positions in `spellings`.
    lengths: "array[int]"
    used: "array[int]"


def _tokenize_block(labels: list[str]) -> _Block:
    numbers: dict[str, int] = {}
    block = _Block({}, array("i"), array("i"))
    for terms in map(spelled_terms, labels):
        block.lengths.append(len(terms))
        for term, spelling in terms.items():
            if term not in numbers:
                numbers[term], block.spellings[term] = len(numbers), spelling
            block.used.append(numbers[term])
    return block
