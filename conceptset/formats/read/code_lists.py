"""Codes such as E11.9, as users write them, and the concepts that they stand for."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from conceptset.arrays import Rows
from conceptset.errors import InputError, NotFoundError
from conceptset.formats.choices import Choices, option
from conceptset.formats.files import check_limit
from conceptset.formats.imported import NoSetsError, some
from conceptset.formats.read.evidence import (
    Code,
    Matches,
    agreeing,
    by_system,
    ids_of,
    is_telling,
    matches_of,
    sample,
)
from conceptset.formats.read.lost_zeros import restore_zeros
from conceptset.formats.tables import whole_number
from conceptset.vocabulary.codes import EXACT, narrower_codes, split_code, system_at_site
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.patterns import is_pattern
from conceptset.vocabulary.systems import IDS, UNSTATED, System, only, system_within

#: The concept ids of each code or pattern: none if it is unknown.
Found = Mapping[Code, list[int]]

_DIAGNOSES, _PROCEDURES = "ICD9CM", "ICD9Proc"
_LIKE_A_PROCEDURE = re.compile(r"\d+|\d\d\.\d*")
_PADDED = re.compile(r"\w{4}\.|\w{3}\.\.")
#: A list that names no vocabulary is refused if more of its names than this are unlike ours.
_MAX_UNLIKE = 0.2
_NAMES_CHECKED = 500


def look_up(
    vocabulary: Vocabulary, codes: Sequence[Code], source: str, *, is_settled: bool = False
) -> dict[Code, list[int]]:
    """Unless the user has settled the vocabulary, a reading that the names deny is refused."""
    grouped = by_system(codes)
    check_limit(len(grouped), 1_000, "different vocabularies", source)
    found: dict[Code, list[int]] = {}
    for system, listed in grouped.items():
        if system == IDS:
            numbers = (whole_number(code.text) for code in listed)
            found.update(zip(listed, ([] if n is None else [n] for n in numbers), strict=True))
            continue
        matches = matches_of(vocabulary, [code.text for code in listed], system)
        restore_zeros(vocabulary, listed, matches)
        _choose(vocabulary, listed, matches, source, is_settled)
        if not is_settled:
            _check_names(vocabulary, listed, matches, source)
        rows = [[row for match in each.values() for row in match.rows] for each in matches]
        found.update(zip(listed, ids_of(vocabulary, rows), strict=True))
    return found


def code_branches(vocabulary: Vocabulary, codes: Iterable[Code], found: Found) -> dict[Code, Code]:
    """For each ICD code, the pattern of those under it, which CONCEPT_ANCESTOR does not hold."""
    single = [code for code in codes if code.system != IDS and len(found[code]) == 1]
    rows = vocabulary.rows([found[code][0] for code in single])
    spelt = zip(single, vocabulary.codes(rows), vocabulary.vocabularies.of(rows), strict=True)
    return {
        code: Code(f"{text}*", only(name)) for code, text, name in spelt if name.startswith("ICD")
    }


def chosen_system(vocabulary: Vocabulary, choices: Choices) -> System | None:
    if choices.code_system is None:
        return None
    if system := system_at_site(vocabulary, choices.code_system):
        return system
    known = some([IDS.label, *sorted(vocabulary.vocabularies.names)], 100)
    raise InputError(f'There is no code system "{choices.code_system[:60]}". Choose among {known}.')


def coded_seed(vocabulary: Vocabulary, text: str) -> Rows | None:
    """The concepts of ICD10CM:E11.9, or of a pattern such as E11.*. None if it is neither."""
    code, system = split_code(vocabulary, text)
    if not system and not is_pattern(code):
        return None
    asked = Code(code, only(system) if system else UNSTATED)
    [ids] = look_up(vocabulary, [asked], "The seed").values()
    if system and not ids:
        raise NotFoundError(f"{system} has no code {code!r} here. Check it, or give a name.")
    return vocabulary.rows(ids) if ids else None


def _choose(
    vocabulary: Vocabulary, codes: list[Code], found: list[Matches], source: str, is_settled: bool
) -> None:
    """Leave each code in one vocabulary: by its kind, its name, and the list's other codes."""
    system = codes[0].system
    doubts = [n for n, each in enumerate(found) if len(each) > 1 or _PROCEDURES in each]
    verdicts = agreeing(vocabulary, [codes[n].name for n in doubts], [found[n] for n in doubts])
    named = dict(zip(doubts, verdicts, strict=True))
    is_open = _DIAGNOSES in system.vocabularies and not system.kind and not is_settled
    if is_open and not any(True in each.values() for each in verdicts):
        _refuse_if_procedures_fit(vocabulary, codes, found, source)
    _part_icd9(vocabulary, codes, found, named)
    for position, verdict in named.items():
        if fitting := {name: match for name, match in found[position].items() if verdict.get(name)}:
            found[position] = fitting
    held = Counter(name for each in found for name in each)
    evident = {name for each in found if len(each) == 1 for name in each}
    known = sum(map(bool, found))
    whole = {name for name, count in held.items() if count == known}
    for position in doubts:
        code, matches = codes[position], found[position]
        if len(matches) < 2:
            continue
        closest = max(match.closeness for match in matches.values())
        ways = [evident & matches.keys(), whole & matches.keys()]
        if system.vocabularies and not system.is_mixed:
            ways = [{max((n for n in system.vocabularies if n in matches), key=held.__getitem__)}]
        elif not code.text.isdigit():  # 4019 is RxNorm's to the letter, and yet seldom means that.
            ways.append({name for name, match in matches.items() if match.closeness == closest})
        [name] = next((way for way in ways if len(way) == 1), None) or _refuse(
            code, matches, source
        )
        found[position] = {name: matches[name]}


