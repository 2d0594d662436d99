"""What a name is taken to mean, once its senses are weighed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from conceptset.arrays import Ints, Numbers, among, joined
from conceptset.reading.extents import Context, telling
from conceptset.reading.reading import Extent, Limit, Phrase, Sense, Wanted
from conceptset.reading.restrictions import drug_restriction, specimen_restriction
from conceptset.reading.scales import several_levels
from conceptset.reading.senses import exact_concepts
from conceptset.reading.sources import Sources
from conceptset.reading.title import Title, is_catch_all, is_list
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.drugs import ProductFilter, is_ingredient

#: A sense fits nothing if it has less of the name's terms, and is also further in meaning.
LEAST_MATCH, LEAST_COSINE = 0.3, 0.55
#: Where the catalogue knows the name and the vocabulary lacks its domain, a guess needs this.
OVERRULING_MATCH = 0.6
#: A part's sense is taken beside the best one if so much of it is expected to belong.
LEAST_PRECISION = 0.55
#: From here, it joins whatever the model says of its concepts.
SURE_PRECISION = 0.7
#: A sense of just the name is taken, unless another's expected F1 is higher by more than this.
EXACT_LEAD = 0.15
SMALL_SUBTYPE = 0.2
_EITHER = re.compile(r"\b(and|or)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Lookup:
    """A name's phrases and their possible senses, before those are weighed."""

    title: Title
    #: The whole name, and then its parts if it has several.
    phrases: list[Phrase]
    domains: Ints
    senses: list[Sense]
    features: dict[str, Numbers]


def choose_meant(senses: Sequence[Sense], name: Phrase, parts: Sequence[Phrase]) -> list[Sense]:
    """The best sense, and that of each part which it lacks."""
    parts = parts if len(parts) > 1 else ()

    def is_whole(sense: Sense) -> bool:
        return sense.is_exact and sense.phrase not in parts

    def merit(sense: Sense) -> float:
        if is_catch_all(sense.name) and not is_catch_all(name.text):
            return sense.f1 - EXACT_LEAD
        # "MI" is the plain entry, before an index's version of it or one with a longer name.
        is_plain = sense.labels[0] in name.wordings
        return sense.f1 + EXACT_LEAD * is_whole(sense) * (1 if is_plain else 0.3)

    meant = [max(senses, key=merit)] if senses else []
    if meant and not meant[0].is_exact and parts and _is_either(name.text):
        own = [[each for each in senses if each.phrase is part and each.is_exact] for part in parts]
        if all(own):  # Parts that are all known need no guess at the whole.
            meant = own[0][:1]
    for part in parts if meant and not is_whole(meant[0]) else ():
        fitting = (
            sense
            for sense in senses
            if sense.phrase is part
            and sense.domain == meant[0].domain
            and (sense.precision >= LEAST_PRECISION or (sense.is_exact and _is_either(name.text)))
        )
        best = max(fitting, key=lambda sense: (sense.is_exact, sense.f1), default=None)
        if best and among(joined(each.members for each in meant), best.members).mean() < 0.9:
            meant.append(best)
    return meant


def why_nothing_fits(sources: Sources, meant: Sequence[Sense], name: Phrase) -> str | None:
    match, cosine = (meant[0].match, meant[0].cosine) if meant else (0.0, 0.0)
    # Drugs' names sound alike, and one drug is no guess at another.
    is_drug = bool(meant) and _domain(sources, meant[0]) == "Drug"
    is_lookalike = is_drug and not match and len(name.terms) == 1
    absent = next(filter(None, map(sources.catalogue.absent, name.wordings)), None)
    # A guess may rest on spelling out an abbreviation in another way than the catalogue does.
    is_spelled_out = len(name.text.split()) < len(name.terms) and not all(s.is_exact for s in meant)
    if absent and (match < OVERRULING_MATCH or is_spelled_out):
        entry, domain = absent
        vocabulary = sources.vocabulary
        if domain and (is_lookalike or not meant or _domain(sources, meant[0]) != domain):
            lacking = f"{domain.lower()}s" + " of it" * (domain in vocabulary.domains.names)
            return f'"{name.text}" was read as {entry}. This vocabulary has no {lacking}.'
    if is_lookalike or (match < LEAST_MATCH and cosine < LEAST_COSINE):
        return f"No concept matches {name.text!r}. Try other words, a code or a concept id."
    return None


