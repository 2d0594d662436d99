"""Snapshots and saved work."""

from pathlib import Path

#: Where `conceptset demo` puts its site, with the store inside.
DEMO_FOLDER = Path("conceptset-demo")
