"""Which saved study a name, or a protocol's file, means."""

import re
from collections.abc import Iterator

from conceptset.errors import InputError, NotFoundError
from conceptset.formats.imported import some
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.studies import StudyVersion, list_studies, load_study
from conceptset.study.protocol import Protocol, Row

MAX_NAME = 200
#: So many of the newest studies are compared with a protocol that starts a new one.
COMPARED = 10


def study_called(saved: SavedWork, name: str | None) -> StudyVersion:
    """By its name or its number. No name will do where there is only one study."""
    studies = list_studies(saved)
    listed = [each for each in studies if not each.archived_at]
    if name is None and len(listed) == 1:
        return listed[0]
    found = [each for each in studies if name and each.name.casefold() == name.casefold()]
    if found := found or [each for each in studies if str(each.study_id) == name]:
        return found[0]
    if not listed:
        raise NotFoundError("There is no study here. `conceptset study build` makes one.")
    names = some(f'"{each.name}"' for each in listed)
    raise NotFoundError(f'No study is called "{name}". ' * bool(name) + f"Name one of: {names}.")


def study_for(saved: SavedWork, protocol: Protocol, name: str | None) -> int | str:
    """The id of the study that the protocol continues, or else the name of a new one.

    Many files are called protocol.csv: one that shares no row with its namesake is a new study.
    """
    wanted = " ".join((name or protocol.name[: MAX_NAME - 10] or "Study").replace("\0", "").split())
    if not 0 < len(wanted) <= MAX_NAME:
        raise InputError(f"A study's name has 1 to {MAX_NAME} characters.")
    studies = {each.name.casefold(): each for each in list_studies(saved)}
    if name:
        return studies[wanted.casefold()].study_id if wanted.casefold() in studies else wanted
    pattern = re.escape(wanted.casefold()) + r"( \(\d+\))?"
    namesakes = [each for key, each in studies.items() if re.fullmatch(pattern, key)]
    shared = [_shared_rows(saved, each, protocol) for each in namesakes]
    if any(shared):
        return namesakes[shared.index(max(shared))].study_id
    free = (f"{wanted} ({n})" if n > 1 else wanted for n in range(1, len(studies) + 2))
    return next(each for each in free if each.casefold() not in studies)


def likenesses(saved: SavedWork, protocol: Protocol) -> Iterator[str]:
    """A file that was saved under a new name would leave its study's decisions behind."""
    for each in list_studies(saved)[:COMPARED]:
        if 2 * (shared := _shared_rows(saved, each, protocol)) > len(protocol.rows):
            yield (
                f'This is a new study, though "{each.name}" has {shared} of its sets. To go on '
                "with that one and its decisions, give its name (--name)."
            )


def _shared_rows(saved: SavedWork, study: StudyVersion, protocol: Protocol) -> int:
    content = load_study(saved, study.study_id)[1]
    keys = {Row.model_validate(each["row"]).key for each in content["sets"]}
    return sum(row.key in keys for row in protocol.rows)
