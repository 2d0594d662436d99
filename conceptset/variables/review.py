"""A review of a saved project. Its answers live in the database alone, so any process can go on."""

from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING, Any

from conceptset.errors import ConflictError, InputError, NotFoundError
from conceptset.store.saved import projects
from conceptset.store.saved.database import SavedWork
from conceptset.variables.encodings import Encodings
from conceptset.variables.export import Export
from conceptset.variables.glossary import Glossary
from conceptset.variables.leftovers import NewClass, suggest_classes
from conceptset.variables.methods import WITHOUT_ENCODER, build_mapper
from conceptset.variables.task import Answers, Example, Mapping, Task, Variable, spelt_as
from conceptset.variables.vectors import Encode

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

#: A large project holds about 1 GiB.
MAX_OPEN = 2


@dataclass(frozen=True)
class Progress:
    answers: Answers
    mapping: Mapping
    #: Groups of answers, as variable and label, that give one wording different classes.
    contradictions: list[list[tuple[Variable, str]]]


def project_content(task: Task, method: str, glossary: Glossary) -> dict[str, Any]:
    """All that a review needs, as JSON: it does not depend on the files that it came from."""
    return {
        "variables": [_cells(variable) for variable in task.variables],
        "examples": [[*_cells(example.variable), example.label] for example in task.examples],
        "classes": task.classes,
        "method": method,
        "glossary": glossary,
    }


def _cells(variable: Variable) -> list[str]:
    return [variable.id, variable.name, variable.description, variable.study]


def start_or_resume(
    saved: SavedWork, name: str, content: dict[str, Any] | None, author: str
) -> projects.Project:
    """Giving a project's own content again resumes it, so that one command line does both."""
    by_name = {project.name: project for project in projects.list_projects(saved)}
    if name not in by_name and content:
        return projects.create_project(saved, name, content, author)
    if name not in by_name:
        known = f", or resume one of: {', '.join(by_name)}" if by_name else ""
        raise InputError(f'There is no project "{name}". Give a dictionary to start it{known}.')
    if content and content != projects.load_content(saved, by_name[name].id):
        raise ConflictError(
            f'The project "{name}" was started with other files or options. '
            "Give its name alone to resume it, or choose a new name."
        )
    return by_name[name]


class Review:
    """Thread-safe. The first opening encodes every variable, and saves that with the project."""

    def __init__(self, saved: SavedWork, project: projects.Project, encode: Encode | None) -> None:
        self.project, self._saved = project, saved
        content = projects.load_content(saved, project.id)
        self.task = Task(
            [Variable(*cells) for cells in content["variables"]],
            [Example(Variable(*cells), label) for *cells, label in content["examples"]],
            content["classes"],
        )
        self.notes = [] if encode or content["method"] == "published" else [WITHOUT_ENCODER]
        self._encode = known = (
            Encodings(encode, projects.load_encodings(saved, project.id)) if encode else None
        )
        self._mapper = build_mapper(self.task, content["method"], content["glossary"], known)
        if known and known.has_learnt:
            projects.save_encodings(saved, project.id, known.packed())
        self._rows = {variable.id: row for row, variable in enumerate(self.task.variables)}
        self._latest: tuple[list[projects.Answer], Progress] | None = None

    def progress(self) -> Progress:
        history, latest = projects.list_answers(self._saved, self.project.id), self._latest
        if latest is None or latest[0] != history:
            answers = {answer.variable: answer.label for answer in history}
            progress = Progress(answers, self._mapper.map(answers), self._contradictions(history))
            self._latest = latest = history, progress
        return latest[1]

    def answer(self, variable_id: str, label: str, author: str) -> None:
        """A later answer replaces an earlier one. An unknown label starts a class."""
        if variable_id not in self._rows:
            raise NotFoundError(f'This project has no variable "{variable_id}". Check the id.')
        given = [answer.label for answer in projects.list_answers(self._saved, self.project.id)]
        label = spelt_as(label, self.task.labels(given))
        self.task.labels([*given, label])  # Refuses one class too many before it is saved.
        answer = projects.Answer(self._rows[variable_id], label, author)
        projects.add_answer(self._saved, self.project.id, answer)

    def undo(self, author: str) -> None:
        projects.remove_last_answer(self._saved, self.project.id, author)

    def export(self, snapshot: "Snapshot | None") -> Export:
        progress = self.progress()
        return Export(self.task, progress.mapping, progress.answers, snapshot, self._encode)

    def new_classes(self) -> list[NewClass]:
        return suggest_classes(self.task.variables, self.progress().mapping.labels, self._encode)

    def _contradictions(self, history: list[projects.Answer]) -> list[list[tuple[Variable, str]]]:
        """Changing one's own mind is no contradiction. Overruling a colleague is."""
        standing = {(answer.variable, answer.author): answer.label for answer in history}
        by_wording: dict[str, list[tuple[Variable, str]]] = {}
        for (row, _), label in standing.items():
            variable = self.task.variables[row]
            by_wording.setdefault(variable.wording, []).append((variable, label))
        return [group for group in by_wording.values() if len({label for _, label in group}) > 1]


class OpenReviews:
    """Keeps the projects that a server used last, and opens one at a time."""

    def __init__(self) -> None:
        self._reviews: dict[tuple[SavedWork, projects.Project], Review] = {}
        self._opening, self._changing = Lock(), Lock()

    def open(self, saved: SavedWork, project_id: int, encode: Encode | None) -> Review:
        key = saved, projects.find_project(saved, project_id)
        review = self._reviews.get(key)
        if review is None:
            with self._opening:
                review = self._reviews.get(key) or Review(*key, encode)
                return self._keep(key, review)
        return self._keep(key, review)

    def _keep(self, key: tuple[SavedWork, projects.Project], review: Review) -> Review:
        with self._changing:
            others = [entry for entry in self._reviews.items() if entry[0] != key]
            self._reviews = dict([*others, (key, review)][-MAX_OPEN:])
        return review
