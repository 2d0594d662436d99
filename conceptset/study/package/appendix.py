"""What a study's appendix says of the study as a whole, and the appendix as a workbook."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import conceptset
from conceptset.formats.imported import counted
from conceptset.formats.workbooks import Cell, write_xlsx
from conceptset.formats.write.methods import methods
from conceptset.formats.write.set_tables import LEAST_PERSONS, OutputTable, set_counts
from conceptset.formats.write.set_workbook import SHEETS
from conceptset.store.snapshot import Snapshot
from conceptset.study.contents import StudyContents
from conceptset.study.package.parts import PackagedSet

_SET_TITLES = ("Concept Set ID", "Concept Set Name")
HOME = "This site"


@dataclass(frozen=True)
class Appendix:
    contents: StudyContents
    snapshot: Snapshot
    parts: Sequence[PackagedSet]

    @cached_property
    def versions(self) -> list[tuple[str, str]]:
        contents, snapshot = self.contents, self.snapshot
        versions = [
            ("Study version", f"{contents.version}, saved by {contents.saved}"),
            ("Vocabulary", snapshot.vocabulary.version),
            ("Counts", f"Snapshot {snapshot.id}"),
            ("Software", f"conceptset {conceptset.__version__}"),
        ]
        if contents.snapshot != snapshot.id:
            saved_with = f"Snapshot {contents.snapshot}, vocabulary {contents.vocabulary_version}"
            versions.append(("The study was saved with", saved_with))
        for site in contents.sites:
            said = (
                f"{site.site}: about {site.persons:,} persons, vocabulary {site.vocabulary_version}"
            )
            versions.append(("Partner", said))
        return versions

    @cached_property
    def methods(self) -> str:
        return " ".join([methods([part.tables for part in self.parts]), *self._further_methods()])

    def _further_methods(self) -> Iterator[str]:
        if guessed := [part.number for part in self.parts if part.open_guess]:
            yield (
                f"For {counted(len(guessed), 'set')} (no. {', '.join(map(str, guessed))}) the "
                "software could only guess what the name means, and nobody has approved the result."
            )
        yield from map(str, self.contents.agreements)
        if disputes := self.contents.disputes:
            yield f"Reviewers still differ on {counted(disputes, 'concept')}, left as before."
        if sites := {each.site for part in self.parts for each in part.coverage}:
            yield (
                f"{counted(len(sites), 'partner site')} resolved the expressions in their own "
                "vocabulary, and returned counts that were suppressed and rounded in the same way."
            )
        if cohorts := sum(part.entry is not None for part in self.parts):
            yield (
                f"The package has {counted(cohorts, 'first-occurrence cohort definition')}, "
                "generated as a starting point and not validated."
            )
        if unread := self.contents.unread:
            yield f"{counted(len(unread), 'row')} of the protocol gave no set."

    def unread(self) -> OutputTable:
        rows: list[list[Cell]] = [[it.row, it.name, it.problem] for it in self.contents.unread]
        return OutputTable(("Row", "Name", "Problem"), rows)

    def workbook(self) -> bytes:
        about: list[Sequence[Cell]] = [*self.versions, ("Methods", self.methods)]
        tables = {
            "About": OutputTable(("Study", self.contents.name), about),
            "Sets": self._of_all(_summary),
            "Provenance": self._of_all(
                lambda part: OutputTable(("Subject", "Detail"), part.facts())
            ),
        }
        for title, table_of in SHEETS.items():
            tables[title] = self._stacked([table_of(part.tables) for part in self.parts])
        optional = {
            "Coverage by site": self._of_all(by_site),
            "Only at a partner": self._of_all(only_at_partners),
            "Rows not read": self.unread(),
        }
        tables |= {title: table for title, table in optional.items() if table.rows}
        return write_xlsx({title: [table.titles, *table.rows] for title, table in tables.items()})

    def _of_all(self, table_of: Callable[[PackagedSet], OutputTable]) -> OutputTable:
        return self._stacked(list(map(table_of, self.parts)))

    def _stacked(self, tables: Sequence[OutputTable]) -> OutputTable:
        rows = [
            (part.number, part.tables.name, *row)
            for part, table in zip(self.parts, tables, strict=True)
            for row in table.rows
        ]
        return OutputTable((*_SET_TITLES, *(tables[0].titles if tables else ())), rows)


def _summary(part: PackagedSet) -> OutputTable:
    tables, approved = part.tables, part.tables.provenance.approved
    cells = {
        "Role": part.role,
        **tables.totals,
        "Approved By": approved.author if approved else None,
        "Description": tables.concept_set.description,
        "File": part.file,
    }
    return OutputTable(list(cells), [list(cells.values())])


def by_site(part: PackagedSet) -> OutputTable:
    titles = ("Site", "Concepts", "Concepts with a count", "Records", LEAST_PERSONS, "Note")
    tables, totals = part.tables, part.tables.totals
    if not part.coverage or not tables.counts:
        return OutputTable(titles, [])
    recorded = int((tables.counts.records[tables.members] > 0).sum())
    rows: list[list[Cell]] = [
        [HOME, totals["Concepts"], recorded, totals["Records"], totals[LEAST_PERSONS], ""]
    ]
    for each in part.coverage:
        notes = [
            "Counted before the set last changed." * (not each.is_current),
            f"Their vocabulary lacks {counted(each.lacking, 'item')}." * bool(each.lacking),
        ]
        counts = set_counts(each.records, each.least_persons, each.threshold)
        note = " ".join(filter(None, notes))
        rows.append([each.site, each.concepts, each.recorded_concepts, *counts, note])
    return OutputTable(titles, rows)


def only_at_partners(part: PackagedSet) -> OutputTable:
    """What the set may lack comes first."""
    found = [(each.site, concept) for each in part.coverage for concept in each.only_there]
    rows: list[list[Cell]] = [
        [site, it.concept_id, it.name, it.records, "Yes" if it.in_set else "No, may be missing"]
        for site, it in sorted(found, key=lambda each: (each[1].in_set, -each[1].records))
    ]
    return OutputTable(("Site", "Concept ID", "Concept Name", "Records", "In The Set"), rows)
