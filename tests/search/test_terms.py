import numpy as np
import pyarrow as pa

from conceptset.search import terms
from conceptset.search.tokens import terms_of


def test_labels_keep_their_terms_however_the_work_is_shared(tmp_path, monkeypatch):
    words = ["acute", "renal", "Kidneys", "failure", "without", "type", "II", "of", ""]
    labels = [" ".join(each) for each in np.random.default_rng(0).choice(words, (200, 3))]
    labels[:7] = [""] * 7
    owners = np.arange(len(labels))

    def files(folder):
        folder.mkdir()
        terms.build_term_index(owners, pa.array(labels), owners >= 0, folder)
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    whole = files(tmp_path / "whole")
    monkeypatch.setattr(terms, "_BLOCK", 7)
    monkeypatch.setattr(terms, "_MANY_LABELS", 0)
    assert files(tmp_path / "shared") == whole
    index = terms.TermIndex(tmp_path / "shared")
    assert [index.terms_of_labels(owner)[0] for owner in owners] == terms_of(*labels)
