import io
import json
import random
import shutil
import subprocess
import time

import duckdb
import openpyxl
import pytest
from fhir.resources.valueset import ValueSet

from conceptset.allowance import allowing
from conceptset.errors import InputError
from conceptset.formats.files import unzip
from conceptset.formats.read.reader import read_sets
from conceptset.formats.workbooks import write_xlsx
from conceptset.formats.write.scripts import one_line
from conceptset.formats.write.writer import WRITERS, export
from conceptset.vocabulary.build import build_vocabulary
from conceptset.vocabulary.expression import ConceptSet, Item, resolve
from tests.features.sites import write_counts
from tests.support import require
from tests.vocabularies import VERSION, random_items, random_tables, reader

MOON = ConceptSet("=Moon", (Item(1, descendants=True), Item(2, excluded=True, mapped=True)))
HOSTILE_NAME = "a\"); stop('b\\\n; DROP TABLE concept; -- \\"
LOSSLESS = ["atlas", "atlas-zip", "omopgenerics-csv", "omopgenerics-json", "xlsx"]


@pytest.fixture(scope="module")
def tables():
    return random_tables(seed=3)


@pytest.fixture(scope="module")
def drawn(tables, tmp_path_factory):
    return build_vocabulary(reader(tables), tmp_path_factory.mktemp("drawn"))


@pytest.mark.parametrize("format", [*LOSSLESS, "codelist", "fhir"])
def test_what_is_written_is_read_back(drawn, format):
    draw = random.Random(1)
    for items in [[], *(random_items(drawn, draw) for _ in range(15))]:
        file = export(ConceptSet("=Moon, été", tuple(items)), format, drawn)
        if not items or (format not in LOSSLESS and not len(resolve(drawn, items))):
            with pytest.raises(InputError, match="lists no concept"):
                read_sets(file.data, file.filename, drawn)
            continue
        [found] = read_sets(file.data, file.filename, drawn)
        assert resolve(drawn, found.items).tolist() == resolve(drawn, items).tolist()
        assert set(found.items) == set(items) or format not in LOSSLESS
        assert found.name == "=Moon, été"


@pytest.mark.parametrize("format", WRITERS)
def test_the_same_set_gives_the_same_bytes_on_another_day(vocabulary, format, monkeypatch):
    first = export(MOON, format, vocabulary)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert export(ConceptSet(MOON.name, MOON.items[::-1] * 2), format, vocabulary) == first


def test_a_workbook_is_not_dated_today(vocabulary):
    workbook = openpyxl.load_workbook(io.BytesIO(export(MOON, "xlsx", vocabulary).data))
    assert workbook.properties.created.year == workbook.properties.modified.year == 1980


@pytest.mark.parametrize("format", ["atlas-zip", "fhir", "xlsx", "sql", "capr"])
def test_versions_are_carried_where_there_is_room(vocabulary, format):
    data = export(MOON, format, vocabulary, snapshot_id="20250101Z").data
    text = b"".join(unzip(data, "x").values()) if format == "xlsx" else data
    assert f"vocabulary {VERSION}, snapshot 20250101Z".encode() in text


def test_a_workbook_shows_counts_and_hides_small_ones(vocabulary, tmp_path):
    counts = write_counts(tmp_path, vocabulary, {1: 500}, {})
    workbook = openpyxl.load_workbook(io.BytesIO(export(MOON, "xlsx", vocabulary, counts).data))
    included = list(workbook["Included concepts"].values)
    assert [(row[2], row[-2]) for row in included[1:]] == [
        ("Moon fever", 500),
        ("=Moon cough", "<11"),
    ]
    assert [row[1] for row in workbook["Source codes"].values][1:] == ["Q11.9", "250.1"]
    assert all(cell.data_type != "f" for sheet in workbook for row in sheet for cell in row)


