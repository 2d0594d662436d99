"""Trains the model that ships with the package, on stores of published code lists.

    python -m conceptset.training.prior STORE...

It writes conceptset/model/prior. SOURCES.md there names the lists.
"""

import copy
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conceptset.arrays import ABSENT, among
from conceptset.features.indexes import SiteIndexes
from conceptset.features.table import DIRECTIONS
from conceptset.model.forest import Forest, as_matrix
from conceptset.model.set_model import ANY, MEASURES, PRIOR, TASKS, Forests, SetModel
from conceptset.progress import track
from conceptset.proposal.growth import MEMBER, OUT_OF_REACH
from conceptset.proposal.scores import task_of
from conceptset.reading.reader import Reader
from conceptset.reading.weighing import SENSE_FEATURES
from conceptset.store.snapshot import Parts
from conceptset.store.snapshots import Store
from conceptset.training.boosting import SENSES, SHIPPED, boost
from conceptset.training.examples import resolve_library
from conceptset.training.labelled import Decisions, TrainingQuery, label_pool, training_queries
from conceptset.training.nightly import usable
from conceptset.training.trainer import Prior

#: The shares of the examples that are posed as at a site with no library, with no encoder, and
#: with no entry for the phenotype.
NO_LIBRARY, NO_ENCODER, NO_CATALOGUE = 0.25, 0.1, 0.04
#: An example that counts for less than this is sampled, and weighted up.
LEAST_WEIGHT = 0.35


@dataclass(frozen=True)
class PriorQuery:
    indexes: SiteIndexes
    query: TrainingQuery


def prior_queries(site: Parts, hidden: Collection[int] = ()) -> Iterator[PriorQuery]:
    """A site's sets, less the `hidden` families, each posed as at some kind of site."""
    indexes, random = site.indexes, np.random.default_rng(0)
    kinds = indexes, without_encoder(indexes), without_catalogue(indexes)
    sets = usable(resolve_library(site.vocabulary, site.usage, site.library))
    for query in training_queries(sets, indexes.library.family, seed=0):
        sampled, library = random.random(2)
        kind = random.choice(3, p=[1 - NO_ENCODER - NO_CATALOGUE, NO_ENCODER, NO_CATALOGUE])
        if sampled * LEAST_WEIGHT < query.weight and query.family not in hidden:
            visible = query.visible & (library > NO_LIBRARY)
            query = replace(query, weight=max(query.weight, LEAST_WEIGHT), visible=visible)
            yield PriorQuery(kinds[kind], query)


def without_encoder(indexes: SiteIndexes) -> SiteIndexes:
    names = copy.copy(indexes.names)
    names.meaning = None
    return replace(indexes, names=names)


def without_catalogue(indexes: SiteIndexes) -> SiteIndexes:
    """No entry is of any domain, so none is found."""
    catalogue = copy.copy(indexes.catalogue)
    catalogue.sets = copy.copy(catalogue.sets)
    catalogue.sets.domains = np.full(len(catalogue.sets), ABSENT)
    return replace(indexes, catalogue=catalogue)


def train_prior(given: Sequence[PriorQuery]) -> Prior:
    senses = fit_senses([sense_decisions(each) for each in track(given, "Weighing senses")])
    decided = [set_decisions(each, senses) for each in track(given, "Building candidate pools")]
    return Prior(senses, fit_sets(decided))


def sense_decisions(prior_query: PriorQuery) -> Decisions | None:
    """Each sense, labelled by a row of MEASURES against the true set."""
    query, true = prior_query.query, prior_query.query.example.truth.members
    found = Reader(prior_query.indexes, {}).look_up(query.asked, query.visible)
    if not found.senses:
        return None
    shared, sizes = np.array(
        [(among(each.current, true).sum(), len(each.current)) for each in found.senses]
    ).T
    labels = np.column_stack(
        [2 * shared / (sizes + len(true)), shared / np.maximum(sizes, 1), shared / len(true)]
    )
    # It is among the close matches that the choice is made.
    weights = query.weight * np.exp(3 * found.features["score_under_best"])
    return Decisions(as_matrix(found.features, SENSE_FEATURES), labels, 2 * weights)


def fit_senses(decided: Sequence[Decisions | None]) -> dict[str, Forest]:
    everything = Decisions.joined(list(filter(None, decided)))
    # What speaks for a sense's F1 may speak against its precision or its recall.
    directions = {"f1": SENSE_FEATURES} | dict.fromkeys(
        MEASURES[1:], dict.fromkeys(SENSE_FEATURES, 0)
    )
    return {
        measure: boost(replace(everything, labels=labels), directions[measure], SENSES)
        for measure, labels in zip(MEASURES, everything.labels.T, strict=True)
    }


def set_decisions(
    prior_query: PriorQuery, senses: dict[str, Forest]
) -> dict[tuple[str, int], Decisions]:
    """By task and state of the parents."""
    labelled = label_pool(
        prior_query.indexes, Reader(prior_query.indexes, senses), prior_query.query
    )
    if labelled.pool is None:
        return {}
    return {(task_of(labelled.pool.reading), state): labelled.decisions(state) for state in SHIPPED}


def fit_sets(decided: Sequence[dict[tuple[str, int], Decisions]]) -> SetModel:
    def fit(task: str, state: int) -> Forest:
        parts = [each[task, state] for each in decided if (task, state) in each]
        return boost(Decisions.joined(parts), DIRECTIONS, SHIPPED[state])

    return SetModel(
        {(ANY, task): Forests(fit(task, OUT_OF_REACH), fit(task, MEMBER)) for task in TASKS}
    )


if __name__ == "__main__":
    snapshots = [Store(path).current() for path in sys.argv[1:]]
    train_prior([each for snapshot in snapshots for each in prior_queries(snapshot)]).save(PRIOR)
