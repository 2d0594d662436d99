"""A concept set as a FHIR ValueSet."""

import re
from datetime import datetime
from typing import Any

from conceptset.arrays import Rows
from conceptset.vocabulary.concepts import Vocabulary
from conceptset.vocabulary.systems import OHDSI_ADDRESS


def _release(version: str) -> dict[str, str]:
    """OHDSI's server knows "v5.0 27-AUG-25" as 20250827, and no version of another form."""
    try:
        return {"version": f"{datetime.strptime(version, 'v5.0 %d-%b-%y'):%Y%m%d}"}
    except ValueError:
        return {}


def value_set_json(vocabulary: Vocabulary, name: str, rows: Rows, about: str) -> dict[str, Any]:
    """The resolved concepts one by one, as servers know no hierarchy for OHDSI's code system."""
    words = re.findall("[A-Za-z0-9]+", name)
    identifier = "".join(word[0].upper() + word[1:] for word in words)
    concepts = [
        {"code": str(concept_id)} | ({"display": display} if display.strip() else {})
        for concept_id, display in zip(
            vocabulary.ids[rows].tolist(), vocabulary.names(rows), strict=True
        )
    ]
    include = {"system": OHDSI_ADDRESS, **_release(vocabulary.version), "concept": concepts}
    return {
        "resourceType": "ValueSet",
        "name": (identifier if re.match("[A-Z].", identifier) else f"Set{identifier}")[:255],
        "title": name,
        "status": "draft",
        "description": about,
        # An include that lists no concept would mean the whole code system.
        **({"compose": {"include": [include]}} if concepts else {}),
    }
