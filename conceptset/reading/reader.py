"""The one reader of names: for proposals, seeds, search and variables' classes alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from conceptset.arrays import NO_ROWS, Flags, Ints, Rows, joined
from conceptset.errors import NotFoundError
from conceptset.model.forest import Forest, as_matrix
from conceptset.odds import expit
from conceptset.reading.extents import Context
from conceptset.reading.limits import limits_of
from conceptset.reading.naming import (
    Lookup,
    choose_meant,
    name_limits,
    named_by_parts,
    named_outright,
    why_nothing_fits,
)
from conceptset.reading.phrases import Phraser
from conceptset.reading.reading import Limit, Phrase, Reading, Sense, Wanted
from conceptset.reading.restrictions import without_restrictions
from conceptset.reading.scales import several_levels
from conceptset.reading.senses import exact_senses, find_senses
from conceptset.reading.sources import Sources
from conceptset.reading.statements import read_statements
from conceptset.reading.tagger import Statement, normalized, tag
from conceptset.reading.title import Title, is_list, parse_title
from conceptset.reading.wanted import wanted_of
from conceptset.reading.weighing import SENSE_FEATURES, describe_senses
from conceptset.search.tokens import terms_of
from conceptset.vocabulary.concepts import QUALIFYING_DOMAINS

MAX_LEADING_SEEDS = 4
MAX_SENSES = 24


@dataclass(frozen=True)
class Asked:
    """What a query says."""

    name: str
    seeds: Rows
    description: str = ""
    domains: Sequence[str] | None = None
    #: Seeds in words, each of which is read as a name.
    worded: Sequence[str] = ()
    #: Phrases whose roles the user gave. They overrule how the same words were tagged.
    statements: Sequence[Statement] = ()


class Reader:
    def __init__(self, sources: Sources, forests: dict[str, Forest]) -> None:
        """`forests` give a sense's expected f1, precision and recall."""
        self._sources, self._vocabulary, self._forests = sources, sources.vocabulary, forests
        self._phraser = Phraser(sources)

    def read(self, asked: Asked, visible: Flags | None = None) -> Reading:
        """`visible` marks the library sets that may be consulted; by default, all."""
        sources, vocabulary, has_seeds = self._sources, self._vocabulary, len(asked.seeds) > 0
        worded = [
            self.read(Asked(text, NO_ROWS, domains=asked.domains), visible) for text in asked.worded
        ]
        if not asked.name and not has_seeds:
            asked = replace(asked, name=" or ".join(asked.worded[:MAX_LEADING_SEEDS]))

        # What the name may mean, and what it does.
        found = self.look_up(asked, visible)
        name, parts = found.phrases[0], found.phrases[1:] or found.phrases
        senses = self._weigh(found)
        rivals = sorted(
            (each for each in senses if each.source != "library"), key=lambda each: -each.f1
        )
        meant = choose_meant(rivals, name, parts)
        if has_seeds:
            seeds, subtree, domains = asked.seeds, vocabulary.subtree(asked.seeds), found.domains
        else:
            meant = [sense for each in worded for sense in each.meant] or meant
            if not worded and (cause := why_nothing_fits(sources, meant, name)):
                return self._read_description_as_name(asked, visible, cause)
            seeds, subtree = (
                joined(each.tops for each in meant),
                joined(each.current for each in meant),
            )
            domains = vocabulary.domain_codes(
                asked.domains or [vocabulary.domains.names[each.domain] for each in meant]
            )
            senses = [sense for sense in senses if sense.domain in domains]
        leading = self._leading(seeds)
        seed_names = self._phraser.of_concepts(leading)
        if asked.name:
            seed_names[0] = self._phraser.searched(seed_names[0], domains)

        # What else the query asks for, and what it bars.
        context = Context(
            sources, [*found.phrases, *seed_names[:1]], seeds, subtree, domains, has_seeds
        )
        said = read_statements(self._phraser, found.title, asked.description, asked.statements)
        listed = {normalized(each.text) for each in asked.statements}
        wanted = [
            *(Wanted(each.name, each.meant) for each in worded),
            *(
                named_by_parts(context, found, senses)
                if has_seeds
                else named_outright(vocabulary, meant)
            ),
            *wanted_of(context, [each.phrase for each in said if each.role == "wanted"], listed),
        ]
        limits = [
            *name_limits(context, found, rivals if has_seeds else ()),
            *limits_of(context, said, wanted),
            *(limit for each in worded for limit in each.limits),
        ]
        if asked.domains:
            limits.append(Limit(" or ".join(asked.domains), "restriction", domains=asked.domains))
        return Reading(
            name=name,
            is_named=bool(asked.name),
            parts=tuple(parts),
            limits=tuple(limits),
            said=tuple(said),
            senses=tuple(senses[:MAX_SENSES]),
            meant=tuple(meant),
            rivals=tuple(rivals[:MAX_SENSES]),
            wanted=tuple(wanted),
            has_seeds=has_seeds,
            seeds=seeds,
            subtree=subtree,
            leading_seeds=leading,
            seed_names=tuple(seed_names),
            domains=domains,
        )

    def look_up(self, asked: Asked, visible: Flags | None = None) -> Lookup:
        sources, vocabulary = self._sources, self._vocabulary
        everywhere = [name for name in vocabulary.domains.names if name not in QUALIFYING_DOMAINS]
        domains = vocabulary.domain_codes(
            asked.domains or vocabulary.domains.of(asked.seeds) or everywhere
        )
        leading = self._leading(asked.seeds)
        if asked.name:
            title = parse_title(asked.name)
            # "Migraine without aura" is what is called so, and not migraine less what says "aura".
            if title.statements and sources.is_name(*terms_of(self._phraser.plain(title.full))):
                title = replace(title, wanted=title.full, pieces=(title.full,))
            phrases = self._phrases(title, domains)
        else:
            phrases = self._phraser.of_concepts(leading)
            title = Title(phrases[0].text, phrases[0].text, ())
            phrases = phrases[:1] + phrases * (len(phrases) > 1)
        phrases = [self._phraser.searched(phrase, domains) for phrase in phrases]
        visible = np.ones(len(sources.library.sets), bool) if visible is None else visible
        senses = find_senses(sources, phrases, leading, domains, visible)
        subtree = vocabulary.subtree(asked.seeds)
        features = (
            describe_senses(sources, senses, phrases, subtree, bool(asked.name)) if senses else {}
        )
        return Lookup(title, phrases, domains, senses, features)

    def _phrases(self, title: Title, domains: Ints) -> list[Phrase]:
        """The whole name, and then its parts if it has several."""
        texts = self._phraser.completed(title.pieces) if len(title.pieces) > 1 else []
        ranges = [each.as_range(title.wanted) for each in several_levels(title.wanted)[:1]]
        name, *parts = self._phraser.phrases([title.wanted, *texts], [title.full, *ranges])
        if not is_list(name.text) and any(map(self._sources.is_name, name.wordings)):
            parts = []
        if "+" in (plain := self._phraser.plain(title.wanted)) and not parts:  # A brand of several.
            parts = self._phraser.phrases(plain.split("+"))
        return [
            self._without_restrictions(each, domains)
            for each in (name, *parts)
            if each is name or each.terms
        ]

    def _without_restrictions(self, phrase: Phrase, domains: Ints) -> Phrase:
        """Only of a drug: oral cancer is no cancer that is taken by mouth."""
        bare = without_restrictions(phrase.text)
        drugs = np.intersect1d(domains, self._vocabulary.domain_codes(["Drug"]))
        is_restricted = bare and len(bare.split()) < len(phrase.text.split())
        if is_restricted and len(drugs) and not exact_senses(self._sources, phrase, drugs):
            [other] = self._phraser.phrases([bare])
            if exact_senses(self._sources, other, drugs):
                return replace(phrase, wordings=(*phrase.wordings, *other.wordings))
        return phrase

    def _weigh(self, found: Lookup) -> list[Sense]:
        """The senses, likeliest first."""
        if not found.senses:
            return []
        matrix = as_matrix(found.features, SENSE_FEATURES)
        for measure in ("f1", "precision", "recall"):
            expected = expit(self._forests[measure].log_odds(matrix)).tolist()
            for sense, value in zip(found.senses, expected, strict=True):
                setattr(sense, measure, value)
        return sorted(found.senses, key=lambda sense: -(sense.f1 + sense.precision / 4))

    def _leading(self, seeds: Rows) -> Rows:
        sizes, usage = self._vocabulary.descendants.degrees(seeds), self._sources.usage[seeds]
        return seeds[np.lexsort((-sizes, -usage.astype(int)))[:MAX_LEADING_SEEDS]]

    def _read_description_as_name(self, asked: Asked, visible: Flags | None, cause: str) -> Reading:
        """A name such as "Outcome 3" fits nothing, but its description may."""
        said = (*asked.statements, *tag(asked.description))
        wanted = [each.text for each in said if each.role == "wanted"]
        # A known name that this vocabulary lacks must not give way to other words.
        is_known = self._sources.catalogue.absent(*terms_of(asked.name))
        if not wanted or asked.name == wanted[0] or is_known:
            raise NotFoundError(cause)
        return self.read(replace(asked, name=wanted[0]), visible)
