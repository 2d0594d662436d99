"""What each kind of evidence adds: paired differences on the same folds of the libraries."""

import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from conceptset.evaluation import metrics
from conceptset.proposal.decision import decide
from conceptset.proposal.pool import build_pool
from conceptset.reading.reader import Reader
from conceptset.training.examples import resolve_library
from conceptset.training.folds import f1, hold_out
from conceptset.training.labelled import label_pool, training_queries
from conceptset.training.nightly import usable
from conceptset.training.prior import prior_queries, train_prior, without_catalogue, without_encoder
from conceptset.training.trainer import Prior, Trainer
from tests.benchmarks.quality.corpora import CODE_LISTS, folder, judged, lines, snapshot
from tests.features.sites import Site

FOLDS, TASKS = 3, ("grow", "name")
#: Lighter sets are a grouper's classes, or damaged.
LEAST_WEIGHT = 0.5


def library(site):
    return usable(resolve_library(site.vocabulary, site.usage, site.library))


def library_queries(site):
    queries = training_queries(library(site), site.library_index.family, 0)
    return [each for each in queries if each.example.task in TASKS]


def unaided(query):
    return replace(query, visible=query.visible & False)


def shipped_f1(corpus, indexes, prior, query):
    """Of the shipped forests alone, with no correction by the site."""
    pool = label_pool(indexes, Reader(indexes, prior.senses), query).pool
    if pool is None:
        return 0.0
    members = decide(indexes, prior.sets, pool, query.answers).sets["balanced"]
    return f1(judged(corpus, members), judged(corpus, query.example.truth.members))


def summary(corpus, queries, scores):
    """For each task: the F1 with everything, and what is lost without each part."""
    whole, figures = np.array(scores.pop("whole")), {}
    weights = metrics.resample_families(np.array([each.family for each in queries]), 0)
    for task in TASKS:
        chosen = weights * np.array([each.example.task == task for each in queries])
        gains = {part: metrics.mean_interval(whole - own, chosen) for part, own in scores.items()}
        own = {"queries": int(chosen[0].sum()), "f1": metrics.mean_interval(whole, chosen)}
        figures[f"{corpus} {task}"] = own | gains
    return figures


def of_code_lists():
    """The shipped model learnt these libraries, so it is trained again for each fold."""
    sites = {corpus: snapshot(corpus) for corpus in CODE_LISTS}
    queries, scores = defaultdict(list), defaultdict(lambda: defaultdict(list))
    for fold in range(FOLDS):
        hidden = {
            corpus: {family for family in site.library_index.family if family % FOLDS == fold}
            for corpus, site in sites.items()
        }
        prior = train_prior([e for name in sites for e in prior_queries(sites[name], hidden[name])])
        for corpus, site in sites.items():
            indexes = site.indexes
            for each in library_queries(site):
                if each.family in hidden[corpus] and each.example.truth.weight > LEAST_WEIGHT:
                    queries[corpus].append(each)
                    for part, known, asked in (
                        ("whole", indexes, each),
                        ("catalogue", without_catalogue(indexes), each),
                        ("library", indexes, unaided(each)),
                        ("encoder", without_encoder(indexes), each),
                    ):
                        scores[corpus][part].append(shipped_f1(corpus, known, prior, asked))
    return {
        key: figures
        for corpus in sites
        for key, figures in summary(corpus, queries[corpus], scores[corpus]).items()
    }


def of_conditions():
    """The shipped model never saw SNOMED. The site's correction is fitted again for each fold."""
    site, prior = snapshot("conditions"), Prior.open()
    indexes, queries = site.indexes, library_queries(site)
    scores = {"library": [shipped_f1("conditions", indexes, prior, unaided(p)) for p in queries]}
    with tempfile.TemporaryDirectory() as scratch:
        empty = Site(Path(scratch), site.vocabulary)
        no_counts = {"counts": empty.counts, "usage": empty.counts.records, "pairs": empty.pairs}
        for part, known in (
            ("whole", indexes),
            ("catalogue", without_catalogue(indexes)),
            ("encoder", without_encoder(indexes)),
            ("patient counts", replace(indexes, **no_counts)),
        ):
            trainer = Trainer(known, library(site), prior, 0)
            own = [each for each in trainer.queries if each.example.task in TASKS]
            found = {
                id(result.example): f1(result.members, result.example.truth.members)
                for result in hold_out(trainer, own, FOLDS, 0)
            }
            scores[part] = [found[id(each.example)] for each in own]
    return summary("conditions", queries, scores)


def described_library():
    site, path = snapshot("conditions"), folder("conditions") / "library_descriptions.jsonl"
    texts = {each["file"]: each["description"] for each in lines(path)}
    trainer, scores = Trainer(site.indexes, library(site), Prior.open(), 0), []
    for fold in range(FOLDS):
        hidden = set(range(fold, trainer.families, FOLDS))
        model = trainer.fit(hidden, "seeded")
        for each in trainer.queries:
            if each.example.task == "grow" and each.family in hidden:
                truth = each.example.truth
                asked = replace(each.asked, description=texts[Path(truth.source).name])
                reading = trainer.reader.read(asked, each.visible)
                pool = build_pool(site.indexes, reading, each.answers, each.visible)
                members = decide(site.indexes, model, pool, each.answers).sets["balanced"]
                scores.append([f1(rows, truth.members) for rows in (members, reading.subtree)])
    ours, habit = np.mean(scores, axis=0)
    removed = (ours - habit) / (1 - habit)
    figures = {"sets": len(scores), "f1": ours, "descendants_f1": habit, "errors_removed": removed}
    return {"conditions grow": figures}
