"""Variable-mapping projects, and every step taken in them, in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    ForeignKey,
    Integer,
    LargeBinary,
    Select,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from conceptset.errors import ConflictError, NotFoundError
from conceptset.store.saved.database import SavedWork
from conceptset.store.saved.schema import Moment, metadata, now

mapping_project = Table(
    "mapping_project",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("variables", Integer, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("content", JSON, nullable=False),
    Column("encodings", LargeBinary),
    # A page left open on a deleted project must not send its steps to the next one.
    sqlite_autoincrement=True,
)

# Rows are only ever added: undoing a step is a step.
mapping_step = Table(
    "mapping_step",
    metadata,
    Column("project_id", Integer, ForeignKey("mapping_project.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("answered", Integer, nullable=False),
    Column("made_at", Moment, nullable=False),
    Column("content", JSON, nullable=False),
)


@dataclass(frozen=True)
class Project:
    id: int
    name: str
    variables: int
    created_at: datetime


class NewStep(NamedTuple):
    #: From 1, in each project.
    number: int
    content: dict[str, Any]
    #: How many variables have an answer after it, so that a list of projects replays no step.
    answered: int


def create_project(
    saved: SavedWork, name: str, content: dict[str, Any], author: str, steps: Sequence[NewStep] = ()
) -> Project:
    row = {"name": name, "variables": len(content["variables"]), "created_at": now()}
    with saved.writing() as connection:
        if connection.execute(_projects().where(mapping_project.c.name == name)).first():
            raise ConflictError(f'There is a project "{name}" already. Choose another name.')
        created = insert(mapping_project).values(**row, created_by=author, content=content)
        project_id = connection.execute(created.returning(mapping_project.c.id)).scalar_one()
        for step in steps:
            _insert(connection, project_id, step)
        return _find(connection, project_id)


def list_projects(saved: SavedWork) -> dict[Project, int]:
    """Each project, with how many of its variables are answered."""
    steps = mapping_step.c
    counts = select(steps.answered).where(steps.project_id == mapping_project.c.id)
    latest = counts.order_by(steps.number.desc()).limit(1).scalar_subquery()
    with saved.reading() as connection:
        rows = connection.execute(_projects().add_columns(latest.label("answered")))
        return {Project(r.id, r.name, r.variables, r.created_at): r.answered or 0 for r in rows}


def find_project(saved: SavedWork, project_id: int) -> Project:
    with saved.reading() as connection:
        return _find(connection, project_id)


def load_content(saved: SavedWork, project_id: int) -> dict[str, Any]:
    with saved.reading() as connection:
        _find(connection, project_id)
        query = select(mapping_project.c.content).where(mapping_project.c.id == project_id)
        return connection.execute(query).scalar_one()


def load_encodings(saved: SavedWork, project_id: int) -> bytes | None:
    query = select(mapping_project.c.encodings).where(mapping_project.c.id == project_id)
    with saved.reading() as connection:
        return connection.execute(query).scalar()


def save_encodings(saved: SavedWork, project_id: int, encodings: bytes) -> None:
    change = update(mapping_project).where(mapping_project.c.id == project_id)
    with saved.writing() as connection:
        connection.execute(change.values(encodings=encodings))


def delete_project(saved: SavedWork, project_id: int) -> None:
    with saved.writing() as connection:
        _find(connection, project_id, locks=True)
        connection.execute(delete(mapping_step).where(mapping_step.c.project_id == project_id))
        connection.execute(delete(mapping_project).where(mapping_project.c.id == project_id))


def load_steps(saved: SavedWork, project_id: int, first: int = 1) -> list[dict[str, Any]]:
    """In order, from the number `first` on."""
    steps = mapping_step.c
    query = select(steps.content).where(steps.project_id == project_id, steps.number >= first)
    with saved.reading() as connection:
        _find(connection, project_id)
        return list(connection.scalars(query.order_by(steps.number)))


def add_step(saved: SavedWork, project_id: int, step: NewStep) -> bool:
    """False, and nothing is added, if someone else's step took that number first."""
    steps = mapping_step.c
    last = select(func.max(steps.number)).where(steps.project_id == project_id)
    with saved.writing() as connection:
        _find(connection, project_id, locks=True)
        is_next = (connection.scalar(last) or 0) + 1 == step.number
        if is_next:
            _insert(connection, project_id, step)
        return is_next


def _insert(connection: Connection, project_id: int, step: NewStep) -> None:
    row = step._asdict() | {"project_id": project_id, "made_at": now()}
    connection.execute(insert(mapping_step), row)


def _projects() -> Select[Any]:
    columns = mapping_project.c
    return select(columns.id, columns.name, columns.variables, columns.created_at).order_by(
        columns.id
    )


def _find(connection: Connection, project_id: int, locks: bool = False) -> Project:
    query = _projects().where(mapping_project.c.id == project_id)
    row = connection.execute(query.with_for_update() if locks else query).first()
    if row is None:
        raise NotFoundError(f"There is no mapping project {project_id}. It may have been deleted.")
    return Project(row.id, row.name, row.variables, row.created_at)
