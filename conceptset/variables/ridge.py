"""Ridge regression in its dual form, where a few more examples cost little."""

import numpy as np
from scipy.linalg import cholesky, solve, solve_triangular

from conceptset.arrays import Floats
from conceptset.variables.vectors import Vectors


class Ridge:
    """Factorises the fixed examples once. A smaller penalty fits an example more closely."""

    def __init__(self, examples: Vectors, penalties: Floats) -> None:
        self._examples = examples
        self._factor = cholesky(
            _penalised(examples, penalties).T, lower=True, overwrite_a=True, check_finite=False
        )

    def scores(self, targets: Floats, extra: Vectors, penalties: Floats, new: Vectors) -> Floats:
        """Predict `new`, exactly as if `extra` had been fitted with the fixed examples.

        `targets` has a row for each fixed example, then one for each extra.
        """
        fixed = len(self._examples)
        overlap = self._solve(self._examples.dot(extra))
        whitened = self._solve(targets[:fixed])
        extra_weights = solve(
            _penalised(extra, penalties) - overlap.T @ overlap,
            targets[fixed:] - overlap.T @ whitened,
            assume_a="pos",
        )
        weights = self._solve(whitened - overlap @ extra_weights, transposed=True)
        terms, meaning = (self._examples + extra).weighted_sums(np.vstack([weights, extra_weights]))
        return new.terms @ terms + new.meaning @ meaning

    def _solve(self, values: Floats, transposed: bool = False) -> Floats:
        return solve_triangular(self._factor, values, int(transposed), True, check_finite=False)


def _penalised(examples: Vectors, penalties: Floats) -> Floats:
    products = examples.dot(examples)
    products[np.diag_indices_from(products)] += penalties
    return products
