import shutil

from conceptset.store.snapshot import Parts
from conceptset.training import related


def test_several_processes_build_the_table_that_one_does(snapshot, tmp_path, monkeypatch):
    folder = shutil.copytree(snapshot.folder, tmp_path / "copy")
    table = folder / "model" / "related"
    by_one = {path.name: path.read_bytes() for path in table.iterdir()}
    shutil.rmtree(table)
    monkeypatch.setattr(related, "MANY_SEEDS", 0)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)

    related.build_related(Parts(folder), seed=0)

    assert len(by_one["scores.npy"]) > 1_000
    assert {path.name: path.read_bytes() for path in table.iterdir()} == by_one
