"""Starts a mapping project, which keeps its own copy of the files that it came from."""

from typing import Any

from conceptset.errors import ConflictError, InputError
from conceptset.store.saved import projects
from conceptset.store.saved.database import SavedWork
from conceptset.variables.glossary import Glossary
from conceptset.variables.reading import Inputs
from conceptset.variables.steps import Step
from conceptset.variables.task import Example, Task, Variable


def start(
    saved: SavedWork, name: str, inputs: Inputs, glossary: Glossary, author: str
) -> projects.Project:
    """The dictionary's own classes are the first step, which cannot be undone."""
    labels: dict[str, list[int]] = {}
    for row, label in inputs.labels.items():
        labels.setdefault(label, []).append(row)
    inputs.task.labels(labels)  # Refuses a class too many.
    step = Step("import", author, labels=labels, rows=inputs.answered)
    steps = [projects.NewStep(1, step.content(), len(step.rows))] if labels else []
    content = _content(inputs.task, glossary) | {"columns": inputs.columns}
    return projects.create_project(saved, name, content, author, steps)


def start_or_resume(
    saved: SavedWork, name: str, inputs: Inputs | None, glossary: Glossary, author: str
) -> projects.Project:
    """Giving a project's own inputs again resumes it, so that one command line does both."""
    by_name = {project.name: project for project in projects.list_projects(saved)}
    if name not in by_name and inputs:
        return start(saved, name, inputs, glossary, author)
    if name not in by_name:
        known = f", or resume one of: {', '.join(by_name)}" if by_name else ""
        raise InputError(f'There is no project "{name}". Give a dictionary to start it{known}.')
    if inputs:
        kept = projects.load_content(saved, by_name[name].id)
        if kept | _content(inputs.task, glossary) != kept:
            raise ConflictError(
                f'The project "{name}" was started with other files or options. '
                "Give its name alone to resume it, or choose a new name."
            )
    return by_name[name]


def task_of(content: dict[str, Any]) -> Task:
    return Task(
        [Variable(*cells) for cells in content["variables"]],
        [Example(Variable(*cells), label) for *cells, label in content["examples"]],
        content["classes"],
    )


def _content(task: Task, glossary: Glossary) -> dict[str, Any]:
    return {
        "variables": [_cells(variable) for variable in task.variables],
        "examples": [[*_cells(example.variable), example.label] for example in task.examples],
        "classes": task.classes,
        "glossary": glossary,
    }


def _cells(variable: Variable) -> list[str]:
    return [variable.id, variable.name, variable.description, variable.study]
