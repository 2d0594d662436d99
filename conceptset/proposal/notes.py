"""What a proposal says in words about its reading and its model."""

import shlex
from collections.abc import Iterable, Iterator

from conceptset.formats.imported import counted, some
from conceptset.proposal.query import ReadPart

UNREAD = "which is model-labelled and read by no clinician"
#: Of more phrases than this, the notes tell only the first.
MAX_NOTED = 10


def notes(parts: list[ReadPart], library_set: str | None, is_calibrated: bool) -> Iterator[str]:
    if not is_calibrated:
        yield "The model has seen too few sets of this domain, so its scores are not calibrated."
    if library_set:
        option = shlex.quote(f"library:{library_set}")
        yield f'The library has a set "{library_set}". To take it as it is, give `--from {option}`.'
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
        return f'"{part.text}" is wanted, but your draft or answers keep {counted(part.overruled, "concept")} of it out.'
    if part.guess and (part.in_name or part.concepts):
        return (
            f'Nothing is called "{part.text}". The guess is {meaning}.'
            + f" Or did you mean {others}?" * bool(others)
        )
    is_plain = part.in_name and part.source == "vocabulary" and not others
    if others or (
        part.concepts and not (is_plain and part.text.lower() == str(part.meaning).lower())
    ):
        return f'"{part.text}" was read as {meaning}.' + f" It may also mean {others}." * bool(
            others
        )
    return None


def _barred(part: ReadPart) -> str | None:
    if part.role == "exception":
        return (
            f'The exception "{part.text}" keeps {counted(part.concepts, "concept")} in.'
            if part.concepts
            else None
        )
    if not part.concepts and not part.overruled:
        return None
    subject = (
        f'Ruling out "{part.text}"' if part.role == "ruled out" else f'Keeping to "{part.text}"'
    )
    kept = f" Your seeds, draft or answers keep in {counted(part.overruled, 'concept')} that it would remove."
    return f"{subject} removes {counted(part.concepts, 'concept')}." + kept * bool(part.overruled)


def _quoted(texts: Iterable[str]) -> str:
    return some(f'"{text}"' for text in texts)
