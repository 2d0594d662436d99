"""What some values may be: the vocabularies that hold them, and whether their names agree."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from conceptset.arrays import ABSENT
from conceptset.formats.read.agreement import agreement
from conceptset.formats.tables import whole_number
from conceptset.vocabulary.codes import EXACT, code_matches
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.patterns import is_pattern, match_codes
from conceptset.vocabulary.systems import IDS, UNSTATED, System

T = TypeVar("T")

#: So many values say what a column is.
SAMPLE = 60


class Code(NamedTuple):
    """A code, a pattern or a concept id, with what its file says of it."""

    text: str
    system: System = UNSTATED
    name: str = ""

    def __str__(self) -> str:
        is_labelled = self.system.label and self.system != IDS
        return f"{self.system.label}:{self.text}" if is_labelled else self.text


class CodeMatch(NamedTuple):
    rows: list[int]
    #: As in `code_matches`.
    closeness: int = EXACT


#: What one code would be in each vocabulary that holds it.
Matches = dict[str, CodeMatch]


def sample(values: Sequence[T], size: int = SAMPLE) -> Sequence[T]:
    """Evenly spread, since a list is often sorted by vocabulary."""
    return values[:: len(values) // size + 1]


def by_system(codes: Sequence[Code]) -> dict[System, list[Code]]:
    grouped = defaultdict(list)
    for code in dict.fromkeys(codes):
        grouped[code.system].append(code)
    return grouped


def matches_of(vocabulary: Vocabulary, texts: Sequence[str], system: System) -> list[Matches]:
    if system == IDS:
        numbers = (whole_number(text) for text in texts)
        rows = vocabulary.rows([ABSENT if number is None else number for number in numbers])
        return [{} if row == ABSENT else {IDS.label: CodeMatch([row])} for row in rows.tolist()]
    allowed = [name for name in system.vocabularies if name in vocabulary.vocabularies.names]
    found: list[Matches] = [{} for _ in texts]
    if system.vocabularies and not allowed:
        return found
    owners, rows, closeness = code_matches(vocabulary, [_respelled(t, system) for t in texts])
    holders = vocabulary.vocabularies.of(rows)
    for owner, row, close, name in zip(
        owners.tolist(), rows.tolist(), closeness.tolist(), holders, strict=True
    ):
        if not allowed or name in allowed:
            match = found[owner].setdefault(name, CodeMatch([], close))
            if match.closeness == close:
                match.rows.append(row)
    spans = [
        n for n, text in enumerate(texts) if (not found[n] or "-" in text) and is_pattern(text)
    ]
    for within in (allowed or [None]) if spans else ():  # type: ignore[list-item]
        spanned = match_codes(vocabulary, [texts[position] for position in spans], within)
        for position, rows in zip(spans, spanned, strict=True):
            for name in set(vocabulary.vocabularies.of(rows)):
                own = rows[vocabulary.vocabularies.among(rows, [name])]
                found[position][name] = CodeMatch(own.tolist())
    return found


def _respelled(text: str, system: System) -> str:
    """OMOP has a Read code with its term's number, and an NDC in eleven digits."""
    if system.vocabularies == ("Read",) and len(text) == 5:
        return f"{text}00"
    digits = {("SNOMED",): 6, (): 8}.get(system.vocabularies)
    if digits and len(text) > digits and text[0].isalpha() and text[1:].isdigit():
        return text[1:]  # The letter keeps a spreadsheet from rounding it.
    if system.vocabularies == ("NDC",) and re.fullmatch(r"\d{4,5}-\d{3,4}-\d\d?", text):
        return "".join(map(str.zfill, text.split("-"), (5, 4, 2)))
    return text


def agreeing(
    vocabulary: Vocabulary, names: Sequence[str], found: Sequence[Matches]
) -> list[dict[str, bool | None]]:
    """For each code, whether its name agrees in each vocabulary. A pattern has no one name."""
    asked = [
        (position, holder, match.rows[0])
        for position, matches in enumerate(found)
        for holder, match in matches.items()
        if names[position] and len(match.rows) == 1
    ]
    verdicts: list[dict[str, bool | None]] = [{} for _ in found]
    answers = agreement(vocabulary, [names[a[0]] for a in asked], [a[2] for a in asked])
    for (position, holder, _), answer in zip(asked, answers, strict=True):
        verdicts[position][holder] = answer
    return verdicts


class CodeEvidence(NamedTuple):
    """How well one reading fits some values."""

    found: Sequence[Matches]
    known: int
    #: Known, and not by chance: a small number is some id or code in any large vocabulary.
    telling: int
    agreeing: int = 0
    disagreeing: int = 0

    @property
    def is_named(self) -> bool:
        return self.agreeing > self.disagreeing

    @property
    def is_denied(self) -> bool:
        return self.disagreeing > self.agreeing

    @property
    def rows(self) -> set[int]:
        return {row for matches in self.found for match in matches.values() for row in match.rows}

    @property
    def holder(self) -> str:
        """The vocabulary that holds most."""
        return Counter(name for matches in self.found for name in matches).most_common(1)[0][0]

    def with_names(self, vocabulary: Vocabulary, names: Sequence[str]) -> "CodeEvidence":
        verdicts = [set(each.values()) for each in agreeing(vocabulary, names, self.found)]
        return self._replace(
            agreeing=sum(True in each for each in verdicts), disagreeing=verdicts.count({False})
        )

    def beats(self, other: "CodeEvidence") -> bool:
        """Whether it is good enough to overrule the reading that a title or a habit suggests."""
        if self.agreeing != other.agreeing:
            return self.is_named and self.agreeing > other.agreeing
        return self.telling > other.known


def weigh(vocabulary: Vocabulary, codes: Sequence[Code]) -> CodeEvidence:
    matched: dict[Code, Matches] = {}
    for system, listed in by_system(codes).items():
        texts = [code.text for code in listed]
        matched.update(zip(listed, matches_of(vocabulary, texts, system), strict=True))
    found = [matched[code] for code in codes]
    telling = sum(map(is_telling, codes, found))
    evidence = CodeEvidence(found, sum(map(bool, found)), telling)
    return evidence.with_names(vocabulary, [code.name for code in codes])


def is_telling(code: Code, matches: Matches) -> bool:
    """A SNOMED code ends in a partition and a check digit, which few numbers have by chance."""
    if code.system == IDS or not matches:
        return False
    if code.text.isdigit():
        return "SNOMED" in matches
    return bool(re.search(r"[A-Za-z]|^\d{3}\.\d", code.text))


def ids_of(vocabulary: Vocabulary, rows: Sequence[list[int]]) -> list[list[int]]:
    """One look-up for all lists, which is far quicker than one each."""
    ids = iter(vocabulary.ids[np.array([row for each in rows for row in each], int)].tolist())
    return [[next(ids) for _ in each] for each in rows]
