"""A small vocabulary with Athena's conventions, and what the real corpora lack.

An ingredient lies under every ATC class that uses it, and a product only under those of its own
route. History codes map to a general concept and a value. The ids are invented.
"""

import json
from itertools import count

from conceptset.refresh import refresh
from conceptset.settings import RefreshSettings
from tests.vocabularies import concept, invent_tables, table, write_cdm

ID, _CONCEPTS, _IS_A, _MAPS, _RELATED, _NUMBERS = {}, {}, [], [], [], count(1)
#: Rows of CONCEPT_ANCESTOR that nothing else follows from.
_CLASSED = set()


def _add(name, *parents, **details):
    ID[name] = next(_NUMBERS)
    _CONCEPTS[ID[name]] = concept(name, **details)
    _IS_A.extend((ID[name], ID[parent]) for parent in parents)


def _relate(first, kind, second, reverse):
    _RELATED.extend([(ID[first], kind, ID[second]), (ID[second], reverse, ID[first])])


def _code(code, target, vocabulary="ICD10CM", **details):
    _add(code, vocabulary=vocabulary, standard=None, code=code, **details)
    _MAPS.append((ID[code], ID[target]))


def _conditions():
    _add("Disease")
    for parent, children in {
        "Disease": [
            *("Heart disease", "Disorder of pancreas", "Viral hepatitis", "Kidney disease"),
            *("Diabetes mellitus", "Malignant neoplastic disease", "Nausea", "Alcoholism"),
            *("Complication of pregnancy", "Zorbic thumb", "Ulcer of foot"),
        ],
        "Heart disease": ["Heart failure", "Myocardial infarction", "Heart murmur"],
        "Heart failure": ["Right heart failure", "Left heart failure", "Systolic heart failure"],
        "Myocardial infarction": ["Acute myocardial infarction", "Old myocardial infarction"],
        "Disorder of pancreas": ["Acute pancreatitis", "Chronic pancreatitis", "Cyst of pancreas"],
        "Viral hepatitis": [f"Viral hepatitis {letter}" for letter in "ABC"],
        "Kidney disease": ["Acute kidney injury", "Chronic kidney disease", "Cyst of kidney"],
        "Diabetes mellitus": [f"Type {number} diabetes mellitus" for number in (1, 2)],
        "Malignant neoplastic disease": ["Malignant tumor of breast", "Malignant neoplasm of skin"],
        "Malignant neoplasm of skin": ["Malignant melanoma", "Basal cell carcinoma of skin"],
    }.items():
        for child in children:
            _add(child, parent)
    _add("Gestational diabetes mellitus", "Diabetes mellitus", "Complication of pregnancy")
    _add("Neuropathic sore", "Ulcer of foot")
    _relate("Neuropathic sore", "Has due to", "Type 2 diabetes mellitus", "Due to of")
    for code, target in {
        "K85.9": "Acute pancreatitis",
        "K86.1": "Chronic pancreatitis",
        "K86.2": "Cyst of pancreas",
        "K86.89": "Disorder of pancreas",
        "B18.1": "Viral hepatitis B",
        "B18.2": "Viral hepatitis C",
        "I50.9": "Heart failure",
        "I09.81": "Heart disease",
        "I51.9": "Heart disease",
        "R01.1": "Heart murmur",
        "I21.9": "Acute myocardial infarction",
        "I25.2": "Old myocardial infarction",
        "C50.919": "Malignant tumor of breast",
    }.items():
        _code(code, target)
    _add("History of event", domain="Observation")
    _code("Z85.3", "History of event", domain="Observation")
    _relate("Z85.3", "Maps to value", "Malignant tumor of breast", "Value mapped from")


