import re
from collections import Counter

import pytest
import simple_icd_10_cm as icd

from conceptset.catalogue.entries import read_entries, shipped_entries
from conceptset.errors import InputError

ENTRY = '{"name": "Sj\u00f6gren", "icd10cm": "M35.0"}'


@pytest.fixture(scope="module")
def entries():
    """Reading them holds each to the schema."""
    return shipped_entries()


def patterns(text):
    return [each.lstrip("!").replace(".", "") for each in (text or "").split()]


def test_no_two_entries_of_a_domain_have_one_name(entries):
    names = Counter((entry.name.casefold(), entry.domain) for entry in entries)
    assert len(names) > 9_000
    assert [name for name, count in names.items() if count > 1] == []


def test_every_entry_of_diagnosis_codes_has_some_that_icd_10_cm_has(entries):
    codes = {code.replace(".", "") for code in icd.get_all_codes()}
    starts = {code[:length] for code in codes for length in range(1, len(code) + 1)}

    def exists(pattern):
        return any(end.partition("?")[0] in starts for end in pattern.split("-"))

    coded = [entry for entry in entries if entry.icd10cm]
    assert [each.name for each in coded if not any(map(exists, patterns(each.icd10cm)))] == []


def test_every_range_ascends_and_every_procedure_pattern_is_one(entries):
    for entry in entries:
        diagnoses = [
            each for text in (entry.icd10cm, entry.icd10, entry.maybe) for each in patterns(text)
        ]
        procedures = patterns(entry.icd10pcs) + patterns(entry.maybe_pcs)
        for low, _, high in (each.partition("-") for each in diagnoses + procedures):
            assert not high or low[: len(high)] <= high, entry.name
        # ICD-10-PCS has seven places, and neither an I nor an O.
        ends = [end for each in procedures for end in each.split("-")]
        assert all(re.fullmatch("[0-9A-HJ-NP-Z?]{1,7}", end) for end in ends), entry.name


def test_every_entry_keeps_to_the_fields_of_its_domain(entries):
    for entry in entries:
        of_drugs = entry.routes or entry.forms or entry.strengths or entry.combined_with
        assert entry.ingredients or not (of_drugs or entry.single), entry.name
        assert set(entry.strengths) <= {*entry.ingredients, *entry.maybe_ingredients}, entry.name
        assert not set(entry.ingredients) & set(entry.maybe_ingredients), entry.name
        assert entry.components or not entry.specimens, entry.name


def test_a_sites_file_may_have_a_bom_windows_line_ends_and_empty_lines(tmp_path):
    (path := tmp_path / "own.jsonl").write_bytes(f"\ufeff{ENTRY}\r\n\r\n{ENTRY}\r\n".encode())
    assert [entry.name for entry in read_entries(path)] == ["Sj\u00f6gren"] * 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"name": "A"}', "line 2: it needs concepts, codes"),
        (b'{"name": "A", "icd10cm": "n18,n19"}', 'line 2, "icd10cm": write codes in capitals'),
        (b'{"name": "A", "codes": "N18"}', 'line 2, "codes"'),
        (b'{"name": "A",', "one whole JSON object"),
        (ENTRY.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_entry_is_named_with_its_cause(tmp_path, line, cause):
    (path := tmp_path / "own.jsonl").write_bytes(ENTRY.encode() + b"\n" + line)
    with pytest.raises(InputError, match=cause):
        read_entries(path)
