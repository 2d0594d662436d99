"""A study's sets, each with all that the package's files say of it."""

import re
import unicodedata
from dataclasses import dataclass, replace

from conceptset.formats.write.set_tables import SetTables
from conceptset.store.snapshot import Snapshot
from conceptset.study.contents import StudyContents, StudySet
from conceptset.study.guesses import Guess
from conceptset.study.package.cohorts import EntryDomains, entry_of
from conceptset.study.package.controls import Control, controls_of
from conceptset.study.sites import Coverage, coverage_by_site

COHORT_ROLES = ("indication", "exposure", "outcome")
#: Of all sets together. A workbook takes about a second for each 15,000.
MAX_ROWS = 100_000


@dataclass(frozen=True)
class PackagedSet:
    number: int
    role: str | None
    tables: SetTables
    entry: EntryDomains | None
    controls: list[Control]
    coverage: list[Coverage]
    guess: Guess | None

    @property
    def open_guess(self) -> Guess | None:
        return None if self.tables.provenance.approved else self.guess

    @property
    def file(self) -> str:
        """In letters that every file system and zip program keeps."""
        plain = unicodedata.normalize("NFKD", self.tables.name[:200]).encode("ascii", "ignore")
        words = "-".join(re.findall("[a-z0-9]+", plain.decode().lower()))[:60].rstrip("-")
        return f"concept-sets/{self.number:02}-{words or 'set'}.json"

    def facts(self) -> list[tuple[str, str]]:
        facts = list(self.tables.facts())
        if self.guess:
            since = "Nobody has approved the set, and it may be of something else altogether."
            since = since if self.open_guess else "The set has been approved since."
            facts.insert(0, ("A guess", f"{self.guess} {since}"))
        if self.role in COHORT_ROLES:
            cohort = f"Cohort {self.number}. {self.entry}"
            facts.append(("Cohort", cohort if self.entry else "None: the set has no concept."))
        if self.role == "negative control":
            facts.append(("Negative control", self._controls()))
        return facts

    def _controls(self) -> str:
        if not self.controls:
            return "None: the set has no standard concept."
        vocabulary, ids = self.tables.vocabulary, [it.outcome_concept_id for it in self.controls]
        named = "; ".join(map("{} ({})".format, vocabulary.names(vocabulary.rows(ids)), ids))
        return f"A control is one concept, so negativeControlOutcomes.csv has only: {named}."


def parts_of(contents: StudyContents, snapshot: Snapshot) -> list[PackagedSet]:
    coverage = coverage_by_site(contents, snapshot)

    def part(each: StudySet, tables: SetTables) -> PackagedSet:
        entry = entry_of(tables) if each.role in COHORT_ROLES else None
        controls = controls_of(each, tables) if each.role == "negative control" else []
        sites = coverage[each.number]
        return PackagedSet(each.number, each.role, tables, entry, controls, sites, each.guess)

    site = snapshot.vocabulary, snapshot.counts, snapshot.id
    whole = [SetTables(each.concept_set(), *site) for each in contents.sets]
    return list(map(part, contents.sets, _within_limit(whole)))


def _within_limit(sets: list[SetTables]) -> list[SetTables]:
    """The largest are abridged first."""
    fitted, excess = list(sets), sum(each.size for each in sets) - MAX_ROWS
    for at in sorted(range(len(sets)), key=lambda at: -sets[at].size):
        if excess > 0:
            fitted[at] = replace(sets[at], is_abridged=True)
            excess -= sets[at].size - fitted[at].size
    return fitted
