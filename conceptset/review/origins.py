"""Where a draft starts: from seeds or words, from a set that is given, or from what was typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from conceptset.allowance import check_allowed
from conceptset.arrays import ABSENT
from conceptset.audit.sources import library_set_at
from conceptset.errors import InputError
from conceptset.fields import RecordId
from conceptset.formats.choices import NO_CHOICES, Choices
from conceptset.formats.imported import UNNAMED, ImportedSet, lacking_details
from conceptset.formats.read.atlas import sets_from_json
from conceptset.formats.read.reader import read_sets
from conceptset.formats.write.atlas import slim_expression
from conceptset.proposal.query import MAX_ANSWERS, MAX_DESCRIPTION, MAX_SEEDS
from conceptset.review.draft import Start
from conceptset.review.work import Answer, DraftContent, Work
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.sets import SavedSet, load_set
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, item_row
from conceptset.vocabulary.relations import replacements

MAX_NAME = 500
PASTED = "pasted text"


class Origin(DraftContent):
    """With no more than `work`, the set is proposed. Any other is taken as it is."""

    version: RecordId | None = Field(None, description="With `set_id`: the version to edit.")
    library: str | None = Field(None, max_length=200, description="A library set's address.")
    given: dict[str, Any] | None = Field(None, description="An expression, to edit as it is.")


@dataclass(frozen=True)
class Offer:
    """A way to start. `notes` say how a list or a file was read: show them first.

    `seeds` are what it would add to a draft that is under way.
    """

    name: str
    origin: dict[str, Any]
    concepts: int | None = None
    notes: Sequence[str] = ()
    seeds: Sequence[int | str] = ()


def start_at(origin: Origin, snapshot: Snapshot, saved: SavedWork) -> Start:
    if origin.library is not None:
        return start_from(snapshot.vocabulary, library_set_at(snapshot.library, origin.library))
    content = {field: getattr(origin, field) for field in DraftContent.model_fields}
    if origin.set_id is not None and (origin.version or origin.work == Work()):
        latest = load_set(saved, origin.set_id)
        opened = load_set(saved, origin.set_id, origin.version) if origin.version else latest
        return start_editing(opened, latest.version)
    if origin.given is None:
        return Start(**content)
    [found] = sets_from_json([{"expression": origin.given}], UNNAMED, "expression")
    details = lacking_details(snapshot.vocabulary, found)
    return Start(**content, items=list(map(item_row, found.items)), details=details)


def start_from(vocabulary: Vocabulary, found: ImportedSet) -> Start:
    return Start(
        name=found.name[:MAX_NAME],
        work=_work_of(found),
        items=list(map(item_row, found.items)),
        details=lacking_details(vocabulary, found),
    )


def start_editing(opened: SavedSet, latest_version: int) -> Start:
    return Start(
        name=opened.name,
        work=work_behind(opened),
        set_id=opened.set_id,
        base_version=latest_version,
        items=list(map(item_row, opened.items)),
        details=opened.details,
    )


def work_behind(version: SavedSet) -> Work:
    if version.work:
        return Work.model_validate(version.work)
    return Work(name=version.name[:MAX_NAME], description=version.description, imported=True)


def offers_in_file(
    vocabulary: Vocabulary, data: bytes, filename: str, choices: Choices = NO_CHOICES
) -> list[Offer]:
    found = read_sets(data, filename, vocabulary, choices)
    check_allowed(sum(len(each.items) for each in found), "items")
    return [_as_it_is(vocabulary, each) for each in found]


def offers_in_text(vocabulary: Vocabulary, text: str, choices: Choices = NO_CHOICES) -> list[Offer]:
    """Ids and codes are seeds, an expression is a set, and anything else names a phenotype."""
    if not (text := text.strip()):
        raise InputError("Type a name, or paste codes or ids.")
    words = re.findall(r"[^\s,;]+", text[:2_000])
    codes = sum(bool(re.search(r"\d[\w.]{2}|\w[\w.]\d|\w\d[\w.]", word)) for word in words)
    is_table = bool(re.search(r"\n[^\n]*\n", text) or "\t" in text) and codes > 0
    # "COVID-19" and "HbA1c" are shaped like codes; a title and codes can look like words.
    if text[0] in "{[" or is_table or codes:
        try:
            found = read_sets(text.encode(), PASTED, vocabulary, choices)
        except InputError:
            if text[0] in "{[" or (codes > 1 and 2 * codes >= len(words)):
                raise
        else:
            if any(_known(vocabulary, each) for each in found) or 2 * codes > max(len(words), 2):
                return [_as_seeds(vocabulary, each) for each in found]
    name, _, description = text.partition("\n")
    if len(name) > MAX_NAME:
        name, description = re.split(r"(?<=[.:;])\s", name)[0][:MAX_NAME], text
    if len(description) > MAX_DESCRIPTION:
        raise InputError(f"A description has up to {MAX_DESCRIPTION:,} characters. Shorten it.")
    work = {"name": name.strip(), "description": description.strip()}
    return [Offer(work["name"], {"name": work["name"], "work": work}, seeds=[work["name"]])]


def _as_it_is(vocabulary: Vocabulary, found: ImportedSet) -> Offer:
    known = _known(vocabulary, found)
    name = _name_after(vocabulary, known) if found.name == PASTED and known else found.name
    origin = {
        "name": name[:MAX_NAME],
        "work": _work_of(found).model_dump(exclude_defaults=True),
        "given": slim_expression(found.items, lacking_details(vocabulary, found)),
    }
    return Offer(name, origin, len(known), found.notes)


def _as_seeds(vocabulary: Vocabulary, found: ImportedSet) -> Offer:
    """A list with flags or verdicts is a set already, and so is one that nothing can grow from."""
    known = _known(vocabulary, found)
    is_plain = not found.rejected and all(item == Item(item.concept_id) for item in found.items)
    can_grow = any(len(replacements(vocabulary, row)) for row in vocabulary.rows(known))
    if not (is_plain and can_grow and len(known) <= MAX_SEEDS):
        return _as_it_is(vocabulary, found)
    name = _name_after(vocabulary, known)
    origin = {"name": name, "work": {"name": found.title or "", "seeds": known}}
    return Offer(name, origin, len(known), found.notes, known)


def _name_after(vocabulary: Vocabulary, known: list[int]) -> str:
    name = vocabulary.names(vocabulary.rows(known[:1]))[0][: MAX_NAME - 20]
    return name + f" and {len(known) - 1:,} more" * (len(known) > 1)


def _known(vocabulary: Vocabulary, found: ImportedSet) -> list[int]:
    ids = np.array(list(dict.fromkeys(item.concept_id for item in found.items)), np.int64)
    return ids[vocabulary.rows(ids) != ABSENT].tolist()


def _work_of(found: ImportedSet) -> Work:
    """A file's name, such as "export (3)", labels the draft but must not steer the suggestions."""
    refused = [Answer(concept_id=each, accepted=False) for each in found.rejected[:MAX_ANSWERS]]
    description = found.description[:MAX_DESCRIPTION].replace("\0", "")
    return Work(name=found.title or "", description=description, imported=True, answers=refused)
