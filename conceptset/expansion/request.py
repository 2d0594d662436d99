"""Reads a query against the vocabulary: which concepts it starts from, and which it settles."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import ABSENT, Rows, among, distinct
from conceptset.errors import InputError
from conceptset.expansion.schema import Query
from conceptset.expansion.seeds import SeedReader
from conceptset.formats.atlas import items_from_json
from conceptset.formats.imported import some
from conceptset.model.decision import Answers
from conceptset.model.examples import top_members
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import expand, resolve


@dataclass(frozen=True)
class Request:
    name: str
    description: str
    #: The seeds as given, and those together with the top concepts of the draft.
    given: Rows
    seeds: Rows
    answers: Answers
    domains: list[str] | None
    notes: list[str]


def read_request(snapshot: Snapshot, query: Query) -> Request:
    vocabulary, reader = snapshot.vocabulary, SeedReader(snapshot)
    name = (query.name or "").strip()
    drafted, barred, items = _draft(vocabulary, reader, query)
    accepted, rejected = reader.by_ids(query.accepted), reader.by_ids(query.rejected)
    if both := vocabulary.ids[np.intersect1d(accepted, rejected)].tolist():
        raise InputError(f"Both accepted and rejected: {some(both)}. Give each one answer.")

    given = reader.find(query.seeds)
    if not len(given) and not len(drafted):
        if not len(accepted) and not name:
            raise InputError(
                "The query has no seed. Give a concept id, a code such as ICD10CM:E11.9, "
                "some words, or a draft expression that includes a concept."
            )
        given = accepted if len(accepted) else reader.by_words([name], query.description or "")
    given, tops = reader.standard(given), top_members(vocabulary, drafted)
    seeds = distinct(np.concatenate([given, reader.standard(tops, optional=True)]))
    if not len(seeds):
        seeds = tops

    # An answer is about one concept, so it is the later and closer word.
    included = distinct(np.concatenate([np.setdiff1d(seeds, barred), drafted, accepted]))
    included = included[~among(rejected, included)]
    excluded = np.setdiff1d(np.union1d(barred, rejected), accepted)
    looked_at = distinct(np.concatenate([items, accepted, rejected]))
    is_usable = reader.is_usable(looked_at)
    if idle := vocabulary.ids[looked_at[~is_usable & among(excluded, looked_at)]].tolist():
        reader.notes.append(
            f"Excluding {some(idle)} leaves out those non-standard concepts alone, "
            "and not the standard concepts that they map to."
        )
    looked_at = looked_at[is_usable]
    seen_in, seen_out = (looked_at[among(rows, looked_at)] for rows in (included, excluded))
    # What a seed's words say beyond its concept is the name, or else adds to the description.
    name = name or (reader.titles[0] if len(reader.titles) == len(query.seeds) == 1 else "")
    said = [query.description, *(title for title in reader.titles if title != name)]
    return Request(
        name=name,
        description=". ".join(filter(None, said)),
        given=given,
        seeds=seeds,
        answers=Answers(included, excluded, accepted=seen_in, rejected=seen_out),
        domains=vocabulary.domains_named(query.domains) if query.domains else None,
        notes=reader.notes,
    )


def _draft(vocabulary: Vocabulary, reader: SeedReader, query: Query) -> tuple[Rows, Rows, Rows]:
    """What the draft holds, what it excludes, and its items."""
    items = items_from_json(query.expression) if query.expression is not None else ()
    ids = np.array([item.concept_id for item in items], np.int64)
    rows = vocabulary.rows(ids)
    if unknown := ids[rows == ABSENT].tolist():
        if len(unknown) == len(ids) and not query.seeds:
            reader.by_ids(unknown)  # With nothing else to start from, that is an error.
        reader.notes.append(f"Not in this vocabulary, and left out: {some(unknown)}.")
    barred = expand(vocabulary, [item for item in items if item.excluded])
    return resolve(vocabulary, items), barred, rows[rows != ABSENT]
