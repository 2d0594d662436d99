"""Carries a row's changes into its draft as one step, which keeps all that people have said."""

from dataclasses import replace

from conceptset.audit.sources import is_saved_set
from conceptset.formats.imported import some
from conceptset.proposal.query import Advice
from conceptset.review import steps
from conceptset.review.draft import Start
from conceptset.review.origins import start_editing
from conceptset.review.session import has_unsaved
from conceptset.review.work import DraftContent, Work
from conceptset.store.saved.sets import load_set
from conceptset.study.protocol import Row
from conceptset.study.record import FIELDS, Place
from conceptset.study.sets import OpenSet
from conceptset.vocabulary.editing import with_concepts, without_concepts
from conceptset.vocabulary.expression import Item, expand, item_row


def reworded(work: Work, old: Row, new: Row) -> Work:
    """Only what the protocol changed: a person's own seeds and wording stay."""
    changes: dict[str, object] = {
        field: getattr(new, field)
        for field in ("name", "description")
        if getattr(old, field) != getattr(new, field)
    }
    if old.seeds != new.seeds:
        staying = (seed for seed in work.seeds if seed in new.seeds or seed not in old.seeds)
        added = (seed for seed in new.seeds if seed not in old.seeds)
        changes["seeds"] = list(dict.fromkeys([*staying, *added]))
    # An assistant's advice was about the old words.
    return work.model_copy(update=changes | {"advice": None}) if changes else work


def revised(
    found: OpenSet, place: Place, start: Start, advice: Advice | None, author: str
) -> OpenSet:
    """`start` is where the row would start if it were new."""
    old, new, content = found.place.row, place.row, found.draft.content
    is_other_source = (old.source, found.place.given) != (new.source, place.given)
    if is_saved_set(new.source) and not is_other_source:
        return replace(found, place=place)

    work, items = reworded(content.work, old, new), None
    if advice:
        work = work.model_copy(update={"advice": advice})
    title = new.name if content.name == old.name else content.name
    content = content.model_copy(update={"name": title, "work": work})
    if is_other_source:
        content, items = _from_other_source(found, content, start)
    elif content == found.draft.content:
        return replace(found, place=place)
    elif found.is_held or new.source or work == found.draft.content.work:
        items = list(map(item_row, found.draft.items))

    changed = [it for field, it in FIELDS.items() if getattr(old, field) != getattr(new, field)]
    what = f"Took the protocol's new {some(changed or [FIELDS['source']])}"
    if advice and not changed:
        what = f"Took the advice of {advice.model}"
    step = steps.Replace(content=content, items=items, what=what)
    return replace(found, place=place, draft=found.editor.take(found.draft, step, author))


def up_to_date(found: OpenSet, author: str) -> OpenSet:
    """At the latest version of its saved set, unless that would lose unsaved work."""
    if (base := found.base) is None or has_unsaved(found.draft, base):
        return found
    latest = load_set(found.saved, base.set_id)
    if latest.version == base.version:
        return found
    start = start_editing(latest, latest.version)
    step = steps.Replace(
        content=_content(start),
        items=start.items,
        what=f"Took version {latest.version}, which {latest.saved_by} saved"[:500],
    )
    return replace(found, draft=found.editor.take(found.draft, step, author))


def _from_other_source(
    found: OpenSet, content: DraftContent, start: Start
) -> tuple[DraftContent, list[steps.ItemRow] | None]:
    """The new start, with what was said in the study laid over it."""
    # What came with the old source goes with it.
    brought = found.draft.start.work
    answers = [it for it in content.work.answers if it not in brought.answers]
    remarks = [it for it in content.work.remarks if it not in brought.remarks]
    other = _content(start).model_copy(deep=True)
    other.work.answers += [it for it in answers if it not in other.work.answers]
    other.work.remarks += [it for it in remarks if it not in other.work.remarks]
    if other.set_id is None and not is_saved_set(found.place.row.source):
        other.set_id, other.base_version = content.set_id, content.base_version
    if start.items is None:
        return other, None
    vocabulary, items = found.editor.snapshot.vocabulary, tuple(Item(*it) for it in start.items)
    for answer in answers:
        edit = with_concepts if answer.accepted else without_concepts
        items = edit(vocabulary, items, expand(vocabulary, [answer.item]))
    return other, list(map(item_row, items))


def _content(start: Start) -> DraftContent:
    return DraftContent(**{field: getattr(start, field) for field in DraftContent.model_fields})
