"""A review of a saved project. Its steps live in the database alone, so any process can go on."""

from dataclasses import dataclass, replace
from threading import Lock
from typing import TYPE_CHECKING

from conceptset.errors import NotFoundError
from conceptset.store.saved import projects
from conceptset.store.saved.database import SavedWork
from conceptset.variables.encodings import Encodings
from conceptset.variables.export import Export
from conceptset.variables.history import History
from conceptset.variables.leftovers import NewClass, suggest_classes
from conceptset.variables.methods import WITHOUT_ENCODER, build_mapper
from conceptset.variables.projects import task_of
from conceptset.variables.standing import Contradiction, MappingStanding
from conceptset.variables.steps import Step
from conceptset.variables.task import QUESTIONS, Answers, Mapping
from conceptset.variables.vectors import Encode

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

#: A large project holds about 1 GiB.
MAX_OPEN = 2


@dataclass(frozen=True)
class Progress:
    history: History
    mapping: Mapping
    contradictions: list[Contradiction]

    @property
    def standing(self) -> MappingStanding:
        return self.history.standing

    @property
    def answers(self) -> Answers:
        return self.standing.labels


class MappingReview:
    """Thread-safe. The first opening encodes every variable, and saves that with the project."""

    def __init__(self, saved: SavedWork, project: projects.Project, encode: Encode | None) -> None:
        self.project, self._saved = project, saved
        content = projects.load_content(saved, project.id)
        self.task = task_of(content)
        #: How the columns of its files were taken.
        self.columns: list[str] = content.get("columns", [])
        self.notes = [] if encode else [WITHOUT_ENCODER]
        self._encode = known = (
            Encodings(encode, projects.load_encodings(saved, project.id)) if encode else None
        )
        self._mapper = build_mapper(self.task, content["glossary"], known)
        if known and known.has_learnt:
            projects.save_encodings(saved, project.id, known.packed())
        self._rows = {variable.id: row for row, variable in enumerate(self.task.variables)}
        self._wordings = [variable.wording for variable in self.task.variables]
        self._history, self._mapping = History(self.task, []), Lock()
        self._progress: Progress | None = None

    def history(self) -> History:
        """Reads only the new steps, unless a backup was restored over those that it knows."""
        known, project_id = self._history, self.project.id
        found = projects.load_steps(self._saved, project_id, len(known.steps))
        steps = [*known.steps[:-1], *(Step(**content) for content in found)]
        if known.steps and (not found or found[0]["key"] != known.steps[-1].key):
            steps = [Step(**content) for content in projects.load_steps(self._saved, project_id)]
        elif len(steps) == len(known.steps):
            return known
        self._history = known = History(self.task, steps)
        return known

    def progress(self) -> Progress:
        with self._mapping:
            history = self.history()
            if self._progress is None or self._progress.history is not history:
                contradictions = history.standing.contradictions(self._wordings)
                self._progress = Progress(history, self._map(history.standing), contradictions)
            return self._progress

    def take(self, step: Step) -> None:
        """Save the step, unless it was taken before or changes nothing."""
        while checked := (before := self.history()).checked(step):
            after = History(self.task, [*before.steps, checked])  # Refuses a class too many.
            new = projects.NewStep(len(after.steps), checked.content(), len(after.standing.answers))
            if projects.add_step(self._saved, self.project.id, new):
                self._history = after
                return

    def answer(self, variable_id: str, label: str, author: str) -> None:
        """A later answer replaces an earlier one. An unknown label starts a class."""
        if variable_id not in self._rows:
            raise NotFoundError(f'This project has no variable "{variable_id}". Check the id.')
        self.take(Step("answer", author, labels={label: [self._rows[variable_id]]}))

    def undo(self, author: str) -> Step:
        """Take back the author's own last step, and give it."""
        if not (steps := self.history().undoable(author)):
            raise NotFoundError("You have done nothing in this project that could be undone.")
        self.take(Step("undo", author, target=steps[-1].key))
        return steps[-1]

    def descriptions(self) -> dict[str, str]:
        return self.task.descriptions(self.history().standing.renamed)

    def export(self, snapshot: "Snapshot | None") -> Export:
        now = self.progress()
        renamed = now.standing.renamed
        return Export(self.task, now.mapping, now.answers, snapshot, self._encode, renamed=renamed)

    def new_classes(self) -> list[NewClass]:
        now = self.progress()
        return suggest_classes(self.task.variables, now.mapping.labels, self._encode, now.answers)

    def _map(self, now: MappingStanding) -> Mapping:
        passed = [*now.answers, *now.skipped]
        mapping = self._mapper.map(now.lessons, now.renamed, passed, now.unconfirmed)
        # What the mapper passed over comes last.
        rest = [*(row for row in now.unconfirmed if row not in now.skipped), *now.skipped]
        questions = mapping.questions or [row for row in rest if row not in now.answers][:QUESTIONS]
        return replace(mapping.overruled(now.labels, now.unconfirmed), questions=questions)


class OpenReviews:
    """Keeps the projects that a server used last, and opens one at a time."""

    def __init__(self) -> None:
        self._reviews: dict[tuple[SavedWork, projects.Project], MappingReview] = {}
        self._opening, self._changing = Lock(), Lock()

    def open(self, saved: SavedWork, project_id: int, encode: Encode | None) -> MappingReview:
        key = saved, projects.find_project(saved, project_id)
        review = self._reviews.get(key)
        if review is None:
            with self._opening:
                review = self._reviews.get(key) or MappingReview(*key, encode)
                return self._keep(key, review)
        return self._keep(key, review)

    def _keep(
        self, key: tuple[SavedWork, projects.Project], review: MappingReview
    ) -> MappingReview:
        with self._changing:
            others = [entry for entry in self._reviews.items() if entry[0] != key]
            self._reviews = dict([*others, (key, review)][-MAX_OPEN:])
        return review
