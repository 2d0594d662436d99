import os
import stat

import pytest

from conceptset.store.permissions import keep_private
from conceptset.store.saved.database import open_saved_work
from conceptset.store.snapshots import Store
from tests.store.test_snapshots import promoted

SERVICE = 54321


@pytest.fixture(autouse=True, params=[0o000, 0o077], ids=["open umask", "closed umask"])
def umask(request):
    before = os.umask(request.param)
    yield
    os.umask(before)


def fill(folder):
    store = Store(folder)
    with store.refreshing():
        pass
    promoted(store)
    return open_saved_work(folder)  # While it is open, it has its log beside it.


def modes(folder):
    return {stat.filemode(path.lstat().st_mode) for path in (folder, *folder.rglob("*"))}


def test_a_new_store_is_its_owners_alone(tmp_path):
    tmp_path.chmod(0o2777)  # As a project's folder may be.
    saved = fill(tmp_path / "store")
    assert {mode.replace("S", "-") for mode in modes(saved.folder)} == {"drwx------", "-rw-------"}


@pytest.mark.parametrize("folders", [0o755, 0o750, 0o2775])
@pytest.mark.parametrize("use", [open_saved_work, lambda folder: promoted(Store(folder))])
def test_an_open_store_is_closed_by_its_next_use(tmp_path, folders, use):
    fill(tmp_path).close()
    for path in (tmp_path, *tmp_path.rglob("*")):
        path.chmod(folders if path.is_dir() else 0o644)
    use(tmp_path)
    assert {mode.replace("S", "-") for mode in modes(tmp_path)} == {"drwx------", "-rw-------"}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [(0o2770, {"drwxrws---", "-rw-rw----"}), (0o2750, {"drwxr-s---", "-rw-r-----"})],
)
def test_a_store_that_was_set_up_for_a_group_is_shared_with_it(tmp_path, mode, expected):
    tmp_path.chmod(mode)
    assert modes(fill(tmp_path).folder) == expected


def test_what_is_not_the_stores_keeps_its_mode(tmp_path):
    (store := tmp_path / "common").mkdir()
    store.chmod(0o1777)
    for path in (notes := store / "notes.txt", linked := tmp_path / "linked"):
        path.touch()
        path.chmod(0o644)
    fill(store)
    (store / "snapshots" / "link").symlink_to(linked)
    keep_private(store)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (store, notes, linked)] == [
        0o1777,
        0o644,
        0o644,
    ]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_what_root_writes_belongs_to_the_stores_owner(tmp_path):
    os.chown(tmp_path, SERVICE, SERVICE)
    saved = fill(tmp_path)
    assert {path.stat().st_uid for path in saved.folder.rglob("*")} == {SERVICE}
