"""Ridge regression in its dual form, where one more example costs little."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from conceptset.arrays import Floats
from conceptset.variables.vectors import Vectors


class _Rows(NamedTuple):
    """The rows of the Cholesky factor that one batch of examples adds."""

    left: Floats
    corner: Floats

    def solve(self, values: Floats, transposed: bool = False) -> Floats:
        return solve_triangular(self.corner, values, int(transposed), True, check_finite=False)


@dataclass(frozen=True)
class Ridge:
    """The scores of a dictionary's variables, given the examples so far."""

    variables: Vectors
    scores: Floats
    _examples: Vectors
    _factor: tuple[_Rows, ...]
    #: The targets, divided by the factor.
    _whitened: Floats

    @classmethod
    def untaught(cls, variables: Vectors) -> "Ridge":
        scores = np.zeros((len(variables), 0), np.float32)
        return cls(variables, scores, variables[:0], (), scores[:0])

    def taught(self, batch: Vectors, targets: Floats, penalties: Floats) -> "Ridge":
        """As if the batch had been fitted together with the earlier examples.

        `targets` may have further columns, which are 0 for the earlier examples. A smaller penalty
        fits an example more closely.
        """
        widening = [(0, 0), (0, targets.shape[1] - self.scores.shape[1])]
        scores, whitened = np.pad(self.scores, widening), np.pad(self._whitened, widening)
        overlap = self._forward(self._examples.dot(batch))
        unexplained = batch.dot(batch)
        if len(overlap):
            unexplained -= overlap.T @ overlap
        unexplained[np.diag_indices_from(unexplained)] += penalties
        corner = cholesky(unexplained.T, lower=True, overwrite_a=True, check_finite=False)
        added = _Rows(overlap.T, corner)
        surprise = added.solve(targets - overlap.T @ whitened)
        examples, factor = self._examples + batch, (*self._factor, added)

        def change(values: Floats) -> Floats:
            weights = _backward(factor, np.pad(values, [(len(overlap), 0), (0, 0)]))
            return self.variables.dot_mixes(examples, weights)

        # The two are equal, and each column of `change` costs a pass over the dictionary.
        if len(batch) < targets.shape[1]:
            scores += change(np.eye(len(batch), dtype=np.float32)) @ surprise
        else:
            scores += change(surprise)
        return Ridge(self.variables, scores, examples, factor, np.vstack([whitened, surprise]))

    def regrouped(self, mix: Floats) -> "Ridge":
        """As if the targets had been `targets @ mix`, which merges or drops columns."""
        return replace(self, scores=self.scores @ mix, _whitened=self._whitened @ mix)

    def _forward(self, values: Floats) -> Floats:
        for rows in self._factor:
            size, start = rows.left.shape
            own = slice(start, start + size)
            values[own] = rows.solve(values[own] - rows.left @ values[:start])
        return values


def _backward(factor: tuple[_Rows, ...], values: Floats) -> Floats:
    for rows in reversed(factor):
        size, start = rows.left.shape
        own = slice(start, start + size)
        values[own] = rows.solve(values[own], transposed=True)
        values[:start] -= rows.left.T @ values[own]
    return values
