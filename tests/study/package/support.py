"""Studies of the clinic's vocabulary, with counts given by hand."""

import io
from datetime import UTC, datetime

import openpyxl

from conceptset.formats.read.atlas import items_from_json
from conceptset.store.snapshots import Store
from conceptset.study.contents import Signature, StudyContents, StudySet
from tests.clinic import LATER_ID, expression
from tests.features.sites import write_counts

SAVED = Signature("analyst", datetime(2025, 3, 1, 12, tzinfo=UTC))


def study_set(number, name, *items, **fields):
    return StudySet(number, name, items_from_json(expression(*items)), **fields)


def study_of(snapshot, *sets, name="A study", **fields):
    return StudyContents(name, 1, SAVED, snapshot.id, snapshot.vocabulary.version, sets, **fields)


def with_counts(store, folder, persons):
    """The store's snapshot, as if so many persons had each concept."""
    snapshot = Store(store).current()
    by_id = {LATER_ID[name]: count for name, count in persons.items()}
    counts = write_counts(folder, snapshot.vocabulary, by_id, {})
    snapshot.counts = counts
    return snapshot


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def sheets_of(data):
    """Each sheet's rows, by their titles. No cell may be a formula or a link."""
    workbook = openpyxl.load_workbook(io.BytesIO(data))
    cells = [cell for sheet in workbook for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f" or cell.hyperlink]
    tables = {sheet.title: list(sheet.values) for sheet in workbook}
    return {
        title: [dict(zip(titles, row, strict=True)) for row in rows]
        for title, (titles, *rows) in tables.items()
    }
