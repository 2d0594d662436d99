"""LOINC's tests, grouped by what they measure and in which specimen."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import (
    ABSENT,
    Flags,
    Ints,
    Links,
    Rows,
    map_array,
    map_table,
    save_arrays,
    save_table,
)
from conceptset.vocabulary.concepts import Vocabulary

#: A long common name: "Glucose [Mass/volume] in Serum or Plasma by Test strip --2 hours post meal".
_LONG_NAME = (
    r"^(?P<component>.+?)(?: \[[^\]]*\])?(?: (?:in|of) (?P<specimen>[A-Z0-9].*?))?"
    r"(?: by .*| --.*)?$"
)


class LabTests:
    """A group is known by its position."""

    def __init__(self, folder: Path) -> None:
        #: The group of each row, or ABSENT.
        self.group_of: Ints = map_array(folder, "group_of")
        self.tests = Links.open(folder, "tests")
        self._groups = map_table(folder, "groups")

    def name(self, group: int) -> str:
        component, specimen = self._groups.slice(group, 1).to_pylist()[0].values()
        return f"{component} in {specimen}" if specimen else component

    def measuring(self, components: Collection[str], specimens: Collection[str]) -> Rows:
        """The tests of any of the components, in any of the specimens if there are some."""
        groups = self._groups
        fits = _is_among(groups["component"], components)
        if specimens:
            fits &= _is_among(groups["specimen"], ["", *specimens])
        return self.tests.union(np.flatnonzero(fits))

    def is_of_specimen(self, rows: Rows, pattern: str) -> Flags:
        """True also of a concept that is no test, or names no specimen."""
        groups, fits = self.group_of[rows], np.ones(len(rows), bool)
        specimens = self._groups["specimen"].take(groups[groups != ABSENT])
        found = pc.match_substring_regex(specimens, f"^$|{pattern}", ignore_case=True)
        fits[groups != ABSENT] = found.to_numpy()
        return fits


def build_lab_tests(vocabulary: Vocabulary, folder: Path) -> None:
    rows = np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid)
    rows = rows[vocabulary.vocabularies.among(rows, ["LOINC"])]
    rows = rows[vocabulary.domains.among(rows, ["Measurement"])]
    names = vocabulary.concepts["concept_name"]
    parsed = pc.extract_regex(names.take(rows), _LONG_NAME)
    columns = {}
    # The vocabulary's own relations know better than the name, where it has them.
    for part, relationship in (("component", "Has component"), ("specimen", "Has system")):
        texts = np.array(pc.struct_field(parsed, part).fill_null("").to_pylist(), object)
        owners, targets = vocabulary.linked(rows, [relationship])
        texts[owners] = vocabulary.names(targets)
        columns[part] = pa.array(texts, pa.string())
    groups = pa.table(columns | {"row": rows}).group_by(list(columns), use_threads=False)
    table = groups.aggregate([("row", "list")])
    save_table(folder, "groups", table.select(list(columns)))
    tests = Links.from_lists([np.array(each, int) for each in table["row_list"].to_pylist()])
    tests.save(folder, "tests")
    group_of = np.full(len(vocabulary), ABSENT, np.int32)
    group_of[tests.targets] = tests.pairs(np.arange(len(table)))[0]
    save_arrays(folder, group_of=group_of)


def _is_among(column: pa.ChunkedArray, texts: Collection[str]) -> Flags:
    wanted = pa.array([text.lower() for text in texts], pa.string())
    return pc.is_in(pc.utf8_lower(column), wanted).to_numpy()
