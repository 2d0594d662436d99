"""What a description asks for: the concepts that join the set for each wanted phrase."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from conceptset.arrays import NO_ROWS, among, first_of_each
from conceptset.reading.extents import Context, telling
from conceptset.reading.matcher import Matcher
from conceptset.reading.reading import Phrase, Sense, Wanted
from conceptset.reading.senses import concept_sense, set_sense
from conceptset.reading.title import UNSPECIFIED, is_adjective, is_catch_all

NEAREST = 4
#: The labels that one phrase's search may read. A phrase of commoner words names nothing.
BUDGET = 5_000
#: The mean of a sense's match by terms and by meaning, from which it is what a phrase means.
CLOSE = 0.8
#: A description that asks for more things than this is mostly listing the kinds that it has.
MAX_SURE = 2
#: If it does not, what it names joins unless that is vast beside the set.
ASKED_ALONE = -100.0
#: How related to the seeds a sense must be: one that is called just as the phrase; one whose words
#: the set has already, as a set of tumours has "sarcoma"; one above the seeds; and any other.
NAMESAKE, COVERED, BROADER, OTHER = -8.0, -4.2, -1.0, -3.0


def wanted_of(
    context: Context, phrases: Sequence[Phrase], listed: Collection[str]
) -> Iterator[Wanted]:
    """The `listed` texts are the user's own word, and no tagger's."""
    for phrase in phrases:
        if not phrase.terms:
            yield Wanted(phrase)
            continue
        joint, alone = context.senses(phrase)
        senses = joint or alone or _closest(context, phrase)
        if not is_catch_all(phrase.text):
            senses = [each for each in senses if not is_catch_all(each.name)]
        is_covered = bool(context.in_subtree(context.of_terms(telling(phrase.terms))).any())
        if phrase.text in listed:
            yield Wanted(phrase, tuple(senses), is_covered=is_covered)
            continue
        # The name has had its say, unless it lists several things and this is one.
        is_repeated = context.is_said_by_name(phrase) and not any(
            phrase.terms == each.terms for each in context.names[1:-1]
        )
        # "Due to diabetes" or "in any lobe" names a kind that the set has, and nothing beside it.
        is_kind = is_repeated or (is_covered and not joint)
        senses = [
            each
            for each in senses
            if (each.source == "vocabulary" and each.is_exact)
            or not (is_kind or context.holds_seeds(each))
        ]
        is_qualifier = not joint and len(phrase.terms) == 1 and is_adjective(phrase.text)
        if any(map(context.holds_seeds, senses)) and phrase.terms != context.names[0].terms:
            least = BROADER
        elif is_qualifier or not all(each.is_exact for each in senses):
            least = OTHER
        elif is_covered or is_repeated:
            least = COVERED
        else:
            least = NAMESAKE if len(phrases) > MAX_SURE else ASKED_ALONE
        yield Wanted(
            phrase, tuple(_bare(phrase, each) for each in senses), least, is_covered or is_repeated
        )


def _bare(phrase: Phrase, sense: Sense) -> Sense:
    """ "Unspecified arthritis" is that concept, and no kind of it."""
    if sense.source != "vocabulary" or not UNSPECIFIED.search(phrase.text):
        return sense
    return replace(sense, members=sense.tops)


def _closest(context: Context, phrase: Phrase) -> list[Sense]:
    """The entry or concept that says nearly the same, if there is one."""
    sources, sets = context.sources, context.sources.catalogue.sets
    rows, index = NO_ROWS, sources.names.terms
    if index.rarest_use(phrase.ids) <= BUDGET:
        rows = index.search(phrase.ids, 4 * NEAREST, BUDGET)
    rows = rows[among(context.domains, sources.vocabulary.domains.codes[rows])][:NEAREST]
    entries = sets.terms.search(sets.terms.ids(phrase.terms), NEAREST, BUDGET)
    if phrase.vector is not None and len(sets):
        entries = first_of_each(np.append(entries, sets.nearest(phrase.vector, 2)))
    entries = entries[among(context.domains, sets.domains[entries])]
    senses = [
        *(concept_sense(sources, row) for row in rows.tolist()),
        *(set_sense(sources, "catalogue", position) for position in entries.tolist()),
    ]
    if not senses:
        return []
    matcher = Matcher(sources.catalogue)
    matches = [matcher.best(sense.labels, phrase.wordings) for sense in senses]
    scores = np.array([match.f1 for match in matches])
    if (meaning := sources.names.meaning) and phrase.vector is not None:
        cosines = np.append(
            meaning.vectors(rows) @ phrase.vector, sets.closeness(entries, phrase.vector[None])
        )
        scores = (scores + cosines) / 2
    best = senses[scores.argmax()]
    best.phrase, best.label, best.match = (
        phrase,
        matches[scores.argmax()].label,
        float(scores.max()),
    )
    return [best] if best.match >= CLOSE else []
