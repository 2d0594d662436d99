"""How an outside assistant names a set, and the draft that this stands for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from conceptset.arrays import ABSENT, NO_ROWS
from conceptset.audit.sources import (
    LIBRARY,
    library_addresses,
    library_set,
    library_set_at,
    saved_set_id,
)
from conceptset.errors import ForbiddenError, InputError
from conceptset.fields import WITHOUT_NUL
from conceptset.formats.imported import ImportedSet, some
from conceptset.formats.read.reader import only_set, read_sets
from conceptset.proposal.query import MAX_DESCRIPTION, Advice, Cut, Seed, Verdict
from conceptset.review.draft import DraftLog, Start
from conceptset.review.editor import Editor
from conceptset.review.origins import start_editing, start_from
from conceptset.review.session import Review, begun, title_of
from conceptset.review.steps import Advise
from conceptset.review.work import Work
from conceptset.search.tokens import terms_of
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.sets import list_sets, load_set
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, expand
from conceptset.vocabulary.shortest import whole_branches

MAX_VERDICTS = 2_000
MAX_SOURCE = 1_000_000
UNNAMED_MODEL = "(unnamed)"


class SetRequest(BaseModel):
    """A set to propose, from a name or seeds; or an existing one, by `source`."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field("", max_length=500, pattern=WITHOUT_NUL, description='"Heart failure"')
    description: str = Field(
        "",
        max_length=MAX_DESCRIPTION,
        pattern=WITHOUT_NUL,
        description='What belongs and what does not: "Excluding neonatal."',
    )
    seeds: list[Seed] = Field(
        [], max_length=500, description='Concept ids, or codes: "ICD10CM:I50"'
    )
    breadth: Cut = "balanced"
    source: str = Field(
        "",
        max_length=MAX_SOURCE,
        description='"draft:ID", "saved:12", "library:NAME", ATLAS JSON, or codes or ids. '
        "It is taken as it is, and verdicts on it are only suggestions to a person.",
    )
    verdicts: list[Verdict] = Field(
        [], max_length=MAX_VERDICTS, description="All that you have given `answer` for this set."
    )

    @property
    def draft_id(self) -> str | None:
        found = re.fullmatch(r"(?:draft:|\S*#/drafts/)([0-9a-f]{1,32})", self.source.strip())
        return found[1] if found else None


