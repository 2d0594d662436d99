from contextlib import closing

import numpy as np
import pytest
from pydantic import SecretStr

from conceptset.errors import LimitError, NotFoundError
from conceptset.store.saved import projects
from conceptset.store.saved.database import open_saved_work
from conceptset.variables.review import MAX_OPEN, OpenReviews, Review, project_content
from conceptset.variables.task import Task, Variable

TASK = Task(
    [Variable("a", "", "Grip force"), Variable("b", "", "GRIP  FORCE"), Variable("c", "", "Tea")],
    classes={"Grip": ""},
)


@pytest.fixture(params=["sqlite", "postgresql"])
def saved(tmp_path, request):
    url = None if request.param == "sqlite" else SecretStr(request.getfixturevalue("postgres_url"))
    with closing(open_saved_work(tmp_path, url)) as work:
        yield work


def start(saved):
    project = projects.create_project(saved, "Hands", project_content(TASK, "classifier", {}), "x")
    return Review(saved, project, None)


def test_another_process_sees_each_answer_and_undo_restores_the_one_before(saved):
    review = start(saved)
    other = Review(saved, review.project, None)
    review.answer("a", " grip ", "x")
    review.answer("a", "Pinch", "x")
    review.answer("c", "none", "y")
    assert other.progress().answers == {0: "Pinch", 2: ""}
    assert projects.list_projects(saved) == {review.project: 2}
    other.undo("x")
    assert review.progress().answers == {0: "Grip", 2: ""}
    assert review.progress().mapping.classes == ["", "Grip"]


def test_reopening_encodes_again_only_with_another_encoder(saved):
    project, encoded = start(saved).project, []

    def reopened(frequency):
        def encode(texts):
            encoded.extend(texts)
            return np.sin([frequency * len(text) * np.arange(4) for text in texts])

        encoded.clear()
        return Review(saved, project, encode).progress().mapping.probabilities.tolist()

    first = reopened(1)
    assert {"grip force", "tea"} < set(encoded)
    assert reopened(1) == first and len(encoded) == 1
    reopened(2)
    assert {"grip force", "tea"} < set(encoded)


def test_points_out_contradictions_but_not_a_change_of_mind(saved):
    review = start(saved)

    def contradictions(*answer):
        review.answer(*answer)
        return [[(v.id, label) for v, label in group] for group in review.progress().contradictions]

    assert contradictions("a", "Grip", "x") == []
    assert contradictions("b", "", "x") == [[("a", "Grip"), ("b", "")]]
    assert contradictions("b", "Grip", "x") == []
    assert contradictions("b", "Pinch", "y") == [[("a", "Grip"), ("b", "Grip"), ("b", "Pinch")]]


def test_a_late_answer_to_a_deleted_project_does_not_reach_its_successor(saved):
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
    content, reviews = project_content(TASK, "classifier", {}), OpenReviews()
    ids = [projects.create_project(saved, str(n), content, "x").id for n in range(MAX_OPEN + 1)]
    opened = [reviews.open(saved, each, None) for each in ids]
    assert reviews.open(saved, ids[-1], None) is opened[-1]
    assert reviews.open(saved, ids[0], None) is not opened[0]
