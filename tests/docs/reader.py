"""What a reader of the manual has: the demo, a CDM of their own, and the files that it names."""

import json
import shutil

import duckdb

from tests.studies import KEY_WORDS, as_csv, invent_study
from tests.support import run_cli

#: The reader's own CDM is these codes of the demo's, so that each refresh is short.
OWN_CODES = "^(E1|G0|J1|J4)"
_KEPT_BY = {
    "concept": ["concept_id"],
    "concept_ancestor": ["ancestor_concept_id", "descendant_concept_id"],
    "concept_relationship": ["concept_id_1", "concept_id_2"],
    "concept_synonym": ["concept_id"],
    "condition_occurrence": ["condition_concept_id"],
}


def prepare(folder):
    _conceptset("demo", "--folder", folder / "conceptset-demo", "--encoder", "none")
    _write_own_cdm(folder)
    _write_sets(folder)
    _write_studies(folder)


def _conceptset(*arguments):
    done = run_cli(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _write_own_cdm(folder):
    """As tables, as an Athena download, and as the aggregates that an administrator exports."""
    for name in ("export", "athena", "aggregates"):
        (folder / name).mkdir()
    demo = folder / "conceptset-demo" / "cdm"
    with duckdb.connect() as cdm:
        codes = cdm.read_parquet(str(demo / "concept.parquet"))
        codes.filter(f"regexp_matches(concept_code, '{OWN_CODES}')").create("own")
        for path in demo.iterdir():
            table = cdm.read_parquet(str(path))
            for column in _KEPT_BY.get(path.stem, []):
                table = table.filter(f"{column} IN (SELECT concept_id FROM own)")
            table.create(path.stem)
            table.write_parquet(str(folder / "export" / path.name))
            if path.stem.startswith(("concept", "domain", "relationship", "vocabulary")):
                table.write_csv(str(folder / "athena" / f"{path.stem.upper()}.csv"), sep="\t")
        _conceptset("sql", "--dialect", "duckdb", "--out", folder / "aggregates")
        for query in list((folder / "aggregates").iterdir()):
            cdm.sql(query.read_text()).write_csv(str(query.with_suffix(".csv")))
            query.unlink()
    shutil.make_archive(folder / "athena", "zip", folder / "athena")


def _write_sets(folder):
    from conceptset import Client

    site = Client(folder / "conceptset-demo" / "store")
    asthma, pneumonia = site.propose("ICD10CM:J45"), site.propose("ICD10CM:J18")
    sets = [
        {"id": number, "name": proposal.name, "expression": site.expression(proposal)}
        for number, proposal in enumerate((asthma, pneumonia))
    ]
    (folder / "concept-sets").mkdir()
    for code in ("E10", "E11", "G00", "G04", "J12", "J15", "J44", "J45"):
        site.export(site.propose(f"ICD10CM:{code}"), folder / "concept-sets" / f"{code}.json")
    (folder / "cohort.json").write_text(json.dumps({"ConceptSets": sets}))
    (folder / "set.json").write_text(json.dumps({k: sets[0][k] for k in ("name", "expression")}))


def _write_studies(folder):
    labelled = as_csv([example for study in "ABC" for example in invent_study(study)])
    for name in ("labelled.csv", "other_studies.csv", "variables.csv"):
        (folder / name).write_bytes(labelled)
    classes = "".join(f"{name},{phrases[0]}\n" for name, phrases in KEY_WORDS.items())
    (folder / "classes.csv").write_text(f"class,description\n{classes}")
    variables = "".join(
        f'<variable id="{v.id}"><name>{v.name}</name>'
        f"<description>{v.description}</description></variable>"
        for v in (example.variable for example in invent_study("N", seed=1))
    )
    (folder / "new_study.xml").write_text(f"<data_table>{variables}</data_table>")
