"""SQLite remembers the highest id that a set has had, as PostgreSQL does."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    if op.get_bind().dialect.name != "sqlite":
        return
    # The versions are without their sets until the rows are put back.
    op.execute("PRAGMA defer_foreign_keys = ON")
    op.execute("CREATE TABLE former_set AS SELECT * FROM saved_set")
    op.drop_table("saved_set")
    moment = sa.DateTime(timezone=True)
    op.create_table(
        "saved_set",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("latest_version", sa.Integer, nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("created_at", moment, nullable=False),
        sa.Column("archived_by", sa.Text),
        sa.Column("archived_at", moment),
        sqlite_autoincrement=True,
    )
    op.execute("INSERT INTO saved_set SELECT * FROM former_set")
    op.drop_table("former_set")
