import numpy as np

from conceptset.variables.export import Export
from conceptset.variables.task import NO_CLASS, Mapping, Task, Variable


def test_the_nearest_class_is_named_only_if_it_has_a_chance():
    task = Task([Variable(name, "", name) for name in "abc"])
    probabilities = np.array([[0.7, 0.3], [0.99, 0.01], [0.1, 0.9]])
    mapping = Mapping.of([NO_CLASS, "Grip"], probabilities, [0, 0, 1], {}, [])
    header, *rows = Export(task, mapping, {}, None, None).rows()
    assert [row[header.index("nearest_class")] for row in rows] == ["Grip", "", ""]
