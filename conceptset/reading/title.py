"""The grammar of a name: what it joins, and what it rules out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from conceptset.reading.scales import for_each_level, several_levels
from conceptset.reading.tagger import Statement

MAX_PIECES = 12

#: What makes a name a list. A comma does not: "Cancer, prostate" is one thing.
_LIST = re.compile(r"\b(and|or|plus|incl\w*)\b|[/+&]", re.IGNORECASE)
#: These are no terms, but they narrow what a description speaks of.
UNSPECIFIED = re.compile(r"\b(?:unspecified|unqualified|not otherwise specified|nos)\b")
_TAG = re.compile(r"\[[^\]]*\]")
#: These sound like exclusions, and are none.
_INCLUSIVE = re.compile(
    r"\b(?:(?:but )?not (?:limited|restricted) to|not (?:only|just)|(?:whether )?or not|"
    r"with (?:or|and) without|not (?:otherwise specified|elsewhere classified))\b",
    re.IGNORECASE,
)
_RULED_OUT = re.compile(
    r"\b(?:exclud\w*|exclusions?(?=:| of)(?: of)?|excl|except(?: for)?|without|w/o|other than|"
    r"(?:but )?not(?: includ\w*)?|no)\b(?P<scope>.*?)(?=[);]|\.\s|\.$|\binclu[ds]|$)",
    re.IGNORECASE,
)
_EXCEPTION = re.compile(r"\b(?:except(?: for)?|other than|apart from|but keep)\b", re.IGNORECASE)
_ADJECTIVE = re.compile(r"(ic|al|ive|ous|ar|ary|ed|oid|ant|ent|ute|able|ere|ild|\d|\b\w)$", re.I)
_OPPOSITE = re.compile(r"\bnon[- ](\w{3,})", re.IGNORECASE)
_JOINER = re.compile(
    r"[,;:()+&]|(?<!\d )(?<!mg)/|\.\s|\s-\s?|\b(?:and|or|nor|includ\w*|incl|such as|plus)\b",
    re.IGNORECASE,
)
#: What people write around a phenotype's name, and that says nothing of its concepts.
_FRAME = re.compile(
    r"^(?:(?:any|all|incident|prevalent|new[- ]onset|use of|exposure to|"
    r"(?:hospitali[sz]ations?|(?:hospital )?admissions?|(?:ed |emergency )?visits?|"
    r"hospitali[sz]ed|patients?|persons?|people) (?:for|with|due to)|"
    r"(?:codes?|concepts?|diagnos[ie]s) (?:for|of)) )+|"
    r"(?:[ ,-]+\(?(?:diagnos[ie]s|dx|codes?|concepts?(?: sets?)?|code ?lists?|value ?sets?|cohort|"
    r"phenotype|ingredients?|broad|narrow|draft|v\d+|hospitali[sz]ations?|admissions?)\)?)+$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Title:
    """ "Malaise or fatigue, not chronic": the pieces are malaise and fatigue; chronic is out."""

    #: As it was typed, less any tag in square brackets; and less what it rules out, too.
    full: str
    wanted: str
    pieces: tuple[str, ...]
    #: What it rules out, and the exceptions to that.
    statements: tuple[Statement, ...] = ()


def parse_title(name: str) -> Title:
    name = " ".join(name.replace("_", " ").split())
    name = _TAG.sub(" ", name).strip() or name
    text = _INCLUSIVE.sub(",", name)
    scopes = [match["scope"] for match in _RULED_OUT.finditer(text)]
    wanted = _RULED_OUT.sub(" ", text)
    scopes += _OPPOSITE.findall(wanted)
    wanted = " ".join(re.sub(r"\(\s*\)", " ", wanted).split()).strip(" ,;") or name
    statements = []
    for group, scope in enumerate(scopes):
        barred, *spared = _EXCEPTION.split(scope)
        statements += [Statement(text, "ruled out", group=2 * group) for text in pieces(barred)]
        statements += [
            Statement(text, "exception", group=2 * group + 1) for text in pieces(",".join(spared))
        ]
    return Title(name, wanted, pieces(wanted) or (wanted,), tuple(statements))


def pieces(text: str) -> tuple[str, ...]:
    found = (piece.strip(" .-") for each in for_each_level(text) for piece in _JOINER.split(each))
    return tuple(dict.fromkeys(filter(None, found)))[:MAX_PIECES]


def is_list(text: str) -> bool:
    return bool(_LIST.search(text) or several_levels(text))


def is_adjective(text: str) -> bool:
    """By the ending of its last word. A letter or a number counts as one."""
    return _ADJECTIVE.search(text) is not None


def is_catch_all(name: str) -> bool:
    """ "Other diabetes" has the terms of diabetes, but is only what remains of it."""
    return name.lower().startswith("other") or "unspecified" in name.lower()


def unframed(text: str) -> str:
    """ "Hospitalisation for heart failure" asks for the concepts of heart failure."""
    return _FRAME.sub("", text) or text


def shortenings(text: str) -> list[str]:
    """A name less its brackets, and less the purpose or the cause that follows it."""
    bare = re.sub(r"\([^)]*\)", " ", text)
    head = re.split(r"\b(?:for|in|due to|related to|associated with)\b", bare, flags=re.I)[0]
    return [each for each in dict.fromkeys([bare, head]) if each != text]


def completions(listed: tuple[str, ...], position: int) -> Iterator[tuple[str, bool]]:
    """A piece with words that it may share with the others, and whether they come before it.

    "Hepatitis B or C" shares its first words, and "acute or chronic kidney disease" its last.
    """
    own = listed[position]
    for other in dict.fromkeys([*listed[:position][:1], *listed[:position][-1:]]):
        words = other.split()
        yield from ((" ".join([*words[:n], own]), True) for n in range(len(words) - 1, 0, -1))
    for other in dict.fromkeys([*listed[position + 1 :][:1], *listed[position + 1 :][-1:]]):
        words = other.split()
        tails = (words[n:] for n in range(1, len(words)) if not (own[-1] + words[n][0]).isdigit())
        yield from ((" ".join([own, *tail]), False) for tail in tails)
