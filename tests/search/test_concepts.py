import random

import numpy as np
import pytest

from conceptset.errors import LimitError
from conceptset.search.concepts import Search, build_search_index
from tests.vocabularies import concept, invent, random_vocabulary

CONCEPTS = {
    1: "Kidney failure",
    2: "Acute kidney failure",
    3: "Chronic kidney failure",
    4: concept("Kidney failure", vocabulary="ICD10CM", code="N19.0", standard=None),
    5: "Left to right shunt",
    6: "Right to left shunt",
    7: "Ménière's disease",
    8: concept("Kidney biopsy", domain="Procedure"),
    9: "Type 2 diabetes",
    10: "Type 20 diabetes",
    11: concept("Saline 0.9% rinse_kit", domain="Drug"),
    12: concept(None, vocabulary="CPT4", code="0001T"),
    13: concept("Mild kidney failure", vocabulary="ICD10CM", standard=None),
}


def indexed(vocabulary, folder):
    build_search_index(vocabulary, folder / "search")
    return vocabulary, Search(vocabulary, folder / "search")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    return indexed(invent(folder, CONCEPTS, synonyms={3: ["CKF", "Renal decline"]}), folder)


def ranked(small, text, *usage, **options):
    vocabulary, search = small
    return vocabulary.ids[search.ranked(text, *usage, **options)].tolist()


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("kidney FAILURE", [1, 4, 2, 3, 13]),
        ("ckf", [3]),
        ("n190", [4]),
        ("icd-10-cm:N19.0", [4]),
        ("ICD-10 N18-N19", [4]),
        ("8", [8]),
        ("0001t", [12]),
        ("failure, acute kidney", [2]),
        ("right to left shunt", [6, 5]),
        ("chr kid fail", [3]),
        ("acute kidny faliure", [2]),
        ("biopsy of the kidney", [8]),
        ("menieres disease", [7]),
        ("meniere", [7]),
        ("type 2 diabetes", [9]),
        ("zzzz kidney", []),
        (" - ", []),
        ("", []),
        ("\ud800\0", []),
    ],
)
def test_ranks_the_meant_concept_first(small, text, first):
    assert ranked(small, text) == first


def test_use_lifts_a_concept_but_not_over_an_exact_name(small):
    usage = np.zeros(len(CONCEPTS), np.int64)
    usage[2] = 10**8
    assert ranked(small, "kidney failure", usage, limit=4) == [1, 4, 3, 2]


def test_a_phrase_leads_the_same_words_apart(tmp_path):
    vocabulary = invent(tmp_path, {1: "Renal mild cyst", 2: "Acute renal cyst"})
    assert ranked(indexed(vocabulary, tmp_path), "renal cyst") == [2, 1]


def test_a_test_leads_a_unit_of_like_name(tmp_path):
    unit = concept("gram of moonin", domain="Unit")
    vocabulary = invent(
        tmp_path, {1: unit, 2: concept("Moonin level in blood", domain="Measurement")}
    )
    assert ranked(indexed(vocabulary, tmp_path), "mooni") == [2, 1]


def test_filters(small):
    assert ranked(small, "kidney", domains=["Procedure"]) == [8]
    assert ranked(small, "kidney failure", standard_only=True) == [1, 2, 3]


def test_refuses_a_query_past_the_limit(small):
    with pytest.raises(LimitError, match="1,000 characters"):
        ranked(small, "a" * 1001)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        *[("9%", [11]), ("e_k", [11]), ("y_f", []), ("_kit", [11]), ("_it", []), ("0.9\x05", [])],
        *[("ménière", [7]), ("MÉ", [7]), ("È", [7]), ("'S DIS", [7]), ("meniere", [])],
        *[("renal", []), ("20", [10]), ("pe 2 ", [9]), ("T TO R", [5])],
    ],
)
def test_plain_search_is_literal_and_ignores_synonyms(small, text, ids):
    vocabulary, search = small
    assert vocabulary.ids[search.containing(text)].tolist() == ids


