import getpass
import shutil
import subprocess
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pydantic import SecretStr

from conceptset.errors import ConflictError, InputError, NotFoundError, StoreError
from conceptset.store.saved import drafts, projects, sets, tokens
from conceptset.store.saved.backup import NUMBERED, back_up, restore
from conceptset.store.saved.database import FORMAT_TABLE, open_file, open_saved_work
from conceptset.store.saved.schema import metadata, now
from conceptset.vocabulary.expression import Item
from tests.support import invoke

Disk = namedtuple("Disk", "mountpoint fstype")

CONTENT = sets.Content(
    name="Wheeze'; --",
    items=(Item(1, descendants=True), Item(2**40, excluded=True, mapped=True)),
    members=[1, 3],
    snapshot="first",
    vocabulary_version="v1",
    work={"answers": [{"concept_id": 2, "accepted": False, "note": "Trop général"}]},
)


@pytest.fixture
def saved(either_saved):
    """Here, on both databases."""
    return either_saved


def begin_draft(saved, name, owner, has_unsaved=True):
    first = {"number": 1, "author": owner}
    draft = drafts.DraftSummary(drafts.new_id(), 1, name, owner, owner, now(), has_unsaved)
    with saved.writing() as connection:
        drafts.add_draft(connection, draft, {"work": {"seeds": [1]}})
        drafts.add_steps(connection, draft, [first])
    return draft


def test_the_revisions_build_the_tables_that_the_code_declares(saved):
    with saved.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": FORMAT_TABLE})
        assert compare_metadata(context, metadata) == []


def test_workers_may_open_a_new_database_at_once(tmp_path, url):
    with ThreadPoolExecutor(4) as pool:
        for opened in pool.map(lambda _: open_saved_work(tmp_path, url), range(4)):
            assert sets.list_sets(opened) == []
            opened.close()


def test_versions_keep_their_content_author_and_approval(saved):
    first = sets.create_set(saved, CONTENT, "author")
    sets.approve(saved, first.set_id, 1, "approver")
    sets.save_version(saved, first.set_id, replace(CONTENT, items=(), name="New"), "editor", 1)

    old, new = sets.load_set(saved, first.set_id, 1), sets.load_set(saved, first.set_id)
    assert (old.name, old.items, old.work) == (CONTENT.name, CONTENT.items, CONTENT.work)
    assert (old.saved_by, old.approved_by, old.saved_at) == ("author", "approver", first.saved_at)
    assert (new.version, new.saved_by, new.approved_by) == (2, "editor", None)
    assert sets.list_versions(saved, first.set_id) == [new.about(), old.about()]
    assert (sets.latest_sets(saved), sets.approved_sets(saved)) == ([new], [old])
    with pytest.raises(NotFoundError, match="version 3"):
        sets.approve(saved, first.set_id, 3, "approver")


def test_a_refresh_learns_from_the_newest_approved_version_of_listed_sets(saved):
    set_id = sets.create_set(saved, CONTENT, "author").set_id
    sets.save_version(saved, set_id, CONTENT, "author", 1)
    for version, approver in ((2, "first"), (2, "second"), (1, "third")):
        sets.approve(saved, set_id, version, approver)
    assert [(it.version, it.approved_by) for it in sets.approved_sets(saved)] == [(2, "first")]
    sets.archive_set(saved, set_id, "author")
    assert sets.approved_sets(saved) == []


def test_an_archived_set_leaves_the_lists_until_it_is_saved_again(saved):
    created = sets.create_set(saved, CONTENT, "author")
    sets.archive_set(saved, created.set_id, "author")
    assert sets.list_sets(saved) == []
    archived = sets.load_set(saved, created.set_id)
    assert archived.archived_at and archived.items == created.items

    again = sets.save_version(saved, created.set_id, CONTENT, "author", 1)
    assert sets.list_sets(saved) == [again.about()]


