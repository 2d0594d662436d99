"""Several levels of a scale in few words: "stage 3 or worse", "grades I-II", "class 2 and 3"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from conceptset.reading.reading import Extent, Limit
from conceptset.reading.tagger import Statement, normalized, tag

_NUMERALS = ("0", "i", "ii", "iii", "iv", "v")
_LEVEL = r"(?:[0-5]|iv|v|i{1,3})[ab]?\b(?!\.\w)"
_TO, _AND = r"\s*(?:-|\u2013|to\b|through\b)\s*", r"\s*(?:,?\s*(?:and|or|nor)\b|[,/&])\s*"
_LEVELS = re.compile(
    rf"\b(?P<scale>stage|grade|class)(?:e?s)? (?P<at_least>(?:>=|\u2265) ?)?"
    rf"(?P<levels>{_LEVEL}(?:(?:{_TO}|{_AND})(?:(?P=scale) )?{_LEVEL})*)"
    r"(?:(?P<up> ?\+| (?:or|and) (?:worse|higher|above|greater|more|later|beyond|up)\b)"
    r"|(?P<down> (?:or|and) (?:lower|below|less|earlier)\b))?",
    re.IGNORECASE,
)

_SUBJECT = re.compile(r"^(patients|people|persons) (with|in|at) ")
_STEP = re.compile(rf"({_TO})?(?:(?:stage|grade|class) )?\b({_LEVEL})")


@dataclass(frozen=True)
class Levels:
    """`said` is how a text writes them. Each level is a digit, perhaps with a letter."""

    said: str
    scale: str
    levels: tuple[str, ...]

    def as_range(self, text: str) -> str:
        """The text as the catalogue would write it, if the levels run on."""
        first, last = self.levels[0], self.levels[-1]
        runs_on = int(last[0]) - int(first[0]) == len(self.levels) - 1
        return text.replace(self.said, f"{self.scale}s {first} to {last}") if runs_on else text

    def as_limit(self) -> Limit:
        """Bars the concepts whose names give only other levels."""
        own = {int(level[0]) for level in self.levels}
        others, these = (
            Extent(pattern=rf"(?i)\b{self.scale}(e?s)? ({_spelled(numbers)})[a-c]?\b")
            for numbers in (set(range(len(_NUMERALS))) - own, own)
        )
        return Limit(self.said, "restriction", (others,), (these,))


def _levels_in(text: str) -> Iterator[Levels]:
    for found in _LEVELS.finditer(text):
        levels: list[str] = []
        for is_range, level in _STEP.findall(found["levels"].lower()):
            digit = level.rstrip("ab")
            number = int(digit) if digit.isdigit() else _NUMERALS.index(digit)
            levels += map(str, range(int(levels[-1][0]) + 1, number) if is_range else ())
            levels.append(f"{number}{level.removeprefix(digit)}")
        if found["up"] or found["at_least"]:
            levels += map(str, range(int(levels[-1][0]) + 1, len(_NUMERALS)))
        elif found["down"]:
            levels += map(str, range(1, int(levels[0][0])))
        yield Levels(found[0], found["scale"].lower(), tuple(levels))


def several_levels(text: str) -> list[Levels]:
    return [each for each in _levels_in(text) if len(each.levels) > 1]


def for_each_level(text: str) -> list[str]:
    """The text once for each level of the first scale of which it gives several; else as it is."""
    if not (several := several_levels(text)):
        return [text]
    first = several[0]
    return [text.replace(first.said, f"{first.scale} {level}") for level in first.levels]


def tag_whole(description: str) -> list[Statement]:
    """The tagger would part "stage 1 or 2" into "stage 1" and "2", so it is shown one level."""
    text, said = normalized(description), {}
    for each in several_levels(text):
        stand_ins = (f"{each.scale} {level}" for level in (*each.levels, *"123456789"))
        rest = text.replace(each.said, "")
        if rest != text and (stand_in := next((it for it in stand_ins if it not in rest), None)):
            text, said[stand_in] = text.replace(each.said, stand_in), each.said
    one_level = re.compile(r"(stage|grade|class) \d[ab]?")
    tagged = [
        replace(it, text=one_level.sub(lambda found: said.get(found[0], found[0]), it.text))
        for it in tag(text)
    ]
    return [*tagged, *_bare_levels(normalized(description), tagged)]


def _bare_levels(text: str, tagged: Sequence[Statement]) -> Iterator[Statement]:
    """A sentence of levels alone restricts the set, unless a heading gave it another role."""
    for sentence in re.split(r"[.;\n]", text):
        levels = _SUBJECT.sub("", sentence.strip())
        has_role = any(it.role != "mentioned" and it.text in levels for it in tagged)
        if _LEVELS.fullmatch(levels) and not has_role:
            yield Statement(levels, "restriction", group=-1)


def level_by_level(statements: Sequence[Statement]) -> Iterator[Statement]:
    """A restriction stays whole, since any of its levels will do."""
    for each in statements:
        is_whole = each.role in ("restriction", "mentioned")
        texts = [each.text] if is_whole else for_each_level(each.text)
        yield from (replace(each, text=text) for text in texts)


def _spelled(numbers: set[int]) -> str:
    return "|".join(f"{number}|{_NUMERALS[number]}" for number in sorted(numbers)) or "$^"
