"""From the forests' log odds and a reviewer's answers to probabilities and sets."""

from functools import cached_property

import numpy as np

from conceptset.arrays import ABSENT, NO_ROWS, Flags, Floats, Rows, among, joined
from conceptset.features.indexes import SiteIndexes
from conceptset.model.set_model import SetModel
from conceptset.proposal.cut import LEAST_PROBABILITY, RECALL_WEIGHTS, Cut, best_cuts, followers
from conceptset.proposal.feedback import look_alike_shifts
from conceptset.proposal.growth import Growth
from conceptset.proposal.pool import CandidatePool
from conceptset.proposal.request import Answers
from conceptset.proposal.scores import CandidateScores, score
from conceptset.reading.limits import barring
from conceptset.search.tokens import terms_of

#: The most that a concept may have which the reading bars, or which rests on a guess.
BARRED, GUESSED = 0.005, 0.95


def decide(
    indexes: SiteIndexes, model: SetModel, pool: CandidatePool, answers: Answers
) -> "Decision":
    """Requests, the nightly gate and cross-validation all come here: what is measured is served."""
    return Decision(indexes, pool, score(indexes.vocabulary, model, pool), answers)


class Decision:
    """Arrays align with `pool.candidates`."""

    def __init__(
        self, indexes: SiteIndexes, pool: CandidatePool, scores: CandidateScores, answers: Answers
    ) -> None:
        self._indexes, self.pool, self.scores, self.answers = indexes, pool, scores, answers
        candidates, rows = pool.candidates, pool.candidates.rows
        seen = among(answers.accepted, rows), among(answers.rejected, rows)
        is_in, is_out = among(answers.included, rows), among(answers.excluded, rows)
        self.is_settled: Flags = is_in | is_out | candidates.is_given
        self.is_barred: Flags = (pool.barred_by != ABSENT) & ~self.is_settled
        #: Whether the candidate is still to be decided.
        self.is_open: Flags = ~self.is_settled & ~self.is_barred

        #: How far the answers about look-alikes moved the log odds.
        self.shifts = look_alike_shifts(indexes, pool, scores.log_odds, *seen)
        growth = Growth.of(candidates, scores.log_odds + self.shifts[:, None])
        growth = growth.given(*seen)
        if np.any(seen):
            # What the name itself names is as good as a seed: no answer on another lowers it.
            named, unanswered = self._named(), Growth.of(candidates, scores.log_odds).chances
            growth.chances[named] = np.maximum(growth.chances, unanswered)[named]
        self.growth = growth.fixed(is_in, is_out)
        scale = np.select(
            [self.is_barred, self.is_open & pool.reading.is_guess], [BARRED, GUESSED], 1
        )
        self.probabilities: Floats = self.growth.probabilities() * scale

    def _named(self) -> Flags:
        reading, vocabulary = self.pool.reading, self._indexes.vocabulary
        labels = {label for sense in reading.meant if sense.is_exact for label in sense.labels}
        seeds = reading.leading_seeds
        is_named = np.array([it in labels for it in terms_of(*vocabulary.names(seeds))], bool)
        return among(np.sort(seeds[is_named]), self.pool.candidates.rows)

    @cached_property
    def taken(self) -> dict[Cut, Flags]:
        """Limits come last, so that ruling something out can add nothing. And an ingredient, which
        has no route, still leads to the products that have the right one."""
        candidates, answers = self.pool.candidates, self.answers
        if not answers.may_grow:
            return dict.fromkeys(RECALL_WEIGHTS, among(answers.included, candidates.rows))
        leaning = self.growth.leaning(self.scores.leaning)
        grown = leaning.probabilities()
        is_meant = candidates.is_seed & ~among(answers.excluded, candidates.rows)
        grown[is_meant] = np.maximum(grown[is_meant], LEAST_PROBABILITY)
        return best_cuts(leaning, grown, self.scores.entry_spread)

    @cached_property
    def chosen(self) -> dict[Cut, Flags]:
        return {cut: taken & ~self.is_barred for cut, taken in self.taken.items()}

    @property
    def sets(self) -> dict[Cut, Rows]:
        """The whole set at each cut, with the concepts that were too deep to score."""
        return {cut: members for cut, (members, _) in self._resolved.items()}

    @property
    def barred(self) -> dict[Cut, Rows]:
        """What each would also hold, but for the reading's exclusions and restrictions."""
        return {cut: barred for cut, (_, barred) in self._resolved.items()}

    @cached_property
    def _resolved(self) -> dict[Cut, tuple[Rows, Rows]]:
        indexes, reading, candidates = self._indexes, self.pool.reading, self.pool.candidates
        found, rows, answers = {}, self.answers.included, self.answers
        # The cuts are often the same, and a set may have half a million members.
        for key, taken in {flags.tobytes(): flags for flags in self.taken.values()}.items():
            deep = NO_ROWS
            if answers.may_grow:
                deep = followers(indexes.vocabulary, candidates, taken, reading.subtree)
            is_barred = (barring(indexes, reading, deep) != ABSENT) & ~among(answers.included, deep)
            barred = joined([candidates.rows[taken & self.is_barred], deep[is_barred]])
            # Each holds the narrower one, even where a follower has parents on both sides.
            rows = joined([rows, candidates.rows[taken & ~self.is_barred], deep[~is_barred]])
            found[key] = (
                rows[~among(answers.excluded, rows)],
                barred[~among(answers.excluded, barred)],
            )
        return {cut: found[flags.tobytes()] for cut, flags in self.taken.items()}
