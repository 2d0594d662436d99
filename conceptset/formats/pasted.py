"""Ids and codes pasted as plain text: from a paper, a script, a query's result or an email."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from conceptset.arrays import ABSENT, Rows
from conceptset.errors import InputError
from conceptset.formats.cells import (
    EXCLUDING,
    LIKE_A_CODE,
    TOKEN,
    is_entry,
    tokens,
    unguarded,
    with_closed_ranges,
)
from conceptset.formats.choices import Choices
from conceptset.formats.code_lists import Found, chosen_system, code_notes, look_up, require_known
from conceptset.formats.evidence import Code, Evidence, Match, sample, weigh
from conceptset.formats.files import MAX_ROWS, check_limit
from conceptset.formats.imported import ImportedSet, NoSetsError
from conceptset.formats.tables import whole_number
from conceptset.vocabulary.codes import find_codes, system_at_site
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item
from conceptset.vocabulary.systems import IDS, UNSTATED, System, only

#: More numbers than this on every line are a wrapped list, and not a table's columns.
_MAX_COLUMNS = 6
_NEEDS_HEADER = 'A table needs a header row, with titles such as "concept_id" or "code".'

#: In a comment or a variable's name, where no concept's name could say it.
_DENYING = re.compile(r"\b(not|without|other than)(?![a-z])", re.IGNORECASE)
#: A script's comments and what opens its list, and the bullets of a list in prose.
_WRAPPING = re.compile(
    r"(?<!\S)(?:#(?![\w/]+!|N/A)|--|//).*|\bc(?=\()|^ {0,9}[-*\u2022][ \t]"
    r"|^ {0,9}(?:where |and )?[a-z_][\w.]{0,60}(?: in| ?<-| ?=)(?= ?c?[(\[{])",
    re.MULTILINE | re.IGNORECASE,
)
#: The number of an entry: "1." or "1)", or the position that R prints, "[1]".
_POSITION = re.compile(r"^ {0,9}(?:(\d{1,7})[.)]|\[(\d{1,7})\])[ \t]+(?=\S)", re.MULTILINE)
_GROUPED_DIGITS = re.compile(
    r"(?<![\w.,:])[1-9]\d{0,2}(?:(?:,\d{3}){1,3}(?!,\w)|(?: \d{3}){1,3})(?![\w.])"
)
_NAME_FIRST = re.compile(r"([^()]{3,300})\(([^()]+)\)[\s,;.]*")


class MayExcludeError(NoSetsError):
    """Some words may leave something out, so the text must not be read without them."""


class _Line(NamedTuple):
    number: int
    codes: list[Code]
    #: The words that follow the codes.
    name: str


def pasted_set(
    text: str, name: str, source: str, vocabulary: Vocabulary, choices: Choices
) -> ImportedSet:
    """Ids, codes and patterns between commas, spaces or line breaks, with or without names."""
    counted = islice(TOKEN.finditer(text), MAX_ROWS + 1)
    check_limit(sum(1 for _ in counted), MAX_ROWS, "ids or codes", source)
    text = _without_markers(unicodedata.normalize("NFKC", text))
    lines = list(_lines(text, source, vocabulary))
    if not lines:
        raise NoSetsError(f"{source} is empty. Give concept ids, codes or an ATLAS export.")
    given = list(dict.fromkeys(code for line in lines for code in line.codes))
    chosen = chosen_system(vocabulary, choices)
    are_ids = chosen in (None, IDS) and all(str(code).isdigit() for code in given)
    if are_ids and (grouped := _GROUPED_DIGITS.search(text)):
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
        notes=(*notes, *more, *code_notes(vocabulary, {read[c]: found[c] for c in codes})),
    )


def _readings(
    codes: list[Code], chosen: System | None, vocabulary: Vocabulary
) -> tuple[dict[Code, Code], list[str]]:
    """Each entry as an id or as a code. Digits are ids, unless the evidence says otherwise."""
    read = {c: c._replace(system=chosen) if chosen and c.system == UNSTATED else c for c in codes}
    bare = [code for code in codes if code.system == UNSTATED]
    numbers = {c: Code(str(n), IDS, c.name) for c in bare if (n := _as_id(c.text)) is not None}
    if len(numbers) < len(bare) and chosen != IDS:
        # Among bare codes, 4019 is a code without its dot, but a long number that is an id is one.
        is_id = weigh(vocabulary, list(numbers.values())).found
        is_code = weigh(vocabulary, [read[code] for code in numbers]).found
        for (code, number), as_id, as_code in zip(numbers.items(), is_id, is_code, strict=True):
            if not chosen and (not as_code or (as_id and _is_long(code.text))):
                read[code] = number
        return read, []
    as_ids = weigh(vocabulary, sample(list(numbers.values())))
    as_codes = weigh(vocabulary, [read[code] for code in sample(list(numbers))])
    if chosen not in (None, IDS) and as_codes.known >= as_ids.known:
        return read, []
    if not chosen and as_codes.beats(as_ids):
        return read, [f"The numbers were read as {as_codes.holder} codes, not as concept ids."]
    return read | numbers, []


def _without_markers(text: str) -> str:
    first = _POSITION.search(text)
    if first and "1" in first.groups():
        text = _POSITION.sub("", text)
    # "exclude <- c(...)" stays, to be refused: dropping it would turn its meaning round.
    return _WRAPPING.sub(lambda match: match[0] * _excludes(match[0]), with_closed_ranges(text))


def _excludes(words: str) -> bool:
    return bool(EXCLUDING.search(words) or _DENYING.search(words))


def _lines(text: str, source: str, vocabulary: Vocabulary) -> Iterator[_Line]:
    """A system's name holds for its line or, if it stands alone, for the lines below."""
    heading = UNSTATED
    for number, line in enumerate(re.split("\r\n|\r|\n", text), 1):
        if line.isdigit():
            yield _Line(number, [Code(line, heading)], "")
            continue
        codes, system, name = _parts(line, vocabulary)
        if not codes and (match := _NAME_FIRST.fullmatch(line)):
            codes, system, rest = _parts(match[2], vocabulary)
            codes, name = [] if rest else codes, match[1]
        if name and (not codes or _has_cells(name)):
            raise _not_a_list(source, number, name)
        if codes:
            own = name if len(codes) == 1 else ""
            coded = [Code(text, said or system or heading, own) for text, said in codes]
            yield _Line(number, coded, name)
        elif system:
            heading = system


