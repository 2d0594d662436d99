"""Small random CDMs, and their counts by brute force."""

import random
from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import combinations, product
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet

from conceptset.counts import CONCEPT_COUNTS
from conceptset.vocabulary.build import build_vocabulary
from conceptset.warehouse import count_events, open_warehouse
from conceptset.warehouse.cdm import EVENT_TABLES, VALID_ONLY
from tests.vocabularies import concept, invent_tables

#: On both sides of every window's edge.
GAPS = [0, 1, 60, 61, 180, 181, 360, 361, 1826, 1827]


class Event(NamedTuple):
    table: str
    person: int
    concept: int | None
    source: int | None = None
    day: date | None = date(2020, 1, 1)
    visit: int | None = None


class Site(NamedTuple):
    vocabulary: dict[str, pa.Table]
    events: list[Event]
    tables: tuple[str, ...] = tuple(EVENT_TABLES)

    def arrow(self):
        tables = dict(self.vocabulary)
        for name in set(VALID_ONLY) & set(tables):
            valid = pa.nulls(len(tables[name]), pa.string())
            tables[name] = tables[name].append_column("invalid_reason", valid)
        for name in self.tables:
            own = EVENT_TABLES[name]
            columns = ["person_id", own.concept_column, own.source_column, own.date_column]
            columns.append("visit_occurrence_id")
            schema = pa.schema(dict.fromkeys(columns, pa.int64()) | {own.date_column: pa.date32()})
            rows = [dict(zip(columns, e[1:], strict=True)) for e in self.events if e.table == name]
            tables[name] = pa.Table.from_pylist(rows, schema)
        return tables

    def to_parquet(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in self.arrow().items():
            pyarrow.parquet.write_table(table, folder / f"{name}.parquet")
        return folder

    def to_duckdb(self, path):
        with duckdb.connect(path) as database:
            for name, table in self.arrow().items():
                database.from_arrow(table).create(name)
        return f"duckdb:///{path}"


def random_site(seed, persons=60, size=24):
    """With nulls, concept 0, unknown concepts, repeated rows and widely spread person ids."""
    draw = random.Random(seed)
    standard, sources = list(range(1, size + 1)), list(range(101, 107))
    concepts = {0: concept("No matching concept", standard=None)}
    for i in standard:
        concepts[i] = concept(
            f'Concept "{i}", é', concept_class=draw.choice(["Ingredient", *"abc"])
        )
    concepts |= {i: concept(f"Code {i}", vocabulary="ICD10CM", standard=None) for i in sources}
    is_a = [(i, p) for i in standard[3:] for p in draw.sample(range(1, i), draw.choice([1, 1, 2]))]

    events = []
    for number in range(persons):
        person = number + draw.choice([0, -1000, 10**6, 2**60])
        start = date(draw.choice([1965, 2010]), 1, 1) + timedelta(draw.randrange(900))
        for _ in range(draw.choice([1, 2, 5, 12, 30])):
            recorded = draw.choice([*standard[2:], *standard[-4:] * 3, 0, None, 999])
            event = Event(
                draw.choice(list(EVENT_TABLES)),
                person,
                recorded,
                draw.choice([*sources, recorded, recorded, draw.choice(standard), 0, None, 998]),
                None if draw.random() < 0.08 else start + timedelta(draw.choice([0, 0, *GAPS])),
                draw.choice([None, 0, 7, *(2**40 + 3 * number + n for n in range(3))]),
            )
            events += [event] * draw.choice([1, 1, 1, 3])
    draw.shuffle(events)
    return Site(invent_tables(concepts, is_a=is_a), events)


def brute_force(site, threshold=1):
    """The counts by their definitions, in the shape that `as_plain` gives."""
    concepts = site.vocabulary["concept"].to_pydict()
    classes = dict(zip(concepts["concept_id"], concepts["concept_class_id"], strict=True))
    above = {i: {i} for i in classes if i}
    for link in site.vocabulary["concept_ancestor"].to_pylist():
        above[link["descendant_concept_id"]].add(link["ancestor_concept_id"])

    own, below, histories = defaultdict(list), defaultdict(list), defaultdict(list)
    for event in site.events:
        for mentioned in {event.concept, event.source} & above.keys():
            own[mentioned].append(event.person)
            for ancestor in above[mentioned]:
                below[ancestor].append(event.person)
        for i in above.get(event.concept, ()):
            if i == event.concept or classes[i] == "Ingredient":
                histories[event.person].append((i, event))

    paired, pairs = Counter(), defaultdict(lambda: np.zeros(6, int))
    for history in histories.values():
        held = sorted({i for i, _ in history})
        paired.update(held)
        for pair in combinations(held, 2):
            meetings = list(product(*([e for i, e in history if i == side] for side in pair)))
            gaps = [abs((a.day - b.day).days) for a, b in meetings if a.day and b.day]
            pairs[pair] += [
                any(a.visit and a.visit == b.visit for a, b in meetings),
                *(any(gap <= days for gap in gaps) for days in (60, 180, 360, 1826)),
                True,
            ]

    def shown(value, persons):
        return int(value / threshold + 0.5) * threshold if persons >= threshold else 0

    def records_and_persons(persons):
        return [shown(value, len(set(persons))) for value in (len(persons), len(set(persons)))]

    singles = {
        i: [*records_and_persons(own[i]), *records_and_persons(below[i]), shown(*[paired[i]] * 2)]
        for i in above
    }
    both_ways = {**pairs, **{pair[::-1]: persons for pair, persons in pairs.items()}}
    return {
        "concepts": {i: counts for i, counts in singles.items() if any(counts)},
        "pairs": {
            pair: [shown(n, n) for n in persons]
            for pair, persons in both_ways.items()
            if persons[-1] >= threshold
        },
        "persons": records_and_persons([event.person for event in site.events])[1],
        "tables": {
            name: records_and_persons([e.person for e in site.events if e.table == name])[0]
            for name in site.tables
        },
    }


def as_plain(vocabulary, counts):
    ids = vocabulary.ids.tolist()
    singles = np.column_stack([getattr(counts, name) for name in CONCEPT_COUNTS]).tolist()
    left, right = counts.partners.pairs(np.arange(len(ids)))
    assert (np.diff(left * len(ids) + right) > 0).all()
    return {
        "concepts": {i: row for i, row in zip(ids, singles, strict=True) if any(row)},
        "pairs": {
            (ids[a], ids[b]): persons
            for a, b, persons in zip(left, right, counts.pair_persons.tolist(), strict=True)
        },
        "persons": counts.total_persons,
        "tables": counts.table_records,
    }


def count(cdm, folder, threshold=1, count_in=None, **options):
    """Read a CDM's vocabulary and count it, as a refresh does."""
    with open_warehouse(cdm, **options) as warehouse:
        return count_open(warehouse, folder, threshold, count_in)


def count_open(warehouse, folder, threshold=1, count_in=None):
    vocabulary = build_vocabulary(warehouse.read_table, folder / "vocabulary")
    counts = count_events(
        warehouse, vocabulary, folder / "counts", threshold=threshold, count_in=count_in
    )
    return as_plain(vocabulary, counts)


SMALL_SITE = random_site(2, persons=20)
