"""The catalogue in a snapshot: each entry with its concepts in this site's vocabulary."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import orjson

from conceptset.arrays import Links
from conceptset.catalogue.entries import Entry, read_entries, shipped_entries
from conceptset.catalogue.mapping import Mapper
from conceptset.catalogue.usage import term_swaps, term_weights
from conceptset.progress import track
from conceptset.search.meaning import Encoded
from conceptset.search.named_sets import NamedSet, NamedSets, build_named_sets
from conceptset.search.names import NameIndex
from conceptset.search.tokens import Terms, terms_of
from conceptset.vocabulary.concepts import Vocabulary

_SITE_FILE = "site.jsonl"

log = logging.getLogger(__name__)


class Catalogue:
    """`sets` are the entries that have a concept here. The site's own come first."""

    def __init__(self, folder: Path) -> None:
        self.sets = NamedSets(folder)
        #: The concepts on which lists of each entry disagree.
        self.doubtful = Links.open(folder, "doubtful")
        facts = orjson.loads((folder / "facts.json").read_bytes())
        self._site_sets: int = facts["site_sets"]
        self._weights: dict[str, float] = facts["weights"]
        #: See `term_swaps`.
        self.swaps: dict[str, dict[str, float]] = facts["swaps"]
        self._rarest = max(self._weights.values(), default=1.0)
        self._absent: dict[str, list[str]] = facts["absent"]

    def is_model_labelled(self, position: int) -> bool:
        return position >= self._site_sets

    def weight(self, term: str) -> float:
        """How much a term says in the name of a phenotype. It is the same at every site."""
        return self._weights.get(term, self._rarest)

    def knows(self, term: str) -> bool:
        return term in self._weights

    def absent(self, terms: Terms) -> list[str] | None:
        """The name and domain of an entry called just so, of which this vocabulary has nothing."""
        return self._absent.get(_key(terms))


def build_catalogue(
    vocabulary: Vocabulary,
    names: NameIndex,
    site_entries: Sequence[Entry],
    folder: Path,
    earlier: Encoded | None = None,
) -> None:
    shipped = shipped_entries()
    labels = [terms_of(entry.name, *entry.also) for entry in (*site_entries, *shipped)]
    # A site's entry takes the place of the shipped ones that answer to its names.
    taken = {terms for each in labels[: len(site_entries)] for terms in each}
    mapper, sets, doubtful, site_sets = Mapper(vocabulary, names), [], [], 0
    absent: dict[str, list[str]] = {}
    for number, entry in enumerate(track([*site_entries, *shipped], "Mapping the catalogue")):
        is_shipped = number >= len(site_entries)
        if is_shipped and labels[number][0] in taken:
            continue
        members, unsure = mapper.map(entry)
        if not len(members):
            if not is_shipped:
                log.warning("The site's catalogue entry %r has no concept here.", entry.name)
            for terms in labels[number]:
                absent.setdefault(_key(terms), [entry.name, entry.domain or ""])
            continue
        others = zip(entry.also, labels[number][1:], strict=True)
        kept = [name for name, terms in others if not (is_shipped and terms in taken)]
        # "Weight loss (Elixhauser)" is one of the things that "weight loss" may mean.
        kept += re.findall(r"^(.+) \([^)]*\)$", entry.name)
        sets.append(NamedSet(entry.name, members, kept))
        doubtful.append(unsure)
        site_sets += not is_shipped

    build_named_sets(vocabulary, names.meaning, sets, folder, earlier)
    Links.from_lists(doubtful).save(folder, "doubtful")
    facts = {
        "site_sets": site_sets,
        "weights": term_weights(labels[len(site_entries) :]),
        "swaps": term_swaps(labels[len(site_entries) :]),
        "absent": absent,
    }
    (folder / "facts.json").write_bytes(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS))
    lines = (entry.model_dump_json(exclude_defaults=True, by_alias=True) for entry in site_entries)
    (folder / _SITE_FILE).write_text("\n".join(lines), "utf-8")


def stored_site_entries(folder: Path) -> list[Entry]:
    return read_entries(folder / _SITE_FILE) if (folder / _SITE_FILE).is_file() else []


def _key(terms: Terms) -> str:
    return " ".join(sorted(terms))
