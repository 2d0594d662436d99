from datetime import UTC, datetime

from conceptset.store.manifest import Manifest


def manifest(**fields):
    usual = {
        "release": "0",
        "created_at": datetime.now(UTC),
        "vocabulary_version": "v1",
        "settings": {"encoder": "some/model"},
        "sizes": {"concepts": 1000, "persons": 1000},
        "missing_evidence": {},
        "evaluation": {"quality": 0.9},
        "stages": {},
    }
    return Manifest(**usual | fields)
