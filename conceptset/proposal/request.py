"""A query in the vocabulary's terms: which concepts it starts from, and which it settles."""

from dataclasses import dataclass, field

import numpy as np

from conceptset.arrays import ABSENT, NO_ROWS, Rows, among, joined
from conceptset.errors import InputError
from conceptset.formats.imported import some
from conceptset.formats.read.atlas import items_from_json
from conceptset.proposal.query import AdvisedReading, Query
from conceptset.proposal.seeds import SeedReader
from conceptset.reading.reader import Asked
from conceptset.reading.tagger import Role, Statement
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import expand, resolve
from conceptset.vocabulary.relations import needs_value


@dataclass(frozen=True)
class Answers:
    #: What must be in the set and what must not: the seeds, a draft and the answers.
    included: Rows = field(default_factory=NO_ROWS.copy)
    excluded: Rows = field(default_factory=NO_ROWS.copy)
    #: Those of them that a person has looked at, and that so tell on other concepts.
    accepted: Rows = field(default_factory=NO_ROWS.copy)
    rejected: Rows = field(default_factory=NO_ROWS.copy)
    #: If false, the set is just what is `included`.
    may_grow: bool = True


@dataclass(frozen=True)
class Request:
    #: What the user called the set.
    name: str
    asked: Asked
    answers: Answers
    notes: list[str]


def read_request(vocabulary: Vocabulary, reader: SeedReader, query: Query) -> Request:
    name = (query.name or "").strip()
    domains = vocabulary.domains_named(query.domains) if query.domains else None
    drafted, barred, items = _draft(vocabulary, reader, query)
    accepted, rejected = reader.by_ids(query.accepted), reader.by_ids(query.rejected)
    if both := vocabulary.ids[np.intersect1d(accepted, rejected)].tolist():
        raise InputError(f"Both accepted and rejected: {some(both)}. Give each one answer.")

    given, worded = reader.find(query.seeds)
    if not (len(given) or len(drafted) or worded or name):
        given = accepted
        if not len(given):
            raise InputError(
                "The query has no seed and no name. Give a name, a concept id, a code such as "
                "ICD10CM:E11.9, or a draft expression that includes a concept."
            )
    tops = vocabulary.tops(drafted)
    seeds = joined([reader.standard(given), reader.standard(tops, optional=True)])
    if not len(seeds):
        seeds = tops

    # An answer is about one concept, so it is the later and closer word.
    included = joined([np.setdiff1d(seeds, barred), drafted, accepted])
    included = included[~among(rejected, included)]
    excluded = np.setdiff1d(np.union1d(barred, rejected), accepted)
    looked_at = joined([items, accepted, rejected])
    is_usable = reader.is_usable(looked_at)
    if idle := vocabulary.ids[looked_at[~is_usable & among(excluded, looked_at)]].tolist():
        reader.notes.append(
            f"Excluding {some(idle)} leaves out those non-standard concepts alone, "
            "and not the standard concepts that they map to."
        )
    looked_at = looked_at[is_usable]
    seen_in, seen_out = (looked_at[among(rows, looked_at)] for rows in (included, excluded))

    # Words alone are a name. Beside other seeds or another name, each is read for itself.
    if len(worded) == 1 and not len(given) and name.casefold() in ("", worded[0].casefold()):
        name, worded = name or worded[0], worded if len(seeds) else []
    advised = query.advice.reading if query.advice else AdvisedReading()
    # Of two roles for the same words the later holds, so the user's come last.
    lists: list[tuple[Role, list[str]]] = [
        ("wanted", advised.wanted),
        ("ruled out", advised.ruled_out),
        ("wanted", query.wanted),
        ("ruled out", query.ruled_out),
        ("mentioned", query.mentioned),
    ]
    roles = [
        Statement(text.strip(), role) for role, texts in lists for text in texts if text.strip()
    ]
    asked = Asked(advised.name or name, seeds, query.description or "", domains, worded, roles)
    # A history code is named after its disease, which it would otherwise bring in.
    has_words = asked.name or asked.description or worded or roles
    is_only_history = not has_words and 0 < len(included) == needs_value(vocabulary, included).sum()
    answers = Answers(included, excluded, seen_in, seen_out, query.grow and not is_only_history)
    return Request(name, asked, answers, reader.notes)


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