def _parts(
    line: str, vocabulary: Vocabulary
) -> tuple[list[tuple[str, System | None]], System | None, str]:
    """The codes that open a line, the last system named among them, and the words after."""
    codes: list[tuple[str, System | None]] = []
    system, end = None, 0
    found = [(match[0], match.end()) for match in tokens(line)]
    for are_codes, run in groupby(found, lambda token: _is_code(token[0], vocabulary)):
        words, ends = zip(*run, strict=True)
        if are_codes:
            for prefix, _, code in (word.rpartition(":") for word in words):
                said = prefix and (system_at_site(vocabulary, prefix) or only(prefix))
                codes.append((unguarded(code), said or system))
        elif named := system_at_site(vocabulary, " ".join(words[:9])):
            system = named
        else:
            if named := system_at_site(vocabulary, words[0]) if codes else None:
                system, end = named, ends[0]
            # A name can begin with a number: 24 HR metformin.
            if codes[1:] and _is_long(codes[0][0]) and not _is_long(codes[1][0]):
                codes = codes[:1]
            return codes, system, line[end:].strip()
        end = ends[-1]
    return codes, system, ""


def _is_code(token: str, vocabulary: Vocabulary) -> bool:
    """CPT4 is written as a code is, but names a system."""
    may_name = token[:3].isalpha() and ":" not in token[:-1]
    return is_entry(token) and not (may_name and system_at_site(vocabulary, token))


def _is_long(text: str) -> bool:
    """Too long for an ICD code without its dot."""
    return text.isdigit() and len(text) > 5


def _has_cells(name: str) -> bool:
    return bool(re.search(r"[\t;|]|,\S", re.sub('"[^"]*"', "", name.strip(",;|\t"))))


def _not_a_list(source: str, number: int, words: str) -> NoSetsError:
    shown = words.strip(",;|\t -")[:60]
    error, remedy = NoSetsError, _NEEDS_HEADER
    if _excludes(words):
        error = MayExcludeError
        remedy = 'It may leave something out: delete it, or give a table with a column "Exclude".'
    return error(f'{source}, line {number}: "{shown}" is neither a concept id nor a code. {remedy}')


def _as_id(text: str) -> int | None:
    digits = text.removesuffix("L")  # R marks a whole number so.
    if digits.startswith("0") and digits != "0":
        return None
    # With a dot it is a code, unless it is too long for one: 250.0, but 201826.0 and 201.826.
    return None if re.fullmatch(r"\d{1,3}\.\d\d?", digits) else whole_number(digits)


def _check_names(
    lines: list[_Line], found: Found, source: str, vocabulary: Vocabulary, *, is_settled: bool
) -> None:
    """Words beside ids are taken for their names only if they are, and not for a verdict, say."""

    def rows_of(line: _Line) -> Rows:
        rows = vocabulary.rows([each for code in line.codes for each in found[code][:100]])
        return rows[rows != ABSENT]

    def own_name(line: _Line) -> str:
        return " ".join(vocabulary.names(rows_of(line))).lower()

    named = [line for line in lines if line.name]
    for line in named:
        if (word := EXCLUDING.search(line.name)) and word[0].lower() not in own_name(line):
            raise _not_a_list(source, line.number, line.name)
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
    concepts = [{str(row): Match([row]) for row in rows_of(line)[:20].tolist()} for line in judged]
    evidence = Evidence(concepts, 0, 0).with_names(vocabulary, [line.name for line in judged])
    is_unlike = not evidence.is_named and (evidence.disagreeing or not any(concepts))
    if named and is_unlike and not is_settled:
        raise _not_a_list(source, named[0].number, named[0].name)


def _concept_column(
    lines: list[_Line], found: dict[Code, list[int]], source: str, vocabulary: Vocabulary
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
        raise InputError(f"{source} has columns, but no header to tell them apart. {_NEEDS_HEADER}")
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
