"""Search as a person meets it, on the command line, in Python and on the page."""

import re
from collections.abc import Sequence

import numpy as np

from conceptset.arrays import Rows
from conceptset.store.snapshot import Snapshot
from conceptset.vocabulary.codes import split_code
from conceptset.vocabulary.words import words_of

#: With fewer hits than this, the concepts of like meaning follow them.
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
    if len(rows) >= min(FEW_HITS, limit) or not has_words:
        return rows
    if words_of(text) in map(words_of, vocabulary.names(rows)):
        return rows
    from conceptset.expansion.phrases import paraphrases  # The encoder is slow to load.

    meant = paraphrases(snapshot, text, rows[vocabulary.is_standard[rows]])
    meant = meant[vocabulary.domains.among(meant, wanted)] if wanted else meant
    return np.append(rows, meant[~np.isin(meant, rows)])[:limit]
