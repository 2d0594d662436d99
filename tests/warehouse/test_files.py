import csv
import gzip
import io
import logging
import os
import random
import tempfile
import traceback
import zipfile

import pyarrow as pa
import pyarrow.parquet
import pytest

from conceptset.errors import WarehouseError
from conceptset.vocabulary.tables import SCHEMAS
from conceptset.warehouse import open_warehouse
from conceptset.warehouse.cdm import EVENT_ROWS
from tests.warehouse.sites import brute_force, count, count_open, random_site

SITE = random_site(1, persons=20)
EXPECTED = brute_force(SITE)
PERSON = "777000111"
HEADER = "person_id,condition_concept_id,condition_source_concept_id,condition_start_date,"
HEADER += "visit_occurrence_id\n"


def as_text(table, dates="%Y-%m-%d", null="", names=str, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerow(map(names, table.column_names))
    for row in table.to_pylist():
        cells = (v.strftime(dates) if hasattr(v, "year") else v for v in row.values())
        writer.writerow(null if cell is None else cell for cell in cells)
    return text.getvalue()


def athena(table):
    return as_text(table, "%Y%m%d", delimiter="\t", quoting=csv.QUOTE_NONE, quotechar=None)


def write(folder, spell=as_text):
    folder.mkdir(exist_ok=True)
    for name, table in SITE.arrow().items():
        (folder / f"{name.upper()}.csv").write_bytes(spell(table).encode())
    return folder


def concepts(cdm, **options):
    with open_warehouse(cdm, **options) as warehouse:
        table = pa.Table.from_batches(warehouse.read_table("concept"), SCHEMAS["concept"])
    return table.sort_by("concept_id")


def assert_same_site(cdm, folder, **options):
    assert concepts(cdm, **options) == SITE.vocabulary["concept"].sort_by("concept_id")
    assert count(cdm, folder, **options) == EXPECTED


SPELLINGS = {
    "athena": athena,
    "pandas": lambda table: as_text(table, delimiter="\t"),
    "quoted": lambda table: as_text(table, quoting=csv.QUOTE_ALL),
    "r": lambda table: as_text(table, null="NA", delimiter="\t", quoting=csv.QUOTE_NONNUMERIC),
    "oracle": lambda table: as_text(table, "%d-%b-%Y", "NULL", str.upper, delimiter="|"),
    "mixed line ends": lambda table: (
        as_text(table).replace("\r\n", "\n", 3).replace("\r\n", "\r", 2)
    ),
    "spreadsheet": lambda table: (
        "\ufeffExport of last night\r\n\r\n"
        + as_text(table, "%d.%m.%Y", delimiter=";")
        + "\r\n"
        + ";" * (table.num_columns - 1)
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_site(tmp_path, spelling):
    assert_same_site(write(tmp_path / "cdm [1]'s", SPELLINGS[spelling]), tmp_path)


def test_mixed_line_ends_lose_no_row_and_hide_no_fault(tmp_path):
    draw, cdm = random.Random(0), write(tmp_path / "cdm")
    (cdm / "CONDITION_OCCURRENCE.csv").unlink()

    def persons(lines):
        text = "".join(line.strip() + draw.choice(["\n", "\r\n", "\r\n", "\r"]) for line in lines)
        (cdm / "condition_occurrence.CSV.GZ").write_bytes(gzip.compress(text.encode()))
        with open_warehouse(cdm) as warehouse:
            sql = warehouse.event_rows("condition_occurrence")
            return sorted(warehouse.engine.table(sql, EVENT_ROWS, "it")["person_id"].to_pylist())

    for size in (1, 2, 2, 3, 3, 5, 500):
        lines = [HEADER, *(f"{n},5,0,2020-01-01,{draw.choice(['', 1])}" for n in range(size))]
        assert persons(lines) == list(range(size))
    with pytest.raises(WarehouseError, match=r"Line 502 of .*condition_occurrence.CSV.GZ"):
        persons([*lines, "1,5,0,2020-01-01,1,2"])


def test_a_zip_is_read_in_place(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "cdm.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/export/._CONCEPT.csv", b"\0\5")
        for number, (name, table) in enumerate(SITE.arrow().items()):
            if number % 3 == 0:
                archive.writestr(f"export/{name}.csv", as_text(table))
            elif number % 3 == 1:
                archive.writestr(f"export/{name}.CSV.GZ", gzip.compress(athena(table).encode()))
            else:
                with archive.open(f"export/{name}.parquet", "w") as file:
                    pyarrow.parquet.write_table(table, file)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.chdir(scratch)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    os.utime(scratch, ns=(0, 0))
    assert_same_site(tmp_path / "cdm.zip", tmp_path)
    assert scratch.stat().st_mtime_ns == 0


def test_a_table_may_be_a_folder_of_parts(tmp_path):
    for name, table in SITE.arrow().items():
        (folder := tmp_path / "cdm" / name).mkdir(parents=True)
        for number, part in enumerate([table[:5], table[5:]]):
            if name in SCHEMAS:
                pyarrow.parquet.write_table(part, folder / f"part-{number}.snappy.parquet")
            else:
                (folder / f"{name}_{number}.csv").write_text(as_text(part))
    assert_same_site(tmp_path / "cdm", tmp_path)


@pytest.mark.parametrize(
    ("given", "terms", "events"),
    [
        ("vocabulary", "vocabulary", "vocabulary"),
        ("cdm", "cdm/vocabulary", "cdm"),
        ("cdm", "cdm", "cdm/clinical"),
        ("cdm", "cdm/athena/v5", "cdm/clinical"),
    ],
)
def test_folders_as_people_lay_them_out(tmp_path, given, terms, events):
    files = {f"{terms}/readme.txt": "Run cpt.sh", f"{terms}/CONCEPT_CLASS.csv": "a\tb\n"}
    files[f"{given}/PERSON.csv"] = "person_id\n"
    files[f"{events}/old/MEASUREMENT.csv"] = HEADER
    for name, table in SITE.arrow().items():
        path = f"{terms}/{name.title()}" if name in SCHEMAS else f"{events}/{name}_202401311200"
        files[f"{path}.csv"] = athena(table)
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, "utf-8")
    assert count(tmp_path / given, tmp_path / "out") == EXPECTED


def test_cpt4_concepts_are_added_once(tmp_path):
    cdm, table = write(tmp_path / "cdm", athena), SITE.vocabulary["concept"]
    (cdm / "CONCEPT.csv").write_text(athena(table[:20]), "utf-8")
    unnamed = table[15:].set_column(1, "concept_name", pa.nulls(len(table) - 15, pa.string()))
    (cdm / "CONCEPT_CPT4.csv").write_text(athena(unnamed), "utf-8")
    assert concepts(cdm) == pa.concat_tables([table[:20], unnamed[5:]])


@pytest.mark.parametrize("way", ["memory", "warehouse"])
def test_the_vocabulary_may_be_in_another_folder(tmp_path, way):
    cdm, vocabulary = write(tmp_path / "cdm"), tmp_path / "athena"
    vocabulary.mkdir()
    for name in SCHEMAS:
        (cdm / f"{name.upper()}.csv").rename(vocabulary / f"{name}.csv")
    assert count(cdm, tmp_path, 1, way, vocabulary=vocabulary) == EXPECTED
    with pytest.raises(WarehouseError, match=r"no table CONCEPT or .* --vocabulary"):
        count(cdm, tmp_path)
    with pytest.raises(WarehouseError, match="has no event table"):
        count(vocabulary, tmp_path, vocabulary=vocabulary)


GOOD = f"{PERSON},5,0,2020-01-01,1\n"
BAD_FILES = {
    "Line 3 of .*CONDITION_OCCURRENCE.csv does not have": f"{HEADER}{GOOD}{PERSON},5,0",
    "Line 2 of .* stray separator": f"{HEADER}{PERSON},5,0,2020-01-01,1,2,3\n",
    "condition_start_date .* ambiguous": f"{HEADER}{PERSON},5,0,01/02/2020,1\n",
    "condition_start_date .* unreadable": f"{HEADER}{PERSON},5,0,01-02-20,1\n",
    "condition_start_date .* YYYY": f"{HEADER}{PERSON},5,0,31-DEC-99,1\n",
    "condition_concept_id .* not a whole number": f"{HEADER}{PERSON},201.826,0,2020-01-01,1\n",
    "person_id .* not a whole number": f"{HEADER}MRN{PERSON},5,0,2020-01-01,1\n",
    "person_id .* plain digits": f"{HEADER}1.23457E+11,5,0,2020-01-01,1\n",
    "quotation mark": f'{HEADER}{PERSON},5,0,2020-01-01,"1\n{GOOD}',
    "has a stray quotation mark": HEADER.replace("\n", ",note\n")
    + "".join(GOOD.replace("\n", f",{note}\n") for note in ('"big', "", 'toe 2"', "")),
    "has no header": GOOD,
    "no column visit_occurrence_id": HEADER.replace("visit_occ", "other") + GOOD,
    "not UTF-8": f"{HEADER}{PERSON}\xe9,5,0,2020-01-01,1\n",
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_named_and_no_patient_is(tmp_path, caplog, message):
    caplog.set_level(logging.DEBUG, "conceptset")
    cdm = write(tmp_path / "cdm")
    (cdm / "CONDITION_OCCURRENCE.csv").write_bytes(BAD_FILES[message].encode("latin-1"))
    with pytest.raises(WarehouseError, match=message) as refusal:
        count(cdm, tmp_path)
    assert PERSON not in "".join(traceback.format_exception(refusal.value)) + caplog.text


def test_ids_may_be_written_as_pandas_and_r_write_them(tmp_path):
    cdm = write(tmp_path / "cdm")
    (cdm / "CONDITION_OCCURRENCE.csv").write_text(f"{HEADER}1.2e+07,5.0,1e+05,31JAN2020,\n")
    with open_warehouse(cdm) as warehouse:
        sql = warehouse.event_rows("condition_occurrence")
        [row] = warehouse.engine.table(sql, EVENT_ROWS, "the events").to_pylist()
    assert (row["person_id"], row["concept_id"], row["source_concept_id"]) == (12e6, 5, 1e5)


def test_a_gzip_that_was_cut_short_is_refused(tmp_path):
    cdm = write(tmp_path / "cdm")
    (cdm / "CONDITION_OCCURRENCE.csv").unlink()
    # Cut at the end of a row, so that only the missing end of the gzip shows it.
    packer = gzip.GzipFile(fileobj=(packed := io.BytesIO()), mode="w")
    packer.write((HEADER + GOOD * 5000).encode())
    packer.flush()
    (cdm / "CONDITION_OCCURRENCE.csv.gz").write_bytes(packed.getvalue())
    with pytest.raises(WarehouseError, match=r"(?i)condition_occurrence"):
        count(cdm, tmp_path)


def test_a_table_given_twice_is_refused(tmp_path):
    cdm = SITE.to_parquet(write(tmp_path / "cdm"))
    with pytest.raises(WarehouseError, match="holds CONCEPT twice"):
        count(cdm, tmp_path)


def test_files_that_change_while_they_are_read_are_refused(tmp_path):
    cdm = write(tmp_path / "cdm")
    with open_warehouse(cdm) as warehouse:
        (cdm / "CONDITION_OCCURRENCE.csv").write_text(HEADER + GOOD)
        with pytest.raises(WarehouseError, match="changed while"):
            count_open(warehouse, tmp_path)


def test_duckdb_fails_rather_than_spill(tmp_path, monkeypatch):
    cdm = write(tmp_path / "cdm")
    monkeypatch.chdir(tmp_path)
    with open_warehouse(cdm, memory_gib=0.03) as warehouse:
        sql = "SELECT range AS n FROM range(20_000_000) ORDER BY hash(range)"
        with pytest.raises(WarehouseError, match="may not spill"):
            warehouse.engine.table(sql, pa.schema({"n": pa.int64()}), "many rows")
        assert list(tmp_path.iterdir()) == [cdm]


def test_a_column_that_is_not_read_may_hold_anything(tmp_path):
    cdm = write(tmp_path / "cdm")
    rows = (GOOD.replace("\n", f",{note}\n") for note in ('"one,\ntwo"', "caf\xe9"))
    text = HEADER.replace("\n", ",note\n") + "".join(rows)
    (cdm / "CONDITION_OCCURRENCE.csv").write_bytes(text.encode("latin-1"))
    assert count(cdm, tmp_path)["tables"]["condition_occurrence"] == 2
