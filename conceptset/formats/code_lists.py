"""Codes such as E11.9, as users write them, and the concepts that they stand for."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from conceptset.arrays import Rows, distinct
from conceptset.errors import InputError, NotFoundError
from conceptset.formats.files import check_limit
from conceptset.formats.imported import some
from conceptset.vocabulary.codes import narrower_codes, split_code, vocabulary_named
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.patterns import is_pattern, match_codes


class Code(NamedTuple):
    text: str
    #: The vocabulary as the file names it, or "" if it does not.
    system: str = ""

    def __str__(self) -> str:
        return f"{self.system}:{self.text}" if self.system else self.text


#: The concept ids of each code or pattern: none if it is unknown.
Found = Mapping[Code, list[int]]


def look_up(vocabulary: Vocabulary, codes: Sequence[Code], source: str) -> dict[Code, list[int]]:
    by_system = defaultdict(list)
    for code in dict.fromkeys(codes):
        by_system[code.system].append(code)
    check_limit(len(by_system), 1_000, "different vocabularies", source)
    found: dict[Code, list[int]] = {code: [] for code in codes}
    for system, listed in by_system.items():
        texts = [code.text for code in listed]
        if not system:
            matches = _without_system(vocabulary, texts, source)
        elif named := vocabulary_named(vocabulary, system):
            matches = match_codes(vocabulary, texts, named)
        else:
            continue
        for code, rows in zip(listed, matches, strict=True):
            found[code] = vocabulary.ids[rows].tolist()
    return found


def coded_seed(vocabulary: Vocabulary, text: str) -> Rows | None:
    """The concepts of ICD10CM:E11.9, or of a pattern such as E11.*. None if it is neither."""
    code, system = split_code(vocabulary, text)
    if not system and not is_pattern(code):
        return None
    [ids] = look_up(vocabulary, [Code(code, system or "")], "The seed").values()
    if system and not ids:
        raise NotFoundError(f"{system} has no code {code!r} here. Check it, or give a name.")
    return vocabulary.rows(ids) if ids else None


def _without_system(vocabulary: Vocabulary, texts: list[str], source: str) -> list[Rows]:
    """A code that several vocabularies share belongs to the one that the other codes are from."""
    matches = match_codes(vocabulary, texts)
    owners = [set(vocabulary.vocabularies.of(rows)) for rows in matches]
    evident = {name for names in owners if len(names) == 1 for name in names}
    for position, names in enumerate(owners):
        if len(names) < 2:
            continue
        if len(names & evident) != 1:
            likeliest = min(names, key=lambda name: (not name.endswith("CM"), name))
            raise InputError(
                f'{source}: "{texts[position]}" is a code in {some(sorted(names))}. Write it as '
                f'{likeliest}:{texts[position]}, or head a list of such codes "{likeliest}".'
            )
        rows = matches[position]
        matches[position] = rows[vocabulary.vocabularies.among(rows, list(evident))]
    return matches


def code_notes(vocabulary: Vocabulary, found: Found) -> list[str]:
    """What the patterns gave, and the codes that may have been meant as patterns."""
    notes = []
    if spans := [f"{c.text} ({len(ids):,})" for c, ids in found.items() if _spans(c, ids)]:
        notes.append(f"Patterns stand for all their codes: {some(spans)}.")
    if headings := _lone_headings(vocabulary, found):
        notes.append(
            f"These codes were taken without the codes under them: {some(headings)}. To take those "
            f"too, write {headings[0]}*."
        )
        # A spreadsheet turns 250.10 into 250.1, which is another code. Only the user can tell.
        has_zeros = any(re.search(r"^0|\.\d*0$", code.text) for code in found)
        if not has_zeros and any(re.fullmatch(r"\d+\.\d", code) for code in headings):
            notes[-1] += " If a spreadsheet dropped final zeros, format the codes as text."
    return notes


def _spans(code: Code, ids: list[int]) -> bool:
    return len(ids) > 1 and is_pattern(code.text)


def _lone_headings(vocabulary: Vocabulary, found: Found) -> list[str]:
    """The ICD codes that have narrower ones, none of which is listed."""
    rows = distinct(vocabulary.rows([each for ids in found.values() for each in ids]))
    systems = [name for name in vocabulary.vocabularies.names if name.startswith("ICD")]
    rows = rows[vocabulary.vocabularies.among(rows, systems)]
    owners, narrower = narrower_codes(vocabulary, rows)
    return vocabulary.codes(rows[np.setdiff1d(owners, owners[np.isin(narrower, rows)])])
