"""Variable-mapping projects and their answers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    moment = sa.DateTime(timezone=True)
    op.create_table(
        "mapping_project",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("variables", sa.Integer, nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("created_at", moment, nullable=False),
        sa.Column("content", sa.JSON, nullable=False),
        sa.Column("encodings", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mapping_answer",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "project_id",
            sa.Integer,
            sa.ForeignKey("mapping_project.id"),
            nullable=False,
            index=True,
        ),
        sa.Column("variable", sa.Integer, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("answered_at", moment, nullable=False),
    )
