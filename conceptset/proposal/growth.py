"""How a set grows down the hierarchy: people decide on a branch, and what is under it follows.

A concept is a member, or dropped (no member, though it lies under one), or out of reach. Its
chance to be a member depends on the strongest state of its parents, dropped being the strongest.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from conceptset.arrays import Flags, Floats, Ints
from conceptset.features.candidate.candidates import Candidates
from conceptset.kernels import kernel
from conceptset.odds import expit, logit

OUT_OF_REACH, MEMBER, DROPPED = range(3)
SAMPLES = 256
#: Sets differ in how freely they add and drop branches: the spread of a whole set's log odds.
ENTRY_SPREAD, KEEP_SPREAD = 0.5, 1.0
#: Each sample's place in those two spreads. Even quantiles leave less to luck than draws do.
_QUANTILES = [NormalDist().inv_cdf((rank + 0.5) / SAMPLES) for rank in range(SAMPLES)]
_NORMALS = np.random.default_rng(0).permuted([_QUANTILES] * 2, axis=1)


@dataclass(frozen=True)
class Growth:
    candidates: Candidates
    #: For each candidate and each state of its parents, its chance to be a member.
    chances: Floats

    @classmethod
    def of(cls, candidates: Candidates, log_odds: Floats) -> Self:
        chances = expit(log_odds)
        if candidates.has_seeds:
            # A seed's descendant is within reach whatever becomes of the seed.
            chances[candidates.is_inside, OUT_OF_REACH] = chances[candidates.is_inside, MEMBER]
            chances[candidates.is_seed] = 1
        return cls(candidates, chances)

    def parent_states(self) -> Floats:
        """For each candidate, the probability of each state of its parents."""
        return _spread(*self._graph(), self.chances)

    def probabilities(self) -> Floats:
        return (self.parent_states() * self.chances).sum(axis=1)

    def samples(self, entry_spread: float) -> Flags:
        """Whole sets drawn from the model, one a row; always the same ones."""
        spreads = np.array([entry_spread, KEEP_SPREAD, 0])
        # A spread alone would draw every chance towards one half. This keeps their means.
        chances = expit(logit(self.chances) + spreads**2 * (self.chances - 0.5))
        factors = np.exp(spreads[:DROPPED, None] * _NORMALS).astype(np.float32)
        return _sample(*self._graph(), chances.astype(np.float32), *factors).T == MEMBER

    def given(self, is_accepted: Flags, is_rejected: Flags) -> "Growth":
        """The growth once answers are known: they settle a concept and tell on those above it."""
        # Evidence must stay possible, even an answer against a seed.
        chances = self.chances.copy()
        answered = is_accepted | is_rejected
        chances[answered] = np.clip(chances[answered], 1e-6, 1 - 1e-6)
        likelihood = np.stack([~is_accepted, ~is_rejected, ~is_accepted], axis=1).astype(float)
        _gather_evidence(*self._graph(), chances, self.parent_states(), likelihood)
        if_member = chances * likelihood[:, [MEMBER]]
        if_not = (1 - chances) * likelihood[:, [OUT_OF_REACH, DROPPED, DROPPED]]
        chances = if_member / np.maximum(if_member + if_not, 1e-300)
        # A rejection is likelier under a dropped branch, but is no reason to add what lies above.
        lower, upper = self.candidates.lower, self.candidates.upper
        unsupported = ~is_accepted & (np.bincount(upper, is_accepted[lower], len(chances)) == 0)
        entry = chances[:, OUT_OF_REACH]
        entry[unsupported] = np.minimum(entry, self.chances[:, OUT_OF_REACH])[unsupported]
        return Growth(self.candidates, chances)

    def fixed(self, is_in: Flags, is_out: Flags) -> "Growth":
        chances = self.chances.copy()
        chances[is_in], chances[is_out] = 1, 0
        return Growth(self.candidates, chances)

    def leaning(self, log_odds: Floats) -> "Growth":
        """With these added to each candidate's log odds of entry."""
        chances = self.chances.copy()
        chances[:, OUT_OF_REACH] = expit(logit(chances[:, OUT_OF_REACH]) + log_odds)
        return Growth(self.candidates, chances)

    def _graph(self) -> tuple[Ints, Ints, Ints]:
        parents = self.candidates.parents
        return self.candidates.top_down, parents.starts, parents.targets


