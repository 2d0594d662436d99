"""Each candidate's log odds of entering the set, and of being kept under a member."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import Flags, Floats, Ints, among
from conceptset.features.table import COLUMNS
from conceptset.model.set_model import ANY, TASKS, Forests, SetModel
from conceptset.proposal.growth import DROPPED, ENTRY_SPREAD, OUT_OF_REACH
from conceptset.proposal.pool import CandidatePool
from conceptset.reading.reading import Reading
from conceptset.vocabulary.concepts import FINDING_DOMAINS, Vocabulary

#: The log odds of a concept under a dropped parent. Library sets keep few of those.
RESCUE = -3.2
#: No score is surer than this, so that only a seed or an answer has a probability of one.
SURE = 6.0
#: The least for a concept that the query asks for: to enter, and to be kept.
NAMED = 2.0, 4.0
#: The least for one that a phrase may ask for, which is left to review.
OPEN = -2.0
#: What is so many times as large as the set was hardly meant whole, and must be closely related.
VAST, RELATED_IF_VAST = 8, -2.0
#: The shipped model learnt from code lists, which must hunt down what SNOMED's many parents put
#: under the seed already. Until a site's sets correct it, its log odds are scaled and shifted.
SNOMED_CAUTION = 0.6, -2.5
#: Its doubtful branches also stand or fall together, with how widely the name was meant.
SNOMED_SPREAD = 1.5
#: That caution is lifted by this much for what the name means, where the seed is one kind of it.
WIDER_NAME = 2.5
#: No code list drops part of a branch, so this stands in: the log odds of keeping what the name's
#: entry leaves out of a branch that it takes.
EXCEPTED = -1.0
#: A code list follows one sense as a whole, which a model of single decisions does not see. So the
#: cut leans towards what the name was taken to mean, and away from the rest, by these log odds.
LEANING = 0.8, -1.0
#: The domains of those lists.
SHIPPED_DOMAINS = ("Condition", "Drug", "Procedure")


@dataclass(frozen=True)
class CandidateScores:
    #: One column for each state of a candidate's parents.
    log_odds: Floats
    #: What gave them, and what the name added for entry and for being kept.
    forests: Forests
    by_name: tuple[Floats, Floats]
    #: What the cut adds to the log odds of entry.
    leaning: Floats
    #: How far those log odds may all be off together.
    entry_spread: float

    def moves(self, pool: CandidatePool, positions: Ints, is_kept: Flags) -> Floats:
        """How far each feature moved these candidates' log odds of being kept, or else of entry."""
        moves = np.zeros((len(positions), pool.features.shape[1]))
        for forest, fits in ((self.forests.keep, is_kept), (self.forests.entry, ~is_kept)):
            moves[fits] = forest.moves(pool.features[positions[fits]])
        entering, keeping = (each[positions] for each in self.by_name)
        moves[:, COLUMNS["in_meant"]] += np.where(is_kept, keeping, entering)
        return moves


def domain_of(vocabulary: Vocabulary, reading: Reading) -> str:
    """Whose forests score the reading. Findings count as conditions."""
    [domain] = vocabulary.domains.of(reading.leading_seeds[:1])
    return FINDING_DOMAINS[0] if domain in FINDING_DOMAINS else domain


def task_of(reading: Reading) -> str:
    return TASKS[not reading.has_seeds]


def is_calibrated(vocabulary: Vocabulary, model: SetModel, reading: Reading) -> bool:
    domain = domain_of(vocabulary, reading)
    return domain in SHIPPED_DOMAINS or (domain, task_of(reading)) in model.forests


def forests_for(vocabulary: Vocabulary, model: SetModel, reading: Reading) -> Forests:
    task = task_of(reading)
    if own := model.forests.get((domain_of(vocabulary, reading), task)):
        return own
    shipped = model.forests[ANY, task]
    if _is_snomed_seeded(vocabulary, reading):
        return Forests(shipped.entry.rescaled(*SNOMED_CAUTION), shipped.keep)
    return shipped


