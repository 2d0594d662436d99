"""What a proposal says in words about its reading and its model."""

from collections.abc import Iterable, Iterator

from conceptset.formats.imported import counted, some
from conceptset.proposal.query import ReadPart

UNREAD = "which is model-labelled and read by no clinician"
#: Of more phrases than this, the notes tell only the first.
MAX_NOTED = 10


def notes(parts: list[ReadPart], is_calibrated: bool) -> Iterator[str]:
    if not is_calibrated:
        yield "The model has seen too few sets of this domain, so its scores are not calibrated."
    if idle := _quoted(part.text for part in parts if not part.matched):
        yield f"These words matched no concept near the set, and changed nothing: {idle}."
    told = (_wanted(part) if part.role == "wanted" else _barred(part) for part in parts)
    # The page shows the last note, and folds the others away.
    yield from reversed(list(filter(None, told))[:MAX_NOTED])


def _wanted(part: ReadPart) -> str | None:
    meaning = f'"{part.meaning}"'
    if part.source == "catalogue":
        meaning = f"the catalogue's {meaning}" + f", {UNREAD}" * part.model_labelled
    others = _quoted(part.alternatives)
    if part.overruled:
        kept_out = counted(part.overruled, "concept")
        return f'"{part.text}" is wanted, but your draft or answers keep {kept_out} of it out.'
    if part.guess and (part.in_name or part.concepts):
        instead = f" Or did you mean {others}?" if others else ""
        return f'Nothing is called "{part.text}". The guess is {meaning}.{instead}'
    is_own_name = part.source == "vocabulary" and part.text.lower() == str(part.meaning).lower()
    if others or (part.concepts and not (part.in_name and is_own_name)):
        also = f" It may also mean {others}." if others else ""
        return f'"{part.text}" was read as {meaning}.{also}'
    return None


def _barred(part: ReadPart) -> str | None:
    if not part.concepts and not part.overruled:
        return None
    moved, kept_in = (counted(count, "concept") for count in (part.concepts, part.overruled))
    if part.role == "exception":
        return f'The exception "{part.text}" keeps {moved} in.'
    verb = "Ruling out" if part.role == "ruled out" else "Keeping to"
    but = f" Your seeds, draft or answers keep in {kept_in} that it would remove."
    return f'{verb} "{part.text}" removes {moved}.' + but * bool(part.overruled)


def _quoted(texts: Iterable[str]) -> str:
    return some(f'"{text}"' for text in texts)
