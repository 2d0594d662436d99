"""Findings about what is wrongly in a set, given its name and description."""

from collections.abc import Iterator

import numpy as np

from conceptset.arrays import Flags, Rows, among
from conceptset.audit.concepts import count_text, describe
from conceptset.audit.findings import Finding, Kind, dropping, label
from conceptset.formats.imported import ImportedSet, counted
from conceptset.proposal.candidates import upper_part
from conceptset.proposal.proposer import Proposer
from conceptset.reading.extents import telling
from conceptset.reading.limits import barring
from conceptset.reading.reader import Asked
from conceptset.reading.reading import Reading
from conceptset.search.tokens import Terms, is_numbered, terms_of
from conceptset.store.snapshot import Snapshot

#: A branch is foreign under these log odds, unless its name is this close to another branch's.
LEAST_RELATEDNESS, LEAST_COSINE = -6.0, 0.42
MAX_BRANCHES = 300
#: A concept dominates with this share of the records, among at least so many recorded ones.
DOMINANT_SHARE, LEAST_RECORDED = 2 / 3, 3
#: A word of a set's name, and the words of concepts that contradict it.
_OPPOSITES = {
    "acute": "chronic old history sequelae",
    "chronic": "acute",
    "left": "right",
    "right": "left",
    "primary": "secondary",
    "benign": "malignant",
    "malignant": "benign",
    "congenital": "acquired",
    "acquired": "congenital",
}


def read_set(snapshot: Snapshot, concept_set: ImportedSet, members: Rows) -> Reading:
    """Its name and description, as said of its branches. A file's name counts if it is a name."""
    is_name = snapshot.indexes.is_name(*terms_of(concept_set.name))
    title = concept_set.title or (concept_set.name if is_name else "")
    return snapshot.reader.read(Asked(title, _branches(snapshot, members), concept_set.description))


def misfits(
    snapshot: Snapshot, proposer: Proposer, reading: Reading, members: Rows
) -> Iterator[Finding]:
    """`members` are standard. Each is named once, by the surest sign against it."""
    causes, told = barring(snapshot.indexes, reading, members), np.zeros(len(members), bool)
    signs: list[tuple[Kind, Flags, str]] = [
        ("ruled_out", causes == number, f'is ruled out by "{limit.text}"')
        for number, limit in enumerate(reading.limits)
        # A name alone is too little to call the rest of a branch a mistake.
        if limit.role == "ruled out" or limit.text != reading.name.text
    ]
    if reading.is_named:
        signs += [
            ("contradiction", is_opposed, f'contradicts "{word}" in the name')
            for word, is_opposed in _contradictions(snapshot, reading.name.terms, members)
        ]
    unrelated = "seems unrelated to the name and to the rest of the set"
    foreign = snapshot.vocabulary.subtree(_foreign(snapshot, proposer, reading))
    for kind, is_wrong, cause in [*signs, ("foreign", among(foreign, members), unrelated)]:
        yield from _by_branch(snapshot, kind, members[is_wrong & ~told], cause)
        told |= is_wrong
    yield from _dominant(snapshot, reading, members, told)


def _branches(snapshot: Snapshot, members: Rows) -> Rows:
    return np.sort(upper_part(snapshot.indexes, snapshot.vocabulary.tops(members), MAX_BRANCHES))


def _foreign(snapshot: Snapshot, proposer: Proposer, reading: Reading) -> Rows:
    """Each branch is judged from the one that fits the name best, or else from the largest."""
    tops, name, meaning = reading.seeds, reading.name, snapshot.names.meaning
    fit: np.ndarray = snapshot.vocabulary.descendants.degrees(tops)
    is_alone = np.ones(len(tops), bool)
    if meaning:
        vectors = np.nan_to_num(meaning.vectors(tops))
        is_alone = (vectors @ vectors.T - np.eye(len(tops))).max(axis=1) < LEAST_COSINE
    if reading.is_named and name.vector is not None:
        fit = vectors @ name.vector
    elif reading.is_named:
        own = terms_of(*snapshot.vocabulary.names(tops))
        fit = np.array([len(name.terms & each) / max(len(name.terms | each), 1) for each in own])
    is_alone[fit.argmax()] = False
    if not is_alone.any():
        return tops[is_alone]
    from_best = Asked(name.text * reading.is_named, tops[[fit.argmax()]])
    return tops[is_alone & (proposer.relatedness(from_best, tops) < LEAST_RELATEDNESS)]


def _contradictions(snapshot: Snapshot, name: Terms, members: Rows) -> Iterator[tuple[str, Flags]]:
    index = snapshot.names.terms
    owners, terms = index.name_terms(members)

    def says(wanted: Terms) -> Flags:
        return np.bincount(owners[np.isin(terms, index.ids(wanted))], minlength=len(members)) > 0

    pairs = {word: terms_of(word, others) for word, others in _OPPOSITES.items()}
    for term in sorted(each for each in name if is_numbered(each) and each.startswith("type")):
        types = frozenset(f"type{number}" for number in range(1, 10))
        pairs[f"type {term.removeprefix('type')}"] = [frozenset([term]), types - name]
    for word, (own, opposed) in pairs.items():
        if own <= name and not opposed & name:
            yield word, says(opposed) & ~says(own)


def _by_branch(snapshot: Snapshot, kind: Kind, rows: Rows, cause: str) -> Iterator[Finding]:
    vocabulary, tops = snapshot.vocabulary, snapshot.vocabulary.tops(rows)
    tops = tops[np.argsort(-snapshot.counts.descendant_records[tops].astype(int), kind="stable")]
    for row, concept in zip(tops, describe(snapshot, tops), strict=True):
        branch = vocabulary.subtree(np.array([row]))
        branch = branch[among(rows, branch)]
        records = count_text(snapshot.total_records(branch), snapshot.counts.threshold)
        size = f"{counted(len(branch), 'concept')}, {records} records"
        message, ids = f"{label(concept)} {cause} ({size}).", vocabulary.ids[branch].tolist()
        yield Finding(kind, concept.concept_id, message, [concept], [dropping(concept, ids)])


def _dominant(
    snapshot: Snapshot, reading: Reading, members: Rows, is_suspect: Flags
) -> Iterator[Finding]:
    """A set whose records are mostly of a concept that its name does not describe."""
    records = snapshot.counts.records[members]
    at, total = int(records.argmax()), int(records.sum())
    if (records > 0).sum() < (2 if is_suspect[at] else LEAST_RECORDED):
        return
    [concept] = describe(snapshot, members[[at]])
    is_named = telling(reading.name.terms) <= telling(*terms_of(concept.name))
    is_meant = any(members[at] in each.members for each in reading.meant if each.is_exact)
    if records[at] >= DOMINANT_SHARE * total and (is_suspect[at] or not (is_named or is_meant)):
        message = f"{label(concept)} has {records[at]:,} of the set's {total:,} records."
        edit = dropping(concept, [concept.concept_id])
        yield Finding("dominant", concept.concept_id, message, [concept], [edit])
