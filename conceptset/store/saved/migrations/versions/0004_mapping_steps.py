"""A mapping project's answers become steps, of which one may answer for many variables."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    connection = op.get_bind()
    step = op.create_table(
        "mapping_step",
        sa.Column("project_id", sa.Integer, sa.ForeignKey("mapping_project.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("answered", sa.Integer, nullable=False),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("content", sa.JSON, nullable=False),
    )
    answer = sa.Table("mapping_answer", sa.MetaData(), autoload_with=connection, resolve_fks=False)
    answered: dict[int, set[int]] = defaultdict(set)
    numbers: dict[int, int] = defaultdict(int)
    steps = []
    for old in connection.execute(sa.select(answer).order_by(answer.c.id)).all():
        answered[old.project_id].add(old.variable)
        numbers[old.project_id] += 1
        content = {"kind": "answer", "author": old.author, "key": f"answer-{old.id}"}
        steps.append(
            {
                "project_id": old.project_id,
                "number": numbers[old.project_id],
                "answered": len(answered[old.project_id]),
                "made_at": old.answered_at,
                "content": content | {"labels": {old.label: [old.variable]}},
            }
        )
    op.bulk_insert(step, steps)
    op.drop_table("mapping_answer")
