"""Groups of codes as papers print them: E11.*, E11.x, E11%, 250.x0 and I20-I25."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from conceptset.arrays import Rows
from conceptset.errors import LimitError
from conceptset.vocabulary.codes import find_codes, spans_of
from conceptset.vocabulary.concepts import Vocabulary

MAX_PATTERNS = 10_000
MAX_SPANNED = 5_000_000

#: A hyphen, or any dash that a typesetter puts for one.
DASH = "[-\u2010-\u2015\u2212]"
_STEM = r"[A-Z]{0,2}\d[\dA-Z]{0,9}?"
_ANY_ENDING = re.compile(
    rf"(?P<stem>{_STEM}|[A-Z](?=[*%]))(?P<dot>\.\w{{0,5}}?)?(?:[X_]{{1,4}}[*%]?|\.?[*%]|(?<=\.){DASH})"
)
_ANY_DIGIT = re.compile(rf"(?P<stem>{_STEM})\.(?P<blanks>[X_*]{{1,2}})(?P<rest>\d\w{{0,2}})")
_END = r"\d[\dA-Z]{0,6}(?:\.[\dA-Z*%]{0,4})?[*%]?"
_RANGE = re.compile(rf"([A-Z]?{_END}) ?{DASH} ?([A-Z]?{_END}|\.\d{{1,3}})")


class _Pattern(NamedTuple):
    """The codes from `low` to `high` and under `high` that match the regular expression `shape`."""

    low: str
    high: str
    shape: str


def is_pattern(text: str) -> bool:
    return _parse(text) is not None


def match_codes(
    vocabulary: Vocabulary, texts: Sequence[str], vocabulary_id: str | None = None
) -> list[Rows]:
    """As `find_codes`, but a pattern or a range gives every code that it spans, in order."""
    found = find_codes(vocabulary, texts, vocabulary_id)
    # T36.0X is a code. So is I20-I25 in some vocabularies, but it is never recorded.
    patterns = {
        position: pattern
        for position, text in enumerate(texts)
        if (not len(found[position]) or "-" in text) and (pattern := _parse(text))
    }
    lows, highs = ([pattern[end] for pattern in patterns.values()] for end in (0, 1))
    begins, ends = spans_of(vocabulary, lows, highs)
    if len(patterns) > MAX_PATTERNS or (ends - begins).sum() > MAX_SPANNED:
        raise LimitError(
            f"A list may have {MAX_PATTERNS:,} code patterns, which span {MAX_SPANNED:,} codes."
        )
    for (position, pattern), begin, end in zip(patterns.items(), begins, ends, strict=True):
        rows = vocabulary.code_rows[begin:end]
        if vocabulary_id is not None:
            rows = rows[vocabulary.vocabularies.among(rows, [vocabulary_id])]
        is_code, is_named = len(found[position]) > 0, vocabulary_id is not None
        if len(spanned := _fitting(vocabulary, pattern, rows, is_code, is_named)):
            found[position] = spanned
    return found


def _parse(text: str) -> _Pattern | None:
    text = text.strip().upper()
    if match := _RANGE.fullmatch(text):
        return _range(*(re.sub(r"\.?[X*%]*$", "", end) for end in match.groups()))
    if match := _ANY_DIGIT.fullmatch(text):
        stem, blanks, rest = match.groups()
        return _Pattern(stem, stem, rf"^{stem}\.{'.' * len(blanks)}{rest}")
    if match := _ANY_ENDING.fullmatch(text):
        start = (match["stem"] + (match["dot"] or "")).rstrip(".")
        is_amount = re.fullmatch(r"\d\d?[%X]|\d\.\d+%", text)
        return None if is_amount else _Pattern(start, start, _shape(match["stem"], "." in text))
    return None


def _range(low: str, high: str) -> _Pattern | None:
    stem = low.partition(".")[0]
    if high.startswith("."):
        high = stem + high
    elif low[0].isalpha() and high[:1].isdigit():
        high = low[0] + high
    # LOINC's 4548-4 is no range.
    if len(high.partition(".")[0]) != len(stem) or len(low) < 3:
        return None
    if high < low and not low.startswith(high):
        return None
    return _Pattern(low, high, _shape(stem, "." in low + high))


def _shape(stem: str, has_dot: bool) -> str:
    """250.* is not 25.01, and neither holds a heading such as E08-E13."""
    return rf"^\w{{{len(stem)}}}(\.[^-]*)?$" if has_dot else "^[^-]*$"


def _fitting(
    vocabulary: Vocabulary, pattern: _Pattern, rows: Rows, is_code: bool, is_named: bool
) -> Rows:
    codes = pc.utf8_upper(vocabulary.concepts["concept_code"].chunk(0).take(rows))
    fits = np.asarray(pc.match_substring_regex(codes, pattern.shape))
    # A range that ends at I25.2 holds only a part of I25.
    high = pattern.high
    alike = codes if "." in high else pc.replace_substring(codes, ".", "")
    for length in range(1, len(high)):
        fits = fits & ~np.asarray(pc.equal(alike, high[:length]))
    # 410-414 means the vocabulary in which 410 or 414 is a code, and not SNOMED's 410429000.
    is_end = np.asarray(pc.equal(codes, pattern.low)) | np.asarray(pc.equal(codes, high))
    if is_end.any():
        owners = vocabulary.vocabularies.codes[rows]
        return rows[fits & np.isin(owners, owners[is_end])]
    is_numbers = pattern.low != high and (pattern.low + high).isdigit()
    if is_named:  # 41000-41092 is a range of codes without their dots.
        is_numbers = is_numbers and not np.asarray(pc.match_substring(codes, ".")).any()
    return rows[:0] if is_code or is_numbers else rows[fits]
