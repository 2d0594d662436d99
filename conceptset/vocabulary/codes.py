"""Finds concepts by code, however its letter case and dots are written."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from conceptset.arrays import Ints, Links, Rows, save_arrays
from conceptset.vocabulary.concepts import Vocabulary

_KEY_BYTES = 16
_MAX_COMPLETIONS = 20_000


def write_code_index(codes: pa.ChunkedArray, folder: Path) -> None:
    keys = _keys(_simplified(codes.fill_null("").combine_chunks()))
    order = np.argsort(keys, kind="stable")
    save_arrays(folder, code_keys=keys[order], code_rows=order.astype(np.int32))


def find_codes(
    vocabulary: Vocabulary, codes: Sequence[str], vocabulary_id: str | None = None
) -> list[Rows]:
    """For each code its concepts, valid ones first, in one vocabulary or in all.

    Only the closest spellings are given: "250.0" does not find "25.00" unless nothing else fits.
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
    closest = np.ones(len(codes), np.int64)
    np.maximum.at(closest, owners, closeness)
    kept = closeness == closest[owners]
    owners, rows = owners[kept], rows[kept]
    ordered = rows[np.lexsort((~vocabulary.is_valid[rows], owners))]
    return np.split(ordered, np.searchsorted(owners, np.arange(len(codes))))[1:]


def find_code_prefix(vocabulary: Vocabulary, start: str, vocabulary_id: str | None) -> Rows:
    """The concepts whose codes begin so, shortest first. A dot that was typed must be there."""
    start = start.strip().upper()
    key = start.replace(".", "").encode()
    if not 3 <= len(key) < _KEY_BYTES or not re.search(r"\d", start):
        return np.empty(0, np.int32)
    bounds = np.array([key, key + b"\xff"], f"S{_KEY_BYTES}")
    begin, end = np.searchsorted(vocabulary.code_keys, bounds)
    rows = vocabulary.code_rows[begin:end][:_MAX_COMPLETIONS]
    if vocabulary_id is not None:
        rows = rows[vocabulary.vocabularies.among(rows, [vocabulary_id])]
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


def vocabulary_named(vocabulary: Vocabulary, text: str) -> str | None:
    """The vocabulary id that `text` spells, as "icd-10-cm" spells ICD10CM."""
    names = vocabulary.vocabularies.names
    if text in names:
        return text
    return next((name for name in names if name and _letters(name) == _letters(text)), None)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).upper()


def _simplified(codes: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_upper(codes), ".", "")


def _keys(simplified: pa.Array) -> NDArray[np.bytes_]:
    padded = pc.binary_slice(pc.ascii_rpad(simplified, _KEY_BYTES).cast("binary"), 0, _KEY_BYTES)
    packed = padded.cast(pa.binary(_KEY_BYTES)).buffers()[1]
    return np.frombuffer(packed, f"S{_KEY_BYTES}", len(simplified))


def _candidates(vocabulary: Vocabulary, codes: pa.Array) -> tuple[Ints, Rows]:
    """The position of a code and a row whose key is the same, for every such pair."""
    keys = _keys(_simplified(codes))
    begins = np.searchsorted(vocabulary.code_keys, keys)
    ends = np.searchsorted(vocabulary.code_keys, keys, side="right")
    ends = np.where(pc.binary_length(codes).to_numpy() > 0, ends, begins)
    spans = Links(np.stack([begins, ends], axis=1).ravel(), vocabulary.code_rows)
    return spans.pairs(np.arange(len(codes)) * 2)
