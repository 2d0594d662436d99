"""An expression as code: a SQL query, or a call to Capr in R."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from textwrap import indent

from conceptset.vocabulary.expression import Item

_MAX_IN_LIST = 1_000  # Oracle's limit.

_CONCEPTS = "SELECT concept_id FROM concept\nWHERE {ids}"
_DESCENDANTS = """\
SELECT c.concept_id FROM concept c
JOIN concept_ancestor a ON a.descendant_concept_id = c.concept_id
WHERE c.invalid_reason IS NULL AND ({ids})"""
_MAPPED = """\
SELECT concept_id_1 AS concept_id FROM concept_relationship
WHERE relationship_id = 'Maps to' AND invalid_reason IS NULL AND concept_id_2 IN (
{targets}
)"""


def one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def sql_query(name: str, items: Sequence[Item], names: Mapping[int, str], about: str) -> str:
    """Resolves the expression as ATLAS does. Names stand only in comments."""
    included = _covered([item for item in items if not item.excluded], names)
    query = f"SELECT DISTINCT i.concept_id FROM (\n{included}\n) i"
    if exclusions := [item for item in items if item.excluded]:
        query += f"\nLEFT JOIN (\n{_covered(exclusions, names)}\n) e ON e.concept_id = i.concept_id"
        query += "\nWHERE e.concept_id IS NULL"
    return f"{_sql_comment(name)}\n{_sql_comment(about)}\n{query};\n"


def _covered(items: Sequence[Item], names: Mapping[int, str]) -> str:
    parts = [_CONCEPTS.format(ids=_among("concept_id", items, names))]
    if branches := [item for item in items if item.descendants]:
        parts.append(_DESCENDANTS.format(ids=_among("a.ancestor_concept_id", branches, names)))
    if targets := [Item(item.concept_id, item.descendants) for item in items if item.mapped]:
        parts.append(_MAPPED.format(targets=_covered(targets, names)))
    return indent("\nUNION ALL\n".join(parts), "  ")


def _among(column: str, items: Sequence[Item], names: Mapping[int, str]) -> str:
    lists = []
    for start in range(0, len(items), _MAX_IN_LIST):
        ids = [item.concept_id for item in items[start : start + _MAX_IN_LIST]]
        comments = [_sql_comment(names[concept_id]) for concept_id in ids]
        lists.append(f"{column} IN (\n{_listed(ids, comments)}\n)")
    return " OR ".join(lists) or "1 = 0"


def _sql_comment(text: str) -> str:
    # In Spark, a backslash continues a comment on the next line.
    return "-- " + one_line(text).replace("\\", "/")


def _listed(ids: Sequence[int], comments: Sequence[str]) -> str:
    commas = [","] * (len(ids) - 1) + [""]
    return "\n".join(map("  {}{} {}".format, ids, commas, comments))


def capr_call(name: str, items: Sequence[Item], names: Mapping[int, str], about: str) -> str:
    by_flags = defaultdict(list)
    for item in items:
        by_flags[item.excluded, item.mapped, item.descendants].append(item.concept_id)
    arguments = []
    for flags, ids in sorted(by_flags.items()):
        functions = [
            function
            for function, is_set in zip(("exclude", "mapped", "descendants"), flags, strict=True)
            if is_set
        ]
        comments = [f"# {one_line(names[concept_id])}" for concept_id in ids]
        if functions:
            call = f"{'('.join(functions)}(\n{_listed(ids, comments)}\n{')' * len(functions)},"
            arguments.append(call)
        else:
            arguments += map("{}, {}".format, ids, comments)
    quoted = one_line(name).replace("\\", "\\\\").replace('"', '\\"')
    body = indent("\n".join([*arguments, f'name = "{quoted}"']), "  ")
    return f"# {one_line(about)}\nlibrary(Capr)\n\nconceptSet <- cs(\n{body}\n)\n"
