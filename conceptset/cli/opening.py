"""Opens a store for a command. Loading libraries is most of a short command's time."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from conceptset.proposal.proposer import Proposer
    from conceptset.store.snapshot import Snapshot


def open_snapshot(store: Path) -> "Snapshot":
    with loading():
        from conceptset.store.snapshots import Store

        return Store(store).current()


def open_proposer(
    store: Path, name: str | None = None, description: str | None = None
) -> "Proposer":
    """The networks that will read a name or a description load on another core meanwhile."""
    from concurrent.futures import ThreadPoolExecutor

    # A proposal's matrices are small, and an idle BLAS thread would spin on that core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    snapshot = open_snapshot(store)
    with loading(), ThreadPoolExecutor(1) as beside:
        from conceptset.reading.tagger import tag

        if description:
            beside.submit(tag, "a")
        if (name or description) and (meaning := snapshot.names.meaning):
            beside.submit(meaning.of_text, "a")
        from conceptset.proposal.proposer import Proposer

        return Proposer(snapshot)


@contextmanager
def loading() -> Iterator[None]:
    """What is made within lasts as long as the command, so the collector need never search it."""
    gc.disable()
    try:
        _keep_arrow_from_pandas()
        yield
    finally:
        gc.freeze()
        gc.enable()


def _keep_arrow_from_pandas() -> None:
    """For its first array, pyarrow imports pandas if it can: a fifth of a second, for nothing."""
    import pyarrow as pa

    class NoPandas:
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, finder := NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)
