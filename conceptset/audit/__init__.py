"""Checks and comparisons of existing concept sets."""
