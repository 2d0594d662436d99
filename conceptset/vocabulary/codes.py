"""Finds concepts by code, however its letter case and dots are written."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from conceptset.arrays import Flags, Ints, Links, Rows, save_arrays
from conceptset.vocabulary.concepts import Vocabulary

_KEY_BYTES = 16
_MAX_COMPLETIONS = 20_000
#: Code systems by FHIR address, and by the names that N3C and VSAC give them.
_SYSTEMS = {
    "http://snomed.info/sct": "SNOMED",
    "http://loinc.org": "LOINC",
    "http://www.nlm.nih.gov/research/umls/rxnorm": "RxNorm",
    "http://hl7.org/fhir/sid/icd-9-cm": "ICD9CM",
    "http://hl7.org/fhir/sid/icd-10": "ICD10",
    "http://hl7.org/fhir/sid/icd-10-cm": "ICD10CM",
    "http://www.cms.gov/medicare/coding/icd10": "ICD10PCS",
    "http://www.ama-assn.org/go/cpt": "CPT4",
    "http://hl7.org/fhir/sid/ndc": "NDC",
    "http://hl7.org/fhir/sid/cvx": "CVX",
    "http://www.whocc.no/atc": "ATC",
    "snomed ct": "SNOMED",
    "cpt": "CPT4",
}


def write_code_index(codes: pa.ChunkedArray, folder: Path) -> None:
    keys = _keys(_simplified(codes.fill_null("").combine_chunks()))
    order = np.argsort(keys, kind="stable")
    save_arrays(folder, code_keys=keys[order], code_rows=order.astype(np.int32))


def find_codes(
    vocabulary: Vocabulary, codes: Sequence[str], vocabulary_id: str | None = None
) -> list[Rows]:
    """For each code its concepts, valid ones first, in one vocabulary or in all.

    Only the closest spellings are given. A dot may be left out, but not moved or added: a
    spreadsheet turns 038.9 into 38.9, and 389 is another disease.
    """
    asked = pc.utf8_trim_whitespace(pa.array(codes, pa.string()))
    owners, rows = _candidates(vocabulary, asked)
    if vocabulary_id is not None:
        inside = vocabulary.vocabularies.among(rows, [vocabulary_id])
        owners, rows = owners[inside], rows[inside]
    wanted, found = asked.take(owners), vocabulary.concepts["concept_code"].chunk(0).take(rows)
    closeness = sum(
        np.asarray(pc.equal(spell(wanted), spell(found)), np.int64)
        for spell in (_simplified, pc.utf8_upper, lambda code: code)
    )
    closeness *= _has_same_dot(wanted, found)
    closest = np.ones(len(codes), np.int64)
    np.maximum.at(closest, owners, closeness)
    kept = closeness == closest[owners]
    owners, rows = owners[kept], rows[kept]
    ordered = rows[np.lexsort((~vocabulary.is_valid[rows], owners))]
    return np.split(ordered, np.searchsorted(owners, np.arange(len(codes))))[1:]


def find_code_prefix(vocabulary: Vocabulary, start: str, vocabulary_id: str | None) -> Rows:
    """The concepts whose codes begin so, shortest first. A dot that was typed must be there."""
    start = start.strip().upper()
    if not 3 <= len(start.replace(".", "").encode()) < _KEY_BYTES or not re.search(r"\d", start):
        return np.empty(0, np.int32)
    [begin], [end] = spans_of(vocabulary, [start], [start])
    rows = vocabulary.code_rows[begin:end]
    if vocabulary_id is not None:
        rows = rows[vocabulary.vocabularies.among(rows, [vocabulary_id])]
    rows = rows[:_MAX_COMPLETIONS]
    codes = vocabulary.concepts["concept_code"].chunk(0).take(rows)
    order = np.argsort(pc.utf8_length(codes).to_numpy(), kind="stable")
    if "." in start:
        order = order[np.asarray(pc.starts_with(pc.utf8_upper(codes), start))[order]]
    return rows[order]


def find_exact_codes(vocabulary: Vocabulary, codes: Sequence[str]) -> Rows:
    """The concepts of every vocabulary that have one of the codes, to the letter."""
    asked = pa.array(set(codes), pa.string())
    owners, rows = _candidates(vocabulary, asked)
    found = vocabulary.concepts["concept_code"].take(rows)
    return rows[np.asarray(pc.equal(asked.take(owners), found))]


def narrower_codes(vocabulary: Vocabulary, rows: Rows) -> tuple[Ints, Rows]:
    """The position of a row, and a row of its vocabulary whose code begins with its code."""
    codes = vocabulary.codes(rows)
    owners, others = _pairs(vocabulary, *spans_of(vocabulary, codes, codes))
    systems = vocabulary.vocabularies.codes
    kept = (systems[others] == systems[rows[owners]]) & (others != rows[owners])
    owners, others = owners[kept], others[kept]
    is_heading = pc.match_substring(vocabulary.concepts["concept_code"].chunk(0).take(others), "-")
    return owners[~np.asarray(is_heading)], others[~np.asarray(is_heading)]


def spans_of(
    vocabulary: Vocabulary, lows: Sequence[str], highs: Sequence[str]
) -> tuple[Ints, Ints]:
    """Where in `code_rows` the codes from each low begin, and those under each high end."""

    def places(codes: Sequence[str], after: bytes) -> Ints:
        keys = [code.upper().replace(".", "").encode() + after for code in codes]
        return np.searchsorted(vocabulary.code_keys, np.array(keys, f"S{_KEY_BYTES}"))

    return places(lows, b""), places(highs, b"\xff")


def split_code(vocabulary: Vocabulary, text: str) -> tuple[str, str | None]:
    """The code, and its vocabulary if `text` is written as ICD10CM:E11.9 or ICD-10 E11.9."""
    match = re.fullmatch(r"([^:]+):\s*(\S.*)|(\S+) +(\w?\d\S*)", text.strip())
    system, code = filter(None, match.groups()) if match else ("", "")
    vocabulary_id = vocabulary_named(vocabulary, system)
    return code if vocabulary_id else text.strip(), vocabulary_id


def vocabulary_named(vocabulary: Vocabulary, text: str) -> str | None:
    """The vocabulary id that `text` spells, as "icd-10-cm" spells ICD10CM."""
    names = vocabulary.vocabularies.names
    if text and text in names:
        return text
    return _spellings(tuple(names)).get(_letters(text))


@lru_cache(8)
def _spellings(names: tuple[str, ...]) -> dict[str, str]:
    # Papers say ICD-9 for ICD-9-CM. So too ICD-10, where the site lacks the WHO's own.
    short = {_letters(name[:-2]): name for name in names if re.fullmatch(r"ICD\d+CM", name)}
    other = {_letters(alias): name for alias, name in _SYSTEMS.items() if name in names}
    return short | other | {_letters(name): name for name in names if _letters(name)}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).upper()


def _has_same_dot(wanted: pa.Array, found: pa.Array) -> Flags:
    typed = pc.find_substring(pc.utf8_rtrim(wanted, "."), ".").to_numpy()
    return (typed < 0) | (typed == pc.find_substring(found, ".").to_numpy())


def _simplified(codes: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_upper(codes), ".", "")


def _keys(simplified: pa.Array) -> NDArray[np.bytes_]:
    padded = pc.binary_slice(pc.ascii_rpad(simplified, _KEY_BYTES).cast("binary"), 0, _KEY_BYTES)
    packed = padded.cast(pa.binary(_KEY_BYTES)).buffers()[1]
    return np.frombuffer(packed, f"S{_KEY_BYTES}", len(simplified))


def _candidates(vocabulary: Vocabulary, codes: pa.Array) -> tuple[Ints, Rows]:
    """The position of a code and a row whose key is the same, for every such pair."""
    simplified = _simplified(codes)
    keys = _keys(simplified)
    begins = np.searchsorted(vocabulary.code_keys, keys)
    ends = np.searchsorted(vocabulary.code_keys, keys, side="right")
    ends = np.where(pc.binary_length(simplified).to_numpy() > 0, ends, begins)
    return _pairs(vocabulary, begins, ends)


def _pairs(vocabulary: Vocabulary, begins: Ints, ends: Ints) -> tuple[Ints, Rows]:
    spans = Links(np.stack([begins, ends], axis=1).ravel(), vocabulary.code_rows)
    return spans.pairs(np.arange(len(begins)) * 2)
