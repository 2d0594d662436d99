"""A second snapshot for a store, without a second refresh."""

import os
import shutil
from datetime import UTC, datetime

from conceptset.store.manifest import MANIFEST_FILE


def add_copy(store):
    """The id of a new snapshot that shares the current one's files. It is not promoted."""
    current = store.current()
    shutil.copytree(current.folder, store.building, copy_function=os.link)
    (store.building / MANIFEST_FILE).unlink()
    return store.add(current.manifest.model_copy(update={"created_at": datetime.now(UTC)}))
