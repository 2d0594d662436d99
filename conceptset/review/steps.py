"""What a person can do to a draft. Each step says what it changes, and what to call it."""

import secrets
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from conceptset.fields import WITHOUT_NUL, Note, RecordId
from conceptset.formats.imported import some
from conceptset.proposal.query import MAX_DESCRIPTION, MAX_SEEDS, Advice, ConceptId, Cut, Seed
from conceptset.review.work import Answer, DraftContent, Remark, Work

Key = Annotated[str, StringConstraints(min_length=1, max_length=64, pattern=WITHOUT_NUL)]
Words = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=WITHOUT_NUL)]
Text = Annotated[str, StringConstraints(max_length=MAX_DESCRIPTION, pattern=WITHOUT_NUL)]
#: An item's concept id and its flags: descendants, excluded, mapped.
ItemRow = tuple[ConceptId, bool, bool, bool]
#: Gives a concept's name in quotes.
Namer = Callable[[int], str]


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid")

    key: Key = Field(
        default_factory=lambda: secrets.token_hex(8),
        description="The sender's own name for it. A step that is sent again is taken once.",
    )
    note: Note = ""

    @property
    def holds_set(self) -> bool:
        """Whether the set is data from this step on, and is no longer proposed anew."""
        return False

    def apply(self, content: DraftContent, author: str) -> None:
        """Changes the content in place."""

    def label(self, name: Namer) -> str:
        raise NotImplementedError


class Decide(Action):
    kind: Literal["answer"] = "answer"
    concept_id: ConceptId
    accepted: bool
    branch: bool = False
    sheet_from: Words | None = Field(
        None, description="If it is a review sheet's verdict: who brought the sheet in."
    )

    @property
    def holds_set(self) -> bool:
        return self.sheet_from is not None

    def answer(self, author: str = "") -> Answer:
        return Answer(author=author, **self.model_dump(exclude={"kind", "key", "sheet_from"}))

    def apply(self, content: DraftContent, author: str) -> None:
        answer, waiting = self.answer(author), _pop_remarks(content.work, self.concept_id, author)
        answer.note = _together([*waiting, self.note])
        content.work.answers.append(answer)

    def label(self, name: Namer) -> str:
        verb = "Accepted" if self.accepted else "Rejected"
        sheet = f", on a sheet that {self.sheet_from} brought in" if self.sheet_from else ""
        return f"{verb} {name(self.concept_id)}{' with its branch' * self.branch}{sheet}"


class Withdraw(Action):
    """Takes back every answer on a concept. Their notes stay."""

    kind: Literal["withdraw"] = "withdraw"
    concept_id: ConceptId

    def apply(self, content: DraftContent, author: str) -> None:
        work = content.work
        work.remarks += [
            Remark(concept_id=each.concept_id, note=each.note, author=each.author)
            for each in work.answers
            if each.concept_id == self.concept_id and each.note
        ]
        work.answers = [each for each in work.answers if each.concept_id != self.concept_id]

    def label(self, name: Namer) -> str:
        return f"Withdrew the answer on {name(self.concept_id)}"


class Annotate(Action):
    """Sets the author's note on a concept: on its last answer, if that is theirs."""

    kind: Literal["note"] = "note"
    concept_id: ConceptId

    def apply(self, content: DraftContent, author: str) -> None:
        work = content.work
        last = next((it for it in reversed(work.answers) if it.concept_id == self.concept_id), None)
        if last and last.author == author:
            last.note = self.note
            return
        _pop_remarks(work, self.concept_id, author)
        if self.note:
            work.remarks.append(Remark(concept_id=self.concept_id, note=self.note, author=author))

    def label(self, name: Namer) -> str:
        return f"{'Wrote a' if self.note else 'Erased the'} note on {name(self.concept_id)}"


class Reseed(Action):
    kind: Literal["seeds"] = "seeds"
    seeds: list[Seed] = Field(min_length=1, max_length=MAX_SEEDS)
    removed: bool = False

    def apply(self, content: DraftContent, author: str) -> None:
        work, gone = content.work, set(self.seeds if self.removed else ())
        work.seeds = [it for it in dict.fromkeys([*work.seeds, *self.seeds]) if it not in gone]

    def label(self, name: Namer) -> str:
        names = [name(it) if isinstance(it, int) else f"“{it}”" for it in self.seeds[:2]]
        more = f" and {len(self.seeds) - 2:,} more" * (len(self.seeds) > 2)
        verb = "Removed" if self.removed else "Added"
        return f"{verb} the seed{'s' * (len(self.seeds) > 1)} {some(names)}{more}"


class Write(Action):
    kind: Literal["text"] = "text"
    field: Literal["title", "name", "description"]
    text: Text
    was: Text | None = Field(None, description="If given, 409 unless that is still the text.")

    def current(self, content: DraftContent) -> str:
        return content.name if self.field == "title" else getattr(content.work, self.field)

    def apply(self, content: DraftContent, author: str) -> None:
        if self.field == "title":
            content.name = self.text
        else:
            if self.text != self.current(content):
                content.work.advice = None  # It was on other words, and would outrank these.
            setattr(content.work, self.field, self.text)

    def label(self, name: Namer) -> str:
        if not self.text:
            return f"Erased the {self.field}"
        return f"Changed the {self.field} to “{some([self.text])}”"


