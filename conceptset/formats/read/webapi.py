"""The concept sets of a running WebAPI. One bad set or one bad night does not stop a refresh."""

import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import Any

from conceptset.errors import InputError
from conceptset.formats.imported import ImportedSet
from conceptset.formats.read.atlas import sets_from_json
from conceptset.formats.read.webapi_session import LoginError, Session, WebApiError
from conceptset.settings import WebApiLogin

log = logging.getLogger(__name__)

Entry = dict[str, Any]

#: After this many sets in a row with no answer from WebAPI itself, it is taken to be down.
MAX_UNANSWERED = 8
_UNANSWERED = (None, 502, 503, 504)
_WITHHELD = (403, 404)


def fetch_sets(
    url: str, login: WebApiLogin, last_library: Sequence[ImportedSet] = ()
) -> list[ImportedSet]:
    """In order of id. What cannot be read now is taken from `last_library`, with a warning."""
    last = {each.source: each for each in last_library if _came_from_webapi(each)}
    with closing(Session(url, login)) as session:
        try:
            session.log_in()
            return _read_sets(session, _list_sets(session), last)
        except InputError as error:
            if not last:
                raise
            log.warning(
                "The library stays as in the last snapshot, as it cannot be read: %s", error
            )
            return list(last.values())


def _list_sets(session: Session) -> list[Entry]:
    listed = session.get("conceptset")
    if not isinstance(listed, list) or not all(
        isinstance(entry, dict) and isinstance(entry.get("id"), int) for entry in listed
    ):
        raise InputError("The library's URL lists no concept sets. It should end in /WebAPI.")
    return sorted(listed, key=lambda entry: entry["id"])


def _read_sets(
    session: Session, listed: list[Entry], last: dict[str, ImportedSet]
) -> list[ImportedSet]:
    warnings: list[str] = []
    found, unanswered = [], 0
    pool = ThreadPoolExecutor(4)
    try:
        readings = [pool.submit(_read_set, session, entry) for entry in listed]
        for entry, reading in zip(listed, readings, strict=True):
            try:
                found.append(reading.result())
                unanswered = 0
            except LoginError:
                raise
            except InputError as error:
                status = error.status if isinstance(error, WebApiError) else 200
                unanswered = unanswered + 1 if status in _UNANSWERED else 0
                if unanswered == MAX_UNANSWERED or 2 * (len(warnings) + 1) > len(listed):
                    raise InputError(f"Too many sets cannot be read. {error}") from None
                name, cause = f"set {entry['id']} {entry.get('name')!r}", str(error)
                if status in _WITHHELD:
                    warnings.append(f"Skipped in the library: {name}, which answered {status}.")
                elif _source(entry) in last:
                    found.append(last[_source(entry)])
                    warnings.append(f"The library's {name} stays as in the last snapshot: {cause}")
                else:
                    warnings.append(f"Skipped in the library: {name}: {cause}")
    finally:
        pool.shutdown(cancel_futures=True)
    for warning in warnings:
        log.warning("%s", warning)
    return found


def _read_set(session: Session, entry: Entry) -> ImportedSet:
    source = _source(entry)
    try:
        expression = session.get(f"{source}/expression")
    except WebApiError as error:
        # WebAPI refuses the expression if its vocabulary lacks one concept. The items need none.
        if error.status not in (400, 500):
            raise
        expression = {"items": session.get(f"{source}/items")}
    [found] = sets_from_json(
        [{"name": entry.get("name"), "expression": expression}], source, source
    )
    description = entry.get("description")
    return replace(found, description=description if isinstance(description, str) else "")


def _source(entry: Entry) -> str:
    return f"conceptset/{entry['id']}"


def _came_from_webapi(concept_set: ImportedSet) -> bool:
    return bool(re.fullmatch(r"conceptset/\d+", concept_set.source))
