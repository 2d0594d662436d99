"""Drug products: their routes, ingredients, strengths and brands."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptset.arrays import (
    NO_ROWS,
    Flags,
    Ints,
    Links,
    Rows,
    among,
    map_array,
    map_table,
    save_arrays,
    save_table,
)
from conceptset.vocabulary.concepts import Vocabulary

Route = Literal[
    "oral", "injectable", "inhaled", "topical", "ophthalmic", "otic", "nasal", "rectal", "vaginal",
    "transdermal", "implant", "intrauterine",
]  # fmt: skip
ROUTES: tuple[Route, ...] = get_args(Route)

#: How RxNorm's dose forms say each route. A tablet or capsule that says none is oral.
_DOSE_FORMS: dict[Route, str] = {
    "oral": r"\boral|sublingual|buccal|chew|lozenge|\bpill\b",
    "injectable": r"inject|prefilled syringe|cartridge|intravenous|intramuscular|subcutaneous",
    "inhaled": r"inhal",
    "topical": r"topical|medicated",
    "ophthalmic": r"ophthalmic",
    "otic": r"\botic\b",
    "nasal": r"\bnasal\b",
    "rectal": r"\brectal\b|enema",
    "vaginal": r"\bvaginal\b",
    "transdermal": r"transdermal|medicated patch",
    "implant": r"\bimplant",
    "intrauterine": r"intrauterine",
}
_HAS_DOSE_FORM = ("RxNorm has dose form", "Has dose form")
_BRAND = r"\[(?P<brand>[^\]]+)\]"
_BLOCK = 200_000


@dataclass(frozen=True)
class ProductFilter:
    """What a drug concept must be. An ingredient or a component has no route, form or strength."""

    routes: frozenset[Route] = frozenset()
    barred_routes: frozenset[Route] = frozenset()
    #: True for combination products only, False for none of them.
    combined: bool | None = None
    #: Groups of ingredients, one of each of which it must hold.
    holding: tuple[tuple[int, ...], ...] = ()
    #: Words such as "Extended Release" or "10 MG". Its name must have one of each group.
    saying: tuple[tuple[str, ...], ...] = ()

    def __bool__(self) -> bool:
        return self != ProductFilter()


class Drugs:
    def __init__(self, vocabulary: Vocabulary, folder: Path) -> None:
        self._vocabulary = vocabulary
        #: For each row, a bit for each of ROUTES, and how many ingredients it has.
        self._routes: Ints = map_array(folder, "routes")
        self.ingredient_counts: Ints = map_array(folder, "ingredient_counts")
        self._brands = map_table(folder, "brands")["brand"]
        self._brand_ingredients = Links.open(folder, "brand_ingredients")

    def passes(self, rows: Rows, wanted: ProductFilter) -> Flags:
        """Concepts of other domains always do."""
        vocabulary, routes = self._vocabulary, self._routes[rows]
        fits = (routes & _bits(wanted.barred_routes)) == 0
        if wanted.routes:
            fits &= (routes & _bits(wanted.routes)) > 0
        if wanted.combined is not None:
            fits &= (self.ingredient_counts[rows] > 1) == wanted.combined
        for ingredients in wanted.holding:
            fits &= among(vocabulary.descendants.union(np.array(ingredients, int)), rows)
        for choices in wanted.saying:
            # "5 MG" is neither "2.5 MG" nor "5 MG/ML".
            pattern = rf"(^|[^\w.])({'|'.join(map(re.escape, choices))})($|[^\w/])"
            names = vocabulary.concepts["concept_name"].take(rows[fits])
            fits[fits] = pc.match_substring_regex(names, pattern, ignore_case=True).to_numpy()
        return fits | ~vocabulary.domains.among(rows, ["Drug"])

    def amounts(self, rows: Rows, ingredient: str) -> np.ndarray:
        """How much of the ingredient each product's name gives; NaN if it gives none."""
        pattern = rf"(?i){re.escape(ingredient)}[^/\d]* (?P<amount>\d+(?:\.\d+)?) "
        found = pc.extract_regex(self._vocabulary.concepts["concept_name"].take(rows), pattern)
        return pc.struct_field(found, "amount").cast(pa.float64()).to_numpy()

    def brand_ingredients(self, name: str) -> Rows:
        """None, if no product has this brand."""
        place = bisect_left(self._brands, name.lower(), key=pa.StringScalar.as_py)
        is_brand = place < len(self._brands) and self._brands[place].as_py() == name.lower()
        return self._brand_ingredients.of(place) if is_brand else NO_ROWS


