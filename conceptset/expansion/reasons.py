"""Reasons that a clinician can read, drawn from what moved the model's score.

Features fall into themes. A theme becomes a reason when it moved the score enough, and the fact
that it stands for is true of the concept: an absence can move a score, but is no reason to give.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

import numpy as np

from conceptset.arrays import Flags, Floats, Ints
from conceptset.expansion.judge import Judgement
from conceptset.model.evidence import Evidence
from conceptset.model.memory import Memory

MAX_REASONS = 3
#: A theme must move the log odds this far.
LEAST_MOVE = 0.1
#: Answers shift everything a little. This far, they are the reason.
LEAST_SHIFT = 2.0
#: From this probability up, what speaks against a concept is only noise.
SURE = 0.9
WIDE_USE = np.log(1_000)

#: The first pattern that a feature's name matches gives its theme.
THEMES = {
    "request": r"^request_",
    "ruled_out": r"^ruled_out",
    "contrast": r"^contrast",
    "library": r"^library",
    "category": r"category",
    "patients": r"^(dice|cosine)_",
    "usage": r"usage",
    "title": r"^(title_|part_|novel_|explained|shared_words|meaning_|retrieval)",
    "seed_name": r"^(seed|subtree|member)_(words|match|meaning)|^(levenshtein|jaro|partial)",
    "hierarchy": r"ancestor|_share_|^(levels_over|path_to|mica|wu_|lin$|jiang|rele|inform|graph)",
}


@cache
def _theme_matrix(feature_names: tuple[str, ...]) -> Floats:
    matrix = np.zeros((len(feature_names), len(THEMES)))
    for feature, name in enumerate(feature_names):
        matches = [re.search(pattern, name) is not None for pattern in THEMES.values()]
        matrix[feature, np.argmax(matches)] = any(matches)
    return matrix


class Reasons:
    def __init__(
        self,
        evidence: Evidence,
        memory: Memory,
        judged: Judgement,
        names: list[str],
        before: Ints,
        chosen: Flags,
    ) -> None:
        case, scores = judged.case, judged.scores
        self._evidence, self._memory, self._case = evidence, memory, case
        self._is_sure = (chosen & (judged.decision.probabilities >= SURE)).tolist()
        self._is_beside_subtype = case.is_beside_subtype & ~chosen
        self._shifts = judged.decision.shifts.tolist()
        self._features, self._names, self._before = scores.features, names, before
        candidates = case.candidates
        self._rows = candidates.rows
        children, parents = candidates.parents.pairs(np.arange(len(candidates)))
        self._is_via_parent = np.bincount(children, parents == before[children], len(names)) > 0
        self._follows_parent = self._is_via_parent & (chosen[before] | candidates.is_inside)
        is_left_out = ~chosen & candidates.is_inside
        both = is_left_out[children] & is_left_out[parents]
        self._dropped_parents = dict(
            zip(children[both].tolist(), parents[both].tolist(), strict=True)
        )
        moves = np.where(self._follows_parent[:, None], scores.keep_moves, scores.entry_moves)
        self._moves = moves @ _theme_matrix(tuple(scores.features))
        self._strongest = np.argsort(-np.abs(self._moves), axis=1, kind="stable").tolist()
        self._wordings: list[Callable[[int, bool], str | None]] = [
            getattr(self, f"_{theme}") for theme in THEMES
        ]
        categories = evidence.names.categories.of_concept
        self._subtree_categories = set(categories.union(self._rows[candidates.is_inside]).tolist())

    def of(self, position: int) -> list[str]:
        """The strongest reasons: those for the concept first, then those against it."""
        found = self._strongest_first(position)
        if self._is_sure[position]:
            found = (reason for reason in found if reason[1])
        told = list(islice(found, MAX_REASONS))
        pros, cons = ([text for text, is_for in told if is_for == side] for side in (True, False))
        if pros and cons:
            cons[0] = f"but {cons[0]}"
        return [*pros, *cons] or ["only loosely related to the seeds"]

    def _strongest_first(self, position: int) -> Iterator[tuple[str, bool]]:
        under = f"under {self._names[self._before[position]]}"
        if self._case.is_ruled_out[position] and not self._is_sure[position]:
            yield "the name or description rules it out", False
            return
        if self._is_beside_subtype[position]:
            yield "not of the subtype in the set's name", False
            return
        if (parent := self._dropped_parents.get(position)) is not None:
            yield f"under {self._names[parent]}, which is left out", False
            return
        if self._follows_parent[position]:
            yield under, True
        elif self._case.candidates.is_inside[position]:
            yield "under a seed", True
        if abs(shift := self._shifts[position]) > LEAST_SHIFT:
            yield f"like concepts that you {'accepted' if shift > 0 else 'rejected'}", shift > 0
        moves = self._moves[position].tolist()
        for theme in self._strongest[position]:
            if abs(moves[theme]) < LEAST_MOVE:
                break
            if reason := self._wordings[theme](position, moves[theme] > 0):
                yield reason, moves[theme] > 0
        if self._is_via_parent[position] and not self._follows_parent[position]:
            yield under, True

    def _value(self, feature: str, position: int) -> float:
        return self._features[feature].item(position) if feature in self._features else 0.0

    def _request(self, position: int, is_for: bool) -> None:
        """What is true of the whole request tells no concept from another."""

    def _ruled_out(self, position: int, is_for: bool) -> str | None:
        likeness = max(self._value(f"ruled_out_words{of}", position) for of in ("", "_above"))
        return "like what the name rules out" if not is_for and likeness > 0.5 else None

    def _contrast(self, position: int, is_for: bool) -> str | None:
        differs = not is_for and self._value("contrast", position) > 0
        return "has another qualifier or site than the set's name" if differs else None

    def _library(self, position: int, is_for: bool) -> str | None:
        links = self._memory.including if is_for else self._memory.dropping
        if count := len(links.of(self._rows[position])):
            return (
                f"{'included' if is_for else 'excluded'} in {count} library set{'s' * (count > 1)}"
            )
        is_shunned = not is_for and self._value("library_drops_word", position) > 0.15
        return "has a qualifier that library sets exclude" if is_shunned else None

    def _category(self, position: int, is_for: bool) -> str | None:
        if is_for and self._value("category_share_inside", position) > 0:
            categories = self._evidence.names.categories
            for category in categories.of_concept.of(self._rows[position]).tolist():
                if category in self._subtree_categories:
                    return f"shares {categories.label(category)}"
        return None

    def _patients(self, position: int, is_for: bool) -> str | None:
        if not is_for:
            return None
        if self._value("dice_visit", position) > 0.02:
            return "often in the same visit"
        if self._value("dice_lifetime", position) > 0.02:
            return "often in the same patients"
        if self._value("cosine_lifetime", position) > 0.6:
            return "recorded in similar patients"
        return None

    def _usage(self, position: int, is_for: bool) -> str | None:
        if is_for and self._value("usage", position) > WIDE_USE:
            is_local = self._evidence.network_records is None
            return "often recorded here" if is_local else "often recorded in the OHDSI network"
        return None

    def _title(self, position: int, is_for: bool) -> str | None:
        subject = "the set's name" if self._case.brief.is_named else "the seed's name"
        has_words = self._value("part_words", position) > 0.8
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
        if not self._case.brief.is_named and self._title(position, is_for):
            return None
        likeness = max(
            self._value(name, position) for name in ("seed_words", "seed_meaning", "member_meaning")
        )
        return "named like concepts in the set" if is_for and likeness > 0.65 else None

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
