"""The published pair model H: a maximum-entropy classifier of "same class"."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Jaro, JaroWinkler, Levenshtein
from scipy import sparse
from scipy.special import expit

from conceptset.arrays import Flags, Floats, Ints
from conceptset.replication.variable_pairs.assignment import PairModel
from conceptset.replication.variable_pairs.triage import VariablePairs
from conceptset.variables.task import Variable
from conceptset.variables.text import words

STRING_SIMILARITIES = (
    Levenshtein.normalized_similarity,
    Jaro.similarity,
    JaroWinkler.similarity,
    fuzz.partial_ratio,
    fuzz.token_set_ratio,
)


class WeightedJaccard:
    """Each token and bigram has one weight for being in both descriptions, one for just one."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        counter = CountVectorizer(
            token_pattern=r"\S+", ngram_range=(1, 2), binary=True, dtype=np.float32
        )
        texts = [" ".join(words(variable.text)) or "-" for variable in variables]
        self._terms = sparse.csr_array(counter.fit_transform(texts))

    def fit(self, pairs: VariablePairs) -> PairModel:
        left, right = self._terms[pairs.left], self._terms[pairs.right]
        in_both = left * right
        features = sparse.hstack([in_both, left + right - 2 * in_both], "csr")
        weights, intercept = _maximum_entropy(features, pairs.matches)
        both, one = np.split(weights, 2)
        # The log odds are bilinear in the two descriptions, so a block of pairs is one product.
        alone, scaled = self._terms @ one, (self._terms * (both - 2 * one)).tocsr()

        def model(left: Ints, right: Ints) -> Floats:
            shared = (scaled[left] @ self._terms[right].T).toarray()
            return expit(intercept + alone[left, None] + alone[right] + shared)

        return model


class StringSimilarity:
    """The published baseline. It compares all pairs at once, so it is for samples only."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        texts = [variable.wording for variable in variables]
        features = np.dstack([process.cdist(texts, texts, scorer=s) for s in STRING_SIMILARITIES])
        self._features = features / features.max(axis=(0, 1))

    def fit(self, pairs: VariablePairs) -> PairModel:
        features = self._features[pairs.left, pairs.right]
        weights, intercept = _maximum_entropy(features, pairs.matches)
        return lambda left, right: expit(intercept + self._features[np.ix_(left, right)] @ weights)


def _maximum_entropy(features: Floats | sparse.csr_array, matches: Flags) -> tuple[Floats, float]:
    """Weights and intercept. Pairs of one kind alone teach nothing: then nothing matches."""
    from sklearn.linear_model import LogisticRegression

    if matches.all() or not matches.any():
        return np.zeros(features.shape[1], np.float32), -10.0
    fitted = LogisticRegression(solver="liblinear", random_state=0).fit(features, matches)
    return fitted.coef_[0].astype(np.float32), float(fitted.intercept_[0])