@pytest.mark.parametrize("seed", range(3))
def test_plain_search_equals_a_scan(tmp_path, seed):
    vocabulary, search = indexed(random_vocabulary(tmp_path, seed, 200), tmp_path)
    draw, concepts = random.Random(seed), vocabulary.concepts.to_pylist()
    concepts.sort(key=lambda row: row["concept_name"].lower())
    for _ in range(200):
        whole = str(draw.choice(concepts)[draw.choice(["concept_name"] * 3 + ["concept_code"])])
        begin = draw.randrange(len(whole))
        text = whole[begin : begin + draw.randint(1, 20)].upper()
        expected = [
            row["concept_id"]
            for row in concepts
            if text in row["concept_name"].upper()
            or text in row["concept_code"]
            or (text.isdigit() and int(text) == row["concept_id"])
        ]
        assert vocabulary.ids[search.containing(text)].tolist() == expected


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("failure idney", [1, 2, 3]),
        ("decline renal", [3]),
        ("chronic renal", []),
        ("diabetic 20", [10]),
        ("20", [10]),
    ],
)
def test_lexical_search_wants_every_word_in_one_label(small, text, ids):
    vocabulary, search = small
    assert vocabulary.ids[search.lexical(text, lambda rows: rows >= 0)].tolist() == ids


@pytest.fixture(scope="module")
def worded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worded")
    names = [
        *("Malignant tumor of gill", "Familial cancer of gill", "Atrial fibrillation"),
        *("Chronic kidney disease stage 2", "Renal cyst", "Renal cysts of spring", "Edema"),
        *(
            "Rash",
            "Peripheral artery disease",
            "Sprain of fin",
            "Old fin sprain",
            "Hepatic spur, mild",
            "Liver spur, severe",
        ),
        *(f"Pad spot {n}" for n in range(10)),
    ]
    return indexed(invent(folder, dict(enumerate(names))), folder)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("gill cancer", "Malignant tumor of gill"),
        ("familial cancer", "Familial cancer of gill"),
        ("afib", "Atrial fibrillation"),
        ("a-fib", "Atrial fibrillation"),
        ("CKD2", "Chronic kidney disease stage 2"),
        ("kidney cysts", "Renal cyst"),
        ("liver spur", "Liver spur, severe"),
        ("oedema", "Edema"),
        ("fin sprain", "Sprain of fin"),
        ("pad", "Pad spot 0"),
        ("PAD", "Peripheral artery disease"),
        ("NASH", None),
    ],
)
def test_understands_how_clinicians_type(worded, text, first):
    vocabulary, search = worded
    assert vocabulary.names(search.ranked(text, limit=1)) == ([first] if first else [])


@pytest.fixture(scope="module")
def branched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("branched")
    codes = {20: "Q11.65", 21: "Q11.9", 22: "Q1.19", 23: "Q12.0"}
    concepts = {
        1: "Ailment",
        2: "Scarring of gill",
        3: "Mild branchial scar",
        4: "Severe branchial scar",
        5: "Recurrent branchial scar",
        6: "Slow fin rot",
        7: "SFR flare",
        8: "Scale loss of any known cause",
        9: "Wet scale loss",
        10: "Dry scale loss",
        11: "Whirling and bloat",
        12: "Wet bloat",
        13: "Dry bloat",
        **{n: concept("Coded", vocabulary="ICD10CM", code=code) for n, code in codes.items()},
    }
    is_a = [(2, 1), (3, 2), (4, 2), (5, 2), (6, 1), (7, 6), (8, 1), (9, 8), (10, 8)]
    is_a += [(12, 11), (13, 11)]
    return indexed(invent(folder, concepts, is_a=is_a), folder)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("scale loss", [8, 9, 10]),
        ("branchial scar", [2, 3, 4, 5]),
        ("sfr", [6, 7]),
        ("bloat", [12, 13, 11]),
        ("mild branchial", [3]),
        ("dry scale loss", [10]),
    ],
)
def test_a_general_concept_leads_its_subtypes_unless_one_is_meant(branched, text, ids):
    assert ranked(branched, text) == ids


@pytest.mark.parametrize(
    ("text", "ids"),
    [("q11", [21, 22, 20]), ("Q11.", [21, 20]), ("icd10cm:Q11.6", [20]), ("q1", [])],
)
def test_the_start_of_a_code_is_completed_only_on_request(branched, text, ids):
    assert ranked(branched, text, code_prefixes=True) == ids
    assert ranked(branched, text) == []
