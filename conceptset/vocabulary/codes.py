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
from conceptset.vocabulary.systems import System, only, system_named

_KEY_BYTES = 16
_MAX_COMPLETIONS = 20_000
#: The closeness of a code that is spelled to the letter. One that lacks its dot has 1.
EXACT = 3


def write_code_index(codes: pa.ChunkedArray, folder: Path) -> None:
    keys = _keys(_simplified(codes.fill_null("").combine_chunks()))
    order = np.argsort(keys, kind="stable")
    save_arrays(folder, code_keys=keys[order], code_rows=order.astype(np.int32))


def find_codes(
    vocabulary: Vocabulary, codes: Sequence[str], vocabulary_id: str | None = None
) -> list[Rows]:
    """For each code its closest spellings, valid ones first, in one vocabulary or in all."""
    owners, rows, closeness = code_matches(vocabulary, codes)
    if vocabulary_id is not None:
        closeness = closeness * vocabulary.vocabularies.among(rows, [vocabulary_id])
    closest = np.ones(len(codes), np.int64)
    np.maximum.at(closest, owners, closeness)
    kept = closeness == closest[owners]
    return np.split(rows[kept], np.searchsorted(owners[kept], np.arange(len(codes))))[1:]


def code_matches(vocabulary: Vocabulary, codes: Sequence[str]) -> tuple[Ints, Rows, Ints]:
    """The position of a code, a row that it may spell, and how closely; closest and valid first.

    A dot may be left out, but not moved or added: a spreadsheet turns 038.9 into 38.9, and 389 is
    another disease.
    """
    asked = pc.utf8_trim_whitespace(pa.array(codes, pa.string()))
    owners, rows = _candidates(vocabulary, asked)
    wanted, found = asked.take(owners), vocabulary.concepts["concept_code"].chunk(0).take(rows)
    same = [
        np.asarray(pc.equal(spell(wanted), spell(found)), np.int64)
        for spell in (_simplified, pc.utf8_upper, lambda code: code)
    ]
    closeness = np.sum(same, axis=0) * _has_same_dot(wanted, found)
    order = np.lexsort((~vocabulary.is_valid[rows], -closeness, owners))
    order = order[closeness[order] > 0]
    return owners[order], rows[order], closeness[order]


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
    if own := _own_name(names, text):
        return own
    system = system_named(text)
    if system is None or system.is_mixed:
        return None
    order = -1 if system.kind == "procedure" else 1
    return next((name for name in system.vocabularies[::order] if name in names), None)


def system_at_site(vocabulary: Vocabulary, text: str) -> System | None:
    """The well-known system that `text` names, or else one of the site's own vocabularies."""
    own, known = _own_name(vocabulary.vocabularies.names, text), system_named(text)
    if own and (known is None or own not in known.vocabularies):
        return only(own)
    return known


def _own_name(names: list[str], text: str) -> str | None:
    return text if text and text in names else _spellings(tuple(names)).get(_letters(text))


@lru_cache(8)
def _spellings(names: tuple[str, ...]) -> dict[str, str]:
    return {_letters(name): name for name in names if _letters(name)}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).upper()


def _has_same_dot(wanted: pa.Array, found: pa.Array) -> Flags:
    typed = pc.find_substring(pc.utf8_rtrim(wanted, "."), ".").to_numpy()
    # One final dot may end a sentence. More pad a Read code: H33.. is asthma, and not ICD-10's H33.
    is_padded, has_padding = (np.asarray(pc.match_substring(c, "..")) for c in (wanted, found))
    is_same = (typed < 0) | (typed == pc.find_substring(found, ".").to_numpy())
    return is_same & (has_padding | ~is_padded)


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
