"""Small invented vocabularies, written in a few lines or drawn at random."""

import random
from datetime import date

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from conceptset.vocabulary.build import build_vocabulary
from conceptset.vocabulary.expression import Item
from conceptset.vocabulary.tables import SCHEMAS

VERSION = "v5.0 01-JAN-25"
REVERSE = {"Is a": "Subsumes", "Maps to": "Mapped from"}
WORDS = [
    *("acute", "chronic", "mild", "severe", "recurrent", "neonatal", "left", "right"),
    *("renal", "cardiac", "hepatic", "bronchial", "gastric", "ocular", "spinal", "dermal"),
    *("failure", "lesion", "ulcer", "infection", "pain", "inflammation", "cyst", "of"),
]


def concept(
    name,
    *,
    domain="Condition",
    vocabulary="SNOMED",
    concept_class="Disorder",
    standard="S",
    code=None,
    invalid=None,
):
    return {
        "concept_name": name,
        "domain_id": domain,
        "vocabulary_id": vocabulary,
        "concept_class_id": concept_class,
        "standard_concept": standard,
        "concept_code": code,
        "valid_start_date": date(1970, 1, 1),
        "valid_end_date": date(2020, 1, 31) if invalid else date(2099, 12, 31),
        "invalid_reason": invalid,
    }


def invent(folder, concepts, **links):
    """A Vocabulary built in `folder`; see `invent_tables`."""
    return build_vocabulary(reader(invent_tables(concepts, **links)), folder)


def invent_tables(
    concepts, *, is_a=(), maps=(), synonyms=None, relationships=(), local_codes=(), version=VERSION
):
    """The vocabulary tables of `concepts`, a dict from id to a name or a `concept(...)`.

    `is_a` holds (child, parent), `maps` (source, target), `relationships` (id, relationship, id)
    and `local_codes` rows of SOURCE_TO_CONCEPT_MAP. Standard concepts map to themselves.
    """
    described = [
        {**(concept(given) if isinstance(given, str) else given), "concept_id": concept_id}
        for concept_id, given in concepts.items()
    ]
    for row in described:
        row["concept_code"] = row["concept_code"] or f"C{row['concept_id']}"
    standard = [row["concept_id"] for row in described if row["standard_concept"] == "S"]
    related = [(child, "Is a", parent) for child, parent in is_a]
    related += [(source, "Maps to", target) for source, target in maps]
    related += [(concept_id, "Maps to", concept_id) for concept_id in standard]
    related += [(second, REVERSE[kind], first) for first, kind, second in related]
    related += relationships
    hierarchy = nx.DiGraph([(parent, child) for child, parent in is_a])
    hierarchy.add_nodes_from(standard)

    rows = {
        "concept": [[row[name] for name in SCHEMAS["concept"].names] for row in described],
        "concept_relationship": [(first, second, kind) for first, kind, second in related],
        "concept_ancestor": [
            (above, below, levels)
            for above, reached in nx.all_pairs_shortest_path_length(hierarchy)
            for below, levels in reached.items()
        ],
        "concept_synonym": [
            (i, name, 0) for i, names in (synonyms or {}).items() for name in names
        ],
        "relationship": [
            (kind, f"{kind} (OMOP)", str(int(kind == "Subsumes")))
            for kind in sorted({kind for _, kind, _ in related})
        ],
        "vocabulary": [
            (name, f"{name} vocabulary", "Invented", version, 0)
            for name in sorted({"None", *(row["vocabulary_id"] for row in described)})
        ],
        "domain": [(name, name, 0) for name in sorted({row["domain_id"] for row in described})],
        "source_to_concept_map": local_codes,
    }
    return {name: table(name, rows[name]) for name in SCHEMAS}


def table(name, rows):
    schema = SCHEMAS[name]
    return pa.Table.from_pylist([dict(zip(schema.names, r, strict=True)) for r in rows], schema)


def reader(tables):
    return lambda name: tables[name].to_batches(max_chunksize=50)


def write_cdm(tables, folder, invalid_maps=0):
    """The tables as a CDM folder with no patients, plus so many retired "Maps to" rows."""
    folder.mkdir(parents=True)
    ids = tables["concept"]["concept_id"].to_pylist()
    retired = [(ids[-1 - n], ids[n], "Maps to") for n in range(invalid_maps)]
    for name, rows in tables.items():
        reasons = [None] * len(rows)
        if name == "concept_relationship":
            rows = pa.concat_tables([rows, table(name, retired)])
            reasons += ["D"] * len(retired)
        if name in ("concept_relationship", "source_to_concept_map"):
            rows = rows.append_column("invalid_reason", pa.array(reasons, pa.string()))
        pq.write_table(rows, folder / f"{name.upper()}.parquet")
    return folder


def random_vocabulary(folder, seed, size=60):
    return build_vocabulary(reader(random_tables(seed, size)), folder)


def random_tables(seed, size=60):
    """`size` concepts with several parents, some retired, and half as many source codes.

    As in real vocabularies, ancestry is not quite transitive.
    """
    draw = random.Random(seed)
    ids = draw.sample(range(1, 100 * size), size + size // 2)
    targets, sources = ids[:size], ids[size:]

    def name():
        return " ".join(draw.sample(WORDS, draw.randint(1, 4))).capitalize()

    concepts = {
        i: concept(name(), standard=None, invalid="D") if draw.random() < 0.08 else concept(name())
        for i in targets
    }
    for number, i in enumerate(sources):
        code, invalid = f"A{number // 10:02}.{number % 10}", draw.choice([None] * 9 + ["U"])
        concepts[i] = concept(
            name(), vocabulary="ICD10CM", standard=None, code=code, invalid=invalid
        )
    tables = invent_tables(
        concepts,
        is_a=[
            (targets[child], parent)
            for child in range(2, size)
            for parent in draw.sample(targets[:child], draw.choice([1, 1, 1, 2]))
        ],
        maps=[(i, target) for i in sources for target in draw.sample(targets, draw.randint(1, 2))],
        synonyms={i: [name()] for i in draw.sample(targets, size // 4)},
    )
    levels = tables["concept_ancestor"]["min_levels_of_separation"].to_pylist()
    kept = [level < 2 or draw.random() < 0.97 for level in levels]
    return tables | {"concept_ancestor": tables["concept_ancestor"].filter(kept)}


def random_items(vocabulary, draw):
    """An expression with every kind of flag, and now and then an unknown concept."""
    ids = [*vocabulary.ids.tolist(), 10**9]
    sizes = [*(vocabulary.descendants.degrees(np.arange(len(vocabulary))) ** 0.5), 1]
    return [
        Item(i, draw.random() < 0.6, draw.random() < 0.3, draw.random() < 0.25)
        for i in draw.choices(ids, sizes, k=draw.randint(0, 8))
    ]
