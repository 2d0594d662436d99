"""A store that release 0.1.0 wrote for `tests.clinic`, without its CDM."""

import tarfile
from pathlib import Path

from conceptset.client import Client
from conceptset.store.snapshots import Store
from tests.clinic import ID, LIBRARY
from tests.support import invoke

RELEASED = Path(__file__).parent / "store" / "released" / "snapshot-format-1.tar.xz"


def test_a_snapshot_of_format_1_is_named_until_upgraded_and_then_loses_nothing(
    tmp_path, clinic_store
):
    with tarfile.open(RELEASED) as archive:
        archive.extractall(tmp_path, filter="data")
    store = tmp_path / "store"
    old = Store(store).current()

    refused = invoke("recommend", "--store", store, "nasal cyst")
    assert refused.code and "conceptset snapshots upgrade" in refused.err
    assert invoke("codes", "--store", store, "library:renal cyst").code == 0

    assert invoke("snapshots", "upgrade", "--store", store).code == 0
    old.verify()
    upgraded, refreshed = Client(store), Client(clinic_store)
    assert upgraded.snapshot.manifest.format_version == 2
    assert sorted(each.name for each in upgraded.library) == sorted(LIBRARY)
    first, second = (each.propose(ID["nasal cyst"], name="Cysts") for each in (upgraded, refreshed))
    assert first.candidates == second.candidates
