import pytest

from conceptset.formats.read.reader import read_sets
from tests.vocabularies import concept, invent


def code(text, vocabulary):
    return concept(f"Code {text}", vocabulary=vocabulary, code=text, standard=None)


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    concepts = {
        1: concept("Moon fever", code="77001"),
        2: concept('Moon fever, "waxing" type', code="77002"),
        3: "=Moon cough",
        4_000_000: "Star rash",
        10: code("Q11.9", "ICD10CM"),
        11: code("Q12.1", "ICD10CM"),
        12: code("Q12.1", "ICD10"),
        20: code("008.40", "ICD9CM"),
        21: code("250.1", "ICD9CM"),
        22: code("250.10", "ICD9CM"),
        23: code("V58.6", "ICD9CM"),
        24: code("4000000", "RxNorm"),
        5: concept("24 HR moon pill", domain="Drug"),
    }
    links = {"is_a": [(2, 1), (3, 1)], "maps": [(10, 1), (11, 2), (21, 3)]}
    return invent(tmp_path_factory.mktemp("formats"), concepts, **links)


@pytest.fixture(scope="session")
def read(vocabulary):
    """The one set in some text or bytes."""

    def read(content, filename="set.csv"):
        data = content.encode() if isinstance(content, str) else content
        [concept_set] = read_sets(data, filename, vocabulary)
        return concept_set

    return read
