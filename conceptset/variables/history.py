"""A review's steps in order: which are undone, and whether another may follow them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from conceptset.errors import ConflictError, InputError, NotFoundError
from conceptset.variables.standing import MappingStanding
from conceptset.variables.steps import ON_CLASSES, Step
from conceptset.variables.task import NO_CLASS, Task, spelt_as


class History:
    """An undone step is left out, and a redone one returns to its old place.

    So neither overrules what a colleague has answered since.
    """

    def __init__(self, task: Task, steps: Sequence[Step]) -> None:
        self._task, self.steps = task, steps
        self._by_key = {step.key: step for step in steps}
        self._undone: set[str] = set()
        self._redoable: dict[str, dict[str, Step]] = defaultdict(dict)
        for step in steps:
            if step.kind == "undo":
                self._undone.add(step.target)
                self._redoable[step.author][step.target] = self._by_key[step.target]
            elif step.kind == "redo":
                self._undone.remove(step.target)
                self._redoable[step.author].pop(step.target, None)
            else:
                self._redoable[step.author].clear()
        self._in_force = [
            step for step in steps if not step.target and step.key not in self._undone
        ]
        self.standing = MappingStanding(task, self._in_force)

    def undoable(self, author: str) -> list[Step]:
        """The next to undo is last."""
        return [step for step in self._in_force if step.author == author and step.kind != "import"]

    def redoable(self, author: str) -> list[Step]:
        """The next to redo is last."""
        return list(self._redoable.get(author, {}).values())

    def checked(self, step: Step) -> Step | None:
        """The step as it is to be saved, or None if it was taken before or would change nothing."""
        if step.key in self._by_key:
            return None
        if step.kind in ("undo", "redo"):
            return self._checked_reversal(step)
        return self._checked_on_class(step) if step.kind in ON_CLASSES else self._checked_rows(step)

    def _checked_rows(self, step: Step) -> Step | None:
        now, rows, size = self.standing, step.all_rows, len(self._task.variables)
        if rows and not 0 <= min(rows) <= max(rows) < size:
            raise NotFoundError(f"This project has only the rows 0 to {size - 1}.")
        if len(set(rows)) < len(rows):
            raise InputError("A step names a row twice. Name each once.")
        wanted = set(rows)
        if step.kind in ("confirm", "skip"):
            wanted -= now.answers.keys()
        elif step.kind == "clear":
            wanted &= {*now.answers, *now.unconfirmed, *now.skipped}
        labels: dict[str, list[int]] = {}
        for label, given in step.labels.items():
            if kept := [row for row in given if row in wanted]:
                labels.setdefault(spelt_as(label, [*now.classes, *labels]), []).extend(kept)
        rows = [row for row in step.rows if row in wanted]
        return replace(step, labels=labels, rows=rows) if labels or rows else None

    def _checked_on_class(self, step: Step) -> Step | None:
        classes = self.standing.classes
        old = spelt_as(step.old, classes)
        if old == NO_CLASS or old not in classes:
            raise NotFoundError(f"There is no class “{step.old}”. It may have been renamed.")
        if step.kind == "delete":
            return replace(step, old=old)
        new = spelt_as(step.new, [name for name in classes if name != old])
        if step.kind == "rename" and new != old and new in classes:
            raise ConflictError(f"There is a class “{step.new}” already. Merge the two instead.")
        if step.kind == "merge" and new not in classes:
            raise NotFoundError(f"There is no class “{step.new}”. It may have been renamed.")
        return replace(step, old=old, new=new) if new != old else None

    def _checked_reversal(self, step: Step) -> Step | None:
        target = self._by_key.get(step.target)
        if target is None or (target.key in self._undone) == (step.kind == "undo"):
            return None
        if target.author != step.author or target.target or target.kind == "import":
            raise ConflictError(f"You can {step.kind} only your own answers and changes.")
        # Without the rename that came before it, a deletion would take other answers.
        names = {target.old, target.new} - {""}
        for later in self.steps[self.steps.index(target) + 1 :]:
            if names & {later.old, later.new} and later.key not in self._undone:
                variables = self._task.variables
                raise ConflictError(
                    f"You cannot {step.kind} {target.name(variables)}: {later.author} went on "
                    f"to {later.name(variables)}. Change the classes by hand instead."
                )
        return step
