import json
import random

import duckdb
import numpy as np
import pytest

from conceptset.allowance import allowing
from conceptset.errors import LimitError
from conceptset.formats.read.atlas import items_from_json
from conceptset.vocabulary.build import build_vocabulary
from conceptset.vocabulary.expression import Item, coverage, resolve
from conceptset.vocabulary.shortest import optimize
from conceptset.warehouse import open_warehouse
from tests.circe import bare_expression, circe_sql
from tests.vocabularies import random_items, random_tables, write_cdm


def both_sides(cdm, folder, pattern):
    """Our vocabulary, and a function that runs circe's SQL on the same files."""
    with open_warehouse(cdm) as warehouse:
        vocabulary = build_vocabulary(warehouse.read_table, folder)
    database = duckdb.connect(config={"threads": 1})
    for name in ("concept", "concept_ancestor", "concept_relationship"):
        database.execute(f"CREATE TABLE {name} AS FROM {pattern.format(cdm / name.upper())}")

    def by_circe(expression):
        return sorted({i for (i,) in database.execute(circe_sql(expression, "main")).fetchall()})

    return vocabulary, by_circe


@pytest.mark.parametrize("seed", range(4))
def test_resolves_as_circe_does(tmp_path, seed):
    cdm = write_cdm(random_tables(seed), tmp_path / "cdm", invalid_maps=15)
    vocabulary, by_circe = both_sides(cdm, tmp_path / "vocabulary", "'{}.parquet'")
    draw = random.Random(seed)
    for _ in range(50):
        items = random_items(vocabulary, draw)
        ours = vocabulary.ids[resolve(vocabulary, items)].tolist()
        assert ours == by_circe(bare_expression(items)), items


def test_resolves_and_optimizes_every_library_set_as_circe_does(shared_data, tmp_path):
    site = shared_data / "conditions"
    pattern = "read_csv('{}.csv.gz', delim='\t', quote='', sample_size=-1)"
    vocabulary, by_circe = both_sides(site / "cdm", tmp_path, pattern)
    paths = sorted((site / "library").glob("*.json"))
    assert paths
    for path in paths:
        expression = json.loads(path.read_bytes())["expression"]
        items, expected = items_from_json(expression), by_circe(expression)
        for given in (items, optimize(vocabulary, items)):
            assert vocabulary.ids[resolve(vocabulary, given)].tolist() == expected, path.name


def test_descendants_and_mapped_concepts_share_one_allowance(snapshot):
    vocabulary = snapshot.vocabulary
    root = vocabulary.descendants.degrees(np.arange(len(vocabulary))).argmax()
    items = [Item(int(vocabulary.ids[root]), descendants=True, mapped=True)]
    most = len(coverage(vocabulary, items)[0]) - 1
    with allowing({"links between concepts": most}), pytest.raises(LimitError):
        coverage(vocabulary, items)
