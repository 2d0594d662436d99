"""Puts a revised set back into a cohort definition, and leaves the rest of it as it is."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from conceptset.audit.reach import wrong_domains
from conceptset.errors import InputError
from conceptset.fields import Json
from conceptset.formats.files import decode, parse_json
from conceptset.formats.imported import ImportedSet, counted, some
from conceptset.formats.read.atlas import criteria_of, items_from_json
from conceptset.formats.write.atlas import expression_json
from conceptset.store.snapshot import Snapshot
from conceptset.study.guesses import unmarked
from conceptset.study.package.cohorts import cohort_sql
from conceptset.vocabulary.expression import resolve
from conceptset.vocabulary.source_codes import are_codes


@dataclass(frozen=True)
class Revision:
    #: The whole file.
    data: bytes
    #: The definition within it.
    cohort: Json
    #: What changed, and what the cohort's criteria will not find.
    notes: list[str]

    def sql(self) -> bytes:
        try:
            return cohort_sql(self.cohort)
        except (ValueError, TypeError, AttributeError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"circe cannot write this cohort's SQL: {cause}") from None


def revise_cohort(
    snapshot: Snapshot, data: bytes, source: str, revised: ImportedSet, target: str | None = None
) -> Revision:
    """`target` names or numbers the set to replace. By default: its namesake, or the only one."""
    document = _parsed(decode(data, source), source)
    # WebAPI wraps the definition, and may give it as JSON inside a string.
    wrapped = document.get("expression") if isinstance(document, dict) else None
    cohort = _parsed(wrapped, source) if isinstance(wrapped, str) else wrapped or document
    sets = cohort.get("ConceptSets") if isinstance(cohort, dict) else None
    if not (isinstance(sets, list) and sets and all(isinstance(each, dict) for each in sets)):
        raise InputError(
            f'{source} is not one cohort definition with "ConceptSets". '
            "In ATLAS, open the cohort and choose Export, JSON."
        )
    if not revised.items:
        raise InputError(f'The set "{revised.name}" is empty.')
    chosen = _chosen(sets, target, revised.name, source)
    notes = list(_notes(snapshot, cohort, chosen, revised))
    kept = chosen["expression"] if isinstance(chosen.get("expression"), dict) else {}
    chosen["expression"] = kept | expression_json(
        snapshot.vocabulary, revised.items, revised.details
    )
    if isinstance(wrapped, str):
        document["expression"] = json.dumps(cohort, ensure_ascii=False)
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    return Revision(text.encode(), cohort, notes)


def _parsed(text: str, source: str) -> Any:
    if "\ufffd" in text:
        raise InputError(
            f"{source} is not UTF-8, so some of its letters would be lost. Save it so."
        )
    parse_json(text, source)  # For its limits and its messages. It would round a long number.
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply for a cohort definition.") from None


def _chosen(sets: list[Json], target: str | None, name: str, source: str) -> Json:
    wanted = _key(name if target is None else target)
    found = [each for each in sets if target is not None and str(each.get("id")) == wanted]
    found = found or [each for each in sets if _key(str(each.get("name"))) == wanted]
    found = found or (sets if target is None and len(sets) == 1 else [])
    if len(found) != 1:
        listed = some((f"{each.get('id')} ({each.get('name')})" for each in found or sets), 30)
        raise InputError(
            f'{source} has {len(found) or "no"} concept sets called "{target or name}". Give '
            f"the id or name of the one to replace, with --replace (`replace` in Python): {listed}."
        )
    return found[0]


def _key(name: str) -> str:
    return unmarked(name.strip()).casefold()


def _notes(snapshot: Snapshot, cohort: Json, old: Json, revised: ImportedSet) -> Iterator[str]:
    vocabulary = snapshot.vocabulary
    members = resolve(vocabulary, revised.items)
    before = resolve(vocabulary, items_from_json(old) if old.get("expression") else ())
    joined, left = len(set(members) - set(before)), len(set(before) - set(members))
    yield (
        f'Concept set {old.get("id")}, "{old.get("name")}", gains {counted(joined, "concept")} '
        f"and loses {left:,}."
    )
    read = sorted({domain for number, domain in criteria_of(cohort) if number == old.get("id")})
    standard = members[vocabulary.is_standard[members]]
    yield from (
        it.message
        for it in wrong_domains(snapshot, replace(revised, criteria=tuple(read)), standard)
    )
    if read and (unread := set(vocabulary.domains.of(standard)) - set(read)):
        yield f"No criterion that uses it reads its concepts of {' and '.join(sorted(unread))}."
    if read and (codes := int(are_codes(vocabulary, members).sum())):
        yield f"It has {counted(codes, 'source code')}, which only source-concept criteria find."
