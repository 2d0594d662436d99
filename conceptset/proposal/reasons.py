"""Reasons that a clinician can read, drawn from what moved the model's score.

Features fall into themes. A theme becomes a reason when it moved the score enough, and the fact
that it stands for is true of the concept: an absence can move a score, but is no reason to give.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from conceptset.arrays import ABSENT, Flags, Ints, among
from conceptset.features.indexes import SiteIndexes
from conceptset.features.table import COLUMNS, FEATURES, Theme
from conceptset.formats.imported import counted
from conceptset.model.forest import FAR
from conceptset.proposal.decision import Decision
from conceptset.reading.reading import Sense

MAX_REASONS = 3
#: A theme must move the log odds this far.
LEAST_MOVE = 0.1
#: Answers shift everything a little. This far, they are the reason.
LEAST_SHIFT = 2.0
#: From this probability up, what speaks against a concept is only noise.
SURE = 0.9
WIDE_USE = np.log(1_000)
#: A sense that is expected to be less like the set than this is not cited.
LEAST_CITED = 0.2

#: Those that give a reason, each by the method of its name.
_THEMES: tuple[Theme, ...] = (
    "catalogue", "library", "name", "contrast", "seed_name", "hierarchy", "definition", "category",
    "patients", "usage",
)  # fmt: skip
#: The reasons that rest on the site's patients.
FROM_PATIENTS = _SAME_VISIT, _SAME_PATIENTS, _SIMILAR_PATIENTS, _OFTEN_HERE = (
    "often in the same visit",
    "often in the same patients",
    "recorded in similar patients",
    "often recorded here",
)
_IS_OF_THEME = np.array([[each.theme == theme for theme in _THEMES] for each in FEATURES], float)


class Reasons:
    def __init__(
        self,
        indexes: SiteIndexes,
        decision: Decision,
        names: list[str],
        before: Ints,
        chosen: Flags,
        is_shown: Flags,
    ) -> None:
        pool, scores, candidates = decision.pool, decision.scores, decision.pool.candidates
        self._indexes, self._pool, self._rows = indexes, pool, candidates.rows
        self._is_sure = (chosen & (decision.probabilities >= SURE)).tolist()
        self._shifts, self._names, self._before = decision.shifts.tolist(), names, before
        self._settled = dict(_settlements(decision))
        children, parents = candidates.parents.pairs(np.arange(len(candidates)))
        self._is_via_parent = np.bincount(children, parents == before[children], len(names)) > 0
        self._follows_parent = self._is_via_parent & (chosen[before] | candidates.is_inside)
        is_left_out = ~chosen & candidates.is_inside & ~decision.is_barred
        both = is_left_out[children] & is_left_out[parents]
        self._dropped_parents = dict(
            zip(children[both].tolist(), parents[both].tolist(), strict=True)
        )
        shown = np.flatnonzero(is_shown & ~decision.is_settled & ~decision.is_barred)
        moves = scores.moves(pool, shown, self._follows_parent[shown]) @ _IS_OF_THEME
        #: For each concept the themes that moved it enough, strongest first, and whether for it.
        self._themes: dict[int, list[tuple[Theme, bool]]] = defaultdict(list)
        places, themes = np.nonzero(np.abs(moves) >= LEAST_MOVE)
        order = np.argsort(-np.abs(moves[places, themes]), kind="stable")
        places, themes = places[order], themes[order]
        for position, theme, is_for in zip(
            shown[places].tolist(),
            themes.tolist(),
            (moves[places, themes] > 0).tolist(),
            strict=True,
        ):
            self._themes[position].append((_THEMES[theme], is_for))
        self._wordings: dict[Theme, Callable[[int, bool], str | None]] = {
            theme: getattr(self, f"_{theme}") for theme in _THEMES
        }
        categories = indexes.names.categories.of_concept
        self._subtree_categories = set(categories.union(self._rows[candidates.is_inside]).tolist())
        self._category_label = cache(indexes.names.categories.label)
        self._asked_for = {
            position: f'asked for by "{wanted.phrase.text}"'
            + f", in {_cited(sense)}" * sense.is_model_labelled
            for wanted in pool.reading.wanted
            for sense in reversed(wanted.senses)
            for position in np.flatnonzero(
                among(sense.members, self._rows) & ~candidates.is_inside & chosen
            ).tolist()
        }
        cited = [each for each in pool.reading.senses if each.f1 >= LEAST_CITED]
        self._entries, self._sets = (
            [(each, among(each.members, self._rows)) for each in cited if each.source == source]
            for source in ("catalogue", "library")
        )

    def of(self, position: int) -> list[str]:
        """The strongest reasons: those for the concept first, then those against it."""
        if position in self._settled:
            return [self._settled[position]]
        pros: list[str] = []
        cons: list[str] = []
        for reason, is_for in self._strongest_first(position):
            if is_for or not self._is_sure[position]:
                (pros if is_for else cons).append(reason)
            if len(pros) + len(cons) == MAX_REASONS:
                break
        if pros and cons:
            cons[0] = f"but {cons[0]}"
        return [*pros, *cons] or ["only loosely related to the seeds"]

    def _strongest_first(self, position: int) -> Iterator[tuple[str, bool]]:
        under, candidates = f"under {self._names[self._before[position]]}", self._pool.candidates
        if (parent := self._dropped_parents.get(position)) is not None:
            yield f"under {self._names[parent]}, which is left out", False
            return
        themes = self._themes[position]
        if position in self._asked_for:
            yield self._asked_for[position], True
            themes = [each for each in themes if each[0] != "catalogue"]
        if self._follows_parent[position]:
            yield under, True
        elif candidates.is_inside[position] and candidates.has_seeds:
            yield "under a seed", True
        elif candidates.is_inside[position]:
            meant = (
                each for each in self._pool.reading.meant if self._rows[position] in each.members
            )
            yield f"in {_cited(next(meant))}", True
            themes = [each for each in themes if each[0] != "catalogue"]
        if abs(shift := self._shifts[position]) > LEAST_SHIFT:
            yield f"like concepts that you {'accepted' if shift > 0 else 'rejected'}", shift > 0
        for theme, is_for in themes:
            if reason := self._wordings[theme](position, is_for):
                yield reason, is_for
        if self._is_via_parent[position] and not self._follows_parent[position]:
            yield under, True

    def _value(self, feature: str, position: int) -> float:
        """NaN where it is unknown."""
        value: float = self._pool.features.item(position, COLUMNS[feature])
        return value if abs(value) < FAR else np.nan

    def _catalogue(self, position: int, is_for: bool) -> str | None:
        if is_for:
            return next(
                (f"in {_cited(each)}" for each, holds in self._entries if holds[position]), None
            )
        if not self._entries or self._entries[0][1][position]:
            return None
        is_doubted = self._value("entry_doubt", position) >= self._entries[0][0].f1 - 1e-6
        return f"{'doubtful' if is_doubted else 'not'} in {_cited(self._entries[0][0])}"

    def _contrast(self, position: int, is_for: bool) -> str | None:
        differs = not is_for and self._value("contrast", position) > 0
        return "has another qualifier or site than the set's name" if differs else None

    def _library(self, position: int, is_for: bool) -> str | None:
        for sense, holds in self._sets if is_for else ():
            if holds[position]:
                return f"in {_cited(sense)}"
        library = self._indexes.library
        if count := len(
            (library.including if is_for else library.dropping).of(self._rows[position])
        ):
            return f"{'included' if is_for else 'excluded'} in {counted(count, 'library set')}"
        is_shunned = not is_for and self._value("library_drops_term", position) > 0.15
        return "has a qualifier that library sets exclude" if is_shunned else None

    def _definition(self, position: int, is_for: bool) -> str | None:
        if is_for and self._value("defined_by_seed", position):
            return "defined as due to, or following, a concept in the set"
        is_alike = is_for and self._value("shared_definition", position) >= 0.5
        return "defined by the same site, form or cause as a seed" if is_alike else None

    def _category(self, position: int, is_for: bool) -> str | None:
        if is_for and self._value("category_share_inside", position) > 0:
            categories = self._indexes.names.categories
            for category in categories.of_concept.of(self._rows[position]).tolist():
                if category in self._subtree_categories:
                    return f"shares {self._category_label(category)}"
        return None

    def _patients(self, position: int, is_for: bool) -> str | None:
        if not is_for:
            return None
        if self._value("dice_visit", position) > 0.02:
            return _SAME_VISIT
        if self._value("dice_lifetime", position) > 0.02:
            return _SAME_PATIENTS
        if self._value("cosine_lifetime", position) > 0.6:
            return _SIMILAR_PATIENTS
        return None

    def _usage(self, position: int, is_for: bool) -> str | None:
        if is_for and self._value("usage", position) > WIDE_USE:
            is_local = self._indexes.usage is self._indexes.counts.records
            return _OFTEN_HERE if is_local else "often recorded in the OHDSI network"
        return None

    def _name(self, position: int, is_for: bool) -> str | None:
        subject = "the set's name" if self._pool.reading.is_named else "the seed's name"
        has_words = self._value("part_terms", position) > 0.8
        if not is_for:
            return None if has_words else f"lacks words of {subject}"
        if self._value("part_match", position) > 0.95:
            return f"matches {subject}"
        if has_words:
            return f"has the words of {subject}"
        if self._value("part_meaning", position) > 0.55:
            return f"close in meaning to {subject}"
        return None

    def _seed_name(self, position: int, is_for: bool) -> str | None:
        if not is_for or (not self._pool.reading.is_named and self._name(position, is_for)):
            return None
        measures = "seed_terms", "seed_meaning", "member_meaning"
        is_alike = any(self._value(name, position) > 0.65 for name in measures)
        return "named like concepts in the set" if is_alike else None

    def _hierarchy(self, position: int, is_for: bool) -> str | None:
        if self._follows_parent[position]:
            return None
        if (levels := self._value("levels_over_seed", position)) > 0:
            return "a parent of a seed" if levels == 1 and is_for else "broader than the seeds"
        steps = self._value("path_to_seed", position)
        if not is_for:
            return None if steps <= 3 else "far from the seeds in the hierarchy"
        if self._value("branch_share_inside", position) > 0:
            return "shares descendants with the seeds"
        if steps == 2:
            return "a sibling of a seed"
        return "near the seeds in the hierarchy" if steps <= 4 else None


def _cited(sense: Sense) -> str:
    if sense.source == "catalogue":
        return f'the catalogue\'s "{sense.name}"' + " (model-labelled)" * sense.is_model_labelled
    return f'{"the library set" if sense.source == "library" else "the branch of"} "{sense.name}"'


def _settlements(decision: Decision) -> Iterator[tuple[int, str]]:
    """Reasons that take the place of the model's. Of two for one concept, the later holds."""
    pool, answers, rows = decision.pool, decision.answers, decision.pool.candidates.rows
    limits = [
        f'{"ruled out by" if each.role == "ruled out" else "does not fit"} "{each.text}"'
        for each in pool.reading.limits
    ]
    for position in np.flatnonzero(pool.barred_by != ABSENT).tolist():
        yield position, limits[pool.barred_by[position]]
    for flags, reason in (
        (among(answers.included, rows), "in the set that you gave"),
        (pool.candidates.is_given, "seed"),
        (among(answers.excluded, rows), "you excluded it"),
    ):
        yield from ((position, reason) for position in np.flatnonzero(flags).tolist())