def _domain(sources: Sources, sense: Sense) -> str:
    return sources.vocabulary.domains.names[sense.domain]


def named_by_parts(context: Context, found: Lookup, senses: Sequence[Sense]) -> Iterator[Wanted]:
    """The concepts that the parts of a list name, where nothing has the whole list's name."""
    name, *parts = found.phrases
    is_known = any(each.is_exact and each.phrase is name for each in senses)
    for part in parts if found.title.pieces and is_list(name.text) and not is_known else ():
        named = [
            each
            for each in senses
            if each.phrase is part and each.is_exact and each.source == "vocabulary"
        ]
        if named and named[0].position not in context.over_seeds:
            yield Wanted(part, (named[0],))


def named_outright(vocabulary: Vocabulary, meant: Sequence[Sense]) -> Iterator[Wanted]:
    """What a name alone gives as surely as a seed would: an ingredient, or each part of a list."""
    is_sure = len(meant) > 1 and all(
        each.is_exact and each.precision >= SURE_PRECISION for each in meant
    )
    for sense in meant:
        is_one_drug = is_ingredient(vocabulary, sense.tops).tolist() == [True]
        if sense.is_exact and sense.phrase and (is_sure or is_one_drug):
            yield Wanted(sense.phrase, (sense,))


def name_limits(context: Context, found: Lookup, senses: Sequence[Sense]) -> Iterator[Limit]:
    """What the name's own words restrict. `senses` is empty unless the seeds were given."""
    if not found.title.pieces:
        return
    names, text = context.sources.vocabulary.domains.names, found.title.wanted
    domains = {names[code] for code in context.domains}
    yield from (each.as_limit() for each in several_levels(text)[:1])
    if "Measurement" in domains:
        yield from filter(None, [specimen_restriction(text)])
    if "Drug" in domains:
        yield from filter(None, [drug_restriction(text), _combination(context, found)])
    elif len(context.seeds) == 1 and not is_list(text):
        namesakes = [each for each in senses if each.is_exact and each.phrase is found.phrases[0]]
        yield from filter(None, (_subtype(context, each) for each in namesakes[:1]))


def _combination(context: Context, found: Lookup) -> Limit | None:
    """ "Amlodipine / valsartan" is one product, as RxNorm writes it, if there is such a one."""
    sources, text = context.sources, found.title.wanted
    is_brand = len(found.title.pieces) == 1
    if not is_brand and not re.search(r"[/+]|\bcombin", text, re.IGNORECASE):
        return None
    named = (exact_concepts(sources, part, found.domains) for part in found.phrases[1:])
    groups = [tuple(rows[is_ingredient(sources.vocabulary, rows)].tolist()) for rows in named]
    if len(groups := list(filter(None, groups))) < 2:
        return None
    wanted = ProductFilter(holding=tuple(groups))
    exists = sources.names.drugs.passes(sources.vocabulary.descendants.of(groups[0][0]), wanted)
    return Limit(text, "restriction", products=wanted) if exists.any() else None


def _subtype(context: Context, sense: Sense) -> Limit | None:
    """ "Right heart failure", from Heart failure, asks for just that part of the seed's branch."""
    name, seed, subtree = context.names[0], context.names[-1], context.subtree
    is_narrower = telling(seed.terms) < telling(name.terms)
    if (
        not is_narrower
        or among(sense.members, context.seeds).any()
        or not among(subtree, sense.members).any()
    ):
        return None
    qualifiers = telling(name.terms - seed.terms)
    spared = Extent(sense.members), context.of_terms(qualifiers)
    # Where the subtype is much of the branch, what is not marked as another is mostly of it too.
    if among(subtree, sense.members).sum() > max(SMALL_SUBTYPE * len(subtree), 1):
        return Limit(name.text, "restriction", tuple(context.opposites(qualifiers)), spared)
    return Limit(name.text, "restriction", (Extent(subtree),), spared)


def _is_either(text: str) -> bool:
    return bool(_EITHER.search(text) or several_levels(text))