class Correct(Action):
    """Gives a phrase of the description another role."""

    kind: Literal["role"] = "role"
    text: Words
    role: Literal["wanted", "ruled_out", "mentioned"]

    def apply(self, content: DraftContent, author: str) -> None:
        for role in ("wanted", "ruled_out", "mentioned"):
            others = [text for text in getattr(content.work, role) if text != self.text]
            setattr(content.work, role, others + [self.text] * (role == self.role))

    def label(self, name: Namer) -> str:
        return f"Marked “{some([self.text])}” as {self.role.replace('_', ' ')}"


class Reword(Action):
    """Puts what was meant in the place of a part of the name, or of a seed in words."""

    kind: Literal["meaning"] = "meaning"
    text: Words
    meaning: Words

    def apply(self, content: DraftContent, author: str) -> None:
        work = content.work
        work.advice = None
        is_seed = self.text in work.seeds
        work.seeds = [self.meaning if seed == self.text else seed for seed in work.seeds]
        if (start := work.name.lower().find(self.text.lower())) >= 0:
            work.name = work.name[:start] + self.meaning + work.name[start + len(self.text) :]
        elif not is_seed:
            work.name = self.meaning
            work.seeds = [seed for seed in work.seeds if isinstance(seed, int)]

    def label(self, name: Namer) -> str:
        return f"Read “{some([self.text])}” as “{some([self.meaning])}”"


class Recut(Action):
    kind: Literal["cut"] = "cut"
    cut: Cut

    def apply(self, content: DraftContent, author: str) -> None:
        content.work.cut = self.cut

    def label(self, name: Namer) -> str:
        return f"Set the breadth to {self.cut}"


class Advise(Action):
    """Takes an assistant's advice, in the place of any earlier."""

    kind: Literal["advice"] = "advice"
    advice: Advice

    def apply(self, content: DraftContent, author: str) -> None:
        content.work.advice = self.advice

    def label(self, name: Namer) -> str:
        return f"Took the advice of {self.advice.model}"


class OnSight(Action):
    """Refused with 409 if the draft has steps that the sender has not seen."""

    revision: RecordId | None = Field(None, description="The last that the sender saw.")
    after: list[Key] = Field([], max_length=5_000, description="Their own steps since then.")


class Take(OnSight):
    """Takes every suggestion."""

    kind: Literal["take"] = "take"

    def label(self, name: Namer) -> str:
        return "Took all suggestions"


class Replace(OnSight):
    kind: Literal["replace"] = "replace"
    content: DraftContent
    items: list[ItemRow] | None = Field(None, description="The set after it. Else it is proposed.")
    what: Words = Field("Replaced the work", description="What to call this step.")

    @property
    def holds_set(self) -> bool:
        return self.items is not None

    def apply(self, content: DraftContent, author: str) -> None:
        for field, value in self.content.model_copy(deep=True):
            setattr(content, field, value)

    def label(self, name: Namer) -> str:
        return self.what


class Save(OnSight):
    """Saves the set, or the next version of the one that the draft edits. It is never undone."""

    kind: Literal["save"] = "save"
    as_new: bool = False
    over: RecordId | None = Field(None, description="Someone's later version, to follow anyway.")
    approve: bool = False


class Undo(Action):
    kind: Literal["undo", "redo"]
    of: Key | None = Field(None, description="The step's key. If given, 409 unless it is next.")


class Begin(Action):
    kind: Literal["begin"] = "begin"

    def label(self, name: Namer) -> str:
        return "Began the draft"


class Saved(Action):
    """What is recorded of a save."""

    kind: Literal["saved"] = "saved"
    set_id: RecordId
    version: RecordId
    approved: bool = False

    def apply(self, content: DraftContent, author: str) -> None:
        content.set_id, content.base_version = self.set_id, self.version

    def label(self, name: Namer) -> str:
        return f"Saved {'and approved ' * self.approved}version {self.version}"


#: The steps that can be undone.
ChangeStep = (
    Decide
    | Withdraw
    | Annotate
    | Reseed
    | Write
    | Correct
    | Reword
    | Recut
    | Advise
    | Take
    | Replace
)
Step = Annotated[ChangeStep | Undo | Save, Field(discriminator="kind")]
Recorded = Annotated[ChangeStep | Undo | Begin | Saved, Field(discriminator="kind")]


def _pop_remarks(work: Work, concept_id: int, author: str) -> list[str]:
    own = [it for it in work.remarks if (it.concept_id, it.author) == (concept_id, author)]
    work.remarks = [it for it in work.remarks if it not in own]
    return [remark.note for remark in own]


def _together(notes: list[str]) -> str:
    return " ".join(filter(None, dict.fromkeys(notes)))
