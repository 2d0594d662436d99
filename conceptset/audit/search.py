"""Search as a person meets it, on the command line, in Python and on the page."""

import re
from collections.abc import Sequence

import numpy as np

from conceptset.arrays import NO_ROWS, Rows, first_of_each
from conceptset.errors import NotFoundError
from conceptset.search.tokens import terms_of, words_of
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.codes import split_code

#: With fewer hits than this, the concepts that the words are read as follow them.
FEW_HITS = 3


def search(
    snapshot: Snapshot, text: str, domains: Sequence[str] | None, standard_only: bool, limit: int
) -> Rows:
    vocabulary = snapshot.vocabulary
    wanted = vocabulary.domains_named(domains or ())
    rows = snapshot.search.ranked(
        text,
        snapshot.counts.descendant_records,
        domains=wanted,
        standard_only=standard_only,
        code_prefixes=True,
        limit=limit,
    )
    has_words = re.search(r"[^\W\d_]{3}", split_code(vocabulary, text)[0])
    if not has_words or words_of(text) in map(words_of, vocabulary.names(rows)):
        return rows
    is_entry = len(snapshot.catalogue.sets.terms.called(*terms_of(text))) > 0
    if len(rows) >= min(FEW_HITS, limit) and not is_entry:
        return rows
    meant = _meant(snapshot, text, wanted)
    return first_of_each(np.concatenate([meant, rows] if is_entry else [rows, meant]))[:limit]


def _meant(snapshot: Snapshot, text: str, domains: list[str]) -> Rows:
    """The concepts from which a proposal of that name would start."""
    from conceptset.reading.reader import Asked  # The encoder is slow to load.

    try:
        return snapshot.reader.read(Asked(text, NO_ROWS, domains=domains)).leading_seeds
    except NotFoundError:
        return NO_ROWS
