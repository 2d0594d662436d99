import json
from dataclasses import replace

import pytest

from conceptset.errors import InputError
from conceptset.formats.files import write_zip
from conceptset.review.work import Answer, Work
from conceptset.study.package.files import package_files
from conceptset.study.package.folder import write_package
from conceptset.study.partner import count_package, counts_file
from conceptset.study.sites import coverage_by_site, read_site_counts
from conceptset.vocabulary.expression import Item, resolve
from tests.clinic import LATER_ID
from tests.study.package.support import sheets_of, study_of, study_set, with_counts
from tests.support import invoke

CYST = study_set(2, "Nasal cyst", "nasal cyst+", "chronic nasal cyst", role="outcome")
ULCER = study_set(5, "Renal ulcer", "renal ulcer")
THEIRS = {"nasal cyst": 55, "recurrent nasal cyst": 44, "nasal cyst of type 7": 220}
THEIRS |= {"acute renal ulcer": 330, "ocular edema": 990}


@pytest.fixture(scope="module")
def partner(later_clinic_store, tmp_path_factory):
    return with_counts(later_clinic_store, tmp_path_factory.mktemp("partner"), THEIRS)


@pytest.fixture(scope="module")
def package(home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    write_package(package_files(study_of(home, CYST, ULCER), home), folder)
    return folder


@pytest.fixture(scope="module")
def sent(package, partner):
    return counts_file(count_package(package, partner, "<North>"))


def coverage_of(home, sent, *sets, **fields):
    sites = (read_site_counts(sent, "north.json"),)
    return coverage_by_site(study_of(home, *sets, sites=sites, **fields), home)


def test_a_partners_counts_show_what_matters_only_there(home, sent):
    [cyst], [ulcer] = coverage_of(home, sent, CYST, ULCER).values()
    assert (cyst.records, cyst.least_persons, cyst.lacking, cyst.is_current) == (319, 220, 1, True)
    assert [(it.name, it.records, it.in_set) for it in cyst.only_there] == [
        ("Nasal cyst of type 7", 220, True),
        ("Recurrent nasal cyst", 44, True),
    ]
    assert ulcer.records is None
    assert [(it.name, it.in_set) for it in ulcer.only_there] == [("Acute renal ulcer", False)]
    assert b"Ocular edema" not in sent

    sites = (read_site_counts(sent, "north.json"),)
    files = package_files(study_of(home, CYST, ULCER, sites=sites), home)
    rows = sheets_of(files["appendix.xlsx"])["Coverage by site"]
    assert [row["Records"] for row in rows] == [143, 319, 22, "<11"]
    assert b"&lt;North&gt;" in files["appendix.html"]
    assert b"Nasal cyst of type 7" in files["appendix.html"]


def test_counts_follow_a_set_that_changes(home, sent):
    acute = LATER_ID["acute renal ulcer"]
    taken = replace(ULCER, items=(*ULCER.items, Item(acute)))
    [[found]] = coverage_of(home, sent, taken).values()
    assert (found.is_current, [it.in_set for it in found.only_there]) == (False, [True])
    refused = replace(ULCER, work=Work(answers=[Answer(concept_id=acute, accepted=False)]))
    assert coverage_of(home, sent, refused)[5][0].only_there == []
    other = coverage_of(home, sent, taken, replace(CYST, number=9), name="Another study")
    assert (other[5], other[9][0].records) == ([], 319)


def test_the_file_holds_only_rounded_counts_and_no_remainder(small_store, snapshot, tmp_path):
    vocabulary = snapshot.vocabulary
    sets = [replace(CYST, number=n, items=it.items) for n, it in enumerate(snapshot.library[:4], 1)]
    files = package_files(study_of(snapshot, *sets), snapshot)
    (zipped := tmp_path / "a.zip").write_bytes(write_zip({f"a/{n}": it for n, it in files.items()}))
    out = tmp_path / "counts.json"
    done = invoke("study", "partner", zipped, "--store", small_store, "--site", "N", "--out", out)
    assert done.code == 0, done.err
    sent = json.loads(out.read_bytes())
    counts = [sent["persons"], *(records for _, records in sent["concepts"].values())]
    for each, counted in zip(sets, sent["sets"], strict=True):
        members = resolve(vocabulary, each.items)
        recorded = vocabulary.ids[members[snapshot.counts.persons[members] >= 11]]
        assert sorted(counted["recorded"]) == recorded.tolist()
        assert (counted["records"] or 0) == sum(sent["concepts"][str(it)][1] for it in recorded)
        counts.append(counted["least_persons"])
    assert len(sent["concepts"]) > 10
    assert all(count is None or (count >= 11 and count % 11 == 0) for count in counts)


def test_a_local_id_is_ours_only_under_the_same_name(home, sent, monkeypatch):
    monkeypatch.setattr("conceptset.study.sites.FIRST_LOCAL_ID", 0)
    for data, count in ((sent, 2), (sent.replace(b'["Nasal cyst",', b'["Theirs",'), 3)):
        assert len(coverage_of(home, data, CYST)[2][0].only_there) == count


def test_counts_of_a_few_persons_stay_at_the_site(package, partner, monkeypatch):
    monkeypatch.setattr(partner.counts, "threshold", 5)
    with pytest.raises(InputError, match="--threshold 11"):
        count_package(package, partner, "North")


def test_a_wrong_file_is_named(sent, package, partner, tmp_path):
    saved_on_windows = b"\xef\xbb\xbf" + sent.replace(b"\n", b"\r\n")
    assert read_site_counts(saved_on_windows, "x") == read_site_counts(sent, "x")
    uncounted = json.dumps(json.loads(sent) | {"concepts": {}}).encode()
    manifest = (package / "conceptset-package.json").read_bytes()
    for data in (b"", b"[]", sent[:-9], uncounted, manifest):
        with pytest.raises(InputError, match=r"north\.json"):
            read_site_counts(data, "north.json")
    for path in (tmp_path, package / "appendix.html", package / "appendix.xlsx"):
        with pytest.raises(InputError, match=r"has no conceptset-package\.json"):
            count_package(path, partner, "North")
