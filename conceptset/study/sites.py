"""What partners' counts say of a study's sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
from pydantic import ValidationError

from conceptset.arrays import ABSENT, Ints, Rows, among
from conceptset.errors import InputError
from conceptset.formats.files import check_limit, decode, parse_json
from conceptset.formats.write.scripts import one_line
from conceptset.store.snapshot import Snapshot
from conceptset.study.contents import CountedSet, SiteCounts, StudyContents, StudySet
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.expression import Item, expand, item_row, resolve

MAX_FILE_BYTES = 16 << 20
#: OMOP leaves the ids from here on to each site.
FIRST_LOCAL_ID = 2_000_000_000


@dataclass(frozen=True, slots=True)
class PartnerConcept:
    """A concept that has a count at a partner's, and none here."""

    concept_id: int
    name: str
    records: int
    #: If not, the partner's store finds it missing from the set.
    in_set: bool


@dataclass(frozen=True, slots=True)
class Coverage:
    """One set at one partner's. A count is None if it is under that partner's `threshold`."""

    site: str
    #: False if the set has changed since they counted it.
    is_current: bool
    threshold: int
    concepts: int
    #: How many of the set's items their vocabulary lacks.
    lacking: int
    recorded_concepts: int
    records: int | None
    least_persons: int | None
    #: The most recorded first.
    only_there: list[PartnerConcept]


def digest_of(items: Sequence[Item]) -> str:
    return sha256(repr(sorted(set(map(item_row, items)))).encode()).hexdigest()[:16]


def read_site_counts(data: bytes, source: str) -> SiteCounts:
    check_limit(len(data), MAX_FILE_BYTES, "bytes", source)
    try:
        return SiteCounts.model_validate(parse_json(decode(data, source), source))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:80] or "the file"
        raise InputError(
            f"{source} is not a file of `conceptset study partner` ({place}: {first['msg']}). "
            "Ask the partner to run that command on the package, and to send its file unchanged."
        ) from None


def coverage_by_site(contents: StudyContents, snapshot: Snapshot) -> dict[int, list[Coverage]]:
    """By each set's number. A partner who did not count the set is left out."""
    coverage: dict[int, list[Coverage]] = {each.number: [] for each in contents.sets}
    for each in contents.sets if contents.sites else ():
        digest, members = digest_of(each.items), resolve(snapshot.vocabulary, each.items)
        for site in contents.sites:
            same = [it for it in site.sets if it.expression == digest]
            is_ours = site.study == contents.name
            earlier = [it for it in site.sets if is_ours and it.number == each.number]
            if counted := next(
                iter([*(it for it in earlier if it in same), *same, *earlier]), None
            ):
                coverage[each.number].append(
                    Coverage(
                        site.site,
                        bool(same),
                        site.threshold,
                        counted.concepts,
                        counted.lacking,
                        len(counted.recorded),
                        counted.records,
                        counted.least_persons,
                        _only_there(snapshot, each, members, site, counted, bool(same)),
                    )
                )
    return coverage


def _only_there(
    snapshot: Snapshot,
    study_set: StudySet,
    members: Rows,
    site: SiteCounts,
    counted: CountedSet,
    is_current: bool,
) -> list[PartnerConcept]:
    """What a person here has already turned down is not raised again."""
    vocabulary = snapshot.vocabulary
    ids = np.array([*counted.recorded, *counted.missing], np.int64)
    rows = _rows_here(vocabulary, site, ids)
    is_known = rows != ABSENT
    # Their vocabulary may put a concept in the set that ours lacks, or has elsewhere.
    was_member = np.arange(len(ids)) < len(counted.recorded)
    in_set = among(members, rows) | (was_member & (is_current | ~is_known))
    refused = [answer.item for answer in study_set.work.answers if not answer.accepted]
    refused += [item for item in study_set.items if item.excluded]
    is_raised = in_set | ~among(expand(vocabulary, refused), rows)
    is_raised &= ~is_known | (snapshot.counts.records[rows] == 0)
    found = [
        PartnerConcept(concept_id, *site.concepts[concept_id], inside)
        for concept_id, inside in zip(
            ids[is_raised].tolist(), in_set[is_raised].tolist(), strict=True
        )
    ]
    return sorted(found, key=lambda each: (-each.records, each.concept_id))


def _rows_here(vocabulary: Vocabulary, site: SiteCounts, ids: Ints) -> Rows:
    """A local id may be another concept here, which its name then shows."""
    rows = vocabulary.rows(ids)
    local = np.flatnonzero((ids >= FIRST_LOCAL_ID) & (rows != ABSENT))
    for at, name in zip(local, vocabulary.names(rows[local]), strict=True):
        if one_line(name) != site.concepts[int(ids[at])][0]:
            rows[at] = ABSENT
    return rows
