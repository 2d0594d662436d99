"""A snapshot under construction: stages that are measured, resumed and reused."""

import hashlib
import logging
import os
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import psutil
from pydantic import TypeAdapter

import conceptset.sql
from conceptset.errors import StoreError
from conceptset.progress import working_on
from conceptset.store.files import find_damage, seal, source_digest, write_atomically
from conceptset.store.manifest import Manifest, Stage
from conceptset.store.memory import give_back_memory
from conceptset.store.snapshot import Parts
from conceptset.store.snapshots import Store

if TYPE_CHECKING:
    from conceptset.formats.imported import ImportedSet
    from conceptset.search.meaning import Encoded

log = logging.getLogger(__name__)

#: To look for memory to give back takes longer than a small stage.
_WORTH_GIVING_BACK = 100 * 2**20
_STAGES = TypeAdapter(dict[str, Stage])
#: An upgrade from git changes the code and not the release's number.
_SOURCE = source_digest(*(Path(package.__path__[0]) for package in (conceptset, conceptset.sql)))


class Building(Parts):
    """Use it only while holding the store's lock."""

    def __init__(self, store: Store) -> None:
        super().__init__(store.building)
        self.folder.mkdir(exist_ok=True)
        self._store = store
        self._journal = self.folder / "stages.json"
        self._stages: dict[str, Stage] = {}
        self._lasting: set[str] = set()
        try:
            self._interrupted = _STAGES.validate_json(self._journal.read_bytes())
        except (FileNotFoundError, ValueError):
            self._interrupted = {}

    def stage(
        self, name: str, build: Callable[[Path], object], *inputs: object, lasting: bool = False
    ) -> str:
        """Fill the folder `name`, unless that was done before by the same code and inputs.

        `inputs` is everything that the result depends on, the keys of earlier stages included.
        An interrupted refresh's work is taken over; for a `lasting` stage, a snapshot's is too.
        Returns this stage's key.
        """
        identity = (conceptset.__version__, _SOURCE, name, inputs)
        key = hashlib.sha256(repr(identity).encode()).hexdigest()
        if lasting:
            self._lasting.add(name)
        with _Meter() as meter, working_on(name):
            earlier = self._resume(name, key) or self._link(name, key)
            if not earlier:
                self._build(name, build)
            files = earlier.files if earlier else seal(self.folder / name)
        self.close_parts()
        if meter.peak_bytes - meter.first_bytes > _WORTH_GIVING_BACK:
            give_back_memory()
        stage = Stage(
            key=key,
            reused=bool(earlier),
            seconds=meter.seconds,
            peak_bytes=meter.peak_bytes,
            files=files,
        )
        self._stages[name] = stage
        write_atomically(
            self._journal, _STAGES.dump_json(self._interrupted | self._stages).decode()
        )
        fields = stage.model_dump(include={"reused", "seconds", "peak_bytes"})
        log.info("%s: %s", name, stage.describe(), extra={"stage": name, **fields})
        return key

    def fresh_stage(self, name: str, build: Callable[[Path], object]) -> str:
        """A stage that is always built, as nothing cheaper tells whether its inputs have changed.

        Its key comes from what it wrote, so that the stages after it can still be resumed.
        """
        self.stage(name, build, uuid.uuid4())
        return repr({path: file.sha256 for path, file in self._stages[name].files.items()})

    def finish(self) -> dict[str, Stage]:
        """Clear away what this refresh did not ask for, and give the stages for the manifest."""
        for path in self.folder.iterdir():
            if path.name not in self._stages:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        return {
            name: stage if name in self._lasting else stage.model_copy(update={"key": None})
            for name, stage in self._stages.items()
        }

    def encoded_before(self, name: str, encoder: Path) -> "Encoded | None":
        """What the encoder gave the stage for the newest whole snapshot, whatever code built it."""
        from conceptset.search.encoder import is_same_encoder
        from conceptset.search.meaning import MeaningIndex
        from conceptset.search.named_sets import NamedSets

        for folder, manifest in self._snapshots():
            has_encoded = name in manifest.stages and is_same_encoder(
                encoder, folder / "names" / "meaning" / "encoder"
            )
            if has_encoded and not any(
                find_damage(folder / each, manifest.stages[each].files, thorough=True)
                for each in ("vocabulary", name)
            ):
                if name != "names":
                    return NamedSets(folder / name).encoded()
                return MeaningIndex(folder / name / "meaning").encoded_names(
                    Parts(folder).vocabulary
                )
        return None

    def last_library(self) -> "list[ImportedSet]":
        """The sets of the newest snapshot that has its library whole, whatever code built it."""
        for folder, manifest in self._snapshots():
            stage = manifest.stages.get("library")
            if stage and not find_damage(folder / "library", stage.files, thorough=True):
                return Parts(folder).library
        return []

    def take_over(self, name: str, source: Path) -> str:
        """A stage that is another snapshot's folder, as it is."""

        def link(folder: Path) -> None:
            shutil.copytree(source / name, folder, copy_function=_link_or_copy, dirs_exist_ok=True)

        return self.stage(name, link, source)

    def _resume(self, name: str, key: str) -> Stage | None:
        stage = self._interrupted.get(name)
        return stage if _is_usable(stage, key, self.folder / name) else None

    def _link(self, name: str, key: str) -> Stage | None:
        for folder, manifest in self._snapshots():
            stage = manifest.stages.get(name)
            if _is_usable(stage, key, folder / name):
                self._clear(name)
                shutil.copytree(folder / name, self.folder / name, copy_function=_link_or_copy)
                return stage
        return None

    def _snapshots(self) -> Iterator[tuple[Path, Manifest]]:
        for snapshot_id in reversed(self._store.ids()):
            with suppress(StoreError):
                folder = self._store.snapshots / snapshot_id
                yield folder, Manifest.read(folder)

    def _build(self, name: str, build: Callable[[Path], object]) -> None:
        self._clear(name)
        (self.folder / name).mkdir()
        try:
            with self._store.naming_a_full_disk():
                build(self.folder / name)
        except Exception:
            self._clear(name)  # Saved work may need the room.
            raise

    def _clear(self, name: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder / name)


def _is_usable(stage: Stage | None, key: str, folder: Path) -> bool:
    if stage is None or stage.key != key or not folder.is_dir():
        return False
    if cause := find_damage(folder, stage.files, thorough=True):
        log.warning("Not reusing %s: %s.", folder.name, cause)
    return cause is None


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # Some network file systems have no hard links.
        shutil.copy2(source, target)


class _Meter:
    """Times a block, and samples the process's resident memory while it runs."""

    def __enter__(self) -> Self:
        self.first_bytes = self.peak_bytes = psutil.Process().memory_info().rss
        self._started = time.monotonic()
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample, daemon=True)
        self._sampler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._sampler.join()
        self.seconds = round(time.monotonic() - self._started, 2)

    def _sample(self) -> None:
        process = psutil.Process()
        while not self._done.wait(0.02):
            self.peak_bytes = max(self.peak_bytes, process.memory_info().rss)
