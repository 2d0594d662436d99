"""Chooses the concepts that get a line of the outline: those on which most doubt hangs."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from conceptset.arrays import (
    Flags,
    Floats,
    Rows,
    among,
    first_of_each,
    group_max,
    group_mean,
    joined,
    positions_in,
)
from conceptset.catalogue.code_systems import CODE_SYSTEMS, WIDE_CLASSES
from conceptset.search.tokens import words_of
from conceptset.vocabulary.concepts import Vocabulary

#: About how likely the draft is wrong on a concept: one that both the assistant and our own model
#: take, that one of them takes or the assistant doubts, and that is cut from a branch of the draft.
AGREED, DISPUTED, CUT = 0.08, 0.25, 0.12
#: The same for what a search found, and for a sibling of one of the draft's branches.
FOUND, SIBLING = 0.12, 0.03
MAX_SIBLINGS = 40
#: With each level under a branch that is treated alike throughout, a line is worth this much less.
DEEPER = 0.35
#: A heading is worth a little more than what is under it, and so is shown first.
HEADING = 1.2
#: Where more headings than this have the same kinds of codes, only the first one shows them.
MAX_REPEATS = 2
#: A line must be worth so much F1 to be shown, and so much to call for a second outline.
LEAST_WORTH, NEEDED_WORTH = 1.5e-4, 5e-4
#: The least for a near miss, whose worth is on another scale.
LEAST_NEAR = 2e-3
MAX_LINES, MAX_NEAR_MISSES = 180, 50
#: Other drug concepts follow these.
DRUG_CLASSES = ("Ingredient", "Clinical Drug Form", "Clinical Drug")


@dataclass(frozen=True)
class DraftRows:
    """What the assistant is asked to correct. All rows are ascending."""

    members: Rows
    #: What our own model takes, and its probability for each of the concepts that it `scored`.
    ours: Rows
    scored: Rows
    probabilities: Floats
    #: What the assistant doubted, and what a search for its words found.
    doubtful: Rows
    found: Rows
    #: Other operations on the body parts of its procedure codes.
    cousins: Rows

    def probability(self, rows: Rows) -> Floats:
        return np.append(self.probabilities, 0)[positions_in(self.scored, rows)]


def choose_lines(vocabulary: Vocabulary, draft: DraftRows) -> Rows:
    """Ascending. There are more than MAX_LINES only if the set needs two outlines."""
    branches, worth = _branches(vocabulary, draft)
    ranked = np.argsort(-worth, kind="stable")[: min((worth >= LEAST_WORTH).sum(), 20 * MAX_LINES)]
    is_repeated = _is_repeated(vocabulary, branches[ranked], draft.members)
    repeated = vocabulary.children.union(vocabulary.parents.union(branches[ranked[is_repeated]]))
    ranked = ranked[~is_repeated]
    needed = branches[ranked[worth[ranked] >= NEEDED_WORTH]]
    near = _near_misses(vocabulary, draft, joined([needed, repeated]))
    most = MAX_LINES * (2 if len(needed) > 1.5 * MAX_LINES else 1) - len(near)
    return joined([branches[ranked[:most]], near])


def is_heading(vocabulary: Vocabulary, rows: Rows) -> Flags:
    """Whether a concept says no more than those under it, as a category of codes does."""
    groups = vocabulary.vocabularies.among(rows, CODE_SYSTEMS)
    groups |= vocabulary.domains.among(rows, ["Drug"])
    return groups & (vocabulary.children.degrees(rows) > 0)


def _branches(vocabulary: Vocabulary, draft: DraftRows) -> tuple[Rows, Floats]:
    """The concepts in and around what anyone takes, and what a line for each is worth."""
    members = draft.members
    groups = [
        (members, AGREED),
        (np.setdiff1d(vocabulary.subtree(members), members), CUT),
        (np.setdiff1d(members, draft.ours), DISPUTED),
        (np.setdiff1d(draft.ours, members), DISPUTED),
        (np.setdiff1d(draft.doubtful, members), DISPUTED),
    ]
    rows = joined(each for each, _ in groups)
    doubt = np.max([among(each, rows) * chance for each, chance in groups], axis=0)
    heads = joined(vocabulary.tops(each) for each, _ in groups)

    owners, above = vocabulary.ancestors.pairs(rows)
    mass = np.bincount(above, doubt[owners])
    lines = np.flatnonzero(mass)
    lines = lines[_may_show(vocabulary, lines)]
    worth = mass[lines] / (len(members) + vocabulary.descendants.degrees(lines))
    owners, slots = vocabulary.ancestors.slots(lines)
    is_head = among(heads, vocabulary.ancestors.targets[slots])
    levels = vocabulary.ancestor_levels[slots[is_head]]
    weights = group_max(owners[is_head], DEEPER**levels, len(lines))
    # A heading stands for many small branches where those are too many to show.
    is_context = among(vocabulary.ancestors.union(heads), lines) & is_heading(vocabulary, lines)
    weights[is_context & ~_is_wide(vocabulary, lines)] = HEADING
    is_detail = weights < 1
    weights[is_detail & ~among(members, lines)] **= 3
    worth *= weights

    # Codes and products are shown with all their siblings or not at all. An only child is not.
    owners, parents = vocabulary.parents.pairs(lines)
    is_listed = is_heading(vocabulary, parents) & is_detail[owners]
    owners, parents = owners[is_listed], parents[is_listed]
    families = np.unique(parents, return_inverse=True)[1]
    shared = group_mean(families, worth[owners], len(families))[families]
    worth[owners] = shared * (vocabulary.descendants.degrees(parents) > 2)
    return lines, worth


def _is_repeated(vocabulary: Vocabulary, rows: Rows, members: Rows) -> Flags:
    """A code system lists the same sides, approaches or encounters under heading after heading."""
    is_code = vocabulary.vocabularies.among(rows, CODE_SYSTEMS) & ~is_heading(vocabulary, rows)
    owners, parents = vocabulary.parents.pairs(rows[is_code])
    families: dict[int, set[tuple[frozenset[str], bool]]] = defaultdict(set)
    for parent, heading, name, is_in in zip(
        parents.tolist(),
        vocabulary.names(parents),
        vocabulary.names(rows[is_code][owners]),
        among(members, rows[is_code][owners]).tolist(),
        strict=True,
    ):
        families[parent].add((frozenset(words_of(name)).difference(words_of(heading)), is_in))
    alike = defaultdict(list)
    for parent, family in families.items():
        alike[frozenset(family)].append(parent)
    repeats = [
        each for found in alike.values() if len(found) > MAX_REPEATS for each in sorted(found)[1:]
    ]
    is_code[is_code] = np.bincount(owners, np.isin(parents, repeats), is_code.sum()) > 0
    return is_code


def _near_misses(vocabulary: Vocabulary, draft: DraftRows, shown: Rows) -> Rows:
    parents = vocabulary.parents.union(vocabulary.tops(draft.members))
    siblings = vocabulary.children.union(
        parents[vocabulary.children.degrees(parents) <= MAX_SIBLINGS]
    )
    siblings = joined([siblings, draft.cousins])
    rows = joined([draft.scored, draft.found, siblings])
    rows = rows[_may_show(vocabulary, rows) & ~among(shown, rows) & ~_is_wide(vocabulary, rows)]
    # A member that a search found may be a kind that was to be ruled out.
    is_suspect = among(draft.found, rows) & ~vocabulary.vocabularies.among(rows, CODE_SYSTEMS)
    rows = rows[is_suspect | ~among(joined([draft.members, draft.ours]), rows)]
    chance = FOUND * among(draft.found, rows) + SIBLING * among(siblings, rows)
    # What merely follows a parent needs no line of its own.
    owners, above = vocabulary.parents.pairs(rows)
    inherited = group_max(owners, draft.probability(above), len(rows))
    chance += np.clip(draft.probability(rows) - inherited, 0, DISPUTED)
    sizes, size = vocabulary.descendants.degrees(rows), len(draft.members) + 1
    worth = chance * np.sqrt(sizes * size) / (size + sizes)
    rows = rows[np.argsort(-worth, kind="stable")[: (worth > LEAST_NEAR).sum()]]
    return _under_headings(vocabulary, rows[: 4 * MAX_NEAR_MISSES], shown)[:MAX_NEAR_MISSES]


def _under_headings(vocabulary: Vocabulary, rows: Rows, shown: Rows) -> Rows:
    """Several codes or products of one heading that has no line yet make one line."""
    owners, parents = vocabulary.parents.pairs(rows)
    _, families, counts = np.unique(parents, return_inverse=True, return_counts=True)
    joins = (
        (counts[families] > 2) & is_heading(vocabulary, parents) & _may_show(vocabulary, parents)
    )
    joins &= ~is_heading(vocabulary, rows[owners]) & ~among(shown, parents)
    rows = rows.copy()
    rows[owners[joins]] = parents[joins]
    return first_of_each(rows)


def _may_show(vocabulary: Vocabulary, rows: Rows) -> Flags:
    is_drug = vocabulary.domains.among(rows, ["Drug"])
    return vocabulary.is_current(rows) & (~is_drug | vocabulary.classes.among(rows, DRUG_CLASSES))


def _is_wide(vocabulary: Vocabulary, rows: Rows) -> Flags:
    """A chapter, a block or a body system."""
    is_short = np.char.str_len(np.array(vocabulary.codes(rows), str)) < 3
    is_short &= vocabulary.vocabularies.among(rows, CODE_SYSTEMS)
    return is_short | vocabulary.classes.among(rows, WIDE_CLASSES)
