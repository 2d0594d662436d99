"""Codes such as E11.9, and ids or codes pasted as plain text."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from conceptset.arrays import Rows
from conceptset.errors import InputError
from conceptset.formats.files import MAX_ROWS, check_limit
from conceptset.formats.imported import ImportedSet, NoSetsError, some
from conceptset.formats.tables import key, whole_number
from conceptset.vocabulary.codes import find_codes, find_exact_codes, vocabulary_named
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item

#: Code systems by FHIR address, and by the names that N3C and VSAC give them.
_SYSTEMS = {
    "http://snomed.info/sct": "SNOMED",
    "http://loinc.org": "LOINC",
    "http://www.nlm.nih.gov/research/umls/rxnorm": "RxNorm",
    "http://hl7.org/fhir/sid/icd-9-cm": "ICD9CM",
    "http://hl7.org/fhir/sid/icd-10": "ICD10",
    "http://hl7.org/fhir/sid/icd-10-cm": "ICD10CM",
    "http://www.cms.gov/medicare/coding/icd10": "ICD10PCS",
    "http://www.ama-assn.org/go/cpt": "CPT4",
    "http://hl7.org/fhir/sid/ndc": "NDC",
    "http://hl7.org/fhir/sid/cvx": "CVX",
    "http://www.whocc.no/atc": "ATC",
    "snomedct": "SNOMED",
    "snomed ct": "SNOMED",
    "snomed-ct": "SNOMED",
    "cpt": "CPT4",
}
_PASTED_TOKEN = re.compile(r"""[^\s,;|()\[\]{}"'\u2018-\u201d\u200b]+""")
_NAMED_CODE = re.compile(r"[a-zA-Z][\w-]{0,30}:\w[^:]{0,50}")
#: What stands before an entry: a bullet, "1." or "1)", or the position that R prints, "[1]".
_BULLET = re.compile(r"^ {0,9}[-*\u2022][ \t]", re.MULTILINE)
_POSITION = re.compile(r"^ {0,9}(?:(\d{1,7})[.)]|\[(\d{1,7})\])[ \t]+(?=\S)", re.MULTILINE)
_GROUPED_DIGITS = re.compile(r"(?<![\w.,:])[1-9]\d{0,2}(?:,\d{3}){1,3}(?![\w.]|,\w)")
_CODE_SHAPE = re.compile(r"[a-zA-Z]{0,4}\d[\w.*%/-]{0,30}")


class Code(NamedTuple):
    text: str
    #: The vocabulary as the file names it, or "" if it does not.
    system: str = ""

    def __str__(self) -> str:
        return f"{self.system}:{self.text}" if self.system else self.text


def look_up(vocabulary: Vocabulary, codes: Sequence[Code], source: str) -> dict[Code, list[int]]:
    """The concept ids of each code: none if it is unknown."""
    by_system = defaultdict(list)
    for code in dict.fromkeys(codes):
        by_system[code.system].append(code)
    check_limit(len(by_system), 1_000, "different vocabularies", source)
    found: dict[Code, list[int]] = {code: [] for code in codes}
    for system, listed in by_system.items():
        texts = [code.text for code in listed]
        if not system:
            matches = _without_system(vocabulary, texts, source)
        elif named := vocabulary_named(vocabulary, _SYSTEMS.get(system.lower(), system)):
            matches = find_codes(vocabulary, texts, named)
        else:
            continue
        for code, rows in zip(listed, matches, strict=True):
            found[code] = vocabulary.ids[rows].tolist()
    return found


def _without_system(vocabulary: Vocabulary, texts: list[str], source: str) -> list[Rows]:
    """A code that several vocabularies share belongs to the one that the other codes are from."""
    matches = find_codes(vocabulary, texts)
    owners = [set(vocabulary.vocabularies.of(rows)) for rows in matches]
    evident = {name for names in owners if len(names) == 1 for name in names}
    for position, names in enumerate(owners):
        if len(names) < 2:
            continue
        if len(names & evident) != 1:
            raise InputError(
                f'{source}: "{texts[position]}" is a code in {some(sorted(names))}. Add a column '
                f'called "vocabulary", or write it as {min(names)}:{texts[position]}.'
            )
        rows = matches[position]
        matches[position] = rows[vocabulary.vocabularies.among(rows, list(evident))]
    return matches


