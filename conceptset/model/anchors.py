"""Known phenotypes: the library set that a request's seeds and name are asking for, if any."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conceptset.arrays import Floats, Ints, Links, Rows, among, distinct
from conceptset.model.brief import Brief
from conceptset.model.evidence import Evidence
from conceptset.model.examples import KnownSet
from conceptset.model.title import parse_title

#: The share of one title's words, by rarity, that another must have to say as much.
SAME_WORDS = 0.8
#: A set is also meant by a seed alone if the seed's subtree makes up this much of it: the first
#: where the set's name has the seed's, the second whatever it is called.
MOSTLY, ALL_BUT = 0.6, 0.9


@dataclass(frozen=True)
class Anchor:
    """A library set that has the seeds, one of them as a top concept."""

    name: str
    members: Rows
    #: Whether it is the phenotype that the request means, and not one that merely has the seeds.
    is_meant: bool
    #: Whether the request rules out something that the set's name does not.
    is_amended: bool


class Anchors:
    def __init__(self, evidence: Evidence, folder: Path) -> None:
        self._words = evidence.names.words
        self._names: list[str] = json.loads((folder / "names.json").read_bytes())
        self._members = Links.open(folder, "members")
        self._sets_of_top = Links.open(folder, "sets_of_top")
        self._name_words: dict[str, tuple[Ints, Ints]] = {}

    def find(self, brief: Brief, seeds: Rows, name: str) -> list[Anchor]:
        """Every set that the seeds anchor, the best match for the request first."""
        asked = _union(brief.phrase_words[brief.part_columns])
        barred = _union(brief.phrase_words[brief.ruled_out_columns])
        seed_words = np.concatenate(brief.phrase_words[brief.seed_columns])
        ranked = []
        for position in self._sets_of_top.union(seeds).tolist():
            own_name, members = self._names[position], self._members.of(position)
            if not among(members, seeds).all():
                continue
            offered, own_barred = self._words_of_name(own_name)
            no_more = self._share(
                np.append(offered, own_barred), np.concatenate([asked, barred, seed_words])
            )
            no_less = self._share(asked, np.append(offered, seed_words))
            overlap = among(members, brief.subtree).sum() / max(len(members), len(brief.subtree))
            is_same_name = own_name.casefold() == name.casefold()
            is_meant = is_same_name or (len(offered) and min(no_more, no_less) >= SAME_WORDS)
            if not name:
                is_meant = is_meant or overlap >= (
                    MOSTLY if among(offered, asked).all() else ALL_BUT
                )
            anchor = Anchor(own_name, members, bool(is_meant), self._share(barred, own_barred) < 1)
            ranked.append(((is_meant, is_same_name, no_more + no_less, overlap), anchor))
        return [anchor for _, anchor in sorted(ranked, key=lambda each: each[0], reverse=True)]

    def _words_of_name(self, name: str) -> tuple[Ints, Ints]:
        """What a library set's name asks for, and what it rules out."""
        if name not in self._name_words:
            title = parse_title(name)
            words = self._words.words_of_texts([*title.parts, *title.ruled_out])
            parts = len(title.parts)
            self._name_words[name] = _union(words[:parts]), _union(words[parts:])
        return self._name_words[name]

    def _share(self, words: Ints, others: Ints) -> float:
        rarity: Floats = self._words.rarity[words]
        return float(rarity[np.isin(words, others)].sum() / rarity.sum()) if len(words) else 1.0


def _union(phrases: Sequence[Ints]) -> Ints:
    return distinct(np.concatenate([np.empty(0, int), *phrases]))


def save_anchors(sets: Sequence[KnownSet], concepts: int, folder: Path) -> None:
    Links.from_lists([known.members for known in sets]).save(folder, "members")
    Links.from_lists([known.tops for known in sets]).reversed(concepts).save(folder, "sets_of_top")
    (folder / "names.json").write_text(json.dumps([known.name for known in sets]), "utf-8")
