"""How a set came to be, as a reader of its workbook or of a study's appendix is told."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

#: "given" is a set that came whole, and "grown" one that was proposed from such a set.
Origin = Literal["proposed", "grown", "given"]


@dataclass(frozen=True)
class Signature:
    """Who saved or approved something."""

    author: str
    at: datetime
    comment: str = ""

    def __str__(self) -> str:
        return f"{self.author}, {self.at.date()}" + f": {self.comment}" * bool(self.comment)


@dataclass(frozen=True)
class Ruling:
    """An answer on a concept or a branch, or with no `accepted` only a note."""

    concept_id: int
    accepted: bool | None
    branch: bool
    note: str
    author: str
    by_model: bool = False


@dataclass(frozen=True)
class Provenance:
    origin: Origin | None = None
    #: What the proposal was asked for, as pairs of a title and its words.
    asked: tuple[tuple[str, str], ...] = ()
    #: The language model that took part.
    model: str | None = None
    #: The model's first, and then people's, oldest first.
    rulings: tuple[Ruling, ...] = ()
    version: int | None = None
    saved: Signature | None = None
    approved: Signature | None = None


def provenance_of(
    work: Mapping[str, Any] | None,
    version: int | None = None,
    saved: Signature | None = None,
    approved: Signature | None = None,
) -> Provenance:
    """`work` is a `Work` as it is stored, which leaves out what it has none of."""
    work = work or {}
    advice = work.get("advice") or {}
    reading = advice.get("reading") or {}
    model = advice["model"] if advice.get("verdicts") or any(reading.values()) else None
    rulings = [
        Ruling(it["concept_id"], it["accepted"], it["branch"], it["reason"], model or "", True)
        for it in ({"branch": False, "reason": ""} | it for it in advice.get("verdicts", ()))
    ]
    blank = {"accepted": None, "branch": False, "note": "", "author": ""}
    rulings += [
        Ruling(it["concept_id"], it["accepted"], it["branch"], it["note"], it["author"])
        for it in (blank | it for it in (*work.get("answers", ()), *work.get("remarks", ())))
    ]
    phrases = {
        "Seeds": work.get("seeds"),
        "Wanted": work.get("wanted"),
        "Ruled out": work.get("ruled_out"),
        "Cut": [work["cut"]] if work.get("cut", "balanced") != "balanced" else None,
        "The language model read the name as": [reading["name"]] if reading.get("name") else None,
        "The language model wanted": reading.get("wanted"),
        "The language model ruled out": reading.get("ruled_out"),
    }
    asked = tuple((title, "; ".join(map(str, each))) for title, each in phrases.items() if each)
    return Provenance(_origin(work), asked, model, tuple(rulings), version, saved, approved)


def _origin(work: Mapping[str, Any]) -> Origin | None:
    if work.get("imported"):
        return "given"
    if work.get("expression"):
        return "grown"
    return "proposed" if work.get("name") or work.get("seeds") or work.get("wanted") else None
