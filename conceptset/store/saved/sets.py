"""Saved concept sets. A save adds a version; no version's content is ever changed or erased."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, RowMapping, Select, insert, select, update

from conceptset.errors import ConflictError, NotFoundError
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.schema import now, saved_set, saved_version
from conceptset.vocabulary.expression import Item, item_row, resolve

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot


@dataclass(frozen=True)
class Content:
    name: str
    items: tuple[Item, ...]
    #: What the items resolved to when they were saved, to tell drift by.
    members: list[int]
    snapshot: str
    vocabulary_version: str
    description: str = ""
    #: The seeds, answers and notes that led to the items.
    work: dict[str, Any] | None = None
    #: Names and codes of the items that the vocabulary lacks. A version inherits the last one's.
    details: dict[int, dict[str, str]] = field(default_factory=dict)
    #: What this version changed, or why.
    note: str = ""


@dataclass(frozen=True)
class SetVersion:
    set_id: int
    version: int
    name: str
    description: str
    size: int
    snapshot: str
    vocabulary_version: str
    saved_by: str
    saved_at: datetime
    approved_by: str | None
    approved_at: datetime | None
    created_by: str
    created_at: datetime
    archived_at: datetime | None
    archived_by: str | None
    note: str


@dataclass(frozen=True)
class SavedSet(SetVersion):
    items: tuple[Item, ...]
    members: list[int]
    work: dict[str, Any] | None
    details: dict[int, dict[str, str]]

    def content(self) -> Content:
        """To save again: with the members that it had, so that drift since then still shows."""
        kept = (each.name for each in fields(Content) if each.name != "note")
        return Content(**{name: getattr(self, name) for name in kept})

    def about(self) -> SetVersion:
        return SetVersion(*(getattr(self, field.name) for field in fields(SetVersion)))


IS_LATEST = saved_version.c.version == saved_set.c.latest_version
IS_LISTED = saved_set.c.archived_at.is_(None)


def content_of(
    snapshot: "Snapshot",
    name: str,
    items: Sequence[Item],
    description: str = "",
    work: dict[str, Any] | None = None,
) -> Content:
    vocabulary = snapshot.vocabulary
    members = vocabulary.ids[resolve(vocabulary, items)].tolist()
    return Content(name, tuple(items), members, snapshot.id, vocabulary.version, description, work)


def list_sets(saved: SavedWork, archived: bool = False) -> list[SetVersion]:
    """The latest version of each set that is not archived, or else of each that is."""
    query = _select(SetVersion).where(IS_LATEST, ~IS_LISTED if archived else IS_LISTED)
    with saved.reading() as connection:
        return [SetVersion(**row) for row in connection.execute(query).mappings()]


def latest_sets(saved: SavedWork) -> list[SavedSet]:
    """Like `list_sets`, with each set's items."""
    with saved.reading() as connection:
        rows = connection.execute(_select(SavedSet).where(IS_LATEST, IS_LISTED))
        return [_saved_set(row) for row in rows.mappings()]


def approved_sets(saved: SavedWork) -> list[SavedSet]:
    """The newest approved version of each set that is not archived."""
    query = _select(SavedSet).where(saved_version.c.approved_at.is_not(None), IS_LISTED)
    newest: dict[int, RowMapping] = {}
    with saved.reading() as connection:
        for row in connection.execute(query).mappings():
            newest.setdefault(row["set_id"], row)
    return [_saved_set(row) for row in newest.values()]


def list_versions(saved: SavedWork, set_id: int) -> list[SetVersion]:
    """Newest first."""
    with saved.reading() as connection:
        rows = connection.execute(_select(SetVersion).where(saved_set.c.id == set_id))
        versions = [SetVersion(**row) for row in rows.mappings()]
    if not versions:
        raise _not_found(set_id, None)
    return versions


def load_set(saved: SavedWork, set_id: int, version: int | None = None) -> SavedSet:
    with saved.reading() as connection:
        return read_set(connection, set_id, version)


def create_set(saved: SavedWork, content: Content, author: str) -> SavedSet:
    with saved.writing() as connection:
        return add_set(connection, content, author)


