"""Pair counts in every window: our streamed count against one self-join in the database.

Our time is the whole of `count_events`: connecting, every scan that a refresh makes of the event
tables, the counts of single concepts, rounding and writing. The baseline gives only the pairs.

`python -m tests.benchmarks.counting CDM STORE GIB` instead counts a whole CDM within a budget, and
checks the result against the store's snapshot of that CDM.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import psutil

from conceptset.counts import DAY_WINDOWS
from conceptset.store.files import find_damage
from conceptset.store.snapshots import Store
from conceptset.warehouse import count_events, open_warehouse
from conceptset.warehouse.cdm import EVENT_TABLES
from conceptset.warehouse.counting.tally import protect
from tests.benchmarks.harness import Comparison, timed
from tests.postgres import connect, load_cdm

#: The self-join is too slow for a whole site. The simulator gives persons 1 and 20,001 some 20,000
#: events each, which would slow a self-join more than an ordinary sample does.
SAMPLE = "person_id BETWEEN 2 AND 20000"
ROUNDS = 3
THRESHOLD = 11
CORES = 2

EVENTS = " UNION ALL ".join(
    f"SELECT person_id, {table.concept_column} AS concept_id, {table.date_column} AS day, "
    f"visit_occurrence_id AS visit FROM sample.{name}"
    for name, table in EVENT_TABLES.items()
)

# Repeated rows and rare concepts are dropped before the join, as we drop them.
PREPARE = f"""
WITH events AS ({EVENTS}),
recorded AS (SELECT concept_id FROM concept WHERE concept_id <> 0
    AND concept_id IN (SELECT concept_id FROM events)),
roles AS (
    SELECT concept_id, concept_id AS paired_id FROM recorded
    UNION
    SELECT recorded.concept_id, ancestor_concept_id FROM recorded
    JOIN concept_ancestor ON descendant_concept_id = recorded.concept_id
    JOIN concept ON concept.concept_id = ancestor_concept_id AND concept_class_id = 'Ingredient'
),
dated AS (
    SELECT DISTINCT person_id, paired_id AS concept_id, day - DATE '1970-01-01' AS day,
        NULLIF(visit, 0) AS visit
    FROM events JOIN roles USING (concept_id)
)
SELECT * FROM dated WHERE concept_id IN (
    SELECT concept_id FROM dated GROUP BY 1 HAVING COUNT(DISTINCT person_id) >= {THRESHOLD}
)
ORDER BY person_id, concept_id
"""

CLOSEST = """
SELECT a.concept_id AS first, b.concept_id AS second, MIN(ABS(a.day - b.day)) AS gap,
    BOOL_OR(a.visit = b.visit) AS shares_visit
FROM kept AS a JOIN kept AS b ON a.person_id = b.person_id AND a.concept_id < b.concept_id
{where}
GROUP BY a.person_id, a.concept_id, b.concept_id
"""

_WITHIN = ", ".join(f"COUNT(*) FILTER (WHERE gap <= {days})" for days in DAY_WINDOWS.values())
COUNTED = f"""
SELECT first, second, COUNT(*) FILTER (WHERE shares_visit), {_WITHIN}, COUNT(*)
FROM {{closest}} AS closest GROUP BY first, second HAVING COUNT(*) >= {THRESHOLD}
"""


def compare(bench):
    sample, database, note = _sample(bench)
    with connect(bench.postgres_url) as connection:
        connection.execute("DROP SCHEMA IF EXISTS sample CASCADE")
    load_cdm(sample, bench.postgres_url, schema="sample", tables=list(EVENT_TABLES))
    sides = {
        "count_vs_postgresql": (bench.postgres_url, "public", _join_in_postgresql),
        "count_vs_duckdb": (database, "main", _join_in_duckdb),
    }
    comparisons = {}
    for key, (location, vocabulary_schema, self_join) in sides.items():
        ours = (bench, location, vocabulary_schema)
        _count(*ours)  # Warms the database's caches for both sides, and compiles our kernels.
        seconds = []
        for _ in range(ROUNDS):
            our_seconds, counts = timed(_count, *ours)
            their_seconds, pairs = timed(self_join, location)
            _check_same(bench.snapshot.vocabulary, counts, pairs)
            seconds.append((our_seconds, their_seconds))
        comparisons[key] = Comparison(*zip(*seconds, strict=True), note)
    return comparisons


def _sample(bench):
    """The sample's event tables as Parquet, and with the vocabulary as a DuckDB database."""
    folder, database = bench.work / "count-sample", bench.work / "count-sample.duckdb"
    folder.mkdir(exist_ok=True)
    database.unlink(missing_ok=True)
    with duckdb.connect(database) as connection:
        connection.execute("CREATE SCHEMA sample")
        for name in ("concept", "concept_ancestor", "concept_relationship"):
            connection.read_parquet(str(bench.cdm / f"{name}.parquet")).create(name)
        for name in EVENT_TABLES:
            rows = connection.read_parquet(str(bench.cdm / f"{name}.parquet"))
            rows.filter(SAMPLE).create(f"sample.{name}")
            connection.sql(f"FROM sample.{name}").write_parquet(str(folder / f"{name}.parquet"))
        sizes = f"SELECT COUNT(*) AS events FROM ({EVENTS}) GROUP BY person_id"
        summary = f"SELECT COUNT(*), SUM(events), MAX(events) FROM ({sizes})"
        persons, events, most = connection.execute(summary).fetchone()
    return folder, database, f"{persons:,} persons, {events:,} events, at most {most:,} in one"