def _drugs():
    drug = {"domain": "Drug", "vocabulary": "RxNorm"}
    for form in ("Oral Tablet", "Injectable Solution", "Ophthalmic Solution", "Pen Injector"):
        _add(form, concept_class="Dose Form", standard=None, **drug)

    def product(form, *ingredients, dose="5 MG", brand=None):
        name = " / ".join(f"{each} {dose}" for each in ingredients) + f" {form}"
        _add(name, *ingredients, concept_class="Clinical Drug", **drug)
        _relate(name, "RxNorm has dose form", form, "RxNorm dose form of")
        if brand:
            _add(f"{name} [{brand}]", name, concept_class="Branded Drug", **drug)
            _add(brand, concept_class="Brand Name", standard=None, **drug)
        return name

    for name in ("prednisolone", "dexamethasone", "empagliflozin", "dapagliflozin", "metformin"):
        _add(name, concept_class="Ingredient", **drug)
    _add("semaglutide", concept_class="Ingredient", **drug)
    product("Oral Tablet", "empagliflozin", dose="10 MG", brand="Jardiance")
    product("Oral Tablet", "empagliflozin", dose="25 MG")
    product("Oral Tablet", "empagliflozin", "metformin")
    product("Oral Tablet", "dapagliflozin")
    product("Oral Tablet", "metformin", dose="500 MG")
    product("Oral Tablet", "semaglutide")
    product("Pen Injector", "semaglutide", brand="Zorbex")

    atc = {"domain": "Drug", "vocabulary": "ATC", "standard": "C"}
    classes = {"Oral Tablet": "H02AB", "Injectable Solution": "H02BX"}
    for code in ["S01BA", *classes.values(), *(f"D07A{letter}" for letter in "ABCD")]:
        _add(f"Class {code}", code=code, concept_class="ATC 4th", **atc)
        for steroid in ("prednisolone", "dexamethasone"):
            _CLASSED.add((ID[f"Class {code}"], ID[steroid]))
    for steroid in ("prednisolone", "dexamethasone"):
        for form, code in (classes | {"Ophthalmic Solution": "S01BA"}).items():
            name = product(form, steroid)
            _CLASSED.add((ID[f"Class {code}"], ID[name]))


def _tests_and_procedures():
    loinc = {"domain": "Measurement", "vocabulary": "LOINC", "concept_class": "Lab Test"}
    for method in ("", " by HPLC", " by calculation", " by Electrophoresis", " by IFCC protocol"):
        _add(f"Hemoglobin A1c/Hemoglobin.total in Blood{method}", **loinc)
    _add("Hemoglobin [Mass/volume] in Blood", **loinc)
    for specimen in ("Serum or Plasma", "Urine"):
        for unit in ("Mass", "Moles"):
            _add(f"Creatinine [{unit}/volume] in {specimen}", **loinc)

    _add("Procedure on abdomen", domain="Procedure")
    for name, code in {"Appendectomy": "0DTJ0ZZ", "Cholecystectomy": "0FT40ZZ"}.items():
        _add(name, "Procedure on abdomen", domain="Procedure")
        _add(code, domain="Procedure", vocabulary="ICD10PCS", code=code)
    _add("Laparoscopic appendectomy", "Appendectomy", domain="Procedure")


_conditions()
_drugs()
_tests_and_procedures()
NAME = {concept_id: name for name, concept_id in ID.items()}
SITE_CATALOGUE = [
    {"name": "Ward seven syndrome", "also": ["W7S"], "concepts": ["Zorbic thumb", "Nausea"]},
    {"name": "Zap", "concepts": ["Myocardial infarction"], "except": ["Old myocardial infarction"]},
    {"name": "Cholecystectomy", "icd10pcs": "0FT4 0DTJ"},
]


def build_store(folder, encoder="none"):
    tables = invent_tables(_CONCEPTS, is_a=_IS_A, maps=_MAPS, relationships=_RELATED)
    classes = {above for above, _ in _CLASSED}
    rows = [tuple(row.values()) for row in tables["concept_ancestor"].to_pylist()]
    rows += [(*pair, 1) for pair in _CLASSED] + [(each, each, 0) for each in classes]
    write_cdm(tables | {"concept_ancestor": table("concept_ancestor", rows)}, folder / "cdm")
    (folder / "own.jsonl").write_text("\n".join(map(json.dumps, SITE_CATALOGUE)))
    sources = {"cdm": str(folder / "cdm"), "catalogue": folder / "own.jsonl"}
    return refresh(RefreshSettings.load(store=folder / "store", encoder=encoder, **sources))


def having(*words, without=()):
    """The names of standard concepts with all of these words."""
    return {
        name
        for name, concept_id in ID.items()
        if all(word in name for word in words)
        and not any(word in name for word in without)
        and _CONCEPTS[concept_id]["standard_concept"] == "S"
    }
