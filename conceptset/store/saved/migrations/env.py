"""Alembic's entry point: runs the revisions in the transaction that `SavedWork` opened."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