def _count(bench, location, vocabulary_schema):
    vocabulary, folder = bench.snapshot.vocabulary, bench.work / "counts"
    with open_warehouse(location, schema="sample", vocabulary_schema=vocabulary_schema) as cdm:
        return count_events(cdm, vocabulary, folder, threshold=THRESHOLD)


def _join_in_duckdb(database):
    with duckdb.connect(database, read_only=True) as connection:
        connection.execute(f"CREATE TEMP TABLE kept AS {PREPARE}")
        sql = COUNTED.format(closest=f"({CLOSEST.format(where='')})")
        return np.column_stack(list(connection.sql(sql).fetchnumpy().values()))


def _join_in_postgresql(url):
    """Joined person by person, which keeps the inner grouping in the cache, on every core."""

    def share(core):
        where = f"WHERE a.person_id = person.person_id AND a.concept_id % {CORES} = {core}"
        persons = "(SELECT DISTINCT person_id FROM kept) AS person"
        sql = COUNTED.format(closest=f"{persons}, LATERAL ({CLOSEST.format(where=where)})")
        with connect(url) as connection:
            connection.execute("SET search_path = sample; SET work_mem = '2GB'")
            return connection.execute(sql, binary=True).fetchall()

    with connect(url) as connection, ThreadPoolExecutor(CORES) as pool:
        connection.execute(f"CREATE UNLOGGED TABLE sample.kept AS {PREPARE}")
        connection.execute("CREATE INDEX ON sample.kept (person_id, concept_id)")
        connection.execute("ANALYZE sample.kept")
        shares = list(pool.map(share, range(CORES)))
        connection.execute("DROP TABLE sample.kept")
    return np.array([pair for pairs in shares for pair in pairs])


def _check_same(vocabulary, counts, pairs):
    pairs = pairs[np.lexsort((pairs[:, 1], pairs[:, 0]))]
    left, right = counts.partners.pairs(np.arange(len(vocabulary)))
    once = left < right
    assert once.any()
    assert np.array_equal(vocabulary.ids[left[once]], pairs[:, 0])
    assert np.array_equal(vocabulary.ids[right[once]], pairs[:, 1])
    assert np.array_equal(counts.pair_persons[once], protect(pairs[:, 2:], pairs[:, 2:], THRESHOLD))


def count_within(cdm, store, memory_gib):
    snapshot, process, peak = Store(store).current(), psutil.Process(), 0
    with (
        TemporaryDirectory(dir=store) as folder,
        open_warehouse(cdm, memory_gib=float(memory_gib)) as warehouse,
        ThreadPoolExecutor(1) as pool,
    ):
        counting = pool.submit(timed, count_events, warehouse, snapshot.vocabulary, Path(folder))
        while not counting.done():
            memory = process.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.05)
        seconds, _ = counting.result()
        expected = snapshot.manifest.stages["counts"].files
        assert find_damage(Path(folder), expected, thorough=True) is None
    print(f"{seconds:.1f} s, at most {peak / 2**30:.2f} GiB besides mapped files")


if __name__ == "__main__":
    count_within(*sys.argv[1:])
