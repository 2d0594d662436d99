"""Record counts from beyond this site, such as the OHDSI network's concept prevalence."""

import re
from pathlib import Path

import numpy as np

from conceptset.arrays import ABSENT, Ints
from conceptset.errors import InputError
from conceptset.formats.files import read_file
from conceptset.formats.tables import NO_ID, InputTable, read_table, whole_number
from conceptset.vocabulary.concepts import Vocabulary

_EXPONENT = re.compile(r"\d(\.\d+)?[eE]\+?(0?\d|1[0-4])", re.ASCII)
_COUNT_COLUMNS = ("record_count", "records", "rc", "concept_count", "count", "count_value", "n")


def read_network_counts(path: Path, vocabulary: Vocabulary) -> Ints:
    """Records by row, zero where none are listed. A concept's rows, one a database, add up."""
    table = read_table(read_file(path), path.name, ["concept_id"])
    id_column, count_column = table.find("concept_id"), table.find(*_COUNT_COLUMNS)
    if id_column is None or count_column is None:
        raise InputError(f"{path.name} needs the columns concept_id and record_count.")
    ids = _numbers(table, id_column, is_count=False)
    rows, counts = vocabulary.rows(ids), _numbers(table, count_column, is_count=True)
    known = (rows != ABSENT) & (ids > 0) & (counts > 0)
    if not known.any():
        raise InputError(f"{path.name} counts no concept of this vocabulary. Check its columns.")
    records = np.zeros(len(vocabulary), np.int64)
    np.add.at(records, rows[known], counts[known])
    return records


def _numbers(table: InputTable, column: int, *, is_count: bool) -> Ints:
    numbers = []
    for row, cell in enumerate(table.cells(column)):
        is_rounded = is_count and _EXPONENT.fullmatch(cell)
        number = round(float(cell)) if is_rounded else whole_number(cell)
        # Sites write a suppressed count as "<5" or, in OHDSI's packages, as -5.
        if number is None and cell.lower() not in NO_ID and not cell.startswith(("<", "-")):
            raise InputError(
                f'{table.place(row)}: "{cell[:60]}" under "{table.header[column]}" is not a '
                "whole number. Correct it or delete the row."
            )
        numbers.append(number or 0)
    return np.array(numbers, np.int64)
