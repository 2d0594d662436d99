"""Random steps, undos, reloads, second users and refreshes, against a plain record of them."""

import random

import pytest

from conceptset.errors import ConflictError, InputError
from conceptset.review import steps
from conceptset.store.saved import sets
from conceptset.vocabulary.expression import Item
from tests.clinic import ID, LATER_ID
from tests.review.desk import NAME, answer, redo, undo

NEARBY = [name for name in LATER_ID if "nasal" in name and "type" not in name]
NEARBY += ["nasal cyst of type 1", "cyst", "dermal cyst"]


class Record:
    """What the draft must hold: a list of states, and a place in it."""

    def __init__(self, desk, draw, draft):
        self.desk, self.draw, self.draft = desk, draw, draft
        self.states = [{"items": self.items(), "answers": [], "notes": set(), "author": None}]
        self.at, self.versions = 0, []

    def items(self):
        return set(self.desk.open(self.draft).draft.items)

    def change(self, author):
        desk, step, answers = self.desk, self._draw_step(), self.states[self.at]["answers"]
        before = desk.members(self.draft)
        is_data = not desk.open(self.draft).draft.follows(desk.snapshot.id)
        try:
            desk.take(self.draft, *[step] * self.draw.choice([1, 1, 2]), author=author)
        except InputError:  # Such as an answer on a concept that this vocabulary lacks.
            return
        after, covered = desk.members(self.draft), set()
        if isinstance(step, steps.Decide):
            answers = [*answers, (step.concept_id, step.accepted, step.branch, author)]
            covered = desk.names([Item(step.concept_id, step.branch)])
            # A proposal holds standard concepts only.
            if is_data or not step.accepted or "unspecified" not in NAME[step.concept_id]:
                assert covered & after == (covered if step.accepted else set()), step
        elif isinstance(step, steps.Withdraw):
            answers = [each for each in answers if each[0] != step.concept_id]
            covered = desk.names([Item(step.concept_id, descendants=True)])
        if is_data and not isinstance(step, steps.Take):
            assert before ^ after <= covered, step
        notes = self.states[self.at]["notes"] | {(word, author) for word in step.note.split()}
        self.at += 1
        self.states[self.at :] = [
            {"items": self.items(), "answers": answers, "notes": notes, "author": author}
        ]

    def turn(self, author):
        step, move = self.draw.choice([(undo(), -1), (undo(), -1), (redo(), 1)])
        place = max(self.at, self.at + move)
        if 0 < place < len(self.states) and author in ("ann", self.states[place]["author"]):
            self.desk.take(self.draft, step, author=author)
            self.at += move
        else:
            with pytest.raises(ConflictError):
                self.desk.take(self.draft, step, author=author)

    def save(self, author):
        self.versions.append(version := self.desk.save(self.draft, author))
        assert {NAME[each] for each in version.members} == self.desk.members(self.draft)
        if self.draw.random() < 0.3:
            self.draft = self.desk.begin(set_id=version.set_id)
            self.states, self.at = [self.states[self.at]], 0

    def refresh(self, _author):
        self.desk.refresh()

    def verify(self):
        state, work = self.states[self.at], self.desk.open(self.draft).draft.content.work
        answers = [(it.concept_id, it.accepted, it.branch, it.author) for it in work.answers]
        said = [*work.answers, *work.remarks]
        notes = {(word, it.author) for it in said for word in it.note.split()}
        assert (self.items(), answers, notes) == (state["items"], state["answers"], state["notes"])

    def _draw_step(self):
        draw = self.draw
        name, answered = draw.choice(NEARBY), self.states[self.at]["answers"]
        if draw.random() < 0.6:
            text = draw.choice(["", "-"]) + name + draw.choice(["", "+"])
            return answer(text, draw.choice(["", f"note-{draw.random()}"]))
        return draw.choice(
            [
                steps.Withdraw(concept_id=draw.choice(answered)[0] if answered else ID["cyst"]),
                steps.Recut(cut=draw.choice(["narrow", "broad"])),
                steps.Reseed(seeds=[LATER_ID[name]], removed=draw.random() < 0.3),
                steps.Write(field="description", text=draw.choice(["", "Excluding acute."])),
                steps.Write(field="title", text=name),
                steps.Take(),
            ]
        )


@pytest.mark.parametrize("seed", range(6))
def test_no_answer_is_lost_and_no_set_changes_unasked(desk, seed):
    draw = random.Random(seed)
    stored = desk.store("nasal ulcer+", "-neonatal nasal ulcer+", "chronic nasal cyst")
    draft = desk.begin(set_id=stored) if seed % 2 else desk.propose("nasal cyst")
    record = Record(desk, draw, draft)
    moves = {record.change: 12, record.turn: 6, record.save: 2, record.refresh: 1}
    for move in draw.choices(list(moves), list(moves.values()), k=50):
        move(draw.choice(["ann", "ann", "bob"]))
        record.verify()
    desk.view(record.draft)
    for version in record.versions:
        assert sets.load_set(desk.saved, version.set_id, version.version) == version
