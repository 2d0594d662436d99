"""What a user is told of a list of codes, once it has been looked up."""

import re
from collections.abc import Sequence

import numpy as np

from conceptset.arrays import ABSENT, distinct
from conceptset.formats.choices import Choices, option
from conceptset.formats.imported import ImportedSet, NoSetsError, some
from conceptset.formats.read.agreement import agreement
from conceptset.formats.read.cells import EXCLUDING, LIKE_A_CODE
from conceptset.formats.read.code_lists import Found, chosen_system
from conceptset.formats.read.evidence import (
    Code,
    by_system,
    sample,
    weigh,
)
from conceptset.formats.read.lost_zeros import has_lost_zeros
from conceptset.vocabulary.codes import narrower_codes
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.patterns import is_pattern
from conceptset.vocabulary.systems import IDS

_NAMES_COMPARED = 100
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")


def require_known(vocabulary: Vocabulary, found: Found, source: str, choices: Choices) -> None:
    ids = [each[0] for each in found.values() if each]
    if not ids or not _has_any(vocabulary, ids, choices):
        raise _nothing_known(vocabulary, list(found), source)


def require_known_ids(
    vocabulary: Vocabulary, sets: Sequence[ImportedSet], source: str, choices: Choices
) -> None:
    ids = [item.concept_id for each in sets for item in each.items]
    if not ids and any(each.rejected for each in sets) and not choices.keeps_unknown_ids:
        raise NoSetsError(f"{source} turns down every concept that it lists. Check its verdicts.")
    if not _has_any(vocabulary, ids, choices):
        raise _nothing_known(vocabulary, [Code(str(each), IDS) for each in ids], source)


def _has_any(vocabulary: Vocabulary, ids: list[int], choices: Choices) -> bool:
    keeps_ids = choices.keeps_unknown_ids or chosen_system(vocabulary, choices) == IDS
    return keeps_ids or bool((vocabulary.rows(ids) != ABSENT).any())


def _nothing_known(vocabulary: Vocabulary, codes: Sequence[Code], source: str) -> NoSetsError:
    """The error for a list of which the vocabulary has nothing. It says what else it could be."""
    if not codes:
        return NoSetsError(f"{source} lists no concept id and no code.")
    lacking = [
        system.label
        for system in by_system(codes)
        if system.label and system != IDS
        if set(system.vocabularies).isdisjoint(vocabulary.vocabularies.names)
    ]
    other = weigh(
        vocabulary,
        [Code(c.text, name=c.name) for c in sample(codes) if not c.system.kind],
    )
    if causes := _unreadable(codes):
        remedy = " ".join(causes)
    elif lacking:
        how = option("code_system", "NAME")
        remedy = f"It lacks {some(lacking)}. If another is meant, give {how}."
    elif 2 * other.known > len(other.found) and not other.is_denied:
        remedy = f"If they are {other.holder} codes, give {option('code_system', other.holder)}."
    elif all(code.system.kind == "procedure" for code in codes):
        remedy = "The file calls them procedures, and the site may lack their vocabulary."
    elif all(code.system == IDS for code in codes):
        remedy = f"To keep them as concept ids, give {option('code_system', IDS.label)}."
    else:
        remedy = f"If it should have them, name their vocabulary: {option('code_system', 'NAME')}."
    listed = some(dict.fromkeys(map(str, codes)), 5)
    return NoSetsError(f"{source} holds no concept that this vocabulary has: {listed}. {remedy}")


def _unreadable(unknown: Sequence[Code]) -> list[str]:
    """Why some entries are no codes, where their spelling shows it."""
    texts, causes = [code.text for code in unknown], []
    if phrases := [f'"{t}"' for t in texts if EXCLUDING.search(t) and LIKE_A_CODE.search(t)]:
        causes.append(
            f"No code of {some(phrases, 3)} was read, since it leaves some out. Give those rows "
            'of their own, marked in a column "Exclude".'
        )
    if rounded := list(filter(_ROUNDED.fullmatch, texts)):
        causes.append(
            f"A spreadsheet rounded {some(rounded, 3)}. Import the original list with its codes "
            "as text."
        )
    return causes


def code_notes(vocabulary: Vocabulary, found: Found) -> list[str]:
    """What the patterns gave, and the codes that may have been meant otherwise."""
    found = {code: ids for code, ids in found.items() if code.system != IDS}
    notes = _unreadable([code for code, ids in found.items() if not ids])
    single = [code for code, ids in found.items() if code.name and len(ids) == 1]
    spelt = zip(
        single, vocabulary.codes(vocabulary.rows([found[c][0] for c in single])), strict=True
    )
    if restored := [f"{c.text} as {own}" for c, own in spelt if has_lost_zeros(c.text, own)]:
        notes.append(f"Their names show that codes have lost zeros. Read: {some(restored)}.")
    if spans := [f"{c.text} ({len(ids):,})" for c, ids in found.items() if _spans(c, ids)]:
        notes.append(f"Patterns stand for all their codes: {some(spans)}.")
    named = sample(single, _NAMES_COMPARED)
    rows = vocabulary.rows([found[code][0] for code in named]).tolist()
    verdicts = agreement(vocabulary, [code.name for code in named], rows)
    if unlike := [c.text for c, verdict in zip(named, verdicts, strict=True) if verdict is False]:
        notes.append(f"The file's names are unlike the vocabulary's for {some(unlike)}.")
    if headings := _lone_headings(vocabulary, found):
        notes.append(
            f"These codes were taken without the codes under them: {some(headings)}. To take those "
            f"too, write {headings[0]}*."
        )
        # A spreadsheet turns 250.10 into 250.1, which is another code. Only the user can tell.
        has_zeros = any(re.search(r"^0|\.\d*0$", code.text) for code in found)
        bare = {c.text for c in found if not c.system.kind and not c.name and len(c.text) == 4}
        if any(code[0].isdigit() and code.replace(".", "") in bare for code in headings):
            notes[-1] += f" If they are procedures, give {option('code_system', 'ICD9Proc')}."
        elif not has_zeros and any(re.fullmatch(r"\d+\.\d", code) for code in headings):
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