def true_parent_states(candidates: Candidates, is_member: Flags) -> Ints:
    """The state of each candidate's parents in a known set."""
    certain = Growth(candidates, np.repeat(is_member[:, None], 3, axis=1).astype(float))
    return certain.parent_states().argmax(axis=1)


@kernel()
def _own_states(parents: Floats, chances: Floats) -> tuple[float, float]:
    """The probabilities of being within reach (member or dropped), and of being dropped."""
    dropped = parents[MEMBER] * (1 - chances[MEMBER]) + parents[DROPPED] * (1 - chances[DROPPED])
    return 1 - parents[OUT_OF_REACH] * (1 - chances[OUT_OF_REACH]), dropped


@kernel()
def _spread(top_down: Ints, starts: Ints, parents: Ints, chances: Floats) -> Floats:
    states = np.zeros(chances.shape)
    for concept in top_down:
        # Parents share their causes, so the strongest stands for all.
        reached, dropped = 0.0, 0.0
        for parent in parents[starts[concept] : starts[concept + 1]]:
            own = _own_states(states[parent], chances[parent])
            reached, dropped = max(reached, own[0]), max(dropped, own[1])
        states[concept] = 1 - reached, max(reached - dropped, 0.0), dropped
    return states


@kernel()
def _gather_evidence(
    top_down: Ints, starts: Ints, parents: Ints, chances: Floats, states: Floats, likelihood: Floats
) -> None:
    """Multiply each concept's likelihood of the answers, by its state, into its parents'."""
    for concept in top_down[::-1]:
        own, chance = likelihood[concept], chances[concept]
        if own.min() == own.max():
            continue
        own /= own.max()
        free = chance[OUT_OF_REACH] * own[MEMBER] + (1 - chance[OUT_OF_REACH]) * own[OUT_OF_REACH]
        kept = chance[MEMBER] * own[MEMBER] + (1 - chance[MEMBER]) * own[DROPPED]
        lost = chance[DROPPED] * own[MEMBER] + (1 - chance[DROPPED]) * own[DROPPED]
        above = parents[starts[concept] : starts[concept + 1]]
        for parent in above:
            reached, dropped = 0.0, 0.0
            for other in above:
                if other != parent:
                    others = _own_states(states[other], chances[other])
                    reached, dropped = max(reached, others[0]), max(dropped, others[1])
            # Paths through several parents meet again, where one answer must not count twice.
            share, message = 1 / len(above), likelihood[parent]
            alone = (1 - reached) * free + (reached - dropped) * kept + dropped * lost
            message[OUT_OF_REACH] *= alone**share
            message[MEMBER] *= ((1 - dropped) * kept + dropped * lost) ** share
            message[DROPPED] *= lost**share
            message /= max(message.max(), 1e-300)


@kernel()
def _sample(
    top_down: Ints, starts: Ints, parents: Ints, chances: Floats, shunning: Floats, dropping: Floats
) -> Ints:
    """Each concept's state in each sample. The processor draws many samples at once."""
    states = np.zeros((len(chances), SAMPLES), np.int8)
    for concept in top_down:
        own = states[concept]
        for parent in parents[starts[concept] : starts[concept + 1]]:
            above = states[parent]
            for sample in range(len(own)):
                own[sample] = max(own[sample], above[sample])
        entry, keep, rescue = chances[concept]
        for sample in range(len(own)):
            state = own[sample]
            is_free, is_kept = state == OUT_OF_REACH, state == MEMBER
            chance = entry if is_free else keep if is_kept else rescue
            against, lost = shunning[sample], dropping[sample]
            factor = against if is_free else lost if is_kept else np.float32(1)
            odds = chance + (np.float32(1) - chance) * factor
            is_member = _uniform(concept * SAMPLES + sample) * odds < chance
            own[sample] = MEMBER if is_member else OUT_OF_REACH if is_free else DROPPED
    return states


@kernel()
def _uniform(number: int) -> np.float32:
    """A draw from [0, 1) that depends on the number alone: MurmurHash3's finalizer."""
    bits = np.uint32(number + 1)
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.float32(np.int32(bits >> np.uint32(8))) * np.float32(2**-24)
