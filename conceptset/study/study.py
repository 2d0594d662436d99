"""A saved study, as one person works on it. The page, the terminal and Python use it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from conceptset.assistant.chat import Assistant
from conceptset.errors import ConflictError, InputError, NotFoundError
from conceptset.formats.files import read_file
from conceptset.formats.imported import some
from conceptset.proposal.proposer import Proposer
from conceptset.review import steps
from conceptset.review.editor import Editor
from conceptset.review.session import Review, keep_draft
from conceptset.store.saved import drafts, studies
from conceptset.store.saved.database import SavedWork
from conceptset.study import sheet_out
from conceptset.study.assessment import STORED, Assessments, assess
from conceptset.study.build import Builder
from conceptset.study.contents import SiteCounts
from conceptset.study.indexes import with_components
from conceptset.study.naming import likenesses, study_for
from conceptset.study.protocol import Protocol, name_key
from conceptset.study.record import Move, Record, moves
from conceptset.study.rewording import up_to_date
from conceptset.study.roles import roles_in
from conceptset.study.sets import OpenSet
from conceptset.study.sheet_in import Sheet, read_sheet
from conceptset.study.sheet_steps import Taken, take_sheet
from conceptset.study.sites import coverage_by_site
from conceptset.study.status import StudyStatus, status_of
from conceptset.study.verdicts import agreements, disputes


class Study:
    """Its sets are drafts, which anyone may answer for. `save` makes a version of them."""

    def __init__(self, proposer: Proposer, saved: SavedWork, author: str, which: int | str) -> None:
        """`which` is a study's id; or the name of a new one, while that is being built."""
        self._explaining, self._proposer = proposer, proposer.without_reasons()
        self._saved, self._author = saved, author
        self.snapshot, self._record = proposer.snapshot, Record()
        self._about: studies.StudyVersion | str
        self._sets: list[OpenSet] = []
        self._assessed: Assessments = {}
        #: What moved in the last version that was made here, and what to tell its maker besides.
        self.moved: list[Move] = []
        self.hints: list[str] = []
        if isinstance(which, str):
            self._about = which
        else:
            self._about, content = studies.load_study(saved, which)
            self._record = Record.model_validate(content)
            self._assessed = STORED.validate_python(content.get("assessed", {}))

    @classmethod
    def build(
        cls,
        proposer: Proposer,
        saved: SavedWork,
        author: str,
        protocol: Protocol,
        *,
        name: str | None = None,
        folder: Path | None = None,
        assistant: Assistant | None = None,
    ) -> "Study":
        """Makes a study, or its next version if anything has changed. All is saved, or nothing."""
        protocol = with_components(protocol, proposer.snapshot)
        study = cls(proposer, saved, author, study_for(saved, protocol, name))
        if isinstance(study._about, str) and not name:
            study.hints = list(likenesses(saved, protocol))
        former = [OpenSet.at(place, study._proposer, saved) for place in study._record.former]
        earlier = [*study._open(), *former]
        builder = Builder(study._proposer, saved, author, folder, assistant)
        sets, unread = builder.sets(protocol.rows, earlier)
        unread = sorted([*protocol.unread, *unread], key=lambda each: each.row)
        if not sets:
            causes = " ".join(f"Row {each.row}: {each.problem}" for each in unread[:3])
            raise InputError(f"No row of the protocol could be read. {causes}")
        numbers = {each.place.number for each in sets}
        left = [each.place for each in earlier if each.place.number not in numbers]
        study._save(
            [up_to_date(each, author) for each in sets],
            former=sorted(left, key=lambda place: place.number),
            unread=unread,
            notes=protocol.notes,
        )
        if study.about.archived_at:
            studies.set_archived(saved, study.about.study_id, False)
        return study

    def __repr__(self) -> str:
        return f"<Study {self.about.name!r}, version {self.about.version}>"

    @property
    def about(self) -> studies.StudyVersion:
        assert not isinstance(self._about, str)
        return self._about

    def status(self) -> StudyStatus:
        """As the sets stand now, saved or not."""
        sets = self._open()
        record = self._recorded(sets)
        pending = moves(self.snapshot, self._record, record)
        assessed = assess(sets, self._assessed).values()
        return status_of(self.snapshot, self.about, record, sets, pending, assessed)

    def save(self, sites: Sequence[SiteCounts] = ()) -> None:
        """A new version if anything has changed. A partner's counts replace its earlier ones."""
        sets = self._open()
        for site in sites:
            theirs = replace(self._recorded(sets).contents(self.about), sites=(site,))
            if not any(coverage_by_site(theirs, self.snapshot).values()):
                raise InputError(
                    f'{site.site} counted the study "{site.study}", and none of these sets.'
                )
        self._save(sets, sites)

    def write_package(self, folder: Path | str) -> None:
        """Of the study as it stands, which is saved first."""
        from conceptset.study.package.files import package_files  # circe is slow to import.
        from conceptset.study.package.folder import write_package

        self.save()
        files = package_files(self._record.contents(self.about), self.snapshot)
        write_package(files, Path(folder).expanduser())

    def review_sheet(self, *roles: str, members: int = sheet_out.MEMBERS) -> bytes:
        """Of the sets with these roles, or of all."""
        wanted = {role for text in roles for role in roles_in(text)}
        if not (sets := [it for it in self._open() if not roles or it.place.row.role in wanted]):
            raise NotFoundError(f"No set of this study has the role {some(roles)}.")
        explained = [replace(each, editor=Editor(self._explaining)) for each in sets]
        return sheet_out.review_sheet(self.about.name, explained, members)

    def adjudication_sheet(self) -> bytes:
        if not (status := self.status()).disputes:
            raise NotFoundError("The reviewers differ on nothing, so there is nothing to settle.")
        return sheet_out.adjudication_sheet(self.snapshot, status)

    def take_sheets(self, *sheets: Sheet | Path | str) -> list[Taken]:
        """Their verdicts become steps of their reviewers, in one version of the study."""
        sets, results = self._open(), []
        for sheet in sheets:
            if not isinstance(sheet, Sheet):
                sheet = read_sheet(read_file(Path(sheet).expanduser()), Path(sheet).name)
            sets, taken = take_sheet(sets, sheet, self._author)
            results.append(taken)
        self._save(sets)
        return results

    def approve(self, *names: str | int, comment: str = "") -> None:
        """Saves and approves sets, by name or number, as they stand."""
        self._save(self._open())
        sets = self._open()
        for found in [each for name in names for each in _called(sets, str(name))]:
            review = Review(found.editor, self._saved, self._author, found.place.draft_id)
            review.take(steps.Save(approve=True, note=comment, revision=found.draft.revision))
        self._save(self._open())

    def _open(self) -> list[OpenSet]:
        """A set that has not changed keeps its editor, and so its proposal."""
        editors = {each.place.draft_id: each.editor for each in self._sets}
        opened = (
            OpenSet.at(place, self._proposer, self._saved, editors.get(place.draft_id))
            for place in self._record.sets
        )
        self._sets = [up_to_date(each, self._author) for each in opened]
        return self._sets

    def _recorded(
        self, sets: list[OpenSet], sites: Sequence[SiteCounts] = (), **changes: object
    ) -> Record:
        partners = {each.site: each for each in (*self._record.sites, *sites)}
        return self._record.model_copy(
            update={
                "snapshot": self.snapshot.id,
                "vocabulary_version": self.snapshot.vocabulary.version,
                "sets": [each.kept for each in sets],
                "agreements": list(agreements(each.draft for each in sets)),
                "disputes": sum(len(disputes(each.draft)) for each in sets),
                "sites": [partners[site] for site in sorted(partners)],
                **changes,
            }
        )

    def _save(
        self, sets: list[OpenSet], sites: Sequence[SiteCounts] = (), **changes: object
    ) -> None:
        record = self._recorded(sets, sites, **changes)
        changed = [it for it in sets if not it.stored or it.stored.revision != it.draft.revision]
        if changed or record != self._record:
            self.moved = moves(self.snapshot, self._record, record)
            bases = [each.base for each in changed]
            self._assessed = assess(sets, self._assessed)
            content = record.model_dump(mode="json") | {
                "assessed": STORED.dump_python(self._assessed, mode="json")
            }
            with self._saved.writing() as connection:
                for each, base in zip(changed, bases, strict=True):
                    if each.stored and not drafts.lock_draft(connection, each.stored):
                        raise ConflictError(studies.OVERTAKEN)
                    keep_draft(connection, each.stored or each.place.draft_id, each.draft, base)
                about = studies.add_version(
                    connection,
                    self._about,
                    self._author,
                    content,
                    [each.model_dump() for each in self.moved],
                    [each.place.draft_id for each in changed if not each.stored],
                )
            self._about, self._record = about, record
        self._sets = sets


def _called(sets: list[OpenSet], name: str) -> list[OpenSet]:
    """A name may have a set in each of several roles."""
    key = name_key(name)
    found = [each for each in sets if each.place.row.key == key]
    if found := found or [each for each in sets if str(each.place.number) == name]:
        return found
    raise NotFoundError(f'The study has no set "{name}". `conceptset study status` lists them.')
