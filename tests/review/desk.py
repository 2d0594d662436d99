"""People at work on the sets of `tests.clinic`, each step through a newly opened draft."""

from conceptset.formats.read.atlas import items_from_json
from conceptset.review import steps
from conceptset.review.editor import Editor
from conceptset.review.origins import Origin, start_at
from conceptset.review.session import Review
from conceptset.review.view import view_of
from conceptset.store.saved import sets
from conceptset.vocabulary.expression import resolve
from tests.clinic import LATER_ID, expression

NAME = {concept_id: name for name, concept_id in LATER_ID.items()}


def answer(text, note=""):
    """A name, with "+" behind it for its branch and "-" before it to reject it."""
    concept_id, accepted, branch = LATER_ID[text.strip("+-")], text[0] != "-", text[-1] == "+"
    return steps.Decide(concept_id=concept_id, accepted=accepted, branch=branch, note=note)


def undo(of=None):
    return steps.Undo(kind="undo", of=of)


def redo():
    return steps.Undo(kind="redo")


class Desk:
    def __init__(self, proposers, saved):
        self.proposer, self._other = proposers
        self.saved = saved

    @property
    def snapshot(self):
        return self.proposer.snapshot

    def refresh(self):
        """To the later vocabulary, or back."""
        self.proposer, self._other = self._other, self.proposer

    def begin(self, author="ann", **origin):
        start = start_at(Origin(**origin), self.snapshot, self.saved)
        return Review.begin(Editor(self.proposer), self.saved, author, start).summary.id

    def propose(self, seed, **work):
        return self.begin(work={"seeds": [LATER_ID[seed]], **work})

    def store(self, *items, name="Stored"):
        content = sets.content_of(self.snapshot, name, items_from_json(expression(*items)))
        return sets.create_set(self.saved, content, "ann").set_id

    def open(self, draft_id, author="ann"):
        return Review(Editor(self.proposer), self.saved, author, draft_id)

    def take(self, draft_id, *taken, author="ann"):
        for step in taken:
            self.open(draft_id, author).take(step)

    def save(self, draft_id, author="ann", **options):
        self.take(draft_id, steps.Save(**options), author=author)
        content = self.open(draft_id).draft.content
        return sets.load_set(self.saved, content.set_id, content.base_version)

    def view(self, draft_id):
        review = self.open(draft_id)
        return view_of(review.editor, review.draft)

    def names(self, items):
        vocabulary = self.snapshot.vocabulary
        return {NAME[each] for each in vocabulary.ids[resolve(vocabulary, items)].tolist()}

    def members(self, draft_id):
        return self.names(self.open(draft_id).draft.items)
