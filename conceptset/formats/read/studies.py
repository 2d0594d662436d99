"""Documents that hold cohort definitions: Strategus specifications, ATLAS's designs, lists."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from conceptset.errors import InputError
from conceptset.formats.files import parse_json
from conceptset.formats.imported import ImportedSet
from conceptset.formats.read.atlas import sets_from_json


def sets_from_study(document: Any, name: str, source: str) -> list[ImportedSet]:
    """The sets of all its cohorts. One that several cohorts repeat is given once."""
    sets: dict[object, tuple[str, ImportedSet]] = {}
    for title, cohort in _cohorts(document, name, source):
        try:
            found = sets_from_json(cohort, title, source)
        except InputError as error:
            raise type(error)(f'Cohort "{title[:60]}" of {error}') from None
        for each in found:
            sets.setdefault((each.name, frozenset(each.items)), (title, each))
    # Cohorts often give different sets one name, by which none of them could be picked.
    uses = Counter(each.name for _, each in sets.values())
    return [
        replace(each, name=f"{each.name} ({title})") if uses[each.name] > 1 else each
        for title, each in sets.values()
    ]


def _cohorts(document: Any, name: str, source: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each definition under its nearest name. It may be JSON within a string."""
    waiting = [(name, document)]
    while waiting:
        title, part = waiting.pop()
        if isinstance(part, str) and part.lstrip().startswith("{") and '"ConceptSets"' in part:
            waiting.append((title, parse_json(part, f'Cohort "{title[:60]}" of {source}')))
        elif isinstance(part, list):
            waiting += [(title, each) for each in reversed(part)]
        elif isinstance(part, dict) and "ConceptSets" in part:
            yield title, part
        elif isinstance(part, dict) and "items" not in part:
            own = part.get("cohortName", part.get("name"))
            title = own if isinstance(own, str) else title
            waiting += [(title, each) for each in reversed(part.values())]
