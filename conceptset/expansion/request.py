"""Reads a query against the vocabulary: which concepts it starts from, and which it settles."""

from dataclasses import dataclass

import numpy as np

from conceptset.arrays import ABSENT, Flags, Rows, among, distinct
from conceptset.errors import InputError, NotFoundError
from conceptset.expansion.schema import Query
from conceptset.formats.atlas import items_from_json
from conceptset.formats.imported import some
from conceptset.model.decision import Answers
from conceptset.model.examples import top_members
from conceptset.model.title import parse_title
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.codes import find_codes, vocabulary_named
from conceptset.vocabulary.expression import expand, resolve
from conceptset.vocabulary.relations import replacements

#: Each seed in words is a search.
MAX_WORDED_SEEDS = 200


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


class RequestReader:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._vocabulary = snapshot, snapshot.vocabulary
        self._notes: list[str] = []
        #: A seed in words that says more than the concept that it found.
        self._title = ""

    def read(self, query: Query) -> Request:
        drafted, barred, items = self._draft(query)
        accepted, rejected = self._known(query.accepted), self._known(query.rejected)
        if len(both := np.intersect1d(accepted, rejected)):
            raise InputError(
                f"Both accepted and rejected: {self._ids(both)}. Give each one answer."
            )

        given = self._given(query.seeds)
        if not len(given) and not len(drafted):
            given = accepted if len(accepted) else self._by_name(query)
        tops = top_members(self._vocabulary, drafted)
        given = self._standard(given)
        seeds = distinct(np.concatenate([given, self._standard(tops, optional=True)]))
        if not len(seeds):
            seeds = tops

        # An answer is about one concept, so it is the later and closer word.
        included = np.setdiff1d(
            distinct(np.concatenate([np.setdiff1d(seeds, barred), drafted, accepted])), rejected
        )
        excluded = np.setdiff1d(np.union1d(barred, rejected), accepted)
        looked_at = distinct(np.concatenate([items, accepted, rejected]))
        is_usable = self._is_usable(looked_at)
        if len(idle := looked_at[~is_usable & among(excluded, looked_at)]):
            self._notes.append(
                f"Excluding {self._ids(idle)} leaves out those non-standard concepts alone, "
                "and not the standard concepts that they map to."
            )
        looked_at = looked_at[is_usable]
        return Request(
            name=(query.name or "").strip() or self._title,
            description=query.description or "",
            given=given,
            seeds=seeds,
            answers=Answers(
                included,
                excluded,
                accepted=looked_at[among(included, looked_at)],
                rejected=looked_at[among(excluded, looked_at)],
            ),
            domains=self._domains(query.domains),
            notes=self._notes,
        )

    def _draft(self, query: Query) -> tuple[Rows, Rows, Rows]:
        """What the draft holds, what it excludes, and its items."""
        items = items_from_json(query.expression) if query.expression is not None else ()
        ids = np.array([item.concept_id for item in items], np.int64)
        rows = self._vocabulary.rows(ids)
        if len(unknown := ids[rows == ABSENT]):
            if len(unknown) == len(ids) and not query.seeds:
                raise self._not_found(unknown.tolist())
            self._notes.append(f"Not in this vocabulary, and left out: {some(unknown.tolist())}.")
        barred = expand(self._vocabulary, [item for item in items if item.excluded])
        return resolve(self._vocabulary, items), barred, rows[rows != ABSENT]

    def _known(self, concept_ids: list[int]) -> Rows:
        rows = self._vocabulary.rows(concept_ids)
        if (rows == ABSENT).any():
            raise self._not_found(np.array(concept_ids)[rows == ABSENT].tolist())
        return distinct(rows)

    def _not_found(self, concept_ids: list[int]) -> NotFoundError:
        return NotFoundError(
            f"Not in this vocabulary ({self._vocabulary.version}): concept {some(concept_ids)}. "
            "Check the id, or give a name or a code such as ICD10CM:E11.9."
        )

    def _given(self, seeds: list[int | str]) -> Rows:
        texts = list(dict.fromkeys(filter(None, (str(seed).strip() for seed in seeds))))
        ids = [int(text) for text in texts if _is_id(text)]
        found, worded = [self._known(ids)], []
        for text in texts:
            system, colon, code = text.partition(":")
            if colon and (name := vocabulary_named(self._vocabulary, system.strip())):
                found.append(self._by_code(name, code))
            elif not _is_id(text):
                worded.append(text)
        if len(worded) > MAX_WORDED_SEEDS:
            raise InputError(
                f"At most {MAX_WORDED_SEEDS} seeds may be words. "
                "Give concept ids, or codes such as ICD10CM:E11.9."
            )
        return distinct(np.concatenate([*found, *map(self._by_words, worded)]))

    def _by_code(self, vocabulary_id: str, code: str) -> Rows:
        [rows] = find_codes(self._vocabulary, [code], vocabulary_id)
        if not len(rows):
            raise NotFoundError(
                f"{vocabulary_id} has no code {code.strip()!r} here. Check it, or give a name."
            )
        return rows[:1]

    def _by_words(self, text: str) -> Rows:
        """A title such as "malaise or fatigue" is no concept's name, but its first part may be."""
        usage, title = self._snapshot.counts.descendant_records, parse_title(text)
        for words in dict.fromkeys([text, title.whole, *title.parts]):
            for row in self._snapshot.search.ranked(words, usage).tolist():
                if len(self._standing_for(row)):
                    self._notes.append(f'"{words}" was read as {self._label(row)}.')
                    self._title = self._title or (text if words != text else "")
                    return np.array([row])
        raise NotFoundError(
            f"No concept matches {text!r}. Try other words, a code or a concept id."
        )

    def _by_name(self, query: Query) -> Rows:
        if not (query.name or "").strip():
            raise InputError(
                "The query has no seed. Give a concept id, a code such as ICD10CM:E11.9, "
                "some words, or a draft expression that includes a concept."
            )
        return self._by_words(query.name or "")

    def _standard(self, rows: Rows, *, optional: bool = False) -> Rows:
        is_usable = self._is_usable(rows)
        found = [rows[is_usable]]
        mapped: list[int] = []
        stranded: list[int] = []
        for row in rows[~is_usable].tolist():
            found.append(targets := self._standing_for(row))
            (mapped if len(targets) else stranded).append(row)
        if len(mapped) > 5:
            self._notes.append(
                f"{len(mapped):,} non-standard seeds were mapped to standard concepts."
            )
        else:
            for row in mapped:
                targets_text = some(map(self._label, self._standing_for(row).tolist()))
                self._notes.append(
                    f"{self._label(row)} is not standard; it maps to {targets_text}."
                )
        standard = distinct(np.concatenate(found))
        if stranded:
            labels = some(map(self._label, stranded))
            cause = f"Not standard, and mapped to no standard concept: {labels}."
            if not len(standard) and not optional:
                raise InputError(
                    f"{cause} Choose a standard concept: `conceptset search` finds them."
                )
            self._notes.append(cause)
        return standard

    def _is_usable(self, rows: Rows) -> Flags:
        vocabulary = self._vocabulary
        is_target = vocabulary.is_standard[rows] | vocabulary.is_classification[rows]
        return is_target & vocabulary.is_valid[rows]

    def _standing_for(self, row: int) -> Rows:
        rows = np.array([row])
        return rows if self._is_usable(rows)[0] else replacements(self._vocabulary, row)

    def _domains(self, asked: list[str] | None) -> list[str] | None:
        known = {name.lower(): name for name in self._vocabulary.domains.names}
        if unknown := [name for name in asked or () if name.lower() not in known]:
            raise InputError(
                f"Unknown domain: {some(unknown)}. There are {some(sorted(known.values()), 60)}."
            )
        return [known[name.lower()] for name in asked] if asked else None

    def _label(self, row: int) -> str:
        vocabulary, rows = self._vocabulary, np.array([row])
        is_source = not vocabulary.is_standard[row]
        key = (
            f"{vocabulary.vocabularies.of(rows)[0]}:{vocabulary.codes(rows)[0]}"
            if is_source
            else vocabulary.ids[row]
        )
        return f"{key} {vocabulary.names(rows)[0]}"

    def _ids(self, rows: Rows) -> str:
        return some(self._vocabulary.ids[rows].tolist())


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 20 and int(text) < 2**63
