"""A package, so that no installed one called `tests` hides these."""
