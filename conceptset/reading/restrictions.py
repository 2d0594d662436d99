"""What words say of a drug's route, form, strength and partners, or of a test's specimen."""

import re
from collections.abc import Iterator

from conceptset.reading.reading import Limit
from conceptset.vocabulary.drugs import ProductFilter, Route

_ROUTES: dict[str, tuple[Route, ...]] = {
    r"(?<!non-)(?<!non )oral(ly)?|by mouth|p\.?o\.?": ("oral",),
    r"inject(able|ed|ion)s?|parenteral|intravenous(ly)?|intramuscular|subcutaneous|i\.?v\.?": (
        "injectable",
    ),
    r"systemic": ("oral", "injectable", "rectal", "transdermal", "implant"),
    r"inhal(ed|ers?|ation|ants?)|nebuli[sz]ed": ("inhaled",),
    r"topical(ly|s)?|dermatologic(al)?": ("topical",),
    r"ophthalmic|eye ?drops?|ocular": ("ophthalmic",),
    r"otic|ear ?drops?": ("otic",),
    r"(intra)?nasal": ("nasal",),
    r"rectal": ("rectal",),
    r"vaginal": ("vaginal",),
    r"transdermal|patch(es)?": ("transdermal",),
    r"implant(s|able)?": ("implant",),
}
_FORMS = {
    r"(extended|sustained|modified|prolonged|controlled)[- ]release": ("Extended Release",),
    r"(delayed[- ]release|enteric[- ]coated)": ("Delayed Release",),
    r"tablets?": ("Tablet",),
    r"capsules?": ("Capsule",),
    r"creams?": ("Cream",),
    r"ointments?": ("Ointment",),
    r"suppositor(y|ies)": ("Suppository",),
    r"liquids?": ("Solution", "Suspension"),
}
_STRENGTH = re.compile(r"\b(\d+(?:\.\d+)?) ?(mg(?:/ml)?)\b", re.IGNORECASE)
_COMBINED = r"(fixed[- ]dose )?(combinations?|combos?)|multi[- ]ingredient"
_SINGLE = r"(single|mono|one)[- ]?(ingredient|agent|component|therapy)s?|alone"
_SPECIMENS = {
    r"urine|urinary": "urine",
    r"serum|plasma": "serum|plasma",
    r"arterial": "arterial",
    r"venous": "venous",
    r"csf|(cerebro|cerebral )spinal fluid": "spinal fluid|csf",
    r"stool|fa?ecal": "stool",
}
_EMPTY = r"only|products?|formulations?|forms?|preparations?|routes?|use|containing|administration"


def _found(pattern: str, text: str) -> bool:
    return re.search(rf"\b({pattern})(?!\w)", text, re.IGNORECASE) is not None


def drug_restriction(text: str) -> Limit | None:
    """What a phrase that is wanted asks of every product."""
    forms = tuple(
        form for pattern, each in _FORMS.items() if _found(pattern, text) for form in each
    )
    releases = tuple(form for form in forms if "Release" in form)
    strengths = tuple(f"{amount} {unit}" for amount, unit in _STRENGTH.findall(text))
    groups = releases, tuple(form for form in forms if form not in releases), strengths
    is_single, is_combined = _found(_SINGLE, text), _found(_COMBINED, text)
    wanted = ProductFilter(
        routes=frozenset(_routes(text)),
        combined=is_combined if is_single != is_combined else None,
        saying=tuple(filter(None, groups)),
    )
    return Limit(text, "restriction", products=wanted) if wanted else None


def drug_exclusion(text: str) -> Limit | None:
    """The same for a phrase that is ruled out, if it says only a route or "combinations"."""
    if without_restrictions(text):
        return None
    wanted = ProductFilter(
        barred_routes=frozenset(_routes(text)), combined=False if _found(_COMBINED, text) else None
    )
    return Limit(text, "ruled out", products=wanted) if wanted else None


def specimen_restriction(text: str) -> Limit | None:
    found = [specimen for pattern, specimen in _SPECIMENS.items() if _found(pattern, text)]
    return Limit(text, "restriction", specimen="|".join(found)) if found else None


def without_restrictions(text: str) -> str:
    """ "Injectable semaglutide" is found as semaglutide."""
    patterns = "|".join([*_ROUTES, *_FORMS, _COMBINED, _SINGLE, _EMPTY])
    rest = re.sub(rf"\b({patterns})(?!\w)", " ", _STRENGTH.sub(" ", text), flags=re.IGNORECASE)
    return re.sub(r"^(\W|\b(and|or)\b)+|(\W|\b(and|or)\b)+$", "", " ".join(rest.split()))


def _routes(text: str) -> Iterator[Route]:
    return (route for pattern, each in _ROUTES.items() if _found(pattern, text) for route in each)
