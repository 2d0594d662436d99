"""The refresh's last stages: index the library, learn from it, and check on sets held out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from conceptset.model.library import build_library_index
from conceptset.model.set_model import ANY
from conceptset.proposal.scores import SHIPPED_DOMAINS
from conceptset.search.meaning import Encoded
from conceptset.store.snapshot import Parts
from conceptset.training.examples import KnownSet, resolve_library
from conceptset.training.families import families
from conceptset.training.folds import f1, hold_out
from conceptset.training.related import build_related
from conceptset.training.trainer import MIN_FAMILIES, Prior, Trainer
from conceptset.vocabulary.expression import ConceptSet

#: The gate needs a steady figure rather than a precise one, and each fold is another fit.
CHECK_FOLDS = 2


def index_library(site: Parts, folder: Path, earlier: Encoded | None) -> None:
    sets = usable(resolve_library(site.vocabulary, site.usage, site.library))
    build_library_index(site.vocabulary, site.names, sets, families(sets), folder, earlier)


def usable(resolved: Sequence[KnownSet]) -> list[KnownSet]:
    """The sets of the library's index, in its order."""
    return [known for known in resolved if len(known.members)]


def train(site: Parts, folder: Path, seed: int) -> dict[str, Any]:
    """Write the model to `folder`, and return a summary for the manifest."""
    indexes, prior = site.indexes, Prior.open()
    resolved = resolve_library(site.vocabulary, site.usage, site.library)
    # The products are small, and further threads would only spin between them.
    with threadpool_limits(1, "blas"):
        trainer = Trainer(indexes, usable(resolved), prior, seed)
        model = trainer.fit()
        Prior(prior.senses, model).save(folder)
        build_related(site, seed)
        checked = _check(trainer, seed)

    corrected = {domain for domain, _ in model.forests if domain != ANY}
    present = set(site.vocabulary.domains.names)
    return {
        **checked,
        "families": trainer.families,
        "calibrated_domains": sorted(corrected | present.intersection(SHIPPED_DOMAINS)),
        "coverage": coverage(site.library, resolved),
        "notes": _notes(resolved, bool(corrected)),
    }


def _check(trainer: Trainer, seed: int) -> dict[str, Any]:
    """The mean F1 from one seed, and how far that lies above the seed and its descendants."""
    if trainer.families < CHECK_FOLDS * MIN_FAMILIES:
        return {"quality": None, "gain": None}
    queries = [each.query for each in trainer.labelled_pools if each.query.example.task == "grow"]
    ours, habit = np.array(
        [
            [f1(rows, result.example.truth.members) for rows in (result.members, result.subtree)]
            for result in hold_out(trainer, queries, CHECK_FOLDS, seed, task="seeded")
        ]
    ).T
    gain, error = (ours - habit).mean(), (ours - habit).std() / len(ours) ** 0.5
    return {
        "quality": round(float(ours.mean()), 4),
        "gain": {"mean": round(float(gain), 4), "low": round(float(gain - 1.64 * error), 4)},
        "checked_sets": len(ours),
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


def _notes(resolved: Sequence[KnownSet], is_corrected: bool) -> list[str]:
    notes = []
    if damaged := sum(known.coverage < 1 for known in resolved):
        notes.append(
            f"{damaged} of {len(resolved)} library sets list concepts that this vocabulary lacks, "
            "and count for less. `conceptset check` names the concepts."
        )
    if resolved and not is_corrected:
        notes.append(
            f"The library has fewer than {MIN_FAMILIES} distinct phenotypes in any domain, "
            "too few to learn its habits from."
        )
    return notes