def _refuse(code: Code, matches: Matches, source: str, likeliest: str = "") -> set[str]:
    likeliest = likeliest or min(matches, key=lambda name: (not name.endswith("CM"), name))
    raise InputError(
        f'{source}: "{code.text}" is a code in {some(sorted(matches))}. Write it as '
        f"{likeliest}:{code.text}, or read a file of them with {option('code_system', likeliest)}."
    )


def _part_icd9(
    vocabulary: Vocabulary,
    codes: list[Code],
    found: list[Matches],
    named: Mapping[int, Mapping[str, bool | None]],
) -> None:
    """ICD-9-CM has a volume of diagnoses and one of procedures, whose codes differ by a dot."""
    system = codes[0].system
    if system.kind == "procedure":
        for code, matches in zip(codes, found, strict=True):
            if _PROCEDURES in matches or _LIKE_A_PROCEDURE.fullmatch(code.text):
                matches.pop(_DIAGNOSES, None)
    elif system.kind or _DIAGNOSES in system.vocabularies:
        doubts = [position for position in named if _PROCEDURES in found[position]]
        # A spreadsheet turns the diagnosis 038.9 into 38.9, which is a procedure.
        padded = matches_of(vocabulary, [f"0{codes[n].text}" for n in doubts], only(_DIAGNOSES))
        for position, rival in zip(doubts, padded, strict=True):
            verdict = named[position].get(_PROCEDURES)
            is_spelled = found[position][_PROCEDURES].closeness == EXACT and not rival
            is_alone = is_spelled and _DIAGNOSES not in found[position]
            if system.kind or not (verdict or (verdict is None and is_alone)):
                del found[position][_PROCEDURES]


def _refuse_if_procedures_fit(
    vocabulary: Vocabulary, codes: list[Code], found: list[Matches], source: str
) -> None:
    """Claims hold whole codes. As diagnoses, 3610 and 3611 would be only headings."""
    known = [each for each in found if each]
    both = [n for n, each in enumerate(found) if {_DIAGNOSES, _PROCEDURES} <= each.keys()]
    if both and all(_PROCEDURES in each for each in known):
        rows = np.array([found[position][_DIAGNOSES].rows[0] for position in both])
        if 2 * len(set(narrower_codes(vocabulary, rows)[0].tolist())) > len(rows):
            _refuse(codes[both[0]], found[both[0]], source, _PROCEDURES)


def _check_names(
    vocabulary: Vocabulary, codes: list[Code], found: list[Matches], source: str
) -> None:
    system = codes[0].system
    known = [position for position, matches in enumerate(found) if matches]
    loose = [n for n in known if all(match.closeness == 1 for match in found[n].values())]
    # Digits that needed a dot may as well be another vocabulary's code, or a procedure.
    guessed = {n for n in loose if codes[n].text.isdigit()}
    judged = set(sample(known, _NAMES_CHECKED))
    if system.vocabularies:
        may_be_other = system.is_mixed or (not system.kind and _PROCEDURES in system.vocabularies)
        longest = 5 if system.is_mixed else 4
        judged = guessed = {n for n in guessed if may_be_other and len(codes[n].text) <= longest}
    asked = [n for n in sorted(judged | guessed) if not _is_snomed(codes[n], found[n])]
    verdicts = agreeing(vocabulary, [codes[n].name for n in asked], [found[n] for n in asked])
    unlike = [n for n, verdict in zip(asked, verdicts, strict=True) if False in verdict.values()]
    if guessed.intersection(unlike) or len(unlike) > _MAX_UNLIKE * len(asked):
        position = min(guessed.intersection(unlike) or unlike)
        cause = f'the file calls it "{codes[position].name[:60]}"'
    elif (
        not system.vocabularies
        and not any(verdicts)
        and 0 < len(loose) == len(known) < len(codes) / 2
    ):
        position, cause = known[0], "most of the list's codes are unknown"
    elif not system.vocabularies and loose and _are_read_codes(codes):
        position, cause = loose[0], "the list is padded with dots, as Read codes are"
    elif not any(True in each.values() for each in verdicts) and (
        doubted := _against_its_title(vocabulary, codes, found, source, guessed)
    ):
        position, cause = doubted[0], "the name of its file or sheet says otherwise"
    else:
        return
    [(holder, match)] = found[position].items()
    rows = np.array(match.rows[:1])
    raise NoSetsError(
        f'{source}: "{codes[position].text}" would be {holder} {vocabulary.codes(rows)[0]} '
        f'"{vocabulary.names(rows)[0][:60]}", but {cause}. The site may lack its vocabulary. Name '
        f'each code\'s in a column "vocabulary" (ICD9Proc, CPT4), or, if {holder} is right, give '
        f"{option('code_system', holder)}."
    )


def _against_its_title(
    vocabulary: Vocabulary, codes: list[Code], found: list[Matches], source: str, guessed: set[int]
) -> list[int]:
    """The codes that would be diagnoses in "procedures.csv", or ICD-10's in "opcs4.csv"."""
    system, said = codes[0].system, system_within(re.sub(r"\.\w+$", "", source))
    is_lacking = set(said.vocabularies).isdisjoint(vocabulary.vocabularies.names)
    if said.vocabularies and is_lacking and not system.vocabularies:
        return [n for n, each in enumerate(found) if each and not _is_snomed(codes[n], each)]
    is_procedures = said.kind == "procedure" and not system.kind
    return [n for n in sorted(guessed) if is_procedures and _DIAGNOSES in found[n]]


def _are_read_codes(codes: list[Code]) -> bool:
    """One final dot may only end a sentence."""
    return sum(bool(_PADDED.fullmatch(code.text)) for code in codes) > 1


def _is_snomed(code: Code, matches: Matches) -> bool:
    return code.text.isdigit() and is_telling(code, matches)
