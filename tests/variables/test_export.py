import numpy as np

from conceptset.variables.export import Export
from conceptset.variables.task import NO_CLASS, Mapping, Task, Variable


def test_the_nearest_class_is_named_only_if_it_has_a_chance():
    task = Task([Variable(name, "", name) for name in "abc"])
    probabilities = np.array([[0.7, 0.3], [0.99, 0.01], [0.1, 0.9]])
    mapping = Mapping.of([NO_CLASS, "Grip"], probabilities, [0, 0, 1], {}, [])
    header, *rows = Export(task, mapping, {}, None, None).rows()
    assert [row[header.index("nearest_class")] for row in rows] == ["Grip", "", ""]


def test_a_usagi_row_is_one_line_whose_backslashes_escape_nothing():
    task = Task([Variable("a", "two\r\nlines", "ends in \\")])
    mapping = Mapping.of([NO_CLASS], np.ones((1, 1)), [0], {}, [])
    _, row = Export(task, mapping, {}, None, None).to("usagi").splitlines()
    assert row.startswith(rb"a,ends in \\,-1,,two lines,")


def test_only_an_answer_has_the_confidence_one():
    task = Task([Variable(name, "", name) for name in "ab"])
    mapping = Mapping.of([NO_CLASS, "Grip"], np.array([[0, 1.0]] * 2), [1, 1], {1: "Grip"}, [])
    header, *rows = Export(task, mapping, {}, None, None).rows()
    assert [row[header.index("confidence")] for row in rows] == [0.999, 1]
    assert mapping.suggestions(0) == [("Grip", 0.999)]


def test_an_unknown_confidence_is_an_empty_cell_unless_a_person_answered():
    task = Task([Variable(name, "", name) for name in "abc"])
    probabilities = np.array([[1, 0], [0.7, 0.3], [0.1, 0.9]])
    mapping = Mapping.of([NO_CLASS, "Grip"], probabilities, [0, 0, 1], {1: NO_CLASS}, [], False)
    assert mapping.confidence == [None, 1, 0.9]
    assert mapping.overruled({}, {0: "Grip", 2: NO_CLASS}).confidence == [0.001, 1, None]
    export = Export(task, mapping, {1: NO_CLASS}, None, None)
    assert export.to("csv").splitlines()[1].startswith(b"a,,,no,")
    assert b",0,UNCHECKED," in export.to("usagi").splitlines()[1]
