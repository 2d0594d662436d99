"""The snapshot being served, which follows the store's current one without a pause."""

import logging
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from conceptset.assistant.advisor import Advisor
from conceptset.errors import ConceptsetError
from conceptset.proposal.proposer import Proposer
from conceptset.proposal.query import Query
from conceptset.store.memory import give_back_memory
from conceptset.store.snapshot import Snapshot
from conceptset.store.snapshots import Store

POLL_SECONDS = 0.5
RETRY_SECONDS = 60

Prepared = TypeVar("Prepared")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Served:
    snapshot: Snapshot
    proposer: Proposer

    @cached_property
    def advisor(self) -> Advisor:
        return Advisor(self.proposer)


class Live:
    """A request reads `served` once. Replacing it leaves requests under way on the old one."""

    def __init__(self, store: Store) -> None:
        self.store = store
        #: `problem` is why the store's current snapshot is not the one being served.
        self.served, self.problem = open_whole(store, _warm)

    @contextmanager
    def following(self) -> Iterator[None]:
        stop = threading.Event()
        threading.Thread(target=self._follow, args=(stop,), daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _follow(self, stop: threading.Event) -> None:
        refused, waited = None, 0.0
        last = weakref.ref(self.served)
        while not stop.wait(POLL_SECONDS):
            if last() is not self.served:
                give_back_memory()
                last = last if last() else weakref.ref(self.served)
            waited += POLL_SECONDS
            wanted = None
            try:
                wanted = self.store.current_id()
                if wanted == self.served.snapshot.id:
                    self.problem = None
                elif wanted != refused or waited >= RETRY_SECONDS:
                    self.problem, self.served = None, _warm(self.store.current())
                    log.info("Now serving snapshot %s", self.served.snapshot.id)
            except Exception as error:  # Whatever is wrong with the new one, the old one works.
                refused, waited = wanted, 0.0
                self.problem = f"Still serving snapshot {self.served.snapshot.id}. {error}"
                log.error("%s", self.problem, exc_info=not isinstance(error, ConceptsetError))


def open_whole(
    store: Store, prepare: Callable[[Snapshot], Prepared]
) -> tuple[Prepared, str | None]:
    """The current snapshot, prepared; or the latest earlier one that works, and the reason."""
    try:
        return prepare(store.current()), None
    except Exception as error:
        for earlier in store.earlier_ids():
            with suppress(Exception):  # If none works, the error to show is the current one's.
                return prepare(store.open(earlier)), f"Still serving snapshot {earlier}. {error}"
        raise


def _warm(snapshot: Snapshot) -> Served:
    """Load models and compiled kernels now, so that the first caller does not wait for them."""
    served = Served(snapshot, Proposer(snapshot))
    vocabulary = snapshot.vocabulary
    leaves = np.flatnonzero(vocabulary.is_standard & (np.diff(vocabulary.descendants.starts) <= 1))
    if len(leaves):
        most_used = leaves[[np.argmax(snapshot.counts.records[leaves])]]
        name = vocabulary.names(most_used)[0][:100]
        snapshot.search.ranked(name, snapshot.counts.descendant_records)
        served.proposer.propose(Query(seeds=vocabulary.ids[most_used].tolist(), name=name))
        served.proposer.recommend(most_used)
    return served
