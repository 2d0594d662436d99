"""What each side-by-side comparison is given, and what it gives back."""

import logging
import os
import shutil
import stat
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

import conceptset
from conceptset.simulation.site import SIZES, simulate
from conceptset.store.files import source_digest
from conceptset.store.snapshots import Store
from tests.postgres import connect, load_cdm, server_in
from tests.servers import serve
from tests.support import CLI

#: Tuned for a machine of 24 GiB with a solid-state disk.
POSTGRES_SETTINGS = {
    "shared_buffers": "4GB",
    "effective_cache_size": "16GB",
    "work_mem": "512MB",
    "maintenance_work_mem": "1GB",
    "random_page_cost": "1.1",
    "jit": "off",
    "max_wal_size": "4GB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "full_page_writes": "off",
}

#: Not in the CDM's DDL, but what a site adds to make WebAPI's search quick.
TRIGRAM_INDEXES = """
CREATE EXTENSION IF NOT EXISTS pg_trgm;
CREATE INDEX IF NOT EXISTS name_trigrams ON concept USING gin (lower(concept_name) gin_trgm_ops);
CREATE INDEX IF NOT EXISTS code_trigrams ON concept USING gin (lower(concept_code) gin_trgm_ops);
ANALYZE concept
"""

log = logging.getLogger("conceptset.bench")


@dataclass(frozen=True)
class Comparison:
    """Seconds for each request, on our side and the baseline's."""

    ours: list[float]
    baseline: list[float]
    note: str = ""
    #: Of the last minute. Other work on the machine slows short requests most.
    load: float = field(default_factory=lambda: os.getloadavg()[0])

    def summary(self):
        ours, baseline = _spread(self.ours), _spread(self.baseline)
        ratios = {f"ratio_{name}": baseline[name] / ours[name] for name in ours}
        sides = {"ours_seconds": ours, "baseline_seconds": baseline}
        return {"requests": len(self.ours), **ratios, **sides, "note": self.note, "load": self.load}


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def _spread(seconds):
    median, p95 = np.percentile(seconds, [50, 95]).tolist()
    return {"total": float(np.sum(seconds)), "median": median, "p95": p95}


class Bench(ExitStack):
    """A simulated site under `folder`. Each part is made when first asked for, and then kept."""

    def __init__(self, size, folder, keeps_snapshot=False):
        super().__init__()
        self.size = size
        self._folder, self._keeps_snapshot = folder, keeps_snapshot
        self.work = folder / "work"
        self.work.mkdir(parents=True, exist_ok=True)

    @cached_property
    def cdm(self):
        site, draft = self._folder / "site", self._folder / "site.partial"
        if not site.exists():
            shutil.rmtree(draft, ignore_errors=True)
            simulate(SIZES[self.size], draft)
            draft.rename(site)
        return site / "cdm"

    @cached_property
    def store(self):
        store, stamp = self._folder / "store", self._folder / "refreshed-by"
        code = source_digest(Path(conceptset.__path__[0]))
        if not stamp.exists() or not (self._keeps_snapshot or stamp.read_text() == code):
            # In a process of its own, so that its peak memory is its own.
            sources = ["--cdm", self.cdm, "--library", self.cdm.with_name("library")]
            subprocess.run([*CLI, "refresh", "--store", store, *sources], check=True)
            stamp.write_text(code)
        return store

    @cached_property
    def snapshot(self):
        return Store(self.store).current()

    @cached_property
    def server_url(self):
        unlimited = {"CONCEPTSET_REQUESTS_PER_MINUTE": "10000000"}
        return self.enter_context(serve(self.store, env=unlimited)).url

    @cached_property
    def postgres_url(self):
        server = self.enter_context(server_in(self._postgres_folder(), POSTGRES_SETTINGS))
        with connect(server.url) as connection:
            if connection.execute("SELECT to_regclass('load_finished')").fetchone() == (None,):
                log.info("Loading the CDM into PostgreSQL")
                connection.execute("DROP SCHEMA IF EXISTS public CASCADE")
                load_cdm(self.cdm, server.url)
                connection.execute("CREATE TABLE load_finished ()")
            connection.execute(TRIGRAM_INDEXES)
        return server.url

    def _postgres_folder(self):
        # Under root the server runs as another user, who cannot enter a folder such as /root.
        closed = any(not above.stat().st_mode & stat.S_IXOTH for above in self.work.parents)
        if closed and os.geteuid() == 0:
            return Path(tempfile.gettempdir(), f"conceptset-bench-{self.size}")
        return self._folder / "postgres"
