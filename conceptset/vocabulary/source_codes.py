"""The source codes that stand behind a set."""

from collections.abc import Sequence

import numpy as np

from conceptset.arrays import Flags, Rows, joined
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, expand


def are_codes(vocabulary: Vocabulary, rows: Rows) -> Flags:
    return ~vocabulary.is_standard[rows] & ~vocabulary.is_classification[rows]


def with_sources(vocabulary: Vocabulary, items: Sequence[Item], members: Rows) -> Rows:
    """The members and what maps into them, less what the items exclude."""
    excluded = expand(vocabulary, [item for item in items if item.excluded])
    rows = joined([members, vocabulary.mapped_from.union(members)])
    return np.setdiff1d(rows, excluded, assume_unique=True)


def local_codes(vocabulary: Vocabulary, members: Rows) -> dict[tuple[str, str, str], list[int]]:
    """The vocabulary, code and name of each in SOURCE_TO_CONCEPT_MAP, and the rows it maps to."""
    owners, places = vocabulary.local_codes.pairs(members)
    table = vocabulary.local_code_table.take(places)
    columns = ("source_vocabulary_id", "source_code", "source_code_description")
    listed = (table[column].fill_null("").to_pylist() for column in columns)
    names: dict[tuple[str, str], str] = {}
    targets: dict[tuple[str, str, str], list[int]] = {}
    for source, code, name, row in zip(*listed, members[owners].tolist(), strict=True):
        own = targets.setdefault((source, code, names.setdefault((source, code), name)), [])
        if row not in own:
            own.append(row)
    return targets
