"""Variables as vectors, whose dot product says how alike two variables are."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from conceptset.arrays import Floats, Ints
from conceptset.variables.task import MAX_CHARACTERS, Variable
from conceptset.variables.text import acronyms, phrases, words

Encode = Callable[[Sequence[str]], Floats]

#: What each view of a variable adds to the dot product, at most.
WORDS, LETTERS, NAME, ACRONYMS, NEARBY_WORDS = 1.0, 1.0, 0.5, 0.4, 0.2
MEANING, NEARBY_MEANING = 1.5, 0.3
#: Powers that damp the weight of a rare term, and of a phrase that a study repeats.
RARITY, REPETITION = 0.7, -0.3
#: A term that one pair in this many shares is multiplied faster in a dense matrix.
DENSE_FROM = 3000
ROWS_AT_A_TIME = 1024
#: Products with this few vectors are not worth sorting the terms for.
FEW = 16


@dataclass(frozen=True)
class Vectors:
    terms: sparse.csr_array
    meaning: Floats

    def __len__(self) -> int:
        return len(self.meaning)

    def __getitem__(self, rows: Ints | slice) -> "Vectors":
        return Vectors(self.terms[rows], self.meaning[rows])

    def __add__(self, other: "Vectors") -> "Vectors":
        return Vectors(
            sparse.vstack([self.terms, other.terms], "csr"),
            np.vstack([self.meaning, other.meaning]),
        )

    def dot(self, other: "Vectors") -> Floats:
        """The matrix of dot products."""
        if len(other) <= FEW:
            return self.dot_mixes(other, np.eye(len(other), dtype=np.float32))
        is_common = _uses(self.terms) * _uses(other.terms) * DENSE_FROM > len(self) * len(other)
        common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common)
        other_dense = np.hstack([other.meaning, other.terms[:, common].toarray()]).T
        other_rare = other.terms[:, rare].T.tocsr()
        products = np.empty((len(self), len(other)), np.float32)
        for start in range(0, len(self), ROWS_AT_A_TIME):
            rows = slice(start, start + ROWS_AT_A_TIME)
            part = self[rows]
            products[rows] = (
                np.hstack([part.meaning, part.terms[:, common].toarray()]) @ other_dense
            )
            products[rows] += (part.terms[:, rare] @ other_rare).toarray()
        return products

    def dot_mixes(self, other: "Vectors", weights: Floats) -> Floats:
        """The same as `self.dot(other) @ weights`, without forming all pairs."""
        return self.terms @ (other.terms.T @ weights) + self.meaning @ (other.meaning.T @ weights)

    def cosines(self, other: "Vectors") -> Floats:
        """Without the constant, which is the first column of `meaning`."""
        one, two = (Vectors(each.terms, each.meaning[:, 1:]) for each in (self, other))
        return one.dot(two) / np.outer(one._lengths(), two._lengths())

    def _lengths(self) -> Floats:
        squares = (self.terms**2).sum(axis=1) + (self.meaning**2).sum(axis=1)
        return np.sqrt(np.maximum(squares, 1e-3))


class Vectorizer:
    def __init__(self, encode: Encode | None, has_default: bool = False) -> None:
        """`has_default` adds a constant, by which a common class takes what resembles nothing."""
        self._encode, self._constant = encode, float(has_default)

    def fit(self, variables: Sequence[Variable]) -> Vectors:
        """Learn which terms are rare among these variables, and give their vectors."""
        views = _views(variables)
        self._idf = [
            ((np.log((1 + len(variables)) / (1 + _uses(view))) + 1) ** RARITY).astype(np.float32)
            for view in views
        ]
        terms, meaning = self._vectors(variables, views, _neighbours(variables))
        # The model has a weight for each column and class: keep the columns that are in use.
        self._columns = np.flatnonzero(_uses(terms))
        return Vectors(terms[:, self._columns], meaning)

    def lone(self, variables: Sequence[Variable]) -> Vectors:
        """The vectors of further variables, which have no neighbours."""
        nobody = sparse.csr_array((len(variables), len(variables)), dtype=np.float32)
        terms, meaning = self._vectors(variables, _views(variables), nobody)
        return Vectors(terms[:, self._columns], meaning)

    def _vectors(
        self, variables: Sequence[Variable], views: list[sparse.csr_array], nearby: sparse.csr_array
    ) -> tuple[sparse.csr_array, Floats]:
        for view, idf in zip(views, self._idf, strict=True):
            view.data *= idf[view.indices]
        views.append(nearby @ _scaled(views[0], 1))
        weights = (WORDS, LETTERS, NAME, ACRONYMS, NEARBY_WORDS)
        terms = sparse.hstack(list(map(_scaled, views, weights)), "csr", np.float32)
        dense = [np.full((len(variables), 1), self._constant, np.float32)]
        if self._encode:
            texts, slots = numbered([variable.wording for variable in variables])
            meaning = self._encode(texts)[slots]
            dense += [_scaled(nearby @ meaning, NEARBY_MEANING), _scaled(meaning, MEANING)]
        return sparse.csr_array(terms), np.hstack(dense)


def _views(variables: Sequence[Variable]) -> list[sparse.csr_array]:
    """Words, letters, name and acronyms, before terms are weighted by their rarity."""
    names = [" ".join(words(variable.name[:MAX_CHARACTERS])) for variable in variables]
    texts, owners = _phrase_weights(variables)
    letters = {"analyzer": "char_wb", "ngram_range": (2, 4)}
    return [
        (owners @ _terms(texts, token_pattern=r"\S+", ngram_range=(1, 2))).minimum(1),
        (owners @ _terms(texts, **letters) + _terms(names, **letters)).minimum(1),
        _terms([re.sub(r"\d+", " ", name) for name in names], **letters),
        _terms(
            [acronyms(v.text, name) for v, name in zip(variables, names, strict=True)],
            analyzer=list,
        ),
    ]


def _phrase_weights(variables: Sequence[Variable]) -> tuple[list[str], sparse.csr_array]:
    """The distinct phrases, and their weights in each variable. A form's title counts little."""
    split = {(v.study, v.wording): sorted(set(phrases(v.text))) for v in variables}
    repeats = Counter((study, phrase) for (study, _), found in split.items() for phrase in found)
    used = [(row, v.study, p) for row, v in enumerate(variables) for p in split[v.study, v.wording]]
    texts, columns = numbered(["", *(phrase for _, _, phrase in used)])
    weights = np.array([repeats[study, phrase] ** REPETITION for _, study, phrase in used])
    rows = np.array([row for row, _, _ in used], np.int32)
    shape = len(variables), len(texts)
    return texts, sparse.csr_array((weights, (rows, columns[1:])), shape, np.float32)


