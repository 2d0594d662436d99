"""The refresh's last stage: learn from the library, and check the result on sets held out."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from conceptset.model.anchors import save_anchors
from conceptset.model.evidence import Evidence
from conceptset.model.examples import KnownSet, resolve_set
from conceptset.model.fitting import MIN_FAMILIES, Teacher
from conceptset.model.held_out import f1, hold_out
from conceptset.model.relating import build_related
from conceptset.vocabulary.expression import ConceptSet

#: The gate needs a steady figure rather than a precise one, and each fold is another fit.
CHECK_FOLDS = 2


def train(
    evidence: Evidence, library: Sequence[ConceptSet], folder: Path, seed: int
) -> dict[str, Any]:
    """Write the model to `folder`, and return a summary for the manifest."""
    resolved = [resolve_set(evidence, concept_set) for concept_set in library]
    teacher = Teacher(evidence, resolved, seed)
    sets = teacher.sets
    model = teacher.fit(np.ones(len(sets), bool))
    model.save(folder)
    save_anchors(sets, len(evidence.vocabulary), folder / "anchors")
    build_related(
        evidence, sets if model.calibrated_domains else teacher.groupings, folder / "related", seed
    )

    quality = None
    if teacher.families >= CHECK_FOLDS * MIN_FAMILIES:
        checks = hold_out(teacher, CHECK_FOLDS, seed)
        quality = round(fmean(f1(c.members, c.lesson.example.truth.members) for c in checks), 4)
    return {
        "quality": quality,
        "families": teacher.families,
        "calibrated_domains": model.calibrated_domains,
        "coverage": coverage(library, resolved),
        "notes": _notes(resolved, model.calibrated_domains),
    }


def coverage(library: Sequence[ConceptSet], resolved: Sequence[KnownSet]) -> list[dict[str, Any]]:
    """How much of each library set this vocabulary has."""
    return [
        {
            "name": known.name,
            "items": len(concept_set.items),
            "known_items": round(known.coverage * len(concept_set.items)),
            "members": len(known.members),
        }
        for concept_set, known in zip(library, resolved, strict=True)
    ]


def _notes(resolved: Sequence[KnownSet], calibrated_domains: list[str]) -> list[str]:
    notes = []
    if damaged := sum(known.coverage < 1 for known in resolved):
        notes.append(
            f"{damaged} of {len(resolved)} library sets list concepts that this vocabulary lacks, "
            "and count for less. `conceptset check` names the concepts."
        )
    if resolved and not calibrated_domains:
        notes.append(
            f"The library has fewer than {MIN_FAMILIES} distinct phenotypes in any domain, "
            "too few to calibrate probabilities."
        )
    return notes
