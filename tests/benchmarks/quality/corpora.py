"""The real corpora, their stores, and their own scoring scripts."""

import json
import os
import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import conceptset
from conceptset.proposal.proposer import Proposer
from conceptset.store.files import source_digest
from conceptset.store.snapshots import Store
from tests.support import CLI

BUILD = Path(__file__).parents[3] / "build"
SHARED = BUILD.parents[1] / "shared"
CODE_LISTS = ("icd10cm", "icd10who", "procedures", "drugs")
BARE = "conditions-without-library"


def folder(corpus):
    return SHARED / "data" / (f"codelists/{corpus}" if corpus in CODE_LISTS else "conditions")


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@cache
def snapshot(corpus):
    """Refreshed again whenever the code has changed."""
    store, data = BUILD / "quality" / corpus, folder(corpus)
    stamp, code = store / "refreshed-by", source_digest(Path(conceptset.__path__[0]))
    if not stamp.exists() or stamp.read_text() != code:
        options = ["--store", store, "--cdm", data / "cdm"]
        options += ["--library", data / "library"] * (corpus != BARE)
        options += ["--network-counts", data / "network_counts.csv.gz"] * (corpus not in CODE_LISTS)
        ungated = os.environ | {"CONCEPTSET_MAX_QUALITY_FALL": "1"}
        subprocess.run(
            [*CLI, "refresh", *options], env=ungated, check=True, stdout=subprocess.DEVNULL
        )
        stamp.write_text(code)
    return Store(store).current()


@cache
def proposer(corpus):
    return Proposer(snapshot(corpus))


def scored(corpus, truths, proposals):
    """By task, as the corpus's script scores them."""
    if str(SHARED / "bench") not in sys.path:
        sys.path.append(str(SHARED / "bench"))
    sets, lists = map(import_module, ("score_sets", "score_lists"))
    if corpus in CODE_LISTS:
        return sets.by_task(lists.score(folder(corpus) / "cdm", truths, proposals))
    return sets.by_task(sets.score(truths, proposals, sets.COUNTS))


def judged(corpus, rows):
    """A list's authors chose billable codes and products, so only its leaves count."""
    if corpus not in CODE_LISTS:
        return rows
    return rows[snapshot(corpus).vocabulary.descendants.degrees(rows) == 1]
