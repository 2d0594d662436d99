"""A person's work on a set: drafts, answers and outlines."""
