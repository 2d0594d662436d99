"""Fixtures that tests of every area share."""

import gc
import os
import shutil
import subprocess
import sys

import pytest

from tests.brief import SHORTCUTS
from tests.support import SHARED_DATA, built_once, require

pytest_plugins = ["tests.encoder", "tests.postgres", "tests.saved_work", "tests.servers"]


# A developer's own settings must not send a test to their warehouse or store.
for variable in list(os.environ):
    if variable.startswith("CONCEPTSET_") and not variable.startswith("CONCEPTSET_TEST_"):
        del os.environ[variable]
# The cores are shared among pytest's workers, where threads would spin waiting for each other.
# numpy reads this when it is imported, so nothing above may import it.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

#: Workers take whole files in turn. These go first, so that none is left alone with one at the end.
LONGEST_FILES = [
    "tests/docs/test_examples.py",
    "tests/test_real_corpus.py",
    "tests/test_faults.py",
    "tests/test_refresh.py",
    "tests/api/page/test_page.py",
    "tests/test_privacy.py",
    "tests/warehouse/test_spark.py",
]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))
    # Each stage of a refresh collects garbage, and need not search all that the tests imported.
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """The real corpora, which may not be redistributed and so lie beside the checkout."""
    require(SHARED_DATA.is_dir(), f"the real corpora are not in {SHARED_DATA}")
    return SHARED_DATA


@pytest.fixture(scope="session")
def tiny_cdm(tmp_path_factory):
    """A simulated site: `cdm/` in Parquet, and `library/`."""
    from conceptset.simulation.site import SIZES, simulate

    return built_once(tmp_path_factory, "tiny", lambda folder: simulate(SIZES["tiny"], folder))


@pytest.fixture(scope="session")
def small_store(tmp_path_factory, tiny_cdm):
    """The tiny site's store, without a sentence encoder. Every test shares it: only read it."""
    from conceptset.refresh import refresh
    from conceptset.settings import RefreshSettings

    def build(folder):
        site = {"cdm": str(tiny_cdm / "cdm"), "library": str(tiny_cdm / "library")}
        refresh(RefreshSettings.load(store=folder, encoder="none", **site))

    return built_once(tmp_path_factory, "small-store", build)


@pytest.fixture(scope="session")
def snapshot(small_store):
    from conceptset.store.snapshots import Store

    return Store(small_store).current()


@pytest.fixture
def few_companions(monkeypatch):
    """For a refresh in this process whose table for ATLAS is not read."""
    monkeypatch.setattr("conceptset.training.related.SMALL_VOCABULARY", 0)
    monkeypatch.setattr("conceptset.training.related.MAX_SEEDS", 20)


@pytest.fixture
def brief_training(monkeypatch, few_companions):
    """For a refresh in this process whose model need not be good."""
    monkeypatch.setattr("conceptset.training.trainer.MAX_SETS", 12)
    monkeypatch.setenv("CONCEPTSET_MAX_QUALITY_FALL", "1")


@pytest.fixture
def brief_refresh(monkeypatch):
    """For a refresh in this process that needs no catalogue, and no good embeddings or model."""
    for name, value in SHORTCUTS.items():
        monkeypatch.setattr(name, value)
    monkeypatch.setenv("CONCEPTSET_MAX_QUALITY_FALL", "1")


@pytest.fixture
def own_store(small_store, tmp_path):
    """A copy to save in or promote in. Snapshot files are hard links: unlink before altering."""
    store = tmp_path / "store"
    shutil.copytree(small_store / "snapshots", store / "snapshots", copy_function=os.link)
    for name in ("promoted", "last-refresh.json"):
        shutil.copy(small_store / name, store)
    return store


@pytest.fixture(scope="session")
def clinic_store(tmp_path_factory):
    """The store of `tests.clinic`, with its library. Every test shares it: only read it."""
    from tests.clinic import LIBRARY, build_store

    return built_once(tmp_path_factory, "clinic", lambda to: build_store(to, LIBRARY)) / "store"


@pytest.fixture(scope="session")
def later_clinic_store(tmp_path_factory):
    """The same site after a new vocabulary, with a library in another order. Only read it."""
    from tests.clinic import LATER_TABLES, LIBRARY, build_store

    def build(folder):
        build_store(folder, dict(list(LIBRARY.items())[2::-1]), tables=LATER_TABLES)

    return built_once(tmp_path_factory, "later-clinic", build) / "store"


@pytest.fixture(scope="session")
def proposers(clinic_store, later_clinic_store):
    from conceptset.proposal.proposer import Proposer
    from conceptset.store.snapshots import Store

    return [Proposer(Store(store).current()) for store in (clinic_store, later_clinic_store)]


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 64 MiB, to fill."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]
    mounted = sys.platform == "linux" and not subprocess.run(mount, capture_output=True).returncode
    require(mounted, "a small disk cannot be mounted without root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture(scope="session")
def athena(tmp_path_factory):
    """A client of the store of `tests.athena`. Every test shares it: only read it."""
    from conceptset.client import Client
    from tests.athena import build_store

    return Client(built_once(tmp_path_factory, "athena", build_store) / "store")
