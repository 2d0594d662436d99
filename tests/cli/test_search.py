from tests.support import invoke


def test_finds_a_concept_by_its_name(small_store, snapshot):
    row = [snapshot.counts.records.argmax()]
    (name,), (domain,) = snapshot.vocabulary.names(row), snapshot.vocabulary.domains.of(row)
    result = invoke("search", *name.split(), "--store", small_store, "--domain", domain.lower())
    assert result.out.splitlines()[1].split("\t")[2::3] == [domain, name]


def test_says_what_to_try_instead(small_store):
    assert "Try fewer or other words" in invoke("search", "qqqqqq", "--store", small_store).err
    result = invoke("search", "pain", "--domain", "Illness", "--store", small_store)
    assert (result.code, "Choose among Condition" in result.err) == (2, True)
