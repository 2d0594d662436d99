"""The pair model: how likely it is that one concept set holds both of two concepts.

No feature comes from the library, and each is symmetric.
"""

import lightgbm
import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from conceptset.arrays import Flags, Floats, Ints, Rows
from conceptset.features.indexes import SiteIndexes
from conceptset.features.pairs import FEATURE_NAMES

_OVERLAPS = ("name_words", "alias_words", "ancestor_words", "categories", "parents")
_MEANINGS = ("meaning", "meaning_of_lineages", "meaning_to_lineage")
_TRAITS = ("depth", "ic", "ancestors", "name_length", "records")
#: These say how alike the two concepts are. The features after them describe each concept alone.
_LIKENESSES = (
    *FEATURE_NAMES,
    *(f"shared_{overlap}" for overlap in _OVERLAPS),
    *_MEANINGS,
    "steps_apart",
    "same_domain",
)
PAIR_MODEL_FEATURES = (
    *_LIKENESSES,
    *(f"{end}_{trait}" for trait in _TRAITS for end in ("least", "most")),
)

PARAMETERS = {
    "objective": "binary",
    "num_iterations": 100,
    "learning_rate": 0.06,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "deterministic": True,
    "force_row_wise": True,
    "verbosity": -1,
}
#: The trees' correction is discounted, because part of it fits only the training sets.
TREE_WEIGHT = 0.7
#: What `steps_apart` is for concepts with no common ancestor.
MAX_STEPS = 30
#: The vectors of so many pairs fit the processor's cache.
CHUNK = 64


class PairModel:
    """LightGBM, boosted from a logistic regression on the likenesses.

    Trees alone learn which concepts the training sets hold. The regression carries over to
    phenotypes that they never saw.
    """

    def __init__(self, features: Floats, labels: Flags, seed: int) -> None:
        """Train on PAIR_MODEL_FEATURES, or on their first columns."""
        self._regression = make_pipeline(
            FunctionTransformer(lambda columns: np.nan_to_num(columns[:, : len(_LIKENESSES)])),
            StandardScaler(),
            LogisticRegression(C=0.3, max_iter=1_000),
        ).fit(features, labels)
        start = self._regression.decision_function(features)
        pairs = lightgbm.Dataset(features, labels, init_score=start)
        self._trees = lightgbm.train(PARAMETERS | {"seed": seed}, pairs)

    def predict(self, features: Floats) -> Floats:
        """Probabilities, for pairs that are as often positive as the training pairs were."""
        start = self._regression.decision_function(features)
        correction = np.asarray(self._trees.predict(features, raw_score=True))
        return expit(start + TREE_WEIGHT * correction)

    def importance(self, features: Floats) -> Floats:
        """Each feature's share of what moves these pairs' log-odds, in regression and trees."""
        moves = TREE_WEIGHT * np.asarray(self._trees.predict(features, pred_contrib=True))[:, :-1]
        terms = self._regression[:-1].transform(features) * self._regression[-1].coef_
        moves[:, : terms.shape[1]] += terms
        sizes = np.abs(moves).mean(axis=0)
        return sizes / (sizes.sum() or 1)


def pair_model_features(indexes: SiteIndexes, left: Rows, right: Rows) -> Floats:
    """A row of PAIR_MODEL_FEATURES for each pair."""
    vocabulary = indexes.vocabulary
    rows, positions = np.unique(np.concatenate([left, right]), return_inverse=True)
    a, b = positions[: len(left)], positions[len(left) :]
    columns = [
        indexes.pairs.compute(left, right),
        *(bags[a].multiply(bags[b]).sum(axis=1) for bags in _bags(indexes, rows)),
        _meanings(indexes, rows, a, b),
        _steps_apart(indexes, rows, a, b),
        vocabulary.domains.codes[left] == vocabulary.domains.codes[right],
    ]
    for trait in _traits(indexes, rows):
        columns += [np.minimum(trait[a], trait[b]), np.maximum(trait[a], trait[b])]
    return np.column_stack(columns).astype(np.float32)


