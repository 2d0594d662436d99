"""A protocol's cohorts, as CohortGenerator would run them, against a direct query."""

import csv
import json
import zipfile

import pytest
from circe import build_cohort_query, cohort_expression_from_json, sqlrender

from conceptset.client import Client
from conceptset.warehouse.cdm import EVENT_TABLES
from tests.postgres import connect
from tests.support import invoke

SINUSITIS, VIRAL_SINUSITIS, ANEMIA = 4283893, 40481087, 439777
OLD_CODE = 4166590
#: One from each of the other event tables.
OTHERS = [1713671, 4298386, 3000053, 4060985, 4217646]
PROTOCOL = """\
name,role,seeds,set
Sinusitis,indication,4283893,
Ibuprofen,exposure,19078461;19019979,
Otitis media,outcome,,
Sinusitis that is not viral,outcome,,not-viral.csv
Every table,outcome,,every-table.csv
A source code,outcome,,source-code.csv
Anemia,negative control,,
"""
SETS = {
    "not-viral.csv": [(SINUSITIS, False, True), (VIRAL_SINUSITIS, True, False)],
    "every-table.csv": [(each, False, False) for each in OTHERS],
    "source-code.csv": [(OLD_CODE, False, False)],
}
SCHEMAS = ("cdm_database_schema", "vocabulary_database_schema", "target_database_schema")
EVENTS = " UNION ALL ".join(
    f"SELECT person_id, {table.date_column} AS day, {table.concept_column} AS concept_id,"
    f" {table.source_column} AS source_id FROM {name}"
    for name, table in EVENT_TABLES.items()
)
FIRST_RECORDS = f"""
    SELECT person_id, min(day) FROM ({EVENTS}) e JOIN observation_period p USING (person_id)
    WHERE (concept_id = ANY(%(ids)s) OR source_id = ANY(%(ids)s))
        AND day BETWEEN observation_period_start_date AND observation_period_end_date
    GROUP BY person_id ORDER BY person_id
"""


def load(connection, cdm):
    """With all their columns, of which circe's SQL reads more than conceptset does."""

    def kind(column):
        is_text = column in ("domain_id", "vocabulary_id", "concept_class_id", "unique_device_id")
        is_number = column.endswith(("_id", "days_supply", "quantity")) and not is_text
        return "date" if column.endswith("_date") else "numeric" if is_number else "text"

    with zipfile.ZipFile(cdm) as archive:
        for table in ("concept", "concept_ancestor", "observation_period", *EVENT_TABLES):
            data = archive.read(f"{table.upper()}.csv")
            columns = data.splitlines()[0].decode().split(",")
            connection.execute(
                f"CREATE TABLE {table} ({','.join(f'{c} {kind(c)}' for c in columns)})"
            )
            options = f"FORMAT csv, HEADER, FORCE_NULL ({','.join(columns)})"
            with connection.cursor().copy(f"COPY {table} FROM STDIN ({options})") as copy:
                copy.write(data)
    connection.execute("""
        CREATE TABLE cohort (cohort_definition_id bigint, subject_id bigint,
            cohort_start_date date, cohort_end_date date)""")


@pytest.mark.usefixtures("brief_refresh")
def test_cohorts_find_the_persons_of_a_direct_query(shared_data, postgres_url, tmp_path):
    cdm = shared_data / "longitudinal" / "Synthea27Nj_5.4.zip"
    store, out, protocol = tmp_path / "store", tmp_path / "out", tmp_path / "protocol.csv"
    protocol.write_text(PROTOCOL)
    for name, items in SETS.items():
        lines = ["concept_id,excluded,descendants", *(",".join(map(str, it)) for it in items)]
        (tmp_path / name).write_text("\n".join(lines))
    assert invoke("refresh", "--store", store, "--cdm", cdm, "--encoder", "none").code == 0
    built = invoke("study", "build", protocol, "--store", store, "--out", out)
    assert built.code == 0, built.err

    site, found = Client(store), {}
    vocabulary = site.snapshot.vocabulary
    cohorts = list(csv.DictReader((out / "Cohorts.csv").read_text().splitlines()))
    with connect(postgres_url) as connection:
        load(connection, cdm)
        # The corpus has an empty CONCEPT_ANCESTOR, and no record under a source code.
        assert "CONCEPT_ANCESTOR is empty" in cohorts[0]["logic_description"]
        above, below = vocabulary.descendants.pairs(vocabulary.rows(vocabulary.ids))
        connection.execute(
            "INSERT INTO concept_ancestor SELECT * FROM unnest(%s::int[], %s::int[])",
            [vocabulary.ids[above].tolist(), vocabulary.ids[below].tolist()],
        )
        connection.execute(
            f"UPDATE condition_occurrence SET condition_source_concept_id = {OLD_CODE}"
            f" WHERE condition_concept_id = {ANEMIA}; ANALYZE"
        )
        for row in cohorts:
            number = int(row["cohort_id"])
            definition = (out / f"cohorts/{number}.json").read_text()
            sql = (out / f"sql/sql_server/{number}.sql").read_text()
            assert sql == build_cohort_query(cohort_expression_from_json(definition))
            rendered = sqlrender.render(
                sql,
                **dict.fromkeys(SCHEMAS, "public"),
                target_cohort_table="cohort",
                target_cohort_id=number,
            )
            connection.execute(sqlrender.translate(rendered, "postgresql"))
            entries = connection.execute(
                "SELECT subject_id, cohort_start_date FROM cohort"
                f" WHERE cohort_definition_id = {number} ORDER BY 1"
            ).fetchall()
            [file] = out.glob(f"concept-sets/{number:02}-*.json")
            ids = site.members(json.loads(file.read_bytes())).concept_id.tolist()
            assert entries == connection.execute(FIRST_RECORDS, {"ids": ids}).fetchall()
            found[row["cohort_name"]] = len(entries)
    assert len(found) == 6
    assert 0 < min(found.values()) <= max(found.values()) < 28
    assert found["Sinusitis that is not viral"] < found["Sinusitis"]
    assert f",Anemia,{ANEMIA}" in (out / "negativeControlOutcomes.csv").read_text()
