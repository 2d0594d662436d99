import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from conceptset.errors import LimitError, NotFoundError
from conceptset.store.saved import projects
from conceptset.store.saved.backup import back_up, restore
from conceptset.variables.projects import start as start_project
from conceptset.variables.reading import File, Inputs, read_inputs
from conceptset.variables.review import MAX_OPEN, MappingReview, OpenReviews
from conceptset.variables.steps import Step
from conceptset.variables.table import Filter, find_rows
from conceptset.variables.task import Task, Variable
from tests.studies import KEY_WORDS, invent_study

TASK = Task(
    [Variable("a", "", "Grip force"), Variable("b", "", "GRIP  FORCE"), Variable("c", "", "Tea")],
    classes={"Grip": ""},
)


def start(saved, task=TASK, name="Hands"):
    return opened(saved, Inputs(task, [], {}, []), name)


def opened(saved, inputs, name):
    return MappingReview(saved, start_project(saved, name, inputs, {}, "x"), None)


def test_another_process_sees_each_answer_and_undo_restores_the_one_before(either_saved):
    saved = either_saved
    review = start(saved)
    other = MappingReview(saved, review.project, None)
    review.answer("a", " grip ", "x")
    review.answer("a", "Pinch", "x")
    review.answer("c", "none", "y")
    assert other.progress().answers == {0: "Pinch", 2: ""}
    assert projects.list_projects(saved) == {review.project: 2}
    other.undo("x")
    assert review.progress().answers == {0: "Grip", 2: ""}
    assert review.progress().mapping.classes == ["", "Grip"]


def test_reopening_encodes_again_only_with_another_encoder(either_saved):
    saved = either_saved
    project, encoded = start(saved).project, []

    def reopened(frequency):
        def encode(texts):
            encoded.extend(texts)
            return np.sin([frequency * len(text) * np.arange(4) for text in texts])

        encoded.clear()
        return MappingReview(saved, project, encode).progress().mapping.probabilities.tolist()

    first = reopened(1)
    assert {"grip force", "tea"} < set(encoded)
    assert reopened(1) == first and len(encoded) == 1
    reopened(2)
    assert {"grip force", "tea"} < set(encoded)


def test_a_late_answer_to_a_deleted_project_does_not_reach_its_successor(either_saved):
    saved = either_saved
    old = start(saved)
    projects.delete_project(saved, old.project.id)
    new = start(saved)
    with pytest.raises(NotFoundError):
        old.answer("a", "Grip", "x")
    assert new.progress().answers == {}


def test_a_class_too_many_is_not_saved(saved, monkeypatch):
    review = start(saved)
    monkeypatch.setattr("conceptset.variables.task.MAX_CLASSES", 1)
    with pytest.raises(LimitError):
        review.answer("c", "Tea", "x")
    assert review.progress().answers == {}


def test_a_server_keeps_only_the_projects_used_last(saved):
    reviews = OpenReviews()
    ids = [start(saved, name=str(n)).project.id for n in range(MAX_OPEN + 1)]
    opened = [reviews.open(saved, each, None) for each in ids]
    assert reviews.open(saved, ids[-1], None) is opened[-1]
    assert reviews.open(saved, ids[0], None) is not opened[0]


def test_steps_taken_at_once_all_count_and_a_repeated_one_counts_once(either_saved):
    review = start(either_saved)
    steps = [Step("answer", str(row), labels={"Grip": [row]}) for row in range(3)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(review.take, steps * 2))
    assert sorted(review.history().steps, key=lambda step: step.author) == steps


def test_an_open_review_follows_a_restored_backup(saved, tmp_path):
    review = start(saved)
    back_up(saved, tmp_path / "backup")
    review.answer("a", "Grip", "x")
    restore(saved, tmp_path / "backup", replace=True)
    MappingReview(saved, review.project, None).answer("c", "Tea", "y")
    assert review.progress().answers == {2: "Tea"}


def test_a_skipped_variable_is_asked_about_last(saved):
    review = start(saved)
    review.take(Step("skip", "x", rows=[2]))
    assert 2 not in review.progress().mapping.questions
    review.take(Step("answer", "x", labels={"Grip": [0, 1]}))
    assert review.progress().mapping.questions == [2]


@pytest.mark.parametrize(
    ("wanted", "rows"),
    [
        (Filter("FORCE gri"), [0, 1]),
        (Filter(label="none"), [2]),
        (Filter(label="grip", status="unanswered"), [0]),
        (Filter(status="skipped"), [2]),
        (Filter(least_confidence=1), [1]),
        (Filter("grip", most_confidence=0.999), [0]),
        (Filter(least_confidence=0.001), [0, 1]),
        (Filter(most_confidence=0.001), [2]),
        (Filter(order="confidence"), [2, 0, 1]),
        (Filter(order="description", descending=True), [2, 0, 1]),
        (Filter("grip", order="confidence", descending=True), [1, 0]),
    ],
)
def test_the_table_is_searched_filtered_and_sorted(saved, wanted, rows):
    review = start(saved)
    review.answer("b", "Grip", "x")
    review.take(Step("skip", "x", rows=[2]))
    assert find_rows(TASK.variables, review.progress(), wanted) == rows