def test_of_editors_who_start_from_one_version_exactly_one_saves(saved):
    set_id = sets.create_set(saved, CONTENT, "author").set_id

    def save(editor):
        with suppress(ConflictError):
            return sets.save_version(saved, set_id, CONTENT, f"editor {editor}", base_version=1)

    with ThreadPoolExecutor(8) as pool:
        [winner] = filter(None, pool.map(save, range(8)))
    assert sets.load_set(saved, set_id) == winner


def test_of_steps_from_one_revision_exactly_one_is_added(saved):
    draft = begin_draft(saved, "Wheeze", "one")

    def take(author):
        with saved.writing() as connection:
            if is_first := drafts.lock_draft(connection, draft):
                step = {"number": 2, "author": author}
                drafts.add_steps(connection, replace(draft, revision=2), [step])
        return is_first

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(take, "abcdefgh")) == 1
    assert [step["number"] for step in drafts.load_draft(saved, draft.id).steps] == [1, 2]


def test_only_old_drafts_with_nothing_unsaved_are_cleared_away(saved, monkeypatch):
    spare, unsaved = (begin_draft(saved, "", "one", flag).id for flag in (False, True))
    today = drafts.now()
    for days, left in ((89, {spare, unsaved}), (91, {unsaved})):
        monkeypatch.setattr(drafts, "now", lambda days=days: today + timedelta(days))
        begin_draft(saved, "Another", "two")
        assert {each.id for each in drafts.drafts_of(saved, "one")} == left

    drafts.discard_draft(saved, unsaved, "one")
    assert drafts.drafts_of(saved, "one") == []
    with pytest.raises(NotFoundError, match="discarded"):
        drafts.load_draft(saved, unsaved)


def test_a_newer_format_is_refused(saved, tmp_path, url):
    with saved.writing() as connection:
        connection.exec_driver_sql(f"UPDATE {FORMAT_TABLE} SET version_num = '9999'")
    with pytest.raises(StoreError, match=r"format 9999, from a newer release.*Upgrade"):
        open_saved_work(tmp_path, url)


def test_a_backup_restores_the_work_and_no_revoked_token(saved, tmp_path):
    kept = sets.create_set(saved, CONTENT, "author")
    draft = drafts.load_draft(saved, begin_draft(saved, "Wheeze", "author").id)
    secret = tokens.create_token(saved, "leaver", may_write=True)
    back_up(saved, backup := tmp_path / "backup")
    tokens.revoke_token(saved, "leaver")
    sets.create_set(saved, CONTENT, "later")

    with pytest.raises(InputError, match="--replace"):
        restore(saved, backup, replace=False)
    assert len(sets.list_sets(saved)) == 2
    restore(saved, backup, replace=True)
    assert (sets.latest_sets(saved), drafts.load_draft(saved, draft.summary.id)) == ([kept], draft)
    assert tokens.find_token(saved, secret) is None


def test_a_restore_reuses_no_id_and_keeps_what_it_replaces(saved, tmp_path):
    def add(to, name):
        project = projects.create_project(to, name, {"variables": []}, "author")
        return sets.create_set(to, replace(CONTENT, name=name), "author").set_id, project.id

    add(saved, "first")
    back_up(saved, tmp_path / "backup")
    assert add(saved, "second") == (2, 2)
    said = restore(saved, tmp_path / "backup", replace=True)
    with pytest.raises(NotFoundError):
        sets.save_version(saved, 2, CONTENT, "a tab left open", 1)

    # The numbering also goes with a backup into another database.
    back_up(saved, tmp_path / "later")
    restore(other := open_file(tmp_path / "other"), tmp_path / "later", replace=False)
    assert add(saved, "third") == add(other, "third") == (3, 3)

    [aside] = tmp_path.glob("replaced-*")
    assert str(aside) in said
    assert not (aside.stat().st_mode | (tmp_path / "backup").stat().st_mode) & 0o077
    restore(saved, aside, replace=True)
    assert [each.name for each in sets.list_sets(saved)] == ["first", "second"]
    assert add(saved, "fourth") == (4, 4)


