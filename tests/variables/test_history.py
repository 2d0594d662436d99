"""The rules of steps, without a database or a model."""

from dataclasses import replace

import pytest

from conceptset.errors import ConflictError, InputError, NotFoundError
from conceptset.variables import standing
from conceptset.variables.history import History
from conceptset.variables.steps import Step
from conceptset.variables.task import Task, Variable

TEXTS = ["Grip force", "GRIP  FORCE", "Tea", "Coffee"]
TASK = Task(
    [Variable(name, "", text) for name, text in zip("abcd", TEXTS, strict=True)],
    classes={"Grip": "Of the hand", "Drinks": "Hot ones"},
)


class Taken:
    def __init__(self, task=TASK):
        self.task, self.history = task, History(task, [])

    def __call__(self, kind, author="ann", **content):
        if step := self.history.checked(Step(kind, author, **content)):
            self.history = History(self.task, [*self.history.steps, step])
        return step

    def undo(self, author="ann"):
        return self("undo", author, target=self.history.undoable(author)[-1].key)

    def redo(self, author="ann"):
        return self("redo", author, target=self.history.redoable(author)[-1].key)

    @property
    def now(self):
        return self.history.standing

    def contradictions(self):
        found = self.now.contradictions([variable.wording for variable in self.task.variables])
        return [[(row, answer.label) for row, answer in group] for group in found]


@pytest.fixture
def take():
    return Taken()


def test_points_out_contradictions_but_not_a_change_of_mind(take):
    def after(row, label, author):
        take("answer", author, labels={label: [row]})
        return take.contradictions()

    assert after(0, "Grip", "ann") == []
    assert after(1, "", "ann") == [[(0, "Grip"), (1, "")]]
    assert after(1, "Grip", "ann") == []
    assert after(1, "Pinch", "bob") == [[(0, "Grip"), (1, "Grip"), (1, "Pinch")]]


@pytest.mark.parametrize("labels", [{"Grip": [0, 1]}, {"Grip": [0], "Pinch": [1]}])
def test_settling_ends_a_contradiction_in_one_step(take, labels):
    take("answer", labels={"Grip": [0, 1]})
    take("answer", "bob", labels={"Pinch": [1]})
    before = take.contradictions()
    take("settle", labels=labels)
    assert take.contradictions() == []
    assert take.now.labels == {row: name for name, rows in labels.items() for row in rows}
    take.undo()
    assert take.contradictions() == before != []


def test_a_step_that_is_repeated_or_changes_nothing_is_not_saved(take):
    first = take("answer", labels={"Grip": [0]})
    undoing = take.undo()
    assert take.history.checked(first) is None
    assert take.history.checked(replace(undoing, key="another")) is None
    take.redo()
    assert take("confirm", labels={"Drinks": [0]}) is None
    assert take("skip", rows=[0]) is None
    assert take("clear", rows=[1]) is None
    assert take("rename", old="Grip", new="Grip") is None
    assert take("undo", target="never taken") is None
    assert take.history.undoable("ann") == [first]


def test_confirming_many_rows_spares_those_with_an_answer(take):
    take("answer", "bob", labels={"": [3]})
    step = take("confirm", labels={"grip": [0, 1], "Drinks": [2, 3]})
    assert take.now.labels == {0: "Grip", 1: "Grip", 2: "Drinks", 3: ""}
    assert step.name(TASK.variables) == "confirming 2 classes for 3 variables"
    take.undo()
    assert take.now.labels == {3: ""}


def test_neither_undo_nor_redo_overrules_a_colleagues_later_answer(take):
    mine = take("answer", labels={"Grip": [0, 2]})
    take("answer", "bob", labels={"Drinks": [2]})
    take.undo()
    assert take.now.labels == {2: "Drinks"}
    take.redo()
    assert take.now.labels == {0: "Grip", 2: "Drinks"}
    with pytest.raises(ConflictError, match="only your own"):
        take("undo", "bob", target=mine.key)


def test_an_undo_that_would_turn_a_deletion_on_other_answers_is_refused(take):
    take("answer", "bob", labels={"Grip": [0]})
    take("rename", old="Grip", new="Strength")
    take("answer", "cat", labels={"Grip": [1]})
    take("delete", "cat", old="Grip")
    with pytest.raises(ConflictError, match="cat went on to deleting the class “Grip”"):
        take.undo()
    assert take.now.labels == {0: "Strength"}


def test_classes_are_renamed_merged_and_deleted_with_their_answers(take):
    take("answer", labels={"Grip": [0], "Tea": [2], "Drinks": [3]})
    take("rename", old="grip", new="Strength")
    merge = take("merge", old="Tea", new="drinks")
    assert merge.name(TASK.variables) == "merging “Tea” into “Drinks”"
    assert take.now.labels == {0: "Strength", 2: "Drinks", 3: "Drinks"}
    assert TASK.descriptions(take.now.renamed) == {"Strength": "Of the hand", "Drinks": "Hot ones"}
    take("delete", old="Drinks")
    assert (take.now.classes, take.now.labels) == (["", "Strength"], {0: "Strength"})
    for _ in range(3):
        take.undo()
    assert take.now.labels == {0: "Grip", 2: "Tea", 3: "Drinks"}


@pytest.mark.parametrize(
    ("kind", "content", "error"),
    [
        ("rename", {"old": "Grip", "new": "drinks"}, ConflictError),
        ("merge", {"old": "Grip", "new": "Gone"}, NotFoundError),
        ("delete", {"old": "Gone"}, NotFoundError),
        ("delete", {"old": "none"}, NotFoundError),
        ("skip", {"rows": [4]}, NotFoundError),
        ("answer", {"labels": {"Grip": [0], "Drinks": [0]}}, InputError),
    ],
)
def test_a_step_that_does_not_fit_the_project_is_refused(take, kind, content, error):
    with pytest.raises(error):
        take(kind, **content)


def test_answers_for_many_rows_teach_a_sample_with_every_class(monkeypatch):
    monkeypatch.setattr(standing, "LESSONS_A_STEP", 2)
    take = Taken(Task([Variable(str(row), "", "x") for row in range(1000)]))
    take("answer", labels={"A": list(range(997)), "B": [997], "C": [998]})
    take("answer", labels={"A": [999]})
    assert len(take.now.labels) == 1000
    assert sorted(take.now.lessons.values()) == ["A", "A", "B", "C"] and 999 in take.now.lessons
