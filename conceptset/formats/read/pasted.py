"""Ids and codes pasted as plain text: from a paper, a script, a query's result or an email."""

import re
import unicodedata
from collections import Counter
from itertools import islice

from conceptset.arrays import ABSENT, Rows
from conceptset.errors import InputError
from conceptset.formats.choices import Choices
from conceptset.formats.files import MAX_ROWS, check_limit
from conceptset.formats.imported import ImportedSet, NoSetsError
from conceptset.formats.read.cells import (
    EXCLUDING,
    LIKE_A_CODE,
    TOKEN,
)
from conceptset.formats.read.code_lists import Found, chosen_system, look_up
from conceptset.formats.read.code_notes import code_notes, require_known
from conceptset.formats.read.evidence import Code, CodeEvidence, CodeMatch, sample, weigh
from conceptset.formats.read.flag_columns import are_answers
from conceptset.formats.read.pasted_lines import (
    GROUPED_DIGITS,
    NEEDS_HEADER,
    PastedLine,
    is_long,
    lines_of,
    not_a_list,
    without_blanks,
    without_markers,
)
from conceptset.formats.tables import whole_number
from conceptset.vocabulary.codes import find_codes
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item
from conceptset.vocabulary.systems import IDS, UNSTATED, System

#: More numbers than this on every line are a wrapped list, and not a table's columns.
_MAX_COLUMNS = 6


def pasted_set(
    text: str, name: str, source: str, vocabulary: Vocabulary, choices: Choices
) -> ImportedSet:
    """Ids, codes and patterns between commas, spaces or line breaks, with or without names."""
    counted = islice(TOKEN.finditer(text), MAX_ROWS + 1)
    check_limit(sum(1 for _ in counted), MAX_ROWS, "ids or codes", source)
    text, blanks = without_blanks(without_markers(unicodedata.normalize("NFKC", text)))
    lines = list(lines_of(text, source, vocabulary))
    if not lines:
        raise NoSetsError(f"{source} is empty. Give concept ids, codes or an ATLAS export.")
    given = list(dict.fromkeys(code for line in lines for code in line.codes))
    chosen = chosen_system(vocabulary, choices)
    are_ids = chosen in (None, IDS) and all(str(code).isdigit() for code in given)
    if are_ids and (grouped := GROUPED_DIGITS.search(text)):
        raise InputError(
            f'{source}: "{grouped[0]}" could be one concept id or several. Write ids in plain '
            "digits, with a comma and a space between them."
        )
    read, notes = _readings(given, chosen, vocabulary)
    looked_up = look_up(vocabulary, list(read.values()), source, is_settled=chosen is not None)
    found = {code: looked_up[reading] for code, reading in read.items()}
    require_known(vocabulary, looked_up, source, choices)
    _check_names(lines, found, source, vocabulary, is_settled=chosen is not None)
    codes, more = _concept_column(lines, found, source, vocabulary) or (given, [])
    return ImportedSet(
        name,
        tuple(map(Item, dict.fromkeys(each for code in codes for each in found[code]))),
        source,
        unknown_codes=tuple(str(read[code]) for code in codes if not found[code]),
        notes=(*blanks, *notes, *more, *code_notes(vocabulary, {read[c]: found[c] for c in codes})),
    )


def _readings(
    codes: list[Code], chosen: System | None, vocabulary: Vocabulary
) -> tuple[dict[Code, Code], list[str]]:
    """Each entry as an id or as a code. Digits are ids, unless the evidence says otherwise."""
    read = {
        code: code._replace(system=chosen._replace(kind=chosen.kind or code.system.kind))
        if chosen and (chosen != IDS or code.system == UNSTATED)
        else code
        for code in codes
    }
    bare = [code for code in codes if code.system == UNSTATED]
    numbers = {c: Code(str(n), IDS, c.name) for c in bare if (n := _as_id(c.text)) is not None}
    if len(numbers) < len(bare) and chosen != IDS:
        # Among bare codes, 4019 is a code without its dot, but a long number that is an id is one.
        is_id = weigh(vocabulary, list(numbers.values())).found
        is_code = weigh(vocabulary, [read[code] for code in numbers]).found
        for (code, number), as_id, as_code in zip(numbers.items(), is_id, is_code, strict=True):
            if not chosen and (not as_code or (as_id and is_long(code.text))):
                read[code] = number
        return read, []
    as_ids = weigh(vocabulary, sample(list(numbers.values())))
    as_codes = weigh(vocabulary, [read[code] for code in sample(list(numbers))])
    if chosen not in (None, IDS) and as_codes.known >= as_ids.known:
        return read, []
    if not chosen and as_codes.beats(as_ids):
        return read, [f"The numbers were read as {as_codes.holder} codes, not as concept ids."]
    return read | numbers, []