def _neighbours(variables: Sequence[Variable]) -> sparse.csr_array:
    """Links each wording to the two before and after it in its study, in order of id.

    Studies number related variables together. Ids, unlike rows, survive a sort by class.
    """
    listed = sorted(
        (variable.study, re.sub(r"\d+", lambda digits: digits[0].zfill(12), variable.id), row)
        for row, variable in enumerate(variables)
        if variable.id
    )
    order = np.array([row for _, _, row in listed], np.int32)
    studies = numbered([study for study, _, _ in listed])[1]
    links = sparse.csr_array((len(variables), len(variables)), dtype=np.float32)
    for gap in (1, 2):
        within = studies[gap:] == studies[:-gap]
        ends = order[gap:][within], order[:-gap][within]
        links += sparse.csr_array((np.full(within.sum(), 1 / gap, np.float32), ends), links.shape)
    return (links + links.T).tocsr()


def _terms(texts: Sequence[Any], **options: Any) -> sparse.csr_array:
    from sklearn.feature_extraction.text import HashingVectorizer

    hashing = HashingVectorizer(
        binary=True, norm=None, alternate_sign=False, lowercase=False, dtype=np.float32, **options
    )
    return sparse.csr_array(hashing.transform(texts))


def numbered(texts: list[str]) -> tuple[list[str], Ints]:
    """The distinct texts, and the position of each text among them."""
    numbers: dict[str, int] = {}
    slots = np.array([numbers.setdefault(text, len(numbers)) for text in texts], np.int32)
    return list(numbers), slots


def _scaled(view: Any, weight: float) -> Any:
    from sklearn.preprocessing import normalize

    view = normalize(view, copy=False)
    view *= weight**0.5
    return view


def _uses(terms: sparse.csr_array) -> Ints:
    return np.bincount(terms.indices, minlength=terms.shape[1])
