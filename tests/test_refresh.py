"""The pipeline from end to end, in this process."""

import json
import resource
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conceptset import Client
from conceptset.errors import GateError, InputError
from conceptset.refresh import refresh
from conceptset.settings import RefreshSettings
from conceptset.simulation.patients import EVENT_TABLES
from conceptset.store.saved import sets
from conceptset.store.saved.database import open_saved_work
from conceptset.store.snapshots import Store
from conceptset.vocabulary.expression import Item
from tests.postgres import load_cdm
from tests.support import invoke


def run(store, cdm, **settings):
    return refresh(
        RefreshSettings.load(store=store, cdm=str(cdm), **{"encoder": "none"} | settings)
    )


def checksums(snapshot, stage):
    return {name: file.sha256 for name, file in snapshot.manifest.stages[stage].files.items()}


def proposals(store, queries):
    site = Client(store)
    return [
        site.propose(*query["seeds"], name=query["name"]).model_dump(exclude={"snapshot"})
        for query in queries
    ]


@pytest.fixture
def cdm(tiny_cdm, tmp_path):
    """A copy to alter."""
    return shutil.copytree(tiny_cdm / "cdm", tmp_path / "cdm")


@pytest.mark.usefixtures("few_companions")
def test_the_next_night_reuses_the_vocabulary_and_proposes_the_same(
    own_store, small_store, snapshot, tiny_cdm
):
    sources = ["--cdm", tiny_cdm / "cdm", "--library", tiny_cdm / "library"]
    result = invoke("refresh", "--store", own_store, "--encoder", "none", *sources)
    new = Store(own_store).current()
    assert f"Snapshot {new.id} is current" in result.out
    assert "sentence encoder is turned off" in result.out
    assert "counts: built in" in result.err

    reused = {name for name, stage in new.manifest.stages.items() if stage.reused}
    assert reused == {"vocabulary", "search", "names", "catalogue"}
    queries = [{"name": s.name, "seeds": [s.items[0].concept_id]} for s in snapshot.library[::5]]
    assert proposals(own_store, queries) == proposals(small_store, queries)