@dataclass(frozen=True)
class Workbench:
    """The sets that one caller can reach."""

    editor: Editor
    saved: SavedWork
    caller: str
    may_write: bool

    def open(self, named_set: SetRequest, model: str = "") -> DraftLog:
        """Nothing is kept."""
        if review := self._review(named_set):
            draft = review.draft
        else:
            draft = begun(self.editor, DraftLog(self.caller, self._start(named_set)))
        return self.advised(draft, named_set.verdicts, model)

    def advised(self, draft: DraftLog, verdicts: Sequence[Verdict], model: str = "") -> DraftLog:
        if not verdicts:
            return draft
        return self.editor.take(draft, self._advice(draft, verdicts, model), self.caller)

    def keep(self, named_set: SetRequest, model: str) -> Review:
        """As a new draft, or in the one that it is."""
        if not self.may_write:
            raise ForbiddenError("This token may only read. Use `export` instead.")
        if not (review := self._review(named_set)):
            return Review.keep(self.editor, self.saved, self.open(named_set, model))
        if named_set.verdicts:
            review.take(self._advice(review.draft, named_set.verdicts, model))
        return review

    def as_set(self, named_set: SetRequest) -> ImportedSet:
        """A text that was read keeps what its reader found, such as codes that are unknown."""
        if not named_set.verdicts and (found := self._given(named_set)):
            return found
        draft = self.open(named_set)
        return ImportedSet(
            title_of(draft),
            draft.items,
            details=draft.start.details,
            description=draft.content.work.description,
        )

    def called(self, text: str) -> list[tuple[str, str]]:
        """The source and the name of each existing set that has these words in its name."""
        library, [wanted] = self.editor.snapshot.library, terms_of(text)
        sets = [(f"saved:{each.set_id}", each.name) for each in list_sets(self.saved)]
        sets += [
            (f"{LIBRARY}{address}", each.name)
            for address, each in zip(library_addresses(library), library, strict=True)
        ]
        found = [each for each in sets if wanted and wanted <= terms_of(each[1])[0]]
        return sorted(found, key=lambda each: len(each[1]))

    def _review(self, named_set: SetRequest) -> Review | None:
        if not named_set.draft_id:
            return None
        _check_alone(named_set)
        return Review(self.editor, self.saved, self.caller, named_set.draft_id)

    def _start(self, named_set: SetRequest) -> Start:
        if found := self._given(named_set):
            return start_from(self.editor.snapshot.vocabulary, found)
        if set_id := _saved_id(named_set):
            _check_alone(named_set)
            version = load_set(self.saved, set_id)
            return start_editing(version, version.version)
        words = named_set.model_dump(include={"name", "description", "seeds"})
        return Start(name=named_set.name, work=Work(**words, cut=named_set.breadth))

    def _given(self, named_set: SetRequest) -> ImportedSet | None:
        """A library's set, or one in the text itself. The text is never taken for a path."""
        snapshot, source = self.editor.snapshot, named_set.source.strip()
        if not source or named_set.draft_id or _saved_id(named_set):
            return None
        if named_set.seeds:
            raise InputError("Give `seeds` or a `source`, not both.")
        if source.startswith(LIBRARY):
            key = source.removeprefix(LIBRARY).strip()
            find = library_set_at if key in library_addresses(snapshot.library) else library_set
            found = find(snapshot.library, key)
        else:
            found = only_set(read_sets(source.encode(), "source", snapshot.vocabulary))
        name, description = named_set.name or found.name, named_set.description or found.description
        return replace(found, name=name, description=description)

    def _advice(self, draft: DraftLog, verdicts: Sequence[Verdict], model: str) -> Advise:
        """The draft's advice with these verdicts, each in the place of any on its concept."""
        ids = [each.concept_id for each in verdicts]
        vocabulary = self.editor.snapshot.vocabulary
        rows = vocabulary.rows(ids).tolist()
        if unknown := [each for each, row in zip(ids, rows, strict=True) if row == ABSENT]:
            raise InputError(f"Not in this vocabulary: {some(unknown)}. Take ids from `search`.")
        earlier = draft.content.work.advice or Advice(model="")
        latest = {(it.concept_id, it.branch): it for it in [*earlier.verdicts, *verdicts]}
        for each in verdicts:
            if each.branch and latest.get((each.concept_id, False)) not in verdicts:
                latest.pop((each.concept_id, False), None)
        models = dict.fromkeys([*earlier.model.split(" and "), model or UNNAMED_MODEL])
        names = " and ".join(filter(None, models))[:200]
        return Advise(
            advice=earlier.model_copy(
                update={"model": names, "verdicts": [*_nested(vocabulary, [*latest.values()])]}
            )
        )


def _nested(vocabulary: Vocabulary, verdicts: list[Verdict]) -> Iterator[Verdict]:
    """In advice a rejected branch outranks one accepted within it, so the rest is spelled out."""
    accepted = [it.concept_id for it in verdicts if it.branch and it.accepted]
    for each in verdicts:
        inner = covered = NO_ROWS
        if accepted and each.branch and not each.accepted:
            covered = expand(vocabulary, [Item(each.concept_id, descendants=True)])
            inner = np.intersect1d(covered, vocabulary.rows(accepted))
        if not len(inner):
            yield each
            continue
        rest = np.setdiff1d(covered, vocabulary.subtree(inner))
        for item in whole_branches(vocabulary, rest, excluded=True):
            yield each.model_copy(
                update={"concept_id": item.concept_id, "branch": item.descendants}
            )


def _saved_id(named_set: SetRequest) -> int | None:
    set_id = saved_set_id(source := named_set.source.strip())
    if not set_id and source.startswith(("saved:", "draft:")):
        raise InputError("Give a saved set or draft by its id. `search` finds saved sets by name.")
    return set_id


def _check_alone(named_set: SetRequest) -> None:
    if named_set.name or named_set.description or named_set.seeds:
        raise InputError("A draft or a saved set has its own name, description and seeds.")