def _as_id(text: str) -> int | None:
    digits = text.removesuffix("L")  # R marks a whole number so.
    if digits.startswith("0") and digits != "0":
        return None
    # With a dot it is a code, unless it is too long for one: 250.0, but 201826.0 and 201.826.
    return None if re.fullmatch(r"\d{1,3}\.\d\d?", digits) else whole_number(digits)


def _check_names(
    lines: list[PastedLine], found: Found, source: str, vocabulary: Vocabulary, *, is_settled: bool
) -> None:
    """Words beside ids are taken for their names only if they are, and not for a verdict, say."""

    def rows_of(line: PastedLine) -> Rows:
        rows = vocabulary.rows([each for code in line.codes for each in found[code][:100]])
        return rows[rows != ABSENT]

    def own_name(line: PastedLine) -> str:
        return " ".join(vocabulary.names(rows_of(line))).lower()

    named = [line for line in lines if line.name]
    for line in named:
        if (word := EXCLUDING.search(line.name)) and word[0].lower() not in own_name(line):
            raise not_a_list(source, line.number, line.name)
    strays = [(line, text) for line in named for text in LIKE_A_CODE.findall(line.name)]
    texts = [text for _, text in strays]
    ids = vocabulary.rows(
        [int(text) if text.isdigit() and len(text) < 19 else ABSENT for text in texts]
    )
    for (line, text), row, coded in zip(
        strays, ids, find_codes(vocabulary, texts, None), strict=True
    ):
        if (row != ABSENT or len(coded)) and (own := own_name(line)) and text.lower() not in own:
            raise InputError(
                f'{source}, line {line.number}: "{text}" stands within a name. Give each concept '
                "that has a name a line of its own."
            )
    judged = sample(named)
    concepts = [
        {str(row): CodeMatch([row]) for row in rows_of(line)[:20].tolist()} for line in judged
    ]
    evidence = CodeEvidence(concepts, 0, 0).with_names(vocabulary, [line.name for line in judged])
    is_unlike = not evidence.is_named and (evidence.disagreeing or not any(concepts))
    if are_answers(line.name.strip(",;|\t ") for line in judged) or (
        named and is_unlike and not is_settled
    ):
        raise not_a_list(source, named[0].number, named[0].name)


def _concept_column(
    lines: list[PastedLine], found: dict[Code, list[int]], source: str, vocabulary: Vocabulary
) -> tuple[list[Code], list[str]] | None:
    """Of a table with no header, such as "id, count" on every line, the column of concepts."""
    width = max(len(line.codes) for line in lines)
    full = [line.codes for line in lines if len(line.codes) == width]
    if not 2 <= width <= _MAX_COLUMNS or len(full) < max(2, len(lines) / 2):
        return None
    columns = [list(column) for column in zip(*full, strict=True)]
    kinds = [_kind(column, found, vocabulary) for column in columns]
    if len(set(kinds)) == 1:
        return None
    known = [position for position, kind in enumerate(kinds) if kind]
    if len(known) > 1 or len(full) < len(lines):
        raise InputError(f"{source} has columns, but no header to tell them apart. {NEEDS_HEADER}")
    note = f"There is no header. Only column {known[0] + 1} was read: the rest hold no concepts."
    return list(dict.fromkeys(columns[known[0]])), [note]


def _kind(
    column: list[Code], found: dict[Code, list[int]], vocabulary: Vocabulary
) -> tuple[str, bool] | None:
    """The commonest domain, and whether it is written in digits. None if most are unknown."""
    codes = [code for code in column[:1_000] if found[code]]
    rows = vocabulary.rows([found[code][0] for code in codes])
    kinds = [
        None if row == ABSENT else (domain, code.text.isdigit())
        for code, row, domain in zip(codes, rows, vocabulary.domains.of(rows), strict=True)
    ]
    return Counter(kinds).most_common(1)[0][0] if kinds else None
