"""Concept sets, libraries and counts, from files and from a WebAPI."""
