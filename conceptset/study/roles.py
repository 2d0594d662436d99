"""A set's role in a study, as protocols spell it."""

import re
from unicodedata import normalize

from conceptset.study.contents import Role

#: The first that fits holds: a "negative control outcome" is no outcome, and an "exclusion of
#: prior exposure" no exposure.
_SPELLINGS: dict[Role, str] = {
    "negative control": r"neg(ative)? ?(control|ctrl)|ncos?\b|nc\b|falsification|control outcome",
    "exclusion": r"excl|contra ?indication|ineligib",
    "covariate": r"co ?var|confound|co ?morbid|co ?medic|baseline|adjust|risk factor|subgroup"
    r"|effect modifier|characteri[sz]|concomitant|predictor",
    "outcome": r"outcome|end ?point|adverse|aesi|safety|efficacy|effectiveness",
    "indication": r"indication|inclusion|population|eligib|nesting|entry",
    "exposure": r"expos|target|comparator|comparison|treatment|intervention|reference|study drug",
}


def roles_in(cell: str) -> list[Role]:
    """Several only if they are listed as in "outcome; covariate", "and" or a slash."""
    found = map(_role, re.split(r"[;/&+\n]| and ", normalize("NFKC", cell).casefold()))
    return list(dict.fromkeys(role for role in found if role))


def _role(text: str) -> Role | None:
    words = " ".join(re.findall(r"[^\W\d_]+", text))
    found = (role for role, spelling in _SPELLINGS.items() if re.search(rf"\b({spelling})", words))
    return next(found, None)