def lost_zeros_notes(vocabulary: Vocabulary, found: Mapping[Code, list[int]]) -> list[str]:
    """A spreadsheet turns 250.10 into 250.1, which is another code. Only the user can tell."""
    numbers = [code for code in found if re.fullmatch(r"\d{1,3}(\.\d+)?", code.text)]
    if any(re.search(r"^0|\.\d*0$", code.text) for code in numbers):
        return []
    doubtful = []
    for code in numbers[:1_000]:
        rows = vocabulary.rows(found[code])
        longer = code.text + ("0" if "." in code.text else ".0")
        others = find_exact_codes(vocabulary, [longer])
        if vocabulary.vocabularies.among(others, vocabulary.vocabularies.of(rows)).any():
            doubtful.append(f"{code.text} for {longer}")
    note = f"If a spreadsheet dropped final zeros ({some(doubtful, 3)}), format the codes as text."
    return [note] if doubtful else []


def pasted_set(text: str, name: str, source: str, vocabulary: Vocabulary) -> ImportedSet:
    """Ids, codes and VOCABULARY:code, between commas, spaces or line breaks, or as R's c(...)."""
    codes = _pasted_codes(_without_markers(text), source, vocabulary)
    ids = {code: _as_id(code) for code in codes}
    if all(str(code).isdigit() for code in codes) and (grouped := _GROUPED_DIGITS.search(text)):
        raise InputError(
            f'{source}: "{grouped[0]}" could be one concept id or several. Write ids in plain '
            "digits, with a space after each comma between them."
        )
    if any(not code.system and ids[code] is None for code in codes):
        # Among bare codes, 4019 is a code without its dot if any vocabulary has it.
        found = look_up(vocabulary, codes, source)
    else:
        found = look_up(vocabulary, [code for code in codes if code.system], source)
    items: list[Item] = []
    unknown = []
    for code, concept_id in ids.items():
        if found.get(code):
            items += map(Item, found[code])
        elif concept_id is not None:
            items.append(Item(concept_id))
        else:
            unknown.append(str(code))
    return ImportedSet(name, tuple(dict.fromkeys(items)), source, unknown_codes=tuple(unknown))


def _without_markers(text: str) -> str:
    first = _POSITION.search(text)
    if first and "1" in first.groups():
        text = _POSITION.sub("", text)
    return _BULLET.sub("", text)


def _as_id(code: Code) -> int | None:
    digits = code.text.removesuffix("L")  # R marks a whole number so.
    if code.system or (digits.startswith("0") and digits != "0"):
        return None
    # With a dot it is a code, unless it is too long for one: 250.0, but 201826.0.
    return None if 0 <= digits.find(".") <= 3 and "e+" not in digits else whole_number(digits)


def _pasted_codes(text: str, source: str, vocabulary: Vocabulary) -> list[Code]:
    tokens = islice(_PASTED_TOKEN.finditer(text), MAX_ROWS + 1)
    check_limit(sum(1 for _ in tokens), MAX_ROWS, "ids or codes", source)
    named = {key(name): name for name in vocabulary.vocabularies.names if name}
    codes: list[Code] = []
    line_system: dict[int, str] = {}
    lines = []
    line, position = 1, 0
    for match in _PASTED_TOKEN.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        token = match[0]
        system, _, code = token.rpartition(":")
        if text.startswith("c(", position):
            continue
        if not token.isdigit() and (spelled := named.get(key(token))):
            line_system[line] = spelled
        elif _CODE_SHAPE.fullmatch(token) or _NAMED_CODE.fullmatch(token) or whole_number(token):
            codes.append(Code(code, system))
            lines.append(line)
        else:
            raise NoSetsError(
                f'{source}, line {line}: "{token[:60]}" is neither a concept id nor a code. A '
                'table needs a header row with "concept_id", or with "code" and "vocabulary".'
            )
    if not codes:
        raise NoSetsError(f"{source} is empty. Give concept ids, codes or an ATLAS export.")
    return [
        Code(code.text, code.system or line_system.get(line, ""))
        for code, line in zip(codes, lines, strict=True)
    ]
