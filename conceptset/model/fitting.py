"""Fits the model in two steps: to the vocabulary's groupings, then to what the library does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from conceptset.arrays import ABSENT, Flags, Floats, Ints, positions_in
from conceptset.model.brief import FINDING_DOMAINS, write_brief
from conceptset.model.case import Case, as_matrix, open_case
from conceptset.model.evidence import Evidence
from conceptset.model.examples import Example, KnownSet, pose
from conceptset.model.forest import Forest
from conceptset.model.groupings import Groupings
from conceptset.model.growth import MEMBER, OUT_OF_REACH, true_parent_states
from conceptset.model.memory import Memory
from conceptset.model.set_model import SetModel
from conceptset.progress import track

MAX_GROUPINGS = 1_200
MAX_LIBRARY_EXAMPLES = 1_200
#: With fewer families than this in a domain, the library can't show how its sets are built.
MIN_FAMILIES = 10
TASK_WEIGHTS = {"grow": 1.0, "complete": 0.5, "other seed": 0.3, "unnamed": 0.2}
#: Outsiders on which the sources agree less than this are sampled, and weighted up.
WELL_RETRIEVED, LEAST_SAMPLED = 0.02, 0.1

_COMMON: dict[str, Any] = {
    "objective": "binary", "feature_fraction": 0.2, "lambda_l2": 10, "max_delta_step": 1,
    "min_data_in_leaf": 30, "max_bin": 63, "use_missing": False, "deterministic": True,
    "force_col_wise": True, "num_threads": 1, "verbose": -1,
}  # fmt: skip


@dataclass(frozen=True)
class Recipe:
    """How one forest is fitted: to the concepts whose parents are in this state."""

    parents: int
    groupings: dict[str, Any]
    library: dict[str, Any]
    #: The share of the groupings' log odds from which the library's trees start.
    trust: float
    #: Added to the log odds where there is no library: composed sets are bolder than people's.
    caution: float


ENTRY = Recipe(
    OUT_OF_REACH,
    {"num_iterations": 200, "num_leaves": 12, "learning_rate": 0.08, "min_sum_hessian_in_leaf": 1},
    {"num_iterations": 150, "num_leaves": 6, "learning_rate": 0.06, "min_sum_hessian_in_leaf": 1},
    trust=0.4,
    caution=-1.0,
)
KEEP = Recipe(
    MEMBER,
    {
        "num_iterations": 150,
        "num_leaves": 12,
        "learning_rate": 0.08,
        "min_sum_hessian_in_leaf": 0.2,
    },
    {"num_iterations": 40, "num_leaves": 4, "learning_rate": 0.06, "min_sum_hessian_in_leaf": 0.5},
    trust=0.7,
    caution=1.0,
)


@dataclass(frozen=True)
class Lesson:
    example: Example
    case: Case
    is_member: Flags
    parent_states: Ints
    weight: float
    #: Of a library set; ABSENT for a grouping.
    family: int


class Teacher:
    """Holds what every model of one site shares, so that folds differ in their families alone."""

    def __init__(self, evidence: Evidence, sets: Sequence[KnownSet], seed: int) -> None:
        self.evidence, self.sets, self._seed = evidence, sets, seed
        self.memory = Memory.of(evidence, sets)
        random = np.random.default_rng(seed)

        groupings = Groupings(evidence, random)
        examples = list(groupings.examples(min(MAX_GROUPINGS, groupings.roots // 8 + 20)))
        composed = [self._lesson(e, 1.0, ABSENT) for e in track(examples, "Reading groupings")]
        self.groupings = [lesson.example.truth for lesson in composed]
        self._priors = [
            self._boost(recipe.groupings, *self._table(recipe, composed, None))
            for recipe in (ENTRY, KEEP)
        ]
        posed = list(self._pose_library(random))
        self.lessons = [self._lesson(*query) for query in track(posed, "Reading the library")]

    def fit(self, visible: Flags) -> SetModel:
        """A model that has seen only the `visible` sets."""
        seen = set(self.memory.family[visible].tolist())
        firsts = np.unique(self.memory.family, return_index=True)[1]
        calibrated = self._domains([self.sets[i] for i in firsts if visible[i]], MIN_FAMILIES)
        lessons = [lesson for lesson in self.lessons if calibrated and lesson.family in seen]
        forests = []
        for recipe, prior in zip((ENTRY, KEEP), self._priors, strict=True):
            features, labels, weights = self._table(recipe, lessons, visible)
            parts = [(prior, 1.0)] if prior else []
            offset = recipe.caution if prior else 4 * recipe.caution
            if 0 < labels.sum() < len(labels):
                parts = [(booster, recipe.trust) for booster, _ in parts]
                start = Forest.of(parts, 0).explain(features)[0]
                offset = _best_offset(start, labels, weights)
                if tuned := self._boost(recipe.library, features, labels, weights, start + offset):
                    parts.append((tuned, 1.0))
            forests.append(Forest.of(parts, offset))
        known = sorted(
            {*calibrated, *set(self._domains(self.groupings, 1)).intersection(FINDING_DOMAINS)}
        )
        return SetModel(forests[0], forests[1], self.memory, known, calibrated)

    def _pose_library(self, random: np.random.Generator) -> Iterator[tuple[Example, float, int]]:
        """A damaged set counts for less, and so does each of a family's many versions."""
        family = self.memory.family
        versions = np.bincount(family)[family]
        posed = [
            (example, TASK_WEIGHTS[example.task] * known.coverage / versions[i] ** 0.5, family[i])
            for i, known in enumerate(self.sets)
            for example in pose(known, random)
        ]
        heaviest = np.argsort([-weight for _, weight, _ in posed], kind="stable")
        return (posed[position] for position in np.sort(heaviest[:MAX_LIBRARY_EXAMPLES]))

    def _lesson(self, example: Example, weight: float, family: int) -> Lesson:
        case = open_case(self.evidence, write_brief(self.evidence, example.seeds, example.name))
        is_member = positions_in(example.truth.members, case.candidates.rows) != ABSENT
        states = true_parent_states(case.candidates, is_member)
        return Lesson(example, case, is_member, states, weight, int(family))

    def _domains(self, sets: Sequence[KnownSet], at_least: int) -> list[str]:
        anchors = np.array([known.tops[0] for known in sets], int)
        domains = self.evidence.vocabulary.domains.of(anchors)
        kinds = [FINDING_DOMAINS if domain in FINDING_DOMAINS else (domain,) for domain in domains]
        return sorted(name for kind in set(kinds) if kinds.count(kind) >= at_least for name in kind)

    def _table(
        self, recipe: Recipe, lessons: Sequence[Lesson], visible: Flags | None
    ) -> tuple[Floats, Flags, Floats]:
        """One row for each decision, so that a branch counts once, however large it is."""
        random = np.random.default_rng(self._seed)
        parts = []
        for lesson in lessons:
            case, candidates = lesson.case, lesson.case.candidates
            asked = (lesson.parent_states == recipe.parents) & ~candidates.is_seed
            weights = np.full(len(asked), lesson.weight)
            if recipe.parents == MEMBER:
                weights /= max(asked.sum(), 1) ** 0.5
            else:
                sampled = np.clip(candidates.retrieval / WELL_RETRIEVED, LEAST_SAMPLED, 1)
                sampled[lesson.is_member] = 1
                asked &= random.random(len(asked)) < sampled
                weights /= sampled
            features = case.features
            if visible is not None:
                # A set must not read its own family's answers.
                features = case.with_library(
                    self.memory, visible & (self.memory.family != lesson.family)
                )
            parts.append((as_matrix(features)[asked], lesson.is_member[asked], weights[asked]))
        if not parts:
            return np.empty((0, 0)), np.empty(0, bool), np.empty(0)
        features_, labels, weights = map(np.concatenate, zip(*parts, strict=True))
        return features_, labels, weights

    def _boost(
        self,
        settings: dict[str, Any],
        features: Floats,
        labels: Flags,
        weights: Floats,
        start: Floats | None = None,
    ) -> lightgbm.Booster | None:
        """None where there is nothing to learn: too few rows, or all of one kind."""
        if min(labels.sum(), (~labels).sum()) < 5:
            return None
        data = lightgbm.Dataset(features, labels, weight=weights, init_score=start)
        return lightgbm.train(_COMMON | settings | {"seed": self._seed}, data)


def _best_offset(log_odds: Floats, labels: Flags, weights: Floats) -> float:
    """The shift at which the expected number of members is the real one."""
    from scipy.optimize import brentq
    from scipy.special import expit

    return brentq(lambda shift: weights @ (expit(log_odds + shift) - labels), -40, 40)
