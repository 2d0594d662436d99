"""Counts persons and records, of concepts and of pairs. Start at `methods.py`."""
