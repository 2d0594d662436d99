"""Code systems as people, FHIR and HL7 name them, and the vocabularies that a name may mean."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Kind = Literal["", "diagnosis", "procedure"]


class System(NamedTuple):
    """What a file says of its codes. The site may lack the vocabularies."""

    label: str = ""
    #: Those that the name may mean, likeliest first. Empty if the file names none.
    vocabularies: tuple[str, ...] = ()
    #: ICD-9's 3610 is a retinal detachment as a diagnosis, and a bypass as a procedure.
    kind: Kind = ""
    #: Whether it names several, as "ICD-9/ICD-10" and "ICD" do.
    is_mixed: bool = False


def only(vocabulary_id: str) -> System:
    return System(vocabulary_id, (vocabulary_id,))


UNSTATED = System()
#: Concept ids, as opposed to any vocabulary's codes.
IDS = only("OMOP")
OHDSI_ADDRESS = "https://fhir-terminology.ohdsi.org"

_ICD9, _ICD10 = ("ICD9CM", "ICD9Proc"), ("ICD10", "ICD10CM", "ICD10PCS")
_HL7 = "2.16.840.1.113883."
_ADDRESSES = {
    "fhir-terminology.ohdsi.org": "OMOP",
    "snomed.info/sct": "SNOMED",
    "loinc.org": "LOINC",
    "www.nlm.nih.gov/research/umls/rxnorm": "RxNorm",
    "hl7.org/fhir/sid/icd-9-cm": "ICD9CM",
    "terminology.hl7.org/codesystem/icd9cm": "ICD9CM",
    "hl7.org/fhir/sid/icd-10": "ICD10",
    "hl7.org/fhir/sid/icd-10-cm": "ICD10CM",
    "www.cms.gov/medicare/coding/icd10": "ICD10PCS",
    "www.ama-assn.org/go/cpt": "CPT4",
    "www.cms.gov/medicare/coding/hcpcsreleasecodesets": "HCPCS",
    "www.cms.gov/medicare/coding/medhcpcsgeninfo/index.html": "HCPCS",
    "www.ada.org/cdt": "CDT",
    "hl7.org/fhir/sid/ndc": "NDC",
    "hl7.org/fhir/sid/cvx": "CVX",
    "www.whocc.no/atc": "ATC",
    **{f"{_HL7}6.96": "SNOMED", f"{_HL7}6.1": "LOINC", f"{_HL7}6.88": "RxNorm"},
    **{f"{_HL7}6.90": "ICD10CM", f"{_HL7}6.4": "ICD10PCS", f"{_HL7}6.3": "ICD10"},
    **{f"{_HL7}6.103": "ICD9CM", f"{_HL7}6.2": "ICD9CM", f"{_HL7}6.104": "ICD9Proc"},
    **{f"{_HL7}6.12": "CPT4", f"{_HL7}6.285": "HCPCS", f"{_HL7}6.13": "CDT"},
    **{f"{_HL7}6.69": "NDC", f"{_HL7}6.73": "ATC", f"{_HL7}12.292": "CVX"},
}
#: Patterns over `spaced` text, longest first. Systems that OMOP lacks are here so that their codes
#: are never taken for another's.
_NAMES = {
    "icd 10 pcs": ("ICD10PCS",),
    "icd 10 cm(?! pcs)": ("ICD10CM",),
    "icd 10 gm": ("ICD10GM", "ICD10"),
    "who icd 10|icd 10 who": ("ICD10",),
    "icd 10(?: cm pcs| am| ca)?": _ICD10,
    "icd 9(?: cm)? (?:pcs|(?:vol|volume) (?:3|iii))|icd 9 proc": ("ICD9Proc",),
    "icd 0?9(?: cm)?": _ICD9,
    "icd 11": ("ICD11",),
    "icd 8": ("ICD8",),
    "icd ?o(?: 3)?": ("ICDO3",),
    "icd": (*_ICD9, *_ICD10),
    "snomed ?(?:ct)?|sct ?(?:id)?": ("SNOMED",),
    "loinc": ("LOINC",),
    "rx ?(?:norm|cui)": ("RxNorm",),
    "cpt(?: 4)?": ("CPT4",),
    "hcpcs?(?: level (?:ii?|[12]))?": ("HCPCS", "CPT4"),
    "opcs(?: 4)?": ("OPCS4",),
    "read(?: v? ?[23]|(?= code|$))|ctv 3": ("Read",),
    "dm ?d": ("dm+d",),
    "(?:ms ?)?drg": ("DRG",),
    "med ?dra": ("MedDRA",),
    "icpc(?: 2)?": ("ICPC2",),
    "med(?= code)": ("medcode",),
    "prod(?= code)": ("prodcode",),
    "phe(?= code)": ("phecode",),
    **{name.lower(): (name,) for name in ("NDC", "ATC", "CDT", "CVX", "BNF", "OXMIS", "Gemscript")},
}
_NAME = re.compile("|".join(rf"\b({pattern})\b" for pattern in _NAMES))
_KINDS: dict[Kind, re.Pattern[str]] = {
    "diagnosis": re.compile(r"\b(diagnos[ie]s|diagnostic|diag|dgns|dx)\b"),
    # Not as in "Procedure complications", which are diagnoses.
    "procedure": re.compile(
        r"\b(procedures?|procedural|proc|prcdr|px|pr|sg|surgery|surgeries|surgical|operations?)\b"
        r"(?= *$| +(?:codes?|cd|icd|for|of|\d))"
    ),
}
_FILLER = re.compile(r"\b(codes?|concepts?|ids?|and|or|us|uk|edition|(19|20)\d\d)\b")


def spaced(text: str) -> str:
    """Its words in small letters: "ICD10codeDescr" gives "icd 10 code descr"."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", text[:200])
    text = re.sub("(codes?|concepts?)", r" \1 ", text.casefold())
    return " ".join(re.findall(r"\d+|[^\W\d_]+", text))


@lru_cache(4096)
def system_named(text: str) -> System | None:
    """The well-known system that the whole text names, by an address, an OID or in words."""
    address = re.sub(r"^(https?://|urn:oid:)|/$|\|.*|(?<=/sct)/.*", "", text.strip().lower())
    if address in _ADDRESSES:
        return only(_ADDRESSES[address])
    if _FILLER.sub("", spaced(text)).strip() in ("omop", "ohdsi"):
        return IDS
    system = system_within(text)
    return system if system.vocabularies and not other_words(text) else None


def system_within(text: str) -> System:
    """What a title such as "Valid ICD-9 procedure codes" says of its codes."""
    words = spaced(text)
    meanings = list(_NAMES.values())
    named = dict.fromkeys(meanings[(match.lastindex or 1) - 1] for match in _NAME.finditer(words))
    vocabularies = tuple(dict.fromkeys(each for listed in named for each in listed))
    is_mixed = len(named) > 1 or len(vocabularies) > len(_ICD10)
    label = "/".join(each[0] for each in named) if len(vocabularies) < 5 else "ICD"
    kinds = [kind for kind, pattern in _KINDS.items() if pattern.search(words)]
    return System(label, vocabularies, kinds[0] if len(kinds) == 1 else "", is_mixed)


def other_words(text: str) -> list[str]:
    """Its words that name no system and no kind of code."""
    words = spaced(text)
    for pattern in (_NAME, *_KINDS.values(), _FILLER):
        words = pattern.sub("", words)
    return words.split()