def is_product(vocabulary: Vocabulary, rows: Rows) -> Flags:
    return vocabulary.domains.among(rows, ["Drug"]) & ~is_ingredient(vocabulary, rows)


def is_ingredient(vocabulary: Vocabulary, rows: Rows) -> Flags:
    return vocabulary.classes.among(rows, ["Ingredient"])


def build_drugs(vocabulary: Vocabulary, folder: Path) -> None:
    current = np.flatnonzero(vocabulary.is_standard & vocabulary.is_valid)
    products = current[is_product(vocabulary, current)]
    below = vocabulary.descendants.pairs(current[is_ingredient(vocabulary, current)])[1]
    counts = np.bincount(below, minlength=len(vocabulary)).clip(max=127).astype(np.int8)
    routes = np.zeros(len(vocabulary), np.int16)
    for begin in range(0, len(products), _BLOCK):
        block = products[begin : begin + _BLOCK]
        routes[block] = _routes(vocabulary, block)
    save_arrays(folder, routes=routes, ingredient_counts=counts)
    _write_brands(vocabulary, products, folder)


def _bits(routes: frozenset[Route]) -> int:
    return sum(1 << ROUTES.index(route) for route in routes)


def _routes(vocabulary: Vocabulary, products: Rows) -> Ints:
    """By each product's dose form or, where the vocabulary links to none, by its own name."""
    owners, forms = vocabulary.linked(products, _HAS_DOSE_FORM)
    described = products.copy()
    described[owners] = forms
    rows, places = np.unique(described, return_inverse=True)
    names = pc.utf8_lower(vocabulary.concepts["concept_name"].take(rows))
    names = pc.replace_substring_regex(names, _BRAND, "")
    bits = np.zeros(len(rows), np.int16)
    for route, pattern in _DOSE_FORMS.items():
        bits[pc.match_substring_regex(names, pattern).to_numpy()] |= _bits(frozenset([route]))
    is_swallowed = pc.match_substring_regex(names, r"\b(tablet|capsule)\b").to_numpy()
    bits[is_swallowed & (bits == 0)] = _bits(frozenset(["oral"]))
    return bits[places]


def _write_brands(vocabulary: Vocabulary, products: Rows, folder: Path) -> None:
    """A brand stands in brackets, and means the ingredients that most of its products have."""
    owners, slots = vocabulary.synonyms.pairs(products)
    texts = vocabulary.concepts["concept_name"].take(products), vocabulary.synonym_names.take(slots)
    brands = pa.chunked_array([chunk for text in texts for chunk in text.chunks], pa.string())
    brands = pc.utf8_lower(pc.struct_field(pc.extract_regex(brands, _BRAND), "brand"))
    branded = np.append(products, products[owners])[brands.is_valid().to_numpy()]
    names = pc.unique(brands.drop_null()).sort()
    numbers = pc.index_in(brands.drop_null(), names).to_numpy().astype(np.int64)

    places, above = vocabulary.ancestors.pairs(branded)
    keep = is_ingredient(vocabulary, above)
    keys, uses = np.unique(numbers[places[keep]] << 32 | above[keep], return_counts=True)
    keys = keys[2 * uses > np.bincount(numbers)[keys >> 32]]
    Links.from_pairs(keys >> 32, keys & 0xFFFFFFFF, len(names))[0].save(folder, "brand_ingredients")
    save_table(folder, "brands", pa.table({"brand": names}))