def score(vocabulary: Vocabulary, model: SetModel, pool: CandidatePool) -> CandidateScores:
    forests = forests_for(vocabulary, model, pool.reading)
    entry, keep = forests.entry.log_odds(pool.features), forests.keep.log_odds(pool.features)
    by_name = _by_name(vocabulary, pool, keep)
    log_odds = np.column_stack([entry + by_name[0], keep + by_name[1], np.full(len(entry), RESCUE)])
    log_odds = -np.logaddexp(-log_odds, -SURE)  # A soft minimum, which keeps the order.

    is_named, is_possible = _asked_for(model, pool)
    log_odds[is_possible, OUT_OF_REACH] = np.maximum(log_odds[is_possible, OUT_OF_REACH], OPEN)
    log_odds[is_named, :DROPPED] = np.maximum(log_odds[is_named, :DROPPED], NAMED)
    leaning = np.where(is_named | (pool.feature("in_meant") > 0), *LEANING)
    spread = ENTRY_SPREAD
    if _is_snomed_seeded(vocabulary, pool.reading):
        leaning = np.zeros(len(entry))
        is_corrected = (domain_of(vocabulary, pool.reading), TASKS[0]) in model.forests
        spread = spread if is_corrected else SNOMED_SPREAD
    return CandidateScores(log_odds, forests, by_name, leaning, spread)


def relatedness(model: SetModel, pool: CandidatePool, chosen: Flags) -> Floats:
    """The shipped model's log odds of entry, which mean the same at every site."""
    return model.forests[ANY, TASKS[0]].entry.log_odds(pool.features[chosen])


def _by_name(vocabulary: Vocabulary, pool: CandidatePool, keep: Floats) -> tuple[Floats, Floats]:
    """What a name that is no guess adds to the log odds of entry, and of being kept."""
    reading, candidates = pool.reading, pool.candidates
    is_meant = (pool.feature("in_meant") > 0) & (pool.feature("is_exact") > 0) & reading.is_named
    is_wider = _is_snomed_seeded(vocabulary, reading) and all(
        reading.name.terms < seed.terms for seed in reading.seed_names
    )
    is_under = np.bincount(candidates.lower, is_meant[candidates.upper], len(candidates)) > 0
    is_excepted = is_under & ~is_meant & vocabulary.vocabularies.among(candidates.rows, ["SNOMED"])
    return WIDER_NAME * is_wider * is_meant, is_excepted * np.minimum(EXCEPTED - keep, 0)


def _asked_for(model: SetModel, pool: CandidatePool) -> tuple[Flags, Flags]:
    """The candidates that a wanted phrase brings in, and the tops of what one may mean."""
    candidates, size = pool.candidates, pool.feature("expected_size").max()
    is_named, is_possible = np.zeros((2, len(candidates)), bool)
    for wanted in pool.reading.wanted:
        for sense in wanted.senses:
            least = wanted.least_relatedness
            is_vast = len(sense.members) > VAST * (size + 5)
            if is_vast and least > -np.inf:
                least = max(least, RELATED_IF_VAST)
            # Each branch for itself: "trauma", of glaucoma, is not every injury.
            is_top = among(sense.tops, candidates.rows) & ~candidates.is_inside
            is_possible |= is_top & (not wanted.is_covered and not is_vast)
            is_top[is_top] = relatedness(model, pool, is_top) >= least
            is_top[candidates.lower[is_top[candidates.upper]]] = True
            is_named |= (is_top | candidates.is_inside) & among(sense.members, candidates.rows)
    return is_named, is_possible


def _is_snomed_seeded(vocabulary: Vocabulary, reading: Reading) -> bool:
    return reading.has_seeds and vocabulary.vocabularies.among(reading.leading_seeds, ["SNOMED"])[0]
