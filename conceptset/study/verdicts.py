"""Reviewers' verdicts in a draft: where they differ, and how far they agree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from conceptset.arrays import among
from conceptset.review import steps
from conceptset.review.draft import DraftLog, LogEntry
from conceptset.review.editor import Editor
from conceptset.study.contents import Agreement
from conceptset.vocabulary.editing import with_concepts, without_concepts
from conceptset.vocabulary.expression import expand, resolve

#: Begins a comment that is not about the concept which it is kept with.
ON_THE_SET = "On the whole set: "
#: By concept, and then by author.
Verdicts = dict[int, dict[str, steps.Decide]]


def sheet_verdicts(draft: DraftLog) -> Verdicts:
    """Each reviewer's last, whatever was decided afterwards."""
    found: Verdicts = defaultdict(dict)
    for entry in draft.standing:
        if isinstance(step := entry.step, steps.Decide) and step.sheet_from:
            found[step.concept_id][entry.author] = step
    return found


def disputes(draft: DraftLog) -> Verdicts:
    """Where a sheet differs from another person's word. An answer not on a sheet settles it."""
    said: Verdicts = defaultdict(dict)
    for entry in draft.standing:
        if isinstance(step := entry.step, steps.Decide):
            others = said[step.concept_id] if step.sheet_from else {}
            said[step.concept_id] = others | {entry.author: step}
        elif isinstance(step, steps.Withdraw):
            said.pop(step.concept_id, None)
    return {at: by for at, by in said.items() if len({it.accepted for it in by.values()}) > 1}


def with_verdict(editor: Editor, draft: DraftLog, step: steps.Decide, reviewer: str) -> DraftLog:
    """What is in dispute stays as it was before the sheets, whichever of them came last."""
    vocabulary, after = editor.snapshot.vocabulary, editor.record(draft, step, reviewer)
    disputed = disputes(after).get(step.concept_id)
    covered, members = expand(vocabulary, [step.answer().item]), resolve(vocabulary, draft.items)
    editor.check(draft, step)
    # Most verdicts only confirm, and a sheet may have thousands.
    is_idle = step.sheet_from and (among(members, covered) == step.accepted).all()
    if step.note or not is_idle:
        after = editor.take(draft, step, reviewer)
    if disputed is None:
        return after
    covered = expand(vocabulary, [it.answer().item for it in disputed.values() if it.sheet_from])
    others = [it.item for it in draft.content.work.answers if it.concept_id != step.concept_id]
    covered = np.setdiff1d(covered, expand(vocabulary, [it for it in others if not it.descendants]))
    first = _first_in_dispute(after.standing, step.concept_id)
    held = np.intersect1d(resolve(vocabulary, draft.until(first - 1).items), covered)
    items = without_concepts(vocabulary, draft.items, np.setdiff1d(covered, held))
    return editor.record(draft, step, reviewer, with_concepts(vocabulary, items, held))


def agreements(drafts: Iterable[DraftLog]) -> Iterator[Agreement]:
    """For each pair of reviewers, over all the sets."""
    pairs: dict[tuple[str, str], list[tuple[bool, bool]]] = defaultdict(list)
    for draft in drafts:
        for by in sheet_verdicts(draft).values():
            for one, other in combinations(sorted(by), 2):
                pairs[one, other].append((by[one].accepted, by[other].accepted))
    for reviewers, verdicts in sorted(pairs.items()):
        agreed = sum(left == right for left, right in verdicts)
        observed, (yes, other_yes) = agreed / len(verdicts), np.mean(verdicts, axis=0).tolist()
        chance = yes * other_yes + (1 - yes) * (1 - other_yes)
        kappa = (observed - chance) / (1 - chance) if chance < 1 else None
        yield Agreement(reviewers, len(verdicts), agreed, 100 * observed, kappa)


def _first_in_dispute(entries: list[LogEntry], concept_id: int) -> int:
    """The number of the first sheet verdict on the concept since it was last settled."""
    numbers: list[int] = []
    for entry in entries:
        step = entry.step
        if isinstance(step, steps.Decide | steps.Withdraw) and step.concept_id == concept_id:
            numbers = [*numbers, entry.number] if step.holds_set else []
    return numbers[0]
