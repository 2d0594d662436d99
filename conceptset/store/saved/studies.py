"""Studies. A change adds a version; no version is ever changed or erased."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, insert, select, update
from sqlalchemy.exc import IntegrityError

from conceptset.errors import ConflictError, NotFoundError
from conceptset.fields import Json
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.schema import now, study, study_set, study_version

OVERTAKEN = "Someone changed this study meanwhile, so nothing was saved. Try again."


@dataclass(frozen=True)
class StudyVersion:
    study_id: int
    name: str
    archived_at: datetime | None
    version: int
    sets: int
    saved_by: str
    saved_at: datetime


_IS_LATEST = study_version.c.version == study.c.latest_version


def list_studies(saved: SavedWork) -> list[StudyVersion]:
    """The latest version of each, archived or not, newest first."""
    query = _select().where(_IS_LATEST).order_by(study_version.c.saved_at.desc())
    with saved.reading() as connection:
        return [StudyVersion(*row) for row in connection.execute(query)]


def list_versions(saved: SavedWork, study_id: int) -> list[tuple[StudyVersion, list[Json]]]:
    """Newest first, each with what moved since the one before."""
    query = _select(study_version.c.moves).where(study.c.id == study_id)
    with saved.reading() as connection:
        rows = connection.execute(query.order_by(study_version.c.version.desc()))
        return [(StudyVersion(*row[:-1]), row[-1]) for row in rows]


def load_study(
    saved: SavedWork, study_id: int, version: int | None = None
) -> tuple[StudyVersion, Json]:
    wanted = _IS_LATEST if version is None else study_version.c.version == version
    query = _select(study_version.c.content).where(study.c.id == study_id, wanted)
    with saved.reading() as connection:
        row = connection.execute(query).first()
    if row is None:
        what = "study" if version is None else f"version {version} of study"
        raise NotFoundError(f"There is no {what} {study_id}. `conceptset study list` shows them.")
    return StudyVersion(*row[:-1]), row[-1]


def study_of_draft(saved: SavedWork, draft_id: str) -> int | None:
    with saved.reading() as connection:
        found = select(study_set.c.study_id).where(study_set.c.draft_id == draft_id)
        return connection.scalar(found)


def add_version(
    connection: Connection,
    base: StudyVersion | str,
    author: str,
    content: Json,
    moves: Sequence[Json],
    new_drafts: Sequence[str],
) -> StudyVersion:
    """The version after `base`, unless there is one already; or the first of a study so named."""
    if isinstance(base, str):
        created = insert(study).values(name=base, latest_version=1).returning(study.c.id)
        try:
            study_id, name, version = connection.execute(created).scalar_one(), base, 1
        except IntegrityError:
            raise ConflictError(OVERTAKEN) from None
    else:
        study_id, name, version = base.study_id, base.name, base.version + 1
        advance = update(study).where(
            study.c.id == study_id, study.c.latest_version == base.version
        )
        if not connection.execute(advance.values(latest_version=version)).rowcount:
            raise ConflictError(OVERTAKEN)
    about: Json = {"sets": len(content["sets"]), "saved_by": author, "saved_at": now()}
    connection.execute(
        insert(study_version),
        about | {"study_id": study_id, "version": version, "moves": moves, "content": content},
    )
    for draft_id in new_drafts:
        connection.execute(insert(study_set), {"draft_id": draft_id, "study_id": study_id})
    return StudyVersion(study_id, name, None, version, **about)


def set_archived(saved: SavedWork, study_id: int, is_archived: bool) -> None:
    """An archived study is off the lists, and still opens."""
    marking = update(study).where(study.c.id == study_id)
    with saved.writing() as connection:
        connection.execute(marking.values(archived_at=now() if is_archived else None))


def _select(*more: Any) -> Select[*tuple[Any, ...]]:
    own = (study_version.c[name] for name in ("version", "sets", "saved_by", "saved_at"))
    columns = study.c.id, study.c.name, study.c.archived_at, *own, *more
    return select(*columns).join_from(study, study_version)
