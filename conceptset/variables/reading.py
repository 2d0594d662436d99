"""Makes a task of users' files: data dictionaries, labelled examples and a list of classes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from conceptset.errors import InputError
from conceptset.formats.files import check_limit, read_file
from conceptset.formats.tables import read_table
from conceptset.variables.columns import CLASSES, TrackedColumns, is_blank
from conceptset.variables.dictionaries import Dictionary, read_dictionary
from conceptset.variables.task import (
    MAX_CLASSES,
    NO_CLASS,
    Answers,
    Example,
    Task,
    Variable,
    spelt_as,
)


class File(NamedTuple):
    name: str
    data: bytes

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(str(path), read_file(path))


@dataclass(frozen=True)
class Inputs:
    task: Task
    #: How each file's columns were taken.
    columns: list[str]
    #: The classes that the dictionaries give their own variables, and which of them were answers.
    labels: Answers
    answered: list[int]


def read_inputs(
    dictionaries: Sequence[File],
    labelled: File | None,
    classes: File | None,
    takes_classes: bool = False,
) -> Inputs:
    """A class column in the dictionaries is read only if `takes_classes`."""
    declared, about_classes = _read_classes(classes) if classes else ({}, "")
    examples, about_examples = _read_examples(labelled, declared, False) if labelled else ([], "")
    known = dict.fromkeys([*declared, *(example.label for example in examples)])
    variables: list[Variable] = []
    given: dict[Variable, tuple[str, bool]] = {}
    accounts = []
    for file in dictionaries:
        found = read_dictionary(file.data, file.name, "if given" if takes_classes else "ignored")
        study = Path(file.name).stem if len(dictionaries) > 1 else ""
        own = [v if v.study else replace(v, study=study) for v in found.variables]
        for row, label in _labels(found, known, file.name).items():
            given[own[row]] = label, found.classes[row][1]
            known[label] = None
        variables += own
        accounts.append(found.account)
    variables = list(dict.fromkeys(variables))
    by_row = {row: given[variable] for row, variable in enumerate(variables) if variable in given}
    return Inputs(
        Task(with_unique_ids(variables), examples, declared),
        [*accounts, *filter(None, (about_examples, about_classes))],
        {row: label for row, (label, _) in by_row.items()},
        [row for row, (_, is_answer) in by_row.items() if is_answer],
    )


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
    return _read_examples(file, declared, blank_is_none)[0]


def read_classes(file: File) -> dict[str, str]:
    """Descriptions by name."""
    return _read_classes(file)[0]


def _read_examples(
    file: File, declared: dict[str, str], blank_is_none: bool
) -> tuple[list[Example], str]:
    found = read_dictionary(file.data, file.name, "required")
    labels = _labels(found, declared, file.name, blank_is_none)
    if not labels:
        raise InputError(f"{file.name} gives no variable a class. Fill in its class column.")
    account = found.account
    if skipped := len(found.variables) - len(labels):
        account += f" Variables without a class ({skipped:,}) are not learnt from."
    return [Example(found.variables[row], label) for row, label in labels.items()], account


def _labels(
    found: Dictionary, declared: Iterable[str], filename: str, blank_is_none: bool = False
) -> Answers:
    """Of the rows that have one. In an export, an answer with an empty class is "no class"."""
    known = dict.fromkeys([NO_CLASS, *declared])

    @cache
    def label_of(cell: str, is_answer: bool) -> str | None:
        if is_blank(cell) and cell.lower() != "none":
            return NO_CLASS if blank_is_none or is_answer else None
        known[label := spelt_as(cell, known)] = None
        check_limit(len(known) - 1, MAX_CLASSES, "classes", filename)
        return label

    labels = (label_of(*given) for given in found.classes)
    return {row: label for row, label in enumerate(labels) if label is not None}


def _read_classes(file: File) -> tuple[dict[str, str], str]:
    titles = (*CLASSES[:3], "name")
    columns = TrackedColumns(read_table(file.data, file.name, titles))
    check_limit(len(columns.table.rows), MAX_CLASSES, "classes", columns.table.source)
    names = columns.texts("the class", titles)
    descriptions = columns.texts("its description", ("description", "definition"))
    classes: dict[str, str] = {}
    for name, description in zip(names, descriptions, strict=True):
        if label := spelt_as(name, classes):
            classes.setdefault(label, description)
    if not classes:
        raise InputError(f"{columns.table.source} lists no classes. Put one on each row.")
    return classes, columns.account()
