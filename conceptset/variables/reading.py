"""Reads data dictionaries (dbGaP XML, REDCap, CSV, xlsx), labelled examples and class lists."""

import html
import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from defusedxml import DefusedXmlException, ElementTree

from conceptset.errors import InputError
from conceptset.formats.files import MAX_VALUES, check_limit, read_file
from conceptset.formats.tables import EMPTY, NO_ID, Table, read_table
from conceptset.variables.task import (
    MAX_CLASSES,
    MAX_VARIABLES,
    NO_CLASS,
    Example,
    Task,
    Variable,
    spelt_as,
)

log = logging.getLogger(__name__)

ID_COLUMNS = ("variable_id", "variable accession", "phv", "id")
NAME_COLUMNS = (
    "name",
    "variable name",
    "varname",
    "variable / field name",
    "field_name",
    "variable",
)
DESCRIPTION_COLUMNS = (
    "description",
    "variable description",
    "vardesc",
    "field label",
    "variable label",
    "label",
)
STUDY_COLUMNS = ("study", "study_id", "study name", "cohort")
CLASS_COLUMNS = ("class", "phenotype", "tag")

_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<|\xff\xfe<\0|\xfe\xff\0<")
_HTML_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(\s[^<>]*)?/?>")


class File(NamedTuple):
    name: str
    data: bytes

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(str(path), read_file(path))


def read_task(dictionaries: Sequence[File], labelled: File | None, classes: File | None) -> Task:
    """A class column in the dictionaries is not read."""
    declared = read_classes(classes) if classes else {}
    examples = read_examples(labelled, declared) if labelled else []
    variables = []
    for file in dictionaries:
        study = Path(file.name).stem if len(dictionaries) > 1 else ""
        variables += [v if v.study else replace(v, study=study) for v in read_variables(file)]
    return Task(with_unique_ids(list(dict.fromkeys(variables))), examples, declared)


def read_variables(file: File) -> list[Variable]:
    is_xml = _XML_START.match(file.data)
    variables = _from_dbgap(file) if is_xml else [*_from_table(_variable_table(file)).values()]
    if not variables:
        raise InputError(f"{file.name} lists no variables. Export the dictionary again.")
    return variables


def with_unique_ids(variables: Sequence[Variable]) -> list[Variable]:
    """An id that several studies use becomes "study/id", so that results can be told apart."""
    uses = Counter(variable.id for variable in set(variables))
    renamed = [replace(v, id=f"{v.study}/{v.id}") if uses[v.id] > 1 else v for v in variables]
    by_id: dict[str, Variable] = {}
    for original, variable in zip(variables, renamed, strict=True):
        if by_id.setdefault(variable.id, variable) != variable:
            raise InputError(
                f'Two different variables of one study have the id "{original.id[:80]}". '
                "Rename one, or tell them apart in a column called study."
            )
    return renamed


def read_examples(
    file: File, declared: dict[str, str], blank_is_none: bool = False
) -> list[Example]:
    """Rows without a class are taken as not yet labelled, unless `blank_is_none`."""
    table = _variable_table(file)
    cells = table.column(*CLASS_COLUMNS)
    if cells is None:
        raise InputError(f"{table.source} has no column called class. Add or rename one.")
    known = dict.fromkeys([NO_CLASS, *declared])

    @cache
    def label_of(cell: str) -> str | None:
        if _is_blank(cell) and cell.lower() != "none":
            return NO_CLASS if blank_is_none else None
        known[label := spelt_as(cell, known)] = None
        check_limit(len(known) - 1, MAX_CLASSES, "classes", table.source)
        return label

    rows = [(variable, label_of(cells[row])) for row, variable in _from_table(table).items()]
    examples = [Example(variable, label) for variable, label in rows if label is not None]
    if not examples:
        raise InputError(f"{table.source} gives no variable a class. Fill in its class column.")
    if skipped := len(rows) - len(examples):
        log.info("%s: %d variables without a class are not learnt from.", table.source, skipped)
    return examples


def read_classes(file: File) -> dict[str, str]:
    """Descriptions by name."""
    names = (*CLASS_COLUMNS, "name")
    table = _without_total(read_table(file.data, file.name, names))
    check_limit(len(table.rows), MAX_CLASSES, "classes", table.source)
    classes: dict[str, str] = {}
    descriptions = _texts(table, "description", "definition")
    for name, description in zip(_texts(table, *names), descriptions, strict=True):
        if label := spelt_as(name, classes):
            classes.setdefault(label, description)
    if not classes:
        raise InputError(f"{table.source} lists no classes. Put one on each row.")
    return classes


def _variable_table(file: File) -> Table:
    table = _without_total(read_table(file.data, file.name, DESCRIPTION_COLUMNS))
    check_limit(len(table.rows), MAX_VARIABLES, "variables", table.source)
    return table


def _without_total(table: Table) -> Table:
    """A last row whose only word is "Total" is a spreadsheet's sum."""
    last = [cell.lower().rstrip(":") for cell in table.rows[-1]] if table.rows else []
    worded = [cell for cell in last if cell not in EMPTY and any(map(str.isalpha, cell))]
    # After an id, it is a variable of that name.
    if len(worded) == 1 and worded[0] in NO_ID and last[0] in {*EMPTY, worded[0]}:
        return replace(table, rows=table.rows[:-1], lines=table.lines[:-1])
    return table


def _from_table(table: Table) -> dict[int, Variable]:
    """By row."""
    ids = table.column(*ID_COLUMNS, *NAME_COLUMNS)
    if ids is None:
        raise InputError(f"{table.source} needs a column called variable_id or name.")
    names = table.column(*NAME_COLUMNS) or [""] * len(ids)
    descriptions, studies = _texts(table, *DESCRIPTION_COLUMNS), _texts(table, *STUDY_COLUMNS)
    kinds, is_redcap = _texts(table, "field type"), table.find("field label") is not None
    variables = {}
    for row, description in enumerate(descriptions):
        # REDCap's descriptive fields are headings and instructions, which hold no data.
        if kinds[row].lower() == "descriptive":
            continue
        if not (identifier := ids[row] or names[row]):
            raise InputError(
                f"{table.place(row)}, has no id or name. Fill it in or delete the row."
            )
        if is_redcap:
            description = _tidy(html.unescape(_HTML_TAG.sub(" ", description)))
        variables[row] = Variable(identifier, names[row], description, studies[row])
    return variables


def _texts(table: Table, *names: str) -> list[str]:
    cells = table.column(*names) or [""] * len(table.rows)
    return ["" if _is_blank(cell) else _tidy(cell) for cell in cells]


def _is_blank(cell: str) -> bool:
    return cell.lower() in EMPTY and cell != "Na"  # Sodium.


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _from_dbgap(file: File) -> list[Variable]:
    check_limit(file.data.count(b"<"), MAX_VALUES, "XML tags", file.name)
    try:
        root = ElementTree.fromstring(file.data.lstrip())
    except DefusedXmlException:
        raise InputError(f"{file.name} declares XML entities. Download it again.") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{file.name} is not valid XML ({error}). Download it again.") from None
    variables = []
    for element in root.iterfind("{*}variable"):
        name = _tidy(element.findtext("{*}name") or "")
        if not (identifier := element.get("id", "").strip() or name):
            raise InputError(f"{file.name} has a variable with no id or name. Download it again.")
        description = _tidy(element.findtext("{*}description") or "")
        variables.append(Variable(identifier, name, description, root.get("study_id", "")))
    return variables
