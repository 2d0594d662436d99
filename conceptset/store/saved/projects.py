"""Variable-mapping projects, and every answer given in them, in order."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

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
    # A page left open on a deleted project must not send its answers to the next one.
    sqlite_autoincrement=True,
)

mapping_answer = Table(
    "mapping_answer",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("project_id", Integer, ForeignKey("mapping_project.id"), nullable=False, index=True),
    Column("variable", Integer, nullable=False),
    Column("label", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("answered_at", Moment, nullable=False),
)


@dataclass(frozen=True)
class Project:
    id: int
    name: str
    variables: int
    created_at: datetime


@dataclass(frozen=True)
class Answer:
    #: A position among the project's variables.
    variable: int
    label: str
    author: str


def create_project(saved: SavedWork, name: str, content: dict[str, Any], author: str) -> Project:
    row = {"name": name, "variables": len(content["variables"]), "created_at": now()}
    with saved.writing() as connection:
        if connection.execute(_projects().where(mapping_project.c.name == name)).first():
            raise ConflictError(f'There is a project "{name}" already. Choose another name.')
        created = insert(mapping_project).values(**row, created_by=author, content=content)
        return _find(
            connection, connection.execute(created.returning(mapping_project.c.id)).scalar_one()
        )


def list_projects(saved: SavedWork) -> dict[Project, int]:
    """Each project, with how many of its variables are answered."""
    answers = mapping_answer.c
    count = select(func.count(answers.variable.distinct())).where(
        answers.project_id == mapping_project.c.id
    )
    with saved.reading() as connection:
        rows = connection.execute(_projects().add_columns(count.label("answered")))
        return {Project(r.id, r.name, r.variables, r.created_at): r.answered for r in rows}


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
        _find(connection, project_id)
        connection.execute(delete(mapping_answer).where(mapping_answer.c.project_id == project_id))
        connection.execute(delete(mapping_project).where(mapping_project.c.id == project_id))


def list_answers(saved: SavedWork, project_id: int) -> list[Answer]:
    """Oldest first."""
    columns = mapping_answer.c
    query = select(columns.variable, columns.label, columns.author).order_by(columns.id)
    with saved.reading() as connection:
        rows = connection.execute(query.where(columns.project_id == project_id))
        return [Answer(*row) for row in rows]


def add_answer(saved: SavedWork, project_id: int, answer: Answer) -> None:
    with saved.writing() as connection:
        _find(connection, project_id)
        row = vars(answer) | {"project_id": project_id, "answered_at": now()}
        connection.execute(insert(mapping_answer), row)


def remove_last_answer(saved: SavedWork, project_id: int, author: str) -> None:
    """Only the author's own, so that nobody undoes a colleague's answer unseen."""
    columns = mapping_answer.c
    last = select(func.max(columns.id)).where(
        columns.project_id == project_id, columns.author == author
    )
    with saved.writing() as connection:
        last_id = connection.execute(last).scalar()
        if last_id is None:
            raise NotFoundError("You have given no answer in this project that could be undone.")
        connection.execute(delete(mapping_answer).where(columns.id == last_id))


def _projects() -> Select[Any]:
    columns = mapping_project.c
    return select(columns.id, columns.name, columns.variables, columns.created_at).order_by(
        columns.id
    )


def _find(connection: Connection, project_id: int) -> Project:
    row = connection.execute(_projects().where(mapping_project.c.id == project_id)).first()
    if row is None:
        raise NotFoundError(f"There is no mapping project {project_id}. It may have been deleted.")
    return Project(row.id, row.name, row.variables, row.created_at)
