"""What a set's name and description ask for, and what they rule out."""

import re
from dataclasses import dataclass

MAX_PHRASES = 8

_TAG = re.compile(r"\[[^\]]*\]")
_RULED_OUT = re.compile(
    r"\b(?:exclud\w*|excl|except(?: for)?|without|w/o|other than|(?:but )?not(?: includ\w*)?|no)\b"
    r"(?P<scope>.*?)(?=[);]|\.\s|\.$|\binclud|$)",
    re.IGNORECASE,
)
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
    scopes = [match["scope"] for text in (name, description) for match in _RULED_OUT.finditer(text)]
    wanted, also_wanted = (_RULED_OUT.sub(" ", text) for text in (name, description))
    whole = " ".join(re.sub(r"\(\s*\)", " ", wanted).split()).strip(" ,;") or name
    return Title(whole, _phrases([wanted, also_wanted]) or (whole,), _phrases(scopes))


def _phrases(texts: list[str]) -> tuple[str, ...]:
    pieces = (piece.strip(" .-") for text in texts for piece in _JOINER.split(text))
    return tuple(dict.fromkeys(piece for piece in pieces if len(piece) > 1))[:MAX_PHRASES]
