"""The store: a folder of snapshots, one of which is current."""

import errno
import fcntl
import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from conceptset.errors import ConceptsetError, ConflictError, GateError, NotFoundError, StoreError
from conceptset.store import DEMO_FOLDER
from conceptset.store.files import sync, write_atomically
from conceptset.store.manifest import Manifest
from conceptset.store.permissions import keep_private, keep_private_entry, make_store
from conceptset.store.snapshot import Snapshot

#: A serial number, which keeps the order whatever the clock does, and the time.
_ID = re.compile(r"\d+-\d{8}T\d{6}Z")

log = logging.getLogger(__name__)

Outcome = Literal["running", "promoted", "held", "failed", "unknown"]


class RefreshRecord(BaseModel):
    outcome: Outcome
    at: datetime
    message: str


class Store:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser().absolute()
        self.snapshots = self.path / "snapshots"
        #: Where a refresh works. What an interrupted one finished stays here for the next.
        self.building = self.path / "snapshot-in-progress"
        #: The ids promoted so far, one a line. The last is current.
        self._promoted = self.path / "promoted"
        self._record = self.path / "last-refresh.json"
        self._trash = self.path / "snapshots-being-removed"

    def ids(self) -> list[str]:
        """Every snapshot, oldest first."""
        names = [folder.name for folder in self.snapshots.glob("*")]
        return sorted(filter(_ID.fullmatch, names), key=_serial)

    def current_id(self) -> str | None:
        return next(reversed(self._history()), None)

    def previous_id(self) -> str | None:
        return next(iter(self.earlier_ids()), None)

    def earlier_ids(self) -> list[str]:
        """The snapshots that were current before this one and are still here, latest first."""
        present = self.ids()
        return [id_ for id_ in reversed(self._history()[:-1]) if id_ in present]

    def current(self) -> Snapshot:
        snapshot_id = self.current_id()
        if snapshot_id is None:
            raise self.has_no_snapshot()
        if snapshot_id not in self.ids():
            raise StoreError(
                f"The current snapshot {snapshot_id} is gone from {self.snapshots}. "
                "Run `conceptset refresh`, or `conceptset snapshots rollback`."
            )
        return self.open(snapshot_id)

    def has_no_snapshot(self) -> StoreError:
        if held := self.ids():
            remedy = f"`conceptset snapshots list` says why {held[-1]} is not current."
        elif (DEMO_FOLDER / "store").is_dir():
            remedy = f"For the demo's, add --store {DEMO_FOLDER / 'store'}."
        else:
            remedy = (
                "Build one with `conceptset refresh`, try `conceptset demo`, "
                "or name another folder with --store."
            )
        return StoreError(f"The store {self.path} has no snapshot to serve. {remedy}")

    def open(self, name: str) -> Snapshot:
        """A snapshot by its id, or by the serial number with which that begins."""
        for snapshot_id in self.ids():
            if name == snapshot_id or name.lstrip("0") == str(_serial(snapshot_id)):
                try:
                    return Snapshot(self.snapshots / snapshot_id)
                except OSError as error:
                    raise _unreadable(error) from None
        raise NotFoundError(
            f"The store {self.path} has no snapshot {name}. "
            "`conceptset snapshots list` shows those it has."
        )

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the store's only writer of snapshots, or be refused at once."""
        with _exclusively(self.path) as alone:
            if not alone:
                raise ConflictError(
                    f"Another refresh or snapshot command is running on {self.path}. "
                    "Wait for it to end."
                )
            self.snapshots.mkdir(exist_ok=True)
            keep_private(self.path)
            # A sign of life that `last_refresh` can test without getting in a writer's way.
            with _locked(self.snapshots, fcntl.LOCK_SH):
                yield

    @contextmanager
    def refreshing(self) -> Iterator[None]:
        """Hold the lock for a refresh, and record how it ends."""
        make_store(self.path)
        with self.lock():
            self._record_refresh("running")
            try:
                with self.naming_a_full_disk():
                    yield
            except BaseException as error:
                # The server shows this. Other errors' messages might quote anything.
                message = str(error) if isinstance(error, ConceptsetError) else type(error).__name__
                self._record_refresh("held" if isinstance(error, GateError) else "failed", message)
                raise
            self._record_refresh("promoted")

    @contextmanager
    def naming_a_full_disk(self) -> Iterator[None]:
        """Each library has its own way to fail on a full disk, and some do not say why."""
        try:
            yield
        except ConceptsetError:
            raise
        except Exception as error:
            no_space = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            if no_space or shutil.disk_usage(self.path).free < 2**20:
                raise StoreError(
                    f"The disk of {self.path} is full. Free some space, perhaps with "
                    "`conceptset snapshots prune --keep 1`, and try again."
                ) from error
            raise

    def add(self, manifest: Manifest) -> str:
        """Turn the building folder into a snapshot, not yet current, by one rename."""
        number = max(map(_serial, self.ids()), default=0) + 1
        snapshot_id = f"{number:04}-{manifest.created_at:%Y%m%dT%H%M%S}Z"
        manifest.write(self.building)
        keep_private_entry(self.building, self.path.stat())
        self.building.rename(self.snapshots / snapshot_id)
        sync(self.snapshots)
        return snapshot_id

    def promote(self, name: str) -> str:
        """Make a snapshot current, once its files are found whole. Gives its id."""
        return self._promote_after(self._history(), name)

    def roll_back(self) -> str:
        """Return to the snapshot before, and forget that the current one was promoted."""
        previous = self.previous_id()
        if previous is None:
            raise StoreError(f"The store {self.path} has no earlier snapshot to roll back to.")
        return self._promote_after(self._history()[:-1], previous)

    def prune(self, keep: int) -> list[str]:
        """Remove all but `keep` snapshots, and never one in use. Returns those removed.

        The current one and the one before come first, so that a run of snapshots that the gate
        held back cannot push them out. The newest stays too: it may be waiting for a person.
        """
        present = self.ids()
        wanted = [self.current_id(), self.previous_id(), *reversed(present)]
        kept = [*list(dict.fromkeys(filter(None, wanted)))[:keep], *present[-1:]]
        removed = [id_ for id_ in present if id_ not in kept and self._discard(id_)]
        for folder in list(self._trash.glob("*")):
            with _or_warn(folder):
                shutil.rmtree(folder)
        with suppress(OSError):
            self._trash.rmdir()
        return removed

    def in_use(self, snapshot_id: str) -> bool:
        with _exclusively(self.snapshots / snapshot_id) as alone:
            return not alone

    def last_refresh(self) -> RefreshRecord | None:
        try:
            with _exclusively(self.snapshots) as idle:
                record = RefreshRecord.model_validate_json(self._record.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged"
            message = f"{self._record} cannot be read: {cause}. The next refresh writes it anew."
            return RefreshRecord(outcome="unknown", at=datetime.now(UTC), message=message)
        if idle and record.outcome == "running":
            message = "It ended without a word: killed, out of memory, or on a full disk."
            return RefreshRecord(outcome="failed", at=record.at, message=message)
        return record

    def _record_refresh(self, outcome: Outcome, message: str = "") -> None:
        record = RefreshRecord(outcome=outcome, at=datetime.now(UTC), message=message)
        with suppress(OSError):  # On a full disk, the error to show is the refresh's own.
            write_atomically(self._record, record.model_dump_json())

    def _history(self) -> list[str]:
        try:
            return self._promoted.read_text("utf-8", "replace").split()
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise _unreadable(error) from None

    def _promote_after(self, history: list[str], name: str) -> str:
        snapshot, present = self.open(name), self.ids()
        snapshot.verify()
        earlier = [id_ for id_ in history if id_ != snapshot.id and id_ in present]
        write_atomically(self._promoted, "\n".join([*earlier, snapshot.id, ""]))
        return snapshot.id

    def _discard(self, snapshot_id: str) -> bool:
        # Moved first, so that a kill cannot leave half a snapshot among the whole ones.
        folder = self.snapshots / snapshot_id
        with _or_warn(folder), _exclusively(folder) as alone:
            if alone:
                self._trash.mkdir(exist_ok=True)
                folder.rename(self._trash / snapshot_id)
        return not folder.exists()


@contextmanager
def _or_warn(folder: Path) -> Iterator[None]:
    """An old snapshot that will not go, perhaps another account's, must not fail the night."""
    try:
        yield
    except OSError as error:
        log.warning("Could not remove %s (%s). Remove it as its owner.", folder, error.strerror)


def _unreadable(error: OSError) -> StoreError:
    return StoreError(
        f"Cannot read {error.filename or 'the store'}: {error.strerror}. A store is private: "
        "use the account that owns it, or share it with a group as docs/operations.md says."
    )


def _serial(snapshot_id: str) -> int:
    return int(snapshot_id.partition("-")[0])


def _exclusively(folder: Path) -> AbstractContextManager[bool]:
    return _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[bool]:
    """Try to lock a folder, and tell whether that worked."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, mode)
            granted = True
        except BlockingIOError:
            granted = False
        yield granted
    finally:
        os.close(descriptor)
