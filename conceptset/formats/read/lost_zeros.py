"""ICD-9 diagnoses that a spreadsheet took for numbers: 038.9 became 389, and 410.10 became 410.1.

What is left is often another code, so only the name beside it can tell which was meant.
"""

import re
from collections.abc import Sequence

import numpy as np

from conceptset.formats.read.evidence import Code, Matches, agreeing, matches_of
from conceptset.formats.tables import key
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.systems import only

_DIAGNOSES = only("ICD9CM")
_NUMBER = re.compile(r"[1-9]\d{0,3}|[1-9]\d{0,2}\.\d\d?")


def restore_zeros(vocabulary: Vocabulary, codes: Sequence[Code], found: list[Matches]) -> None:
    """The codes are of one system. `found` gains the readings that their names call for."""
    system = codes[0].system
    if system.kind == "procedure" or _DIAGNOSES.label not in system.vocabularies:
        return
    numbers = [n for n, code in enumerate(codes) if code.name and _NUMBER.fullmatch(code.text)]
    verdicts = agreeing(vocabulary, [codes[n].name for n in numbers], [found[n] for n in numbers])
    unlike = [n for n, each in zip(numbers, verdicts, strict=True) if not any(each.values())]
    for zeros in ("00", "0"):
        padded = matches_of(vocabulary, [zeros + codes[n].text for n in unlike], _DIAGNOSES)
        verdicts = agreeing(vocabulary, [codes[n].name for n in unlike], padded)
        for position, matches, verdict in zip(unlike, padded, verdicts, strict=True):
            if any(verdict.values()):
                found[position] = matches
    # A code is named much as the one above it is, so here only the very name will do.
    for zeros in ("0", "00"):
        longer = [codes[n].text + "." * codes[n].text.isdigit() + zeros for n in numbers]
        for n, matches in zip(numbers, matches_of(vocabulary, longer, _DIAGNOSES), strict=True):
            if matches and key(codes[n].name) in _names(vocabulary, matches) - _names(
                vocabulary, found[n]
            ):
                found[n] = matches


def has_lost_zeros(text: str, code: str) -> bool:
    """Whether the text was read as that code by restoring zeros."""
    given, own = text.replace(".", ""), code.replace(".", "")
    return bool(_NUMBER.fullmatch(text)) and given != own and given.strip("0") == own.strip("0")


def _names(vocabulary: Vocabulary, matches: Matches) -> set[str]:
    rows = np.array([match.rows[0] for match in matches.values()], int)
    return set(map(key, vocabulary.names(rows)))