def _bags(indexes: SiteIndexes, rows: Rows) -> list[csr_array]:
    """Unit vectors, in the order of _OVERLAPS. Words are weighted by their IDF."""
    vocabulary, words = indexes.vocabulary, indexes.names.terms

    def bag(owners: Ints, things: Ints, weights: Floats | float = 1.0) -> csr_array:
        shape = (len(rows), things.max(initial=0) + 1)
        matrix = csr_array((np.broadcast_to(weights, len(owners)), (owners, things)), shape)
        lengths = np.sqrt(matrix.power(2).sum(axis=1))
        matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix

    named, name_words = words.name_terms(rows)
    text_owners, texts = words.labels.pairs(rows)
    aliased, alias_words = words.label_terms.pairs(texts)
    below, ancestors = vocabulary.ancestors.pairs(rows)
    above, ancestor_words = words.name_terms(ancestors)
    # A narrow ancestor says more than a broad one. One is added because a root's IC can be zero.
    narrowness = 1 + indexes.pairs.semantic.ic[ancestors[above]]
    return [
        bag(named, name_words, words.idf[name_words]),
        bag(text_owners[aliased], alias_words, words.idf[alias_words]),
        bag(below[above], ancestor_words, words.idf[ancestor_words] * narrowness),
        bag(*indexes.names.categories.of_concept.pairs(rows)),
        bag(*vocabulary.parents.pairs(rows)),
    ]


def _meanings(indexes: SiteIndexes, rows: Rows, a: Ints, b: Ints) -> Floats:
    """Cosines of the encoder's vectors. A lineage is the ancestors' names, weighted by their IC."""
    cosines = np.full((len(a), len(_MEANINGS)), np.nan, np.float32)
    meaning = indexes.names.meaning
    if meaning is None:
        return cosines
    below, above = indexes.vocabulary.ancestors.pairs(rows)
    own = meaning.vectors(rows)
    lineage = meaning.sums(below, above, indexes.pairs.semantic.ic[above], len(rows))
    lengths = np.linalg.norm(lineage, axis=1, keepdims=True)
    lineage /= np.where(lengths, lengths, np.nan)
    for start in range(0, len(a), CHUNK):
        chunk = slice(start, start + CHUNK)
        own_a, own_b = own[a[chunk]], own[b[chunk]]
        lineage_a, lineage_b = lineage[a[chunk]], lineage[b[chunk]]
        cosines[chunk, 0] = np.vecdot(own_a, own_b)
        cosines[chunk, 1] = np.vecdot(lineage_a, lineage_b)
        cosines[chunk, 2] = np.fmax(np.vecdot(own_a, lineage_b), np.vecdot(lineage_a, own_b))
    return cosines


def _steps_apart(indexes: SiteIndexes, rows: Rows, a: Ints, b: Ints) -> Floats:
    """The length of the shortest path up to a common ancestor and down again."""
    vocabulary = indexes.vocabulary
    below, slots = vocabulary.ancestors.slots(rows)
    # Halving at each level turns the sum of two paths into a product, which sparse arrays have.
    halvings = 0.5 ** vocabulary.ancestor_levels[slots].astype(float)
    nearness = csr_array((halvings, (below, vocabulary.ancestors.targets[slots])))
    nearest = nearness[a].multiply(nearness[b]).max(axis=1).toarray()
    return -np.log2(np.maximum(nearest, 0.5**MAX_STEPS))


def _traits(indexes: SiteIndexes, rows: Rows) -> list[Ints | Floats]:
    """In the order of _TRAITS."""
    return [
        indexes.pairs.semantic.depths[rows],
        indexes.pairs.semantic.ic[rows],
        indexes.vocabulary.ancestors.degrees(rows),
        np.bincount(indexes.names.terms.name_terms(rows)[0], minlength=len(rows)),
        indexes.usage[rows],
    ]
