"""What people save: sets, drafts, mapping projects and tokens, in SQLite or PostgreSQL."""
