import sys

import duckdb

from conceptset import doctor
from tests.postgres import connect, load_cdm
from tests.support import invoke
from tests.warehouse.sites import random_site


def examine(cdm, store, *options):
    result = invoke("doctor", "--cdm", cdm, "--store", store, "--encoder", "none", *options)
    return result.code, [line for line in result.out.splitlines() if not line.startswith("ok")]


def test_it_finds_what_is_missing_in_postgresql(postgres_url, tmp_path):
    load_cdm(random_site(4).to_parquet(tmp_path / "cdm"), postgres_url)
    assert examine(postgres_url, tmp_path / "store") == (0, [])
    assert not (tmp_path / "store").exists()

    with connect(postgres_url) as admin:
        admin.execute("DROP TABLE device_exposure; TRUNCATE measurement")
        code, (absent,) = examine(postgres_url, tmp_path)
        assert (code, "Absent or empty: MEASUREMENT, DEVICE_EXPOSURE." in absent) == (0, True)

        admin.execute("ALTER TABLE observation ALTER observation_date TYPE text USING 'soon'")
        code, (failure,) = examine(postgres_url, tmp_path)
        assert (code, failure.startswith("failed"), "OBSERVATION" in failure) == (3, True, True)


def test_it_checks_the_store(tmp_path, monkeypatch):
    cdm = random_site(4).to_parquet(tmp_path / "cdm")
    code, (failure,) = examine(cdm, cdm / "concept.parquet" / "store")
    assert (code, "no folder that we may write" in failure) == (3, True)
    monkeypatch.setattr(doctor, "SNAPSHOT_BYTES_PER_CONCEPT", 2**60)
    code, (failure,) = examine(cdm, tmp_path)
    assert (code, "Free some space" in failure) == (3, True)


def test_it_looks_for_the_library_and_the_encoder(tmp_path):
    cdm = random_site(4).to_parquet(tmp_path / "cdm")
    assert examine(cdm, tmp_path, "--library", tmp_path / "sets")[0] == 2
    code, (warning,) = examine(cdm, tmp_path, "--library", tmp_path, "--encoder", tmp_path)
    assert (code, warning.startswith("warning"), "lacks onnx" in warning) == (0, True, True)


def test_it_names_nameless_concepts_and_loops(tmp_path):
    url = random_site(4).to_duckdb(tmp_path / "cdm.duckdb")
    with duckdb.connect(tmp_path / "cdm.duckdb") as cdm:
        cdm.execute("""
            UPDATE concept SET concept_name = ' ', vocabulary_id = 'CPT4' WHERE concept_id > 104;
            INSERT INTO concept_ancestor VALUES (1, 2, 1), (2, 1, 3)""")
    code, (nameless, loops) = examine(url, tmp_path)
    assert (code, "2 of CPT4" in nameless, "concepts 1, 2 lie above" in loops) == (0, True, True)


def test_it_says_how_to_install_openmp(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    code, (failure,) = examine(random_site(4).to_parquet(tmp_path / "cdm"), tmp_path)
    assert (code, "brew install libomp" in failure) == (3, True)