@pytest.mark.parametrize("file_format", ["csv", "xlsx", "usagi"])
def test_an_export_starts_a_project_with_the_same_classes_and_answers(saved, file_format):
    variables = [e.variable for e in invent_study("b", seed=1)] + [Variable("z", "", "C:\\", "b")]
    first = start(saved, Task(variables, invent_study("a")))
    first.take(Step("answer", "x", labels={"": [0], "=Tea": [1]}))
    export = File("export", first.export(None).to(file_format))
    second = opened(saved, read_inputs([export], None, None, takes_classes=True), "Again")
    before, after = first.progress(), second.progress()
    assert [v.text for v in second.task.variables] == [v.text for v in variables]
    pairs = zip(before.mapping.labels, after.mapping.labels, strict=True)
    assert all(old == new for old, new in pairs if old) and len(after.mapping.classes) == 6
    assert after.answers == ({} if file_format == "usagi" else before.answers)
    assert projects.list_projects(saved)[second.project] == len(after.answers)
    assert after.mapping.questions and not after.history.undoable("x")


def test_no_class_has_a_confidence_only_while_ten_such_variables_are_answered(saved):
    grips = [Variable(f"g{n}", "", f"Grip {n}") for n in range(12)]
    teas = [Variable(f"t{n}", "", f"Cups of tea {n}") for n in range(12)]
    review = start(saved, Task(grips + teas, classes={"Grip": ""}))
    review.take(Step("confirm", "x", labels={"Grip": [*range(12)], "": [*range(12, 21)]}))
    assert review.progress().mapping.confidence[-1] is None
    review.answer("t9", "none", "x")
    assert review.progress().mapping.confidence[-1] > 0.5
    review.undo("x")
    assert review.progress().mapping.confidence[-1] is None


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_the_guesses_in_an_export_are_not_taken_for_answers(saved, file_format):
    names = ["Grip", "Pulse", "Height", "Weight", "Urate"]
    names += ["Asthma", "Stroke", "Sodium", "Sleep", "Income"]
    variables = [Variable(text, "", text) for text in ["Cups of tea", *names]]
    first = start(saved, Task(variables, classes=dict.fromkeys(names, "")))
    export = File("export", first.export(None).to(file_format))
    second = opened(saved, read_inputs([export], None, None, takes_classes=True), "Again")
    mapping = second.progress().mapping
    assert mapping.labels == ["", *names] and mapping.confidence[0] is None


@pytest.mark.parametrize("seed", range(2))
def test_no_order_of_steps_undos_and_reloads_loses_an_answer(saved, seed):
    """Each undo must lead back to what stood before, and must spare the colleague's answers."""
    chance, variables = random.Random(seed), [e.variable for e in invent_study("a", 3)]
    review = start(saved, Task(variables, classes={"Grip": ""}))
    past, future, mine, theirs = [], [], {}, {}
    for turn in range(60):
        classes, rows = review.history().standing.classes[1:], chance.sample(range(8), 3)
        kind = chance.choice(
            ["answer", "clear", "rename", "merge", "colleague", "reload"] + ["undo", "redo"] * 2
        )
        old, label = chance.choice(classes), chance.choice(["", *KEY_WORDS])
        if kind == "reload":
            review = MappingReview(saved, review.project, None)
        elif kind == "colleague":
            theirs[row := chance.randrange(8, 12)] = ""
            review.take(Step("answer", "bob", labels={"": [row]}))
        elif kind in ("undo", "redo"):
            source, sink = (past, future) if kind == "undo" else (future, past)
            steps = getattr(review.history(), f"{kind}able")("ann")
            assert len(steps) == len(source)
            if steps:
                review.take(Step(kind, "ann", target=steps[-1].key))
                sink.append(mine)
                mine = source.pop()
        else:
            new = chance.choice(classes) if kind == "merge" else f"Name {turn}"
            content, after = {
                "answer": ({"labels": {label: rows}}, mine | dict.fromkeys(rows, label)),
                "clear": ({"rows": rows}, {r: x for r, x in mine.items() if r not in rows}),
            }.get(
                kind,
                ({"old": old, "new": new}, {r: new if x == old else x for r, x in mine.items()}),
            )
            if (kind == "merge" and new == old) or (kind == "clear" and after == mine):
                continue
            step = Step(kind, "ann", **content)
            review.take(step)
            review.take(step)
            past, future, mine = [*past, mine], [], after
        now = review.progress()
        assert now.answers == mine | theirs
        assert all(now.mapping.labels[row] == label for row, label in now.answers.items())