@pytest.mark.usefixtures("brief_refresh")
def test_a_half_loaded_cdm_keeps_yesterdays_snapshot(own_store, snapshot, cdm, tiny_cdm):
    drugs = pq.read_table(cdm / "drug_exposure.parquet")
    pq.write_table(drugs[: len(drugs) // 2], cdm / "drug_exposure.parquet")
    with pytest.raises(GateError, match="drug_exposure records fell from"):
        run(own_store, cdm, library=str(tiny_cdm / "library"))

    store = Store(own_store)
    assert (store.current_id(), store.last_refresh().outcome) == (snapshot.id, "held")
    held = store.ids()[-1]
    assert f"snapshots promote {held}" in store.last_refresh().message
    assert invoke("snapshots", "promote", held, "--store", own_store).code == 0
    assert store.current_id() == held


@pytest.fixture
def no_model(monkeypatch):
    """For what the gate makes of the counts alone."""
    monkeypatch.setattr("conceptset.refresh.build_pair_evidence", lambda *_: None)
    monkeypatch.setattr("conceptset.catalogue.index.shipped_entries", list)
    monkeypatch.setattr("conceptset.refresh.train", lambda *_: {})


def alter_events(cdm, change):
    for table, prefix, _ in EVENT_TABLES.values():
        rows = pq.read_table(cdm / f"{table}.parquet")
        pq.write_table(change(rows, prefix), cdm / f"{table}.parquet")


@pytest.mark.usefixtures("no_model")
def test_a_first_night_with_no_events_serves_the_vocabulary(cdm, tmp_path):
    alter_events(cdm, lambda rows, _: rows[:0])
    assert "patients" in run(tmp_path, cdm).manifest.missing_evidence


@pytest.mark.usefixtures("no_model")
def test_a_first_night_is_held_if_the_vocabulary_lacks_the_concepts(cdm, tmp_path):
    def unknown(rows, prefix):
        column = f"{prefix}_concept_id"
        return rows.drop_columns(column).append_column(column, pa.repeat(5, len(rows)))

    alter_events(cdm, unknown)
    with pytest.raises(GateError, match=r"only [\d,]+ of [\d,]+ records have a standard concept"):
        run(tmp_path, cdm)
    assert run(tmp_path, cdm, threshold=50), "so few persons could all be suppressed"


def test_a_refresh_turns_core_dumps_off(tmp_path):
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (most, most))
    assert invoke("refresh", "--store", tmp_path, "--cdm", tmp_path / "mistyped").code == 2
    assert resource.getrlimit(resource.RLIMIT_CORE) == (0, most)


@pytest.mark.parametrize("change", ["nothing", "events", "threshold"])
def test_a_failed_run_is_resumed_but_never_with_stale_counts(own_store, cdm, monkeypatch, change):
    def stop(*_):
        raise KeyboardInterrupt

    def reused(**settings):
        with pytest.raises(KeyboardInterrupt):
            run(own_store, cdm, **settings)
        stages = json.loads((Store(own_store).building / "stages.json").read_text())
        return stages["counts"]["reused"], stages["pairs"]["reused"]

    monkeypatch.setattr("conceptset.refresh.build_pair_evidence", lambda *_: None)
    monkeypatch.setattr("conceptset.refresh.learn", stop)
    assert reused() == (False, False)
    if change == "events":
        pq.write_table(pq.read_table(cdm / "measurement.parquet")[99:], cdm / "measurement.parquet")
    assert reused(threshold=20 if change == "threshold" else 11) == (False, change == "nothing")


@pytest.mark.usefixtures("brief_refresh")
def test_a_bare_vocabulary_is_enough_and_approved_sets_join_the_library(snapshot, cdm, tmp_path):
    for table, _, _ in EVENT_TABLES.values():
        (cdm / f"{table}.parquet").unlink()
    saved, anchor = open_saved_work(tmp_path), snapshot.library[0].items[0].concept_id
    for name in ("Draft", "Approved"):
        content = sets.content_of(snapshot, name, [Item(anchor, descendants=True)])
        last = sets.create_set(saved, content, "tester")
    sets.approve(saved, last.set_id, last.version, "tester")

    new = run(tmp_path, cdm)
    assert set(new.manifest.missing_evidence) == {"patients", "encoder"}
    assert [found.name for found in new.library] == ["Approved"]
    assert anchor in Client(tmp_path).propose(anchor).members

    sets.archive_set(saved, last.set_id, "someone")
    assert run(tmp_path, cdm).library == []


def test_a_store_from_a_newer_release_is_left_alone(own_store, snapshot, cdm):
    manifest = own_store / "snapshots" / snapshot.id / "manifest.json"
    manifest.unlink()
    manifest.write_text('{"format_version": 999}')
    result = invoke("refresh", "--store", own_store, "--cdm", cdm)
    assert (result.code, "newer release" in result.err) == (4, True)
    assert Store(own_store).ids() == [snapshot.id]


@pytest.mark.usefixtures("brief_refresh")
def test_a_real_longitudinal_zip_refreshes_with_no_library(shared_data, tmp_path):
    new = run(tmp_path, shared_data / "longitudinal" / "Synthea27Nj_5.4.zip")
    assert new.manifest.sizes["ancestor links"] > 0, "they are derived from the relationships"
    assert "library" in new.manifest.missing_evidence
    seed = new.vocabulary.ids[np.argmax(new.counts.records * new.vocabulary.is_standard)]
    assert seed in Client(tmp_path).propose(seed).members


@pytest.mark.usefixtures("brief_refresh")
def test_postgresql_gives_the_same_as_the_folder(shared_data, postgres_url, tmp_path):
    corpus = shared_data / "conditions"
    library = tmp_path / "library"
    library.mkdir()
    for path in sorted((corpus / "library").iterdir())[::12]:
        shutil.copy(path, library)
    load_cdm(corpus / "cdm", postgres_url, indexed=False)
    stores = tmp_path / "folder", tmp_path / "postgresql"
    from_folder = run(stores[0], corpus / "cdm", library=str(library))
    from_database = run(stores[1], postgres_url, library=str(library))

    assert from_folder.manifest.sizes["concept pairs"] > 10_000
    for stage in ("vocabulary", "counts"):
        assert checksums(from_database, stage) == checksums(from_folder, stage)
    lines = (corpus / "dev" / "queries.jsonl").read_text().splitlines()
    queries = [json.loads(line) for line in lines[::8]]
    assert proposals(stores[1], queries) == proposals(stores[0], queries)


def test_a_library_that_has_gone_is_a_failed_night(cdm, own_store, tmp_path):
    with pytest.raises(InputError, match="absent or unreadable"):
        refresh(RefreshSettings.load(store=own_store, cdm=str(cdm), library=str(tmp_path / "gone")))
    assert Store(own_store).last_refresh().outcome == "failed"


@pytest.mark.usefixtures("no_model")
def test_a_first_night_passes_though_every_single_concept_is_suppressed(cdm, tmp_path):
    alter_events(cdm, lambda rows, _: rows[:0])
    concepts = pq.read_table(cdm / "concept.parquet").to_pandas()
    ids = concepts.query("standard_concept == 'S' and domain_id == 'Condition'").concept_id.tolist()
    header = "person_id,condition_concept_id,condition_source_concept_id,condition_start_date"
    rows = [f"{person},{ids[person % len(ids)]},0,2020-01-01,{person}" for person in range(1_200)]
    (cdm / "condition_occurrence.parquet").unlink()
    (cdm / "condition_occurrence.csv").write_text(
        "\n".join([f"{header},visit_occurrence_id", *rows])
    )
    assert not run(tmp_path, cdm).counts.records.any()
