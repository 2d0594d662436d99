"""A Strategus analysis specification, which holds each cohort definition as JSON in a string."""

from typing import Any

from conceptset.errors import InputError
from conceptset.formats.atlas import sets_from_json
from conceptset.formats.imported import ImportedSet


def is_specification(document: Any) -> bool:
    keys = ("sharedResources", "cohortDefinitions")
    return isinstance(document, dict) and not document.keys().isdisjoint(keys)


def sets_from_specification(document: dict[str, Any], name: str, source: str) -> list[ImportedSet]:
    """The sets of all its cohorts. One that several cohorts repeat is given once."""
    sets: dict[object, ImportedSet] = {}
    for resource in _objects(document.get("sharedResources", document)):
        for cohort in _objects(resource.get("cohortDefinitions")):
            title = str(cohort.get("cohortName", name))
            try:
                found = sets_from_json(
                    {"expression": cohort.get("cohortDefinition")}, title, source
                )
            except InputError as error:
                raise type(error)(f'{source}, cohort "{title[:60]}": {error}') from None
            for each in found:
                sets.setdefault((each.name, frozenset(each.items)), each)
    return list(sets.values())


def _objects(value: Any) -> list[dict[str, Any]]:
    """R writes a list of one as that one."""
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)
    ]
