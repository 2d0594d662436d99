"""What a set's name and description ask for, and what they rule out."""

import re
from dataclasses import dataclass

MAX_PHRASES = 8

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
_OPPOSITE = re.compile(r"\bnon[- ](\w+)", re.IGNORECASE)
_JOINER = re.compile(
    r"[,;:/()+&]|\.\s|\s-\s?|\b(?:and|or|nor|includ\w*|incl|such as|plus)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Title:
    """ "Malaise or fatigue, not chronic": parts malaise and fatigue; chronic is ruled out."""

    whole: str
    parts: tuple[str, ...]
    ruled_out: tuple[str, ...]


def parse_title(name: str, description: str = "") -> Title:
    name, description = (" ".join(text.replace("_", " ").split()) for text in (name, description))
    name = _TAG.sub(" ", name).strip() or name
    texts = [_INCLUSIVE.sub(",", text) for text in (name, description)]
    scopes = [match["scope"] for text in texts for match in _RULED_OUT.finditer(text)]
    wanted, also_wanted = (_RULED_OUT.sub(" ", text) for text in texts)
    scopes += _OPPOSITE.findall(wanted)
    whole = " ".join(re.sub(r"\(\s*\)", " ", wanted).split()).strip(" ,;") or name
    return Title(whole, _phrases([wanted, also_wanted]) or (whole,), _phrases(scopes))


def _phrases(texts: list[str]) -> tuple[str, ...]:
    pieces = (piece.strip(" .-") for text in texts for piece in _JOINER.split(text))
    return tuple(dict.fromkeys(piece for piece in pieces if len(piece) > 1))[:MAX_PHRASES]
