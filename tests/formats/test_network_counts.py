import pytest

from conceptset.errors import InputError
from conceptset.formats.read.network_counts import read_network_counts


def test_counts_are_added_up_by_row(vocabulary, tmp_path):
    path = tmp_path / "counts.csv"
    path.write_text("conceptId;RC\n1;1.200\n1;30\n2;<5\n3;1.5E+07\n99;7\nTotal;9\n")
    records = read_network_counts(path, vocabulary)
    assert records[vocabulary.rows([1, 2, 3])].tolist() == [1_230, 0, 15_000_000]
    assert records.sum() == 15_001_230


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("concept_id,name\n1,Moon", "needs the columns"),
        ("concept_id,record_count\n1,many", 'line 2: "many"'),
        ("concept_id,record_count\n99,5\n1,", "counts no concept"),
    ],
)
def test_a_file_that_would_add_nothing_is_refused(vocabulary, tmp_path, text, message):
    (path := tmp_path / "counts.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_network_counts(path, vocabulary)
