"""Reads one data dictionary: dbGaP's XML, or a table in CSV or xlsx."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

from defusedxml import DefusedXmlException, ElementTree

from conceptset.errors import InputError
from conceptset.formats.files import MAX_VALUES, check_limit
from conceptset.variables import columns as titles
from conceptset.variables.columns import TrackedColumns, tidy, without_markup
from conceptset.variables.task import MAX_CLASSES, MAX_VARIABLES, Variable

_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<|\xff\xfe<\0|\xfe\xff\0<")
_YES = frozenset(("yes", "y", "true", "1", "x"))
#: What a codebook that R wrote has in its column "class".
_R_TYPES = frozenset(("numeric", "integer", "character", "factor", "logical", "double"))

Classes = Literal["ignored", "if given", "required"]


@dataclass(frozen=True)
class Dictionary:
    variables: list[Variable]
    #: How its columns were taken.
    account: str
    #: For each variable, if its class was read: that cell, and whether a person had answered it.
    classes: list[tuple[str, bool]] = field(default_factory=list)


def read_dictionary(data: bytes, filename: str, classes: Classes = "ignored") -> Dictionary:
    if _XML_START.match(data) and classes != "required":
        account = f"{filename}: took the id, name and description of each dbGaP variable."
        dictionary = Dictionary(_from_dbgap(data, filename), account)
    else:
        dictionary = _from_table(TrackedColumns.of_dictionary(data, filename), classes)
    if not dictionary.variables:
        raise InputError(f"{filename} lists no variables. Export the dictionary again.")
    return dictionary


def _from_table(columns: TrackedColumns, classes: Classes) -> Dictionary:
    table = columns.table
    check_limit(len(table.rows), MAX_VARIABLES, "variables", table.source)
    variables = _variables(columns)
    if classes == "required" and not columns.has(*titles.CLASSES):
        raise InputError(f"{table.source} has no column called class. Add or rename one.")
    given = []
    if classes == "required" or (classes == "if given" and _has_classes(columns)):
        cells = columns.cells("the class", titles.CLASSES)
        answered = columns.cells("whether a person gave the class", ["answered"])
        given = [(cells[row], answered[row].lower() in _YES) for row in variables]
    return Dictionary(_told_apart(variables, columns), columns.account(), given)


def _variables(columns: TrackedColumns) -> dict[int, Variable]:
    """By row."""
    name_titles: tuple[str, ...] = titles.NAMES
    label_titles: tuple[str, ...] = titles.LABELS
    if not columns.has(*titles.IDS, *titles.NAMES):
        name_titles, label_titles = (
            titles.LOOSE_NAMES,
            tuple(t for t in label_titles if t != "field"),
        )
    if not columns.has(*titles.IDS, *name_titles):
        raise InputError(f"{columns.table.source} needs a column called variable_id or name.")
    ids = columns.cells("the id", titles.IDS + name_titles)
    names, studies = (
        columns.cells("the name", name_titles),
        columns.texts("the study", titles.STUDIES),
    )
    labels = columns.texts("the description", label_titles)
    descriptions = columns.texts("the description", titles.DESCRIPTIONS)
    if columns.has("field label"):
        labels = list(map(without_markup, labels))
    if columns.has("sourceName"):
        ids, names, descriptions = (
            [cell.replace("\\\\", "\\") for cell in cells] for cells in (ids, names, descriptions)
        )
    variables = {}
    for row, kind in enumerate(columns.texts("a sign of headings to leave out", ["field type"])):
        # REDCap's descriptive fields are headings and instructions, which hold no data.
        if kind.lower() == "descriptive":
            continue
        if not any(map(str.isalnum, "".join(columns.table.rows[row]))):  # A rule, such as "-----".
            continue
        if not (identifier := ids[row] or names[row]):
            if not labels[row] and not descriptions[row]:  # A codebook's row for one more answer.
                continue
            place = columns.table.place(row)
            raise InputError(f"{place}, has no id or name. Fill it in or delete the row.")
        text = _joined(labels[row], descriptions[row])
        variables[row] = Variable(identifier, names[row], text, studies[row])
    return variables


def _joined(label: str, description: str) -> str:
    """Both, unless one says all that the other does."""
    shorter, longer = sorted((label, description), key=len)
    repeats = f" {shorter.casefold().rstrip('.')} " in f" {longer.casefold().rstrip('.')} "
    return longer if repeats or not shorter else f"{label} - {description}"


def _told_apart(variables: dict[int, Variable], columns: TrackedColumns) -> list[Variable]:
    """NHANES words one name anew in each data file. Such a variable's id becomes "file/id"."""
    uses = Counter((variable.study, variable.id) for variable in set(variables.values()))
    if max(uses.values(), default=0) < 2:
        return list(variables.values())
    tables = columns.texts("the start of a repeated id", titles.TABLES)
    return [
        replace(v, id=f"{tables[row]}/{v.id}") if uses[v.study, v.id] > 1 and tables[row] else v
        for row, v in variables.items()
    ]


def _has_classes(columns: TrackedColumns) -> bool:
    """A column of that title may hold data types, or another text for every variable."""
    cells = [cell.lower() for cell in columns.table.column(*titles.CLASSES) or () if cell]
    are_types = 2 * sum(cell in _R_TYPES for cell in cells) > len(cells)
    return columns.has(*titles.CLASSES) and not are_types and len(set(cells)) <= MAX_CLASSES


def _from_dbgap(data: bytes, filename: str) -> list[Variable]:
    check_limit(data.count(b"<"), MAX_VALUES, "XML tags", filename)
    try:
        root = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException:
        raise InputError(f"{filename} declares XML entities. Download it again.") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{filename} is not valid XML ({error}). Download it again.") from None
    variables = []
    for element in root.iterfind("{*}variable"):
        name = tidy(element.findtext("{*}name") or "")
        if not (identifier := element.get("id", "").strip() or name):
            raise InputError(f"{filename} has a variable with no id or name. Download it again.")
        description = tidy(element.findtext("{*}description") or "")
        variables.append(Variable(identifier, name, description, root.get("study_id", "")))
    return variables
