import csv
import io
import json
from dataclasses import replace

import pytest

from conceptset.variables.reading import File, read_examples
from conceptset.variables.task import Example, Variable
from tests.studies import as_csv, invent_study
from tests.support import invoke, run_cli

NEW = invent_study("b", seed=1)
TRUTH = {example.variable.id: example.label for example in NEW}
MAP = ("map", "new.csv", "--labelled", "taught.csv")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CONCEPTSET_ENCODER", "none")
    (tmp_path / "taught.csv").write_bytes(as_csv(invent_study("a", 12)))
    (tmp_path / "new.csv").write_bytes(as_csv(NEW))


@pytest.fixture
def written(tmp_path):
    def run(*arguments):
        result = invoke("variables", *arguments, "--out", "out.csv")
        assert result.code == 0, result.err
        return list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))

    return run


def classes(rows):
    return {row["variable_id"]: row["class"] for row in rows}


def test_map_does_not_read_the_dictionarys_own_classes(tmp_path, written):
    (tmp_path / "new.csv").write_bytes(as_csv([replace(e, label="Grip") for e in NEW]))
    assert classes(written(*MAP)) == TRUTH


def test_map_goes_on_without_the_model_hub_and_says_so(tmp_path):
    offline = {"CONCEPTSET_ENCODER": "", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    result = run_cli("variables", *MAP, "--out", "out.xlsx", env=offline)
    assert result.returncode == 0 and "no sentence encoder" in result.stderr
    assert read_examples(File("out", (tmp_path / "out.xlsx").read_bytes()), {}) == NEW


def test_map_will_not_overwrite_its_input(tmp_path):
    assert invoke("variables", *MAP, "--out", "./taught.csv").code == 2
    assert (tmp_path / "taught.csv").read_bytes() == as_csv(invent_study("a", 12))


def test_usagi_file_carries_the_concept_of_the_class(tmp_path, written, small_store, snapshot):
    vocabulary = snapshot.vocabulary
    name = vocabulary.names(vocabulary.is_standard.nonzero()[0][-1:])[0]
    (tmp_path / "taught.csv").write_bytes(as_csv([Example(Variable("x", "", name), name)]))
    (row,) = written("map", "taught.csv", *MAP[2:], "--store", small_store, "--format", "usagi")
    assert (row["sourceCode"], row["mappingStatus"]) == ("x", "UNCHECKED")
    assert vocabulary.names(vocabulary.rows([int(row["conceptId"])])) == [name]


def test_simulate_reads_only_the_answers_it_asks_for(tmp_path, written):
    command = ("simulate", "new.csv", "--budget", 10, "--seed", 3)
    rows = written(*command)
    assert len(rows) == len(NEW) - 10
    spoilt = [replace(e, label="Spoilt") if e.variable.id in classes(rows) else e for e in NEW]
    (tmp_path / "new.csv").write_bytes(as_csv(spoilt))
    assert written(*command) == rows


def test_simulate_takes_studies_that_share_ids(tmp_path, written):
    twins = [replace(e, variable=replace(e.variable, study="c")) for e in NEW]
    (tmp_path / "new.csv").write_bytes(as_csv(NEW + twins))
    found = classes(written("simulate", "new.csv", "--budget", 12))
    assert len(found) == 2 * len(NEW) - 12
    assert found == {name: TRUTH[name.split("/")[1]] for name in found}


def test_review_saves_undoes_and_resumes(monkeypatch, written):
    def answered(keys, *files):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        rows = written("review", "Mine", *files, "--store", "store")
        return sorted(row["class"] for row in rows if row["answered"] == "yes")

    assert answered("coffee\ns\nGirp\nno\n9\nn\nTea\ny\n", *MAP[1:]) == ["", "Coffee", "Tea"]
    assert answered("u\nc\ng\nq\n") == ["", "Coffee"]
    assert len(answered("1\n", *MAP[1:])) == 3
    assert invoke("variables", "review", "Mine", "taught.csv", "--store", "store").code == 5
    assert "Mine" in invoke("variables", "review", "Mien", "--store", "store").err


def test_review_shows_no_control_character_of_a_dictionary(tmp_path, monkeypatch):
    (tmp_path / "new.csv").write_text("name,description\na,\x1b[2JGrip\n")
    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    shown = invoke("variables", "review", "Mine", "new.csv", "--store", "store").out
    assert "Grip" in shown and "\x1b" not in shown


def test_evaluate_runs_every_experiment(tmp_path):
    (tmp_path / "terms.csv").write_text("term,expansion\nhandgrip,grip\n")
    result = invoke("variables", "evaluate", "taught.csv", "--glossary", "terms.csv", "--rounds", 2)
    results = json.loads((tmp_path / "variables-evaluation" / "results.json").read_text())
    assert result.code == 0 and "SurePairs by GM" in result.out
    assert results["experiments"]["by pair: with transitivity"]["recall"] == 1
    assert [len(curve) for curve in results["curves"].values()] == [3, 3, 3]
