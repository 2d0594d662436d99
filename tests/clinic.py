"""A small invented vocabulary whose names mean something, refreshed without patients."""

import json
from itertools import count, product

from conceptset.refresh import refresh
from conceptset.settings import RefreshSettings
from tests.vocabularies import VERSION, concept, invent_tables, write_cdm

ORGANS = ["renal", "cardiac", "hepatic", "gastric", "ocular", "spinal", "dermal", "nasal"]
LESIONS = ["ulcer", "cyst", "fibrosis", "abscess", "atrophy", "edema"]
QUALIFIERS = ["acute", "chronic", "neonatal", "recurrent"]
INGREDIENTS = ["alphacillin", "betacillin", "gammazole"]


def _invent(later=False):
    """`later` is the next release: with new concepts, one retired and one gone."""
    ids, concepts, is_a, maps, numbers = {}, {}, [], [], count(1)

    def add(name, *parents, **details):
        ids[name] = next(numbers)
        concepts[ids[name]] = concept(name.capitalize(), **details)
        is_a.extend((ids[name], ids[parent]) for parent in parents)

    add("finding")
    for name in [*(f"{organ} disorder" for organ in ORGANS), *LESIONS]:
        add(name, "finding")
    for number, (organ, lesion) in enumerate(product(ORGANS, LESIONS)):
        disease = f"{organ} {lesion}"
        add(disease, f"{organ} disorder", lesion)
        for qualifier in QUALIFIERS:
            add(f"{qualifier} {disease}", disease)
        add(f"severe neonatal {disease}", f"neonatal {disease}")
        add(f"{disease}, unspecified", vocabulary="ICD10CM", standard=None, code=f"K{number:02}.9")
        maps.append((ids[f"{disease}, unspecified"], ids[disease]))
    add("retired dermal edema", "dermal edema", standard=None, invalid="D")
    add("unmapped complaint", vocabulary="ICD10CM", standard=None, code="Z99.9")

    drug = {"domain": "Drug", "vocabulary": "RxNorm"}
    for ingredient in INGREDIENTS:
        add(ingredient, concept_class="Ingredient", **drug)
        for dose in (5, 10, 20):
            add(f"{ingredient} {dose} mg tablet", ingredient, concept_class="Clinical Drug", **drug)
    for domain, act in (("Procedure", "biopsy"), ("Measurement", "enzyme level")):
        add(act, domain=domain)
        for organ in ORGANS:
            add(f"{organ} {act}", act, domain=domain)
            add(f"repeated {organ} {act}", f"{organ} {act}", domain=domain)
    if later:
        for number in range(60):
            add(f"nasal cyst of type {number}", "nasal cyst")
        retired, gone = ids["recurrent nasal ulcer"], ids["chronic nasal cyst"]
        concepts[retired] = concept("Recurrent nasal ulcer", standard=None, invalid="U")
        add("relapsing nasal ulcer", "nasal disorder")
        maps.append((retired, ids["relapsing nasal ulcer"]))
        del concepts[gone]
        is_a = [link for link in is_a if link[0] not in (retired, gone)]
    return ids, invent_tables(
        concepts, is_a=is_a, maps=maps, version="v5.0 01-JUL-25" if later else VERSION
    )


ID, TABLES = _invent()
LATER_ID, LATER_TABLES = _invent(later=True)
NAME = {concept_id: name for name, concept_id in ID.items()}


def expression(*items):
    """Each item is a name, with "+" behind it for descendants and "-" before it to exclude it."""
    return {
        "items": [
            {
                "concept": {"CONCEPT_ID": ID[item.strip("+-")]},
                "includeDescendants": item.endswith("+"),
                "isExcluded": item.startswith("-"),
            }
            for item in items
        ]
    }


def branch(disease):
    qualified = (f"{qualifier} {disease}" for qualifier in [*QUALIFIERS, "severe neonatal"])
    return {disease, *qualified}


#: This site's habit is to leave newborns out. It has no set of a nasal or dermal disease.
LIBRARY = {
    f"{organ} {lesion}": expression(f"{organ} {lesion}+", f"-neonatal {organ} {lesion}+")
    for organ, lesion in product(ORGANS[:6], LESIONS[:5])
} | {
    "Swelling of the kidney": expression("renal edema+", "acute spinal edema", "-acute renal edema")
}


def build_store(folder, library=None, seed=0, tables=TABLES):
    settings = {"cdm": str(write_cdm(tables, folder / "cdm")), "encoder": "none", "seed": seed}
    if library:
        sets = [{"name": name, "expression": items} for name, items in library.items()]
        (folder / "library.json").write_text(json.dumps(sets))
        settings["library"] = str(folder / "library.json")
    return refresh(RefreshSettings.load(store=folder / "store", **settings))