def save_version(
    saved: SavedWork, set_id: int, content: Content, author: str, base_version: int
) -> SavedSet:
    with saved.writing() as connection:
        return add_version(connection, set_id, content, author, base_version)


def approve(saved: SavedWork, set_id: int, version: int, author: str) -> SavedSet:
    with saved.writing() as connection:
        add_approval(connection, set_id, version, author)
        return read_set(connection, set_id, version)


def archive_set(saved: SavedWork, set_id: int, author: str) -> None:
    """Take a set off the lists. It still opens by its id."""
    _mark(saved, set_id, archived_by=author, archived_at=now())


def restore_set(saved: SavedWork, set_id: int) -> None:
    """List an archived set again, with its versions and approvals as they were."""
    _mark(saved, set_id, archived_by=None, archived_at=None)


def read_set(connection: Connection, set_id: int, version: int | None) -> SavedSet:
    wanted = IS_LATEST if version is None else saved_version.c.version == version
    query = _select(SavedSet).where(saved_set.c.id == set_id, wanted)
    row = connection.execute(query).mappings().first()
    if row is None:
        raise _not_found(set_id, version)
    return _saved_set(row)


def add_set(connection: Connection, content: Content, author: str) -> SavedSet:
    created = insert(saved_set).values(latest_version=1, created_by=author, created_at=now())
    set_id = connection.execute(created.returning(saved_set.c.id)).scalar_one()
    return _insert_version(connection, set_id, 1, content, author)


def add_version(
    connection: Connection, set_id: int, content: Content, author: str, base_version: int
) -> SavedSet:
    """Add a version, unless someone has saved since the author opened `base_version`."""
    advance = (
        update(saved_set)
        .where(saved_set.c.id == set_id, saved_set.c.latest_version == base_version)
        .values(latest_version=base_version + 1, archived_by=None, archived_at=None)
    )
    if not connection.execute(advance).rowcount:
        latest = read_set(connection, set_id, None)
        raise ConflictError(
            f"{latest.saved_by} saved version {latest.version} of this set, "
            f"and your changes start from version {base_version}."
        )
    details = read_set(connection, set_id, base_version).details | content.details
    content = replace(content, details=details)
    return _insert_version(connection, set_id, base_version + 1, content, author)


def add_approval(connection: Connection, set_id: int, version: int, author: str) -> None:
    """The first approval of a version stands. Later versions start unapproved."""
    columns = saved_version.c
    connection.execute(
        update(saved_version)
        .where(columns.set_id == set_id, columns.version == version)
        .where(columns.approved_at.is_(None))
        .values(approved_by=author, approved_at=now())
    )


def _mark(saved: SavedWork, set_id: int, **values: object) -> None:
    with saved.writing() as connection:
        marking = update(saved_set).where(saved_set.c.id == set_id).values(values)
        if not connection.execute(marking).rowcount:
            raise _not_found(set_id, None)


def _insert_version(
    connection: Connection, set_id: int, version: int, content: Content, author: str
) -> SavedSet:
    items = list(map(item_row, content.items))
    row = vars(content) | {"items": items, "size": len(content.members)}
    connection.execute(
        insert(saved_version),
        row | {"set_id": set_id, "version": version, "saved_by": author, "saved_at": now()},
    )
    return read_set(connection, set_id, version)


def _select(shape: type[SetVersion]) -> Select[Any]:
    columns = dict(saved_set.c.items()) | dict(saved_version.c.items())
    return (
        select(*(columns[field.name] for field in fields(shape)))
        .join_from(saved_set, saved_version)
        .order_by(saved_set.c.id, saved_version.c.version.desc())
    )


def _saved_set(row: RowMapping) -> SavedSet:
    values: dict[str, Any] = {
        **row,
        "items": tuple(Item(*item) for item in row["items"]),
        "details": {int(concept_id): said for concept_id, said in (row["details"] or {}).items()},
    }
    return SavedSet(**values)


def _not_found(set_id: int, version: int | None) -> NotFoundError:
    what = f"set {set_id}" if version is None else f"version {version} of set {set_id}"
    return NotFoundError(
        f"There is no saved {what}. The page's Library and `conceptset saved list` show them."
    )
