"""The source codes that stand behind a set."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from conceptset.arrays import Flags, Rows, joined
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, expand
from conceptset.vocabulary.patterns import MAX_PATTERNS, match_codes

_LEAST_FAMILY = 3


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


def as_patterns(vocabulary: Vocabulary, vocabulary_id: str, codes: Sequence[str]) -> list[str]:
    """The codes, with each family that is listed whole as one pattern: E11.* or E11.6*."""
    families = {code: _families(code) for code in codes}
    sizes = Counter(family for each in families.values() for family in each)
    asked = [family for family, size in sizes.most_common(MAX_PATTERNS) if size >= _LEAST_FAMILY]
    spanned, listed = match_codes(vocabulary, asked, vocabulary_id), set(codes)
    whole = {
        family
        for family, rows in zip(asked, spanned, strict=True)
        if len(rows) == sizes[family] and listed.issuperset(vocabulary.codes(rows))
    }
    shortest = (next((it for it in families[code] if it in whole), code) for code in codes)
    return list(dict.fromkeys(shortest))


def _families(code: str) -> list[str]:
    """Widest first. Only ICD's kind of code says by its start what it lies under."""
    if not (match := re.fullmatch(r"([A-Z]\d\w|[A-Z]?\d{2,3})(?:\.(\w+))?", code)):
        return []
    ending = match[2] or ""
    return [f"{match[1]}.{ending[:length]}*" for length in range(min(len(ending), 2) + 1)]
