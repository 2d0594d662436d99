"""Known phenotypes: the library set that a request's seeds and name are asking for, if any."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conceptset.arrays import Floats, Ints, Links, Rows, distinct
from conceptset.model.brief import Brief
from conceptset.model.evidence import Evidence
from conceptset.model.examples import KnownSet
from conceptset.model.title import parse_title

#: The share of one title's words, by rarity, that another must have to say as much.
SAME_WORDS = 0.8


@dataclass(frozen=True)
class Anchor:
    name: str
    members: Rows
    #: Whether the request asks for more than the set's name does, or rules more out.
    is_amended: bool


class Anchors:
    def __init__(self, evidence: Evidence, folder: Path) -> None:
        self._words = evidence.names.words
        self._names: list[str] = json.loads((folder / "names.json").read_bytes())
        self._members = Links.open(folder, "members")
        self._tops = Links.open(folder, "tops")
        self._leaders = Links.open(folder, "leaders")

    def find(self, brief: Brief, seeds: Rows) -> Anchor | None:
        """A set anchored by the seeds, unless the request's name shows that it means another.

        With no name to go by, the seed must be the set's most used top concept.
        """
        if not len(seeds):  # A draft alone is the user's own version of the phenotype.
            return None
        tops = self._tops if brief.is_named else self._leaders
        holders = np.searchsorted(
            tops.starts, np.flatnonzero(np.isin(tops.targets, seeds)), "right"
        )
        asked = distinct(np.concatenate(brief.phrase_words[: brief.seed_columns.start]))
        seed_words = np.concatenate(brief.phrase_words[brief.seed_columns])
        best, best_match = None, -1.0
        for position in distinct(holders - 1).tolist():
            members = self._members.of(position)
            if not np.isin(seeds, members).all():
                continue
            title = parse_title(self._names[position])
            offered = distinct(
                np.concatenate(self._words.words_of_texts([*title.parts, *title.ruled_out]))
            )
            wanted = self._share(offered, np.append(asked, seed_words))
            enough = self._share(asked, np.append(offered, seed_words))
            match = wanted + enough + self._share(asked, offered)
            if (wanted >= SAME_WORDS or not brief.is_named) and match > best_match:
                best, best_match = Anchor(self._names[position], members, enough < 1), match
        return best

    def _share(self, words: Ints, among: Ints) -> float:
        rarity: Floats = self._words.rarity[words]
        return float(rarity[np.isin(words, among)].sum() / rarity.sum()) if len(words) else 1.0


def save_anchors(sets: Sequence[KnownSet], folder: Path) -> None:
    for name, lists in {
        "members": [known.members for known in sets],
        "tops": [known.tops for known in sets],
        "leaders": [known.tops[:1] for known in sets],
    }.items():
        Links.from_lists(lists).save(folder, name)
    (folder / "names.json").write_text(json.dumps([known.name for known in sets]), "utf-8")