def test_only_the_expression_of_a_workbook_counts_against_the_limits(read):
    expression = {"Concept set expression": [["Concept ID", "Descendants"], [1, True]]}
    data = write_xlsx(expression | {"Included concepts": [[n] for n in range(2_000)]})
    with allowing({"bytes unpacked": 30_000, "rows": 100}):
        assert read(data, "set.xlsx").items == (Item(1, True),)


def test_an_unknown_concept_keeps_its_name(vocabulary, read):
    found = read("concept_id,concept_name,domain_id\n99,From elsewhere,Drug\n1,,")
    [_, item] = json.loads(export(found, "atlas", vocabulary).data)["items"]
    assert item["concept"]["CONCEPT_NAME"] == "From elsewhere"


@pytest.mark.parametrize(("items", "codes"), [(MOON.items, ["1", "3"]), ((), None)])
def test_a_value_set_is_valid_fhir(vocabulary, items, codes):
    data = export(ConceptSet("2 moons", items), "fhir", vocabulary).data
    value_set = ValueSet.model_validate_json(data)
    assert (value_set.name, value_set.title) == ("Set2Moons", "2 moons")
    assert not codes or value_set.compose.include[0].version == "20250101"
    assert codes == (value_set.compose and [c.code for c in value_set.compose.include[0].concept])


def test_the_sql_resolves_as_we_do_whatever_the_name(tables, drawn):
    database = duckdb.connect()
    for name in ("concept", "concept_ancestor"):
        database.register(name, tables[name])
    database.register("links", tables["concept_relationship"])
    database.sql("CREATE VIEW concept_relationship AS SELECT *, NULL invalid_reason FROM links")
    draw = random.Random(2)
    long_list = [Item(concept_id, concept_id % 2 == 0) for concept_id in range(2_500)]
    for items in [[], long_list, *(random_items(drawn, draw) for _ in range(40))]:
        query = export(ConceptSet(HOSTILE_NAME, tuple(items)), "sql", drawn).data.decode()
        [statement] = database.extract_statements(query)
        found = sorted(concept_id for (concept_id,) in database.execute(statement).fetchall())
        assert found == drawn.ids[resolve(drawn, items)].tolist()


def test_capr_code_quotes_the_name(vocabulary):
    file = export(ConceptSet(HOSTILE_NAME, (*MOON.items, Item(10))), "capr", vocabulary)
    assert file.data.decode().splitlines()[3:] == [
        "conceptSet <- cs(",
        "  10, # Code Q11.9",
        "  descendants(",
        "    1 # Moon fever",
        "  ),",
        "  exclude(mapped(",
        '    2 # Moon fever, "waxing" type',
        "  )),",
        r"""  name = "a\"); stop('b\\ ; DROP TABLE concept; -- \\" """.rstrip(),
        ")",
    ]


def test_r_reads_the_capr_code_as_we_mean_it(vocabulary):
    require(shutil.which("Rscript"), "R is not installed")
    stand_ins = """
    for (f in c("descendants", "exclude", "mapped")) assign(f, local({
      flag <- f
      function(...) paste(flag, c(...))
    }))
    cs <- function(..., name) cat(c(...), name, sep = "\\n")
    """
    code = export(ConceptSet(HOSTILE_NAME, MOON.items), "capr", vocabulary).data.decode()
    script = f"{stand_ins}\n{code}".replace("library(Capr)", "")
    ran = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True, check=True)
    assert ran.stdout.splitlines() == ["descendants 1", "exclude mapped 2", one_line(HOSTILE_NAME)]


def test_capr_gets_no_concept_twice(vocabulary):
    only_descendants = ConceptSet("Moon", (Item(1, descendants=True), Item(1, excluded=True)))
    lines = export(only_descendants, "capr", vocabulary).data.decode().splitlines()
    assert [line.split(",")[0].strip() for line in lines[4:-2]] == ["2", "3"]


def test_a_name_cannot_lead_a_file_out_of_its_folder(vocabulary):
    assert export(ConceptSet("../a\\b", ()), "sql", vocabulary).filename == "_._a_b.sql"
