"""Turns groupings and library sets into lessons, and those into a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints, among
from conceptset.model.boosting import ENTRY, KEEP, Decisions, Recipe
from conceptset.model.brief import FINDING_DOMAINS, write_brief
from conceptset.model.case import Case, as_matrix, open_case
from conceptset.model.evidence import Evidence
from conceptset.model.examples import Example, KnownSet, pose
from conceptset.model.families import families
from conceptset.model.groupings import Groupings
from conceptset.model.growth import MEMBER, true_parent_states
from conceptset.model.memory import Memory
from conceptset.model.set_model import SetModel
from conceptset.progress import track

MAX_GROUPINGS = 1_200
MAX_LIBRARY_EXAMPLES = 1_200
#: With fewer families than this in a domain, the library can't show how its sets are built.
MIN_FAMILIES = 10
TASK_WEIGHTS = {"grow": 1.0, "complete": 0.5, "other seed": 0.3, "unnamed": 0.2}
#: Outsiders on which the sources agree less than this are sampled, and weighted up.
WELL_RETRIEVED, LEAST_SAMPLED = 0.02, 0.05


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
        self.evidence, self._seed = evidence, seed
        self.sets = [known for known in sets if len(known.members)]
        self.memory = Memory.of(evidence, self.sets, families(self.sets))
        self.families = len(np.unique(self.memory.family))
        random = np.random.default_rng(seed)

        groupings = Groupings(evidence, random)
        examples = list(groupings.examples(min(MAX_GROUPINGS, groupings.roots // 8 + 20)))
        composed = [
            self._lesson(e, 1.0, ABSENT) for e in track(examples, "Learning from the vocabulary")
        ]
        self.groupings = [lesson.example.truth for lesson in composed]
        self._priors = [
            recipe.begin(self._decisions(recipe, composed, None), seed) for recipe in (ENTRY, KEEP)
        ]
        posed = list(self._pose_library(random))
        self.lessons = [self._lesson(*query) for query in track(posed, "Learning from the library")]

    def fit(self, visible: Flags) -> SetModel:
        """A model that has seen only the `visible` sets."""
        seen = set(self.memory.family[visible].tolist())
        firsts = np.unique(self.memory.family, return_index=True)[1]
        calibrated = self._domains([self.sets[i] for i in firsts if visible[i]], MIN_FAMILIES)
        lessons = [lesson for lesson in self.lessons if calibrated and lesson.family in seen]
        entry, keep = (
            recipe.finish(prior, self._decisions(recipe, lessons, visible), self._seed)
            for recipe, prior in zip((ENTRY, KEEP), self._priors, strict=True)
        )
        known = sorted(
            {*calibrated, *set(self._domains(self.groupings, 1)).intersection(FINDING_DOMAINS)}
        )
        return SetModel(entry, keep, self.memory, known, calibrated)

    def _pose_library(self, random: np.random.Generator) -> Iterator[tuple[Example, float, int]]:
        """A damaged set counts for less, and so does each of a family's many versions."""
        family = self.memory.family
        versions = np.bincount(family)[family]
        posed = [
            (
                example,
                TASK_WEIGHTS[example.task] * known.coverage**2 / versions[i] ** 0.5,
                family[i],
            )
            for i, known in enumerate(self.sets)
            for example in pose(known, random)
        ]
        heaviest = np.argsort([-weight for _, weight, _ in posed], kind="stable")
        return (posed[position] for position in np.sort(heaviest[:MAX_LIBRARY_EXAMPLES]))

    def _lesson(self, example: Example, weight: float, family: int) -> Lesson:
        case = open_case(self.evidence, write_brief(self.evidence, example.seeds, example.name))
        is_member = among(example.truth.members, case.candidates.rows)
        states = true_parent_states(case.candidates, is_member)
        return Lesson(example, case, is_member, states, weight, int(family))

    def _domains(self, sets: Sequence[KnownSet], at_least: int) -> list[str]:
        anchors = np.array([known.tops[0] for known in sets], int)
        domains = self.evidence.vocabulary.domains.of(anchors)
        kinds = [FINDING_DOMAINS if domain in FINDING_DOMAINS else (domain,) for domain in domains]
        return sorted(name for kind in set(kinds) if kinds.count(kind) >= at_least for name in kind)

    def _decisions(
        self, recipe: Recipe, lessons: Sequence[Lesson], visible: Flags | None
    ) -> Decisions | None:
        """One row for each decision, so that a branch counts once, however large it is."""
        random = np.random.default_rng(self._seed)
        parts = []
        for lesson in lessons:
            case, candidates = lesson.case, lesson.case.candidates
            asked = (lesson.parent_states == recipe.parents) & ~candidates.is_seed
            # A set that lists many concepts one by one must not drown out the others.
            many = asked.sum() if recipe.parents == MEMBER else (asked & lesson.is_member).sum() / 2
            sampled = np.clip(candidates.retrieval / WELL_RETRIEVED, LEAST_SAMPLED, 1)
            sampled[lesson.is_member | (lesson.parent_states == MEMBER)] = 1
            asked &= random.random(len(asked)) < sampled
            weights = lesson.weight / max(many, 1) ** 0.5 / sampled
            features = case.features
            if visible is not None:
                # A set must not read its own family's answers.
                others = visible & (self.memory.family != lesson.family)
                features = case.with_library(self.memory, others)
            parts.append((as_matrix(features)[asked], lesson.is_member[asked], weights[asked]))
        if not parts:
            return None
        decisions = Decisions(list(features), *map(np.concatenate, zip(*parts, strict=True)))
        return decisions if decisions.can_teach else None
