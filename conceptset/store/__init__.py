"""Snapshots and saved work."""
