"""The ways into a study: from this machine's files and account, and to an earlier version."""

import getpass
from pathlib import Path

from conceptset.assistant.chat import Assistant
from conceptset.errors import NotFoundError
from conceptset.formats.files import read_file, write_zip
from conceptset.proposal.proposer import Proposer
from conceptset.settings import Settings
from conceptset.store.saved.database import SavedWork, open_saved_work
from conceptset.store.saved.studies import StudyVersion, load_study
from conceptset.store.snapshots import Store
from conceptset.study.naming import study_called
from conceptset.study.protocol import read_protocol
from conceptset.study.record import Record
from conceptset.study.study import Study


def build_from_file(
    proposer: Proposer, store: Path, path: Path, name: str | None, assistant: Assistant | None
) -> Study:
    path = path.expanduser()
    protocol = read_protocol(read_file(path), path.name)
    saved, author = open_saved_work(store, Settings.load().database), getpass.getuser()
    return Study.build(
        proposer, saved, author, protocol, name=name, folder=path.parent, assistant=assistant
    )


def open_study(proposer: Proposer, store: Path, name: str | None) -> Study:
    saved = open_saved_work(store, Settings.load().database)
    return Study(proposer, saved, getpass.getuser(), study_called(saved, name).study_id)


def zipped_package(
    store: Store, saved: SavedWork, study_id: int, version: int
) -> tuple[StudyVersion, bytes]:
    """Written with the version's own snapshot: another may resolve its sets to other concepts."""
    from conceptset.study.package.files import package_files  # circe is slow to import.

    about, content = load_study(saved, study_id, version)
    record = Record.model_validate(content)
    if record.snapshot not in store.ids():
        raise NotFoundError(
            f"Version {version} was counted in snapshot {record.snapshot}, which the store no "
            "longer keeps. Save a new version of the study, and download that."
        )
    return about, write_zip(package_files(record.contents(about), store.open(record.snapshot)))
