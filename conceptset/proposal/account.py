"""An account of the reading: how each phrase was taken, and what it did to the set."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from conceptset.arrays import ABSENT, Rows, among, joined
from conceptset.proposal.cut import Cut
from conceptset.proposal.decision import Decision
from conceptset.proposal.query import ReadPart
from conceptset.reading.limits import barring
from conceptset.reading.lineages import WithAncestors
from conceptset.reading.reading import Limit, Reading, Sense
from conceptset.reading.sources import Sources
from conceptset.store.snapshot import Snapshot

NAMED_SEEDS = 2
ALTERNATIVES = 3


def account(snapshot: Snapshot, decision: Decision, cut: Cut, members: Rows) -> list[ReadPart]:
    """The name first, then what is wanted, what is barred, and what was only mentioned."""
    reading, sources = decision.pool.reading, snapshot.indexes
    parts: dict[tuple[str, str], ReadPart] = {}

    def add(text: str, role: str, moved: Rows, **fields: Any) -> None:
        counts = {"concepts": len(moved), "records": snapshot.total_records(moved)}
        parts.setdefault(
            (text, role), ReadPart.model_validate({"text": text, "role": role} | counts | fields)
        )

    drafted = decision.answers.included
    brought = (
        members[~among(joined([reading.subtree, drafted]), members)]
        if reading.has_seeds
        else members
    )
    for sense in reading.meant if reading.is_named else ():
        if sense.phrase and (sense.is_exact or not reading.has_seeds):
            others = [] if reading.has_seeds else list(_alternatives(reading, sense))[:ALTERNATIVES]
            moved = brought[among(sense.members, brought)]
            is_whole_guess = sense is reading.meant[0] and not sense.is_exact
            add(
                reading.name.text if is_whole_guess else sense.phrase.text,
                "wanted",
                moved,
                in_name=True,
                alternatives=others,
                **_meaning(sense),
            )
    for wanted in reading.wanted:
        asked = joined(sense.members for sense in wanted.senses)
        add(
            wanted.phrase.text,
            "wanted",
            brought[among(asked, brought)],
            matched=bool(wanted.senses) or wanted.is_covered,
            overruled=int(among(asked, decision.answers.excluded).sum()),
            **(_meaning(wanted.senses[0]) if wanted.senses else {}),
        )

    removed, lineages = decision.barred[cut], WithAncestors(sources, members)
    removed = removed[~among(members, removed)]
    causes, kept_in = (barring(sources, reading, rows) for rows in (removed, drafted))
    for number, limit in enumerate(reading.limits):
        moved, overruled = removed[causes == number], int((kept_in == number).sum())
        is_matched = bool(len(moved) or overruled) or _speaks_of_any(sources, decision, limit)
        add(limit.text, limit.role, moved, matched=is_matched, overruled=overruled)
        for spared in (each for each in limit.exceptions if each.text):
            is_given_back = lineages.within(spared) & lineages.within(limit.extents[0])
            if is_given_back.any():
                add(spared.text, "exception", members[is_given_back])
    for said in reading.said:
        if said.role in ("exception", "mentioned"):
            add(said.phrase.text, said.role, np.empty(0, int), matched=said.role == "mentioned")
    return list(parts.values())


def _speaks_of_any(sources: Sources, decision: Decision, limit: Limit) -> bool:
    """A limit may remove nothing because an earlier one did, or because every member meets it."""
    rows, alone = decision.pool.candidates.rows, replace(decision.pool.reading, limits=(limit,))
    if not limit.extents and not limit.exceptions:
        return True
    met = limit.exceptions if limit.role == "restriction" else ()
    return bool((barring(sources, alone, rows) != ABSENT).any()) or any(
        WithAncestors(sources, rows).within(each).any() for each in met
    )


def library_offer(sources: Sources, reading: Reading) -> str | None:
    """The library's set of the same name, if it has one that holds a seed."""
    sets = sources.library.sets
    for terms in reading.name.wordings:
        for position in sets.terms.called(terms).tolist():
            if among(sets.members.of(position), reading.seeds).any():
                return sets.name(position)
    return None


def name_after_seeds(reading: Reading) -> str:
    if reading.is_named:
        return reading.name.text
    names = [phrase.text for phrase in reading.seed_names[:NAMED_SEEDS]]
    others = len(reading.seeds) - len(names)
    return " or ".join([*names, f"{others:,} more"] if others else names)


def _meaning(sense: Sense) -> dict[str, object]:
    return {
        "meaning": sense.name,
        "source": sense.source,
        "model_labelled": sense.is_model_labelled,
        "guess": not sense.is_exact,
    }


def _alternatives(reading: Reading, taken: Sense) -> Iterator[str]:
    """Other names that the phrase may mean; for an exact name, only other things called so too."""
    seen = {sense.name.casefold() for sense in reading.meant}
    for sense in reading.rivals:
        is_namesake = sense.is_exact and sense.phrase is taken.phrase
        is_other = is_namesake and among(taken.members, sense.members[:100]).mean() < 0.5
        if (is_other or not taken.is_exact) and sense.name.casefold() not in seen:
            seen.add(sense.name.casefold())
            yield sense.name
