"""From what is ruled out or restricted, to the concepts that this bars."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from conceptset.arrays import ABSENT, NO_ROWS, Flags, Ints, Rows, among, joined
from conceptset.reading.extents import Context, telling
from conceptset.reading.lineages import WithAncestors
from conceptset.reading.reading import Extent, Limit, Phrase, Reading, Said, Sense, Wanted
from conceptset.reading.restrictions import drug_exclusion, drug_restriction, specimen_restriction
from conceptset.reading.scales import several_levels
from conceptset.reading.sources import Sources
from conceptset.reading.tagger import normalized

#: A phrase that is true of this share of a branch of that size was misread: it spares no kind.
NEARLY_ALL, LEAST_BRANCH = 0.9, 8
_KINDS = re.compile(
    r"((all|any|other|its|their|the|more|finer|named|specific|specified|detailed|site)[ -])*"
    r"(sub-?types?|variants|descendants?|child concepts|(?<=named )types|(?<=detailed )entries)"
)


def limits_of(context: Context, said: Sequence[Said], asked: Sequence[Wanted]) -> Iterator[Limit]:
    """An exception belongs to the ruling-out before it."""
    vocabulary = context.sources.vocabulary
    domains = {vocabulary.domains.names[code] for code in context.domains}
    said = [each for each in said if each.role != "mentioned"]
    extents = {
        each.phrase: context.extent(each.phrase) for each in said if each.role != "restriction"
    }
    held = {phrase: context.in_subtree(extent) for phrase, extent in extents.items()}
    wanted = [each.phrase for each in said if each.role == "wanted"]
    named = {
        sense: WithAncestors(context.sources, sense.tops)
        for each in asked
        for sense in each.senses
        if sense.is_exact
    }
    for number, (role, phrase, group) in enumerate(said):
        if role == "restriction":
            beside = [each.phrase for each in said if each.role == role and each.group == group]
            if phrase is beside[0]:
                yield _restriction(context, beside, domains)
        elif role == "ruled out":
            if "Drug" in domains and (limit := drug_exclusion(phrase.text)):
                yield limit
                continue
            extent = extents[phrase]
            if _KINDS.fullmatch(phrase.text):
                tops = joined([context.seeds, *(sense.tops for sense in named)])
                extent = Extent(np.setdiff1d(vocabulary.descendants.union(tops), tops))
            elif _is_nearly_all(held[phrase]):
                # An entry's codes may be too coarse for it, where its words are not.
                extent = replace(extent, rows=NO_ROWS)
                extent = Extent() if _is_nearly_all(context.in_subtree(extent)) else extent
            spared = [replace(extents[each], text=each.text) for each in _exceptions(said[number:])]
            # What is asked for by name stays, where it is but a part of what is ruled out.
            spared += [extents[each] for each in wanted if _is_part(held[each], held[phrase])]
            spared += [
                Extent(sense.members)
                for sense, lineage in named.items()
                if lineage.within(extent).all() and not _is_called(context, phrase, sense)
            ]
            spared += context.also_as_named(phrase)
            yield Limit(phrase.text, "ruled out", (extent,), tuple(spared))


def barring(sources: Sources, reading: Reading, rows: Rows) -> Ints:
    """For each row, the first of the reading's limits that bars it, or ABSENT."""
    found, lineages = np.full(len(rows), ABSENT), WithAncestors(sources, rows)

    def within(extents: Sequence[Extent]) -> Flags:
        return np.any([np.zeros(len(rows), bool), *map(lineages.within, extents)], axis=0)

    for number, limit in enumerate(reading.limits):
        is_barred = within(limit.extents) | limit.bars_all
        if is_barred.any():
            is_barred &= ~within(limit.exceptions)
        if limit.products:
            is_barred |= ~sources.names.drugs.passes(rows, limit.products)
        if limit.specimen:
            is_barred |= ~sources.names.lab_tests.is_of_specimen(rows, limit.specimen)
        if limit.domains:
            is_barred |= ~sources.vocabulary.domains.among(rows, limit.domains)
        found[is_barred & (found == ABSENT)] = number
    return found


def barred_outright(
    sources: Sources, reading: Reading, phrases: Sequence[str], rows: Rows
) -> Flags:
    """By the query's domains or these ruled-out phrases, and by nothing that the tagger read."""
    listed = {normalized(text.strip()) for text in phrases}
    limits = tuple(each for each in reading.limits if each.domains or each.text in listed)
    return barring(sources, replace(reading, limits=limits), rows) != ABSENT


def _exceptions(said: Sequence[Said]) -> Iterator[Phrase]:
    """Those that follow the first statement's list."""
    for each in said:
        if each.role == "exception":
            yield each.phrase
        elif each.role == "ruled out" and each.group != said[0].group:
            return


def _is_nearly_all(held: Flags) -> bool:
    return bool(len(held) >= LEAST_BRANCH and held.mean() > NEARLY_ALL)


def _is_called(context: Context, phrase: Phrase, sense: Sense) -> bool:
    namesakes = (each for found in context.senses(phrase) for each in found)
    return any(among(each.tops, sense.tops).any() for each in namesakes)


def _is_part(one: Flags, other: Flags) -> bool:
    return bool(0 < one.sum() < other.sum() and (one & other).sum() > 0.8 * one.sum())


def _restriction(context: Context, phrases: Sequence[Phrase], domains: set[str]) -> Limit:
    """Of "oral or injectable", either will do."""
    text = " or ".join(phrase.text for phrase in phrases)
    for domain, read in (("Drug", drug_restriction), ("Measurement", specimen_restriction)):
        if domain in domains and (limit := read(text)):
            return limit
    if len(phrases) == 1 and (several := several_levels(text)):
        return replace(several[0].as_limit(), text=text)
    # "Type 2 only" names a kind of the set. Else a concept that does not say is no breach of it.
    kinds = [context.extent(phrase) for phrase in phrases]
    if all(context.in_subtree(Extent(each.rows)).any() for each in kinds):
        return Limit(text, "restriction", exceptions=tuple(kinds), bars_all=True)
    terms = [telling(phrase.terms) for phrase in phrases]
    opposites = [extent for each in terms if len(each) == 1 for extent in context.opposites(each)]
    return Limit(text, "restriction", tuple(opposites), tuple(map(context.of_terms, terms)))
