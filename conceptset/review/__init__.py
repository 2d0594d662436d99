"""A person's work on a set: its answers, its draft's steps, and how it is shown."""
