"""Source-code categories: the concepts that the codes before one dot (ICD-9 304.xx) map to."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import Links, map_table, save_table
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.relations import equivalents

_CATEGORY = r"^(?P<category>[A-Za-z0-9]{2,4})(?:\.[A-Za-z0-9]+)?$"


class Categories:
    def __init__(self, folder: Path) -> None:
        self.of_concept = Links.open(folder, "concept_categories")
        self.concepts = Links.open(folder, "category_concepts")
        #: Columns `vocabulary`, `code`, and `name`, which is null if the bare code has no concept.
        self.table = map_table(folder, "categories")

    def label(self, category: int) -> str:
        return f"{self.table['vocabulary'][category]} category {self.table['code'][category]}"


def build_categories(vocabulary: Vocabulary, folder: Path) -> None:
    codes = vocabulary.concepts["concept_code"]
    dotted = pc.match_substring(codes, ".").to_numpy()
    systems = vocabulary.vocabularies.codes
    # Only in a vocabulary whose codes mostly have a dot does the dot end a category.
    is_dotted_system = np.bincount(systems, dotted) > np.bincount(systems) / 2
    rows = np.flatnonzero(is_dotted_system[systems])
    parsed = pc.extract_regex(codes.take(rows), _CATEGORY)
    rows = rows[parsed.is_valid().to_numpy()]
    sources = pa.table(
        {
            "vocabulary": vocabulary.concepts["vocabulary_id"].take(rows).cast(pa.string()),
            "code": pc.struct_field(parsed.drop_null(), "category"),
            "name": pc.if_else(dotted[rows], None, vocabulary.concepts["concept_name"].take(rows)),
            "row": rows,
        }
    )
    table = sources.group_by(["vocabulary", "code"], use_threads=False).aggregate(
        [("name", "min"), ("row", "list")]
    )
    named = table.select(["vocabulary", "code", "name_min"]).rename_columns({"name_min": "name"})
    save_table(folder, "categories", named)

    members = table["row_list"].combine_chunks()
    owners, targets = equivalents(vocabulary, pc.list_flatten(members).to_numpy())
    categories = pc.list_parent_indices(members).to_numpy()[owners]
    concepts = Links.from_distinct_pairs(categories, targets, len(table))
    concepts.save(folder, "category_concepts")
    concepts.reversed(len(vocabulary)).save(folder, "concept_categories")
