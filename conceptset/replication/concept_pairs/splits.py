"""The pairs of a library, and the pair study's two ways of holding some of them out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Flags, Ints, Rows, distinct
from conceptset.errors import InputError

TEST_SHARE = 0.10
HELD_OUT_SETS = 10
HELD_OUT_SHARES = (0.08, 0.12)
MAX_DRAWS = 20_000
#: Fewer positives than this would leave under ten to test on.
MIN_POSITIVES = 100
#: A library with more pairs is studied on a sample of its concepts.
MAX_POSITIVES = 1_000_000


class CannotSplitError(InputError):
    """The library is too small, or too lopsided, for a hold-out."""


@dataclass(frozen=True)
class ConceptPairs:
    left: Rows
    right: Rows
    labels: Flags


class LibraryPairs:
    """A pair is positive when some set holds both concepts.

    Pairs are numbered, (i, j) with i < j as j (j - 1) / 2 + i, over a list of concepts that begins
    with the sets' members. The pairs among members thus come first, and negatives can be drawn by
    number without ever being listed.
    """

    def __init__(self, sets: Sequence[Rows], vocabulary_rows: Rows, random: np.random.Generator):
        members = distinct(np.concatenate([np.empty(0, np.int64), *sets]))
        others = np.setdiff1d(vocabulary_rows, members, assume_unique=True)
        listed = sum(_pair_count(len(rows)) for rows in sets)
        #: Keeping a share of the concepts keeps every pair with the same chance.
        self.concept_share = min(1.0, (MAX_POSITIVES / max(listed, 1)) ** 0.5)
        members, others = (r[random.random(len(r)) < self.concept_share] for r in (members, others))

        self.members = len(members)
        self._rows = np.concatenate([members, others])
        numbers = [_numbers(np.flatnonzero(np.isin(members, rows))) for rows in sets]
        self.positives = distinct(np.concatenate([np.empty(0, np.int64), *numbers]))
        #: For each set that has a pair, its pairs' positions in `positives`.
        self._of_sets = [np.searchsorted(self.positives, own) for own in numbers if len(own)]

    def split(
        self, hold_out: str, negatives: str, training_pairs: int, random: np.random.Generator
    ) -> tuple[ConceptPairs, ConceptPairs]:
        """Balanced pairs to train on, at most `training_pairs`, and balanced pairs to test on."""
        if len(self.positives) < MIN_POSITIVES:
            raise CannotSplitError(f"The library has fewer than {MIN_POSITIVES} positive pairs.")
        held = self._tenth(random) if hold_out == "random" else self._ten_sets(random)
        test = self.positives[held]
        train = random.permutation(np.delete(self.positives, held))[: training_pairs // 2]
        concepts = self.members if negatives == "members" else len(self._rows)
        others = self._negatives(concepts, len(train) + len(test), random)
        return self._pairs(train, others[: len(train)]), self._pairs(test, others[len(train) :])

    def _tenth(self, random: np.random.Generator) -> Ints:
        total = len(self.positives)
        return random.choice(total, round(total * TEST_SHARE), replace=False)

    def _ten_sets(self, random: np.random.Generator) -> Ints:
        least, most = (share * len(self.positives) for share in HELD_OUT_SHARES)
        sizes = np.array([len(own) for own in self._of_sets])
        for _ in range(MAX_DRAWS if len(sizes) > HELD_OUT_SETS else 0):
            chosen = random.choice(len(sizes), HELD_OUT_SETS, replace=False)
            if sizes[chosen].sum() >= least and sizes[chosen].max() <= most:
                held = distinct(np.concatenate([self._of_sets[index] for index in chosen]))
                if least <= len(held) <= most:
                    return held
        raise CannotSplitError("No ten sets were found that hold 8 to 12% of the positive pairs.")

    def _negatives(self, concepts: int, count: int, random: np.random.Generator) -> Ints:
        available = _pair_count(concepts) - len(self.positives)
        if available < count:
            raise CannotSplitError("There are too few negative pairs to balance the positives.")
        ranks = random.choice(available, count, replace=False)
        negatives_before = self.positives - np.arange(len(self.positives))
        return ranks + np.searchsorted(negatives_before, ranks, side="right")

    def _pairs(self, positives: Ints, negatives: Ints) -> ConceptPairs:
        numbers = np.concatenate([positives, negatives])
        later = ((1 + np.sqrt(1 + 8 * numbers)) // 2).astype(np.int64)
        earlier = numbers - later * (later - 1) // 2
        return ConceptPairs(
            self._rows[later], self._rows[earlier], np.arange(len(numbers)) < len(positives)
        )


def _pair_count(concepts: int) -> int:
    return concepts * (concepts - 1) // 2


def _numbers(ascending: Ints) -> Ints:
    earlier, later = (ascending[side] for side in np.triu_indices(len(ascending), 1))
    return later * (later - 1) // 2 + earlier