def test_sqlite_remembers_the_highest_id_of_every_numbered_table(tmp_path):
    query = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"
    with open_saved_work(tmp_path).reading() as connection:
        assert set(connection.exec_driver_sql(query).scalars()) == NUMBERED.keys()


def test_a_reader_and_a_writer_do_not_wait_for_each_other(saved):
    sets.create_set(saved, CONTENT, "author")
    count = "SELECT count(*) FROM saved_set"
    with saved.reading() as backup:
        assert backup.exec_driver_sql(count).scalar() == 1
        sets.create_set(saved, CONTENT, "author")
        assert backup.exec_driver_sql(count).scalar() == 1
    with saved.writing() as unfinished:
        unfinished.exec_driver_sql("DELETE FROM saved_version")
        assert len(sets.list_sets(saved)) == 2


@pytest.mark.parametrize("disk", ["full", "read-only"])
def test_saved_work_is_read_and_backed_up_from_a_disk_that_takes_nothing(
    small_disk, tmp_path, disk
):
    with closing(open_saved_work(small_disk)) as saved:
        kept = sets.create_set(saved, CONTENT, "author")
    if disk == "full":
        (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free))
    else:
        subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    saved = open_saved_work(small_disk)
    assert sets.latest_sets(saved) == [kept]
    assert "sets: 1" in back_up(saved, tmp_path / "backup")
    with pytest.raises(StoreError, match="cannot be written"):
        sets.create_set(saved, CONTENT, "author")


@pytest.mark.parametrize(("kind", "journal"), [("ext4", "wal"), ("nfs4", "delete")])
def test_a_disk_that_machines_share_has_no_write_ahead_log(tmp_path, monkeypatch, kind, journal):
    disks = [Disk("/", "cifs"), Disk(str(tmp_path), kind), Disk(f"{tmp_path}/sub", "xfs")]
    monkeypatch.setattr("psutil.disk_partitions", lambda _all: disks)
    with open_saved_work(tmp_path).reading() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == journal


def test_the_commands_move_work_to_another_database(saved, tmp_path, url, monkeypatch):
    (old := tmp_path / "old").mkdir()
    kept = sets.create_set(open_saved_work(old), CONTENT, "author")
    backed_up = invoke("saved", "backup", tmp_path / "backup", "--store", old)
    assert "(sets: 1, drafts: 0, studies: 0, mapping projects: 0)" in backed_up.out
    assert invoke("saved", "backup", tmp_path / "backup", "--store", old).code == 2

    monkeypatch.setenv("CONCEPTSET_DATABASE", url.get_secret_value() if url else "")
    assert invoke("saved", "restore", tmp_path / "backup", "--store", tmp_path).code == 0
    assert sets.latest_sets(saved) == [kept]
    assert sets.create_set(saved, CONTENT, "author").set_id == kept.set_id + 1


def test_the_list_gives_what_other_commands_take(tmp_path):
    assert "Nothing is saved" in invoke("saved", "list", "--store", tmp_path).out
    saved, user = open_saved_work(tmp_path), getpass.getuser()
    sets.create_set(saved, replace(CONTENT, name="Two\nlines"), "author")
    begin_draft(saved, "Untouched", user, has_unsaved=False)
    begun = begin_draft(saved, "Begun", user)
    lines = invoke("saved", "list", "--store", tmp_path).out.splitlines()
    assert [line.split()[0] for line in lines] == ["saved:1", begun.id]


@pytest.mark.parametrize("content", [b"", b"name,id\n" * 100])
def test_what_is_no_backup_replaces_nothing(saved, tmp_path, content):
    kept = sets.create_set(saved, CONTENT, "author")
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(InputError, match="not a backup"):
        restore(saved, tmp_path / "other", replace=True)
    assert sets.latest_sets(saved) == [kept]


def test_a_failed_connection_shows_no_password(tmp_path):
    url = SecretStr(f"postgresql://someone:hunter2@/saved?host={tmp_path}")
    with pytest.raises(StoreError, match="cannot be read") as raised:
        open_saved_work(tmp_path, url)
    assert "hunter2" not in str(raised.value)
