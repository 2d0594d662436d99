"""The tables of sets, drafts, studies and tokens. A change needs a revision under migrations/."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class Moment(TypeDecorator[datetime]):
    """A time in UTC, which SQLite would hand back without its zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


metadata = MetaData()

saved_set = Table(
    "saved_set",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("latest_version", Integer, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("archived_by", Text),
    Column("archived_at", Moment),
    # Every table with numbered rows needs this: SQLite would otherwise use an id again.
    sqlite_autoincrement=True,
)

saved_version = Table(
    "saved_version",
    metadata,
    Column("set_id", Integer, ForeignKey("saved_set.id"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("snapshot", Text, nullable=False),
    Column("vocabulary_version", Text, nullable=False),
    Column("saved_by", Text, nullable=False),
    Column("saved_at", Moment, nullable=False),
    Column("approved_by", Text),
    Column("approved_at", Moment),
    # The long columns come last, so that SQLite lists sets without reading them.
    Column("work", JSON(none_as_null=True)),
    Column("items", JSON, nullable=False),
    Column("members", JSON, nullable=False),
    Column("note", Text, nullable=False, server_default=""),
    Column("details", JSON(none_as_null=True)),
)

saved_draft = Table(
    "saved_draft",
    metadata,
    Column("id", Text, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("changed_by", Text, nullable=False),
    Column("changed_at", Moment, nullable=False),
    Column("has_unsaved", Boolean, nullable=False),
    # What the draft started from.
    Column("content", JSON, nullable=False),
    Column("owner", Text, nullable=False, server_default=""),
)

saved_step = Table(
    "saved_step",
    metadata,
    Column("draft_id", Text, ForeignKey("saved_draft.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("author", Text, nullable=False, index=True),
    Column("content", JSON, nullable=False),
)

study = Table(
    "study",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("latest_version", Integer, nullable=False),
    Column("archived_at", Moment),
    sqlite_autoincrement=True,
)

study_version = Table(
    "study_version",
    metadata,
    Column("study_id", Integer, ForeignKey("study.id"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("sets", Integer, nullable=False),
    Column("saved_by", Text, nullable=False),
    Column("saved_at", Moment, nullable=False),
    Column("moves", JSON, nullable=False),
    Column("content", JSON, nullable=False),
)

# A set stays here when its row leaves the protocol, so that its decisions can come back with it.
study_set = Table(
    "study_set",
    metadata,
    Column("draft_id", Text, ForeignKey("saved_draft.id"), primary_key=True),
    Column("study_id", Integer, ForeignKey("study.id"), nullable=False),
)

api_token = Table(
    "api_token",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("may_write", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
)
