"""A draft has an owner and steps. A version has a note, and details of concepts the site lacks."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("saved_version", sa.Column("note", sa.Text, nullable=False, server_default=""))
    op.add_column("saved_version", sa.Column("details", sa.JSON))
    op.add_column("saved_draft", sa.Column("owner", sa.Text, nullable=False, server_default=""))
    op.execute("UPDATE saved_draft SET owner = changed_by")
    op.create_table(
        "saved_step",
        sa.Column(
            "draft_id",
            sa.Text,
            sa.ForeignKey("saved_draft.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("author", sa.Text, nullable=False, index=True),
        sa.Column("content", sa.JSON, nullable=False),
    )
    _hold_saved_sets()


def _hold_saved_sets() -> None:
    """A draft with nothing unsaved stands for its version, and must not be proposed again."""
    content, items = sa.column("content", sa.JSON), sa.column("items", sa.JSON)
    drafts = sa.table("saved_draft", sa.column("id"), sa.column("has_unsaved", sa.Boolean), content)
    versions = sa.table("saved_version", sa.column("set_id"), sa.column("version"), items)
    connection = op.get_bind()
    for draft_id in connection.scalars(sa.select(drafts.c.id).where(~drafts.c.has_unsaved)).all():
        start = connection.scalar(sa.select(content).where(drafts.c.id == draft_id))
        if start.get("set_id") is None or start.get("base_version") is None:
            continue
        edited = versions.c.set_id == start["set_id"], versions.c.version == start["base_version"]
        start["items"] = connection.scalar(sa.select(items).where(*edited))
        connection.execute(sa.update(drafts).where(drafts.c.id == draft_id).values(content=start))
