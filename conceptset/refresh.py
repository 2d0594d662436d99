"""The nightly pipeline: from a CDM and a library of concept sets to a promoted snapshot.

`new.stage(name, build, inputs)` fills the snapshot's folder `name` by calling `build`, unless an
earlier refresh did so from the same inputs. It returns a key, which later stages give as an input.
"""

import json
import logging
import resource
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import conceptset
from conceptset.arrays import save_arrays
from conceptset.catalogue.entries import Entry, read_entries
from conceptset.catalogue.index import build_catalogue
from conceptset.features.pairs import build_pair_evidence
from conceptset.formats.imported import ImportedSet
from conceptset.formats.read.library import read_library, save_library
from conceptset.formats.read.network_counts import read_network_counts
from conceptset.search.concepts import build_search_index
from conceptset.search.encoder import encoder_files, look_for_encoder
from conceptset.search.meaning import Encoded
from conceptset.search.names import build_name_index
from conceptset.settings import RefreshSettings
from conceptset.store.building import Building
from conceptset.store.files import sha256
from conceptset.store.gate import Gate, held
from conceptset.store.manifest import Manifest
from conceptset.store.saved import has_saved_work
from conceptset.store.saved.database import open_saved_work
from conceptset.store.saved.sets import approved_sets
from conceptset.store.snapshot import Snapshot
from conceptset.store.snapshots import Store
from conceptset.store.summary import SAVED_SET, measure, missing_evidence, take_signs
from conceptset.training.nightly import index_library, train
from conceptset.vocabulary.build import build_vocabulary
from conceptset.vocabulary.flaws import warnings_about
from conceptset.warehouse import Warehouse, count_events, import_counts, open_configured

log = logging.getLogger(__name__)

EVALUATION_FILE = "evaluation.json"


def refresh(settings: RefreshSettings) -> Snapshot:
    """Build a snapshot beside the current one, and promote it unless the gate objects."""
    # A core dump would put patients' rows on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    store = Store(settings.store)
    with store.refreshing():
        settings.check_paths()
        gate, new = Gate(store, settings), Building(store)
        manifest = _build(new, settings)
        objections, manifest.peaks = gate.judge(new, manifest)
        new.close_parts()
        snapshot = store.open(store.add(manifest))
        try:
            if objections:
                raise held(snapshot.id, objections)
            store.promote(snapshot.id)
        finally:
            store.prune(settings.keep)
    return snapshot


def _build(new: Building, settings: RefreshSettings) -> Manifest:
    with open_configured(settings) as warehouse:
        log.info("Reading %s", warehouse.name)
        vocabulary = _add_vocabulary(new, warehouse)
        # Users' files come before the long stages, so that a mistake in one shows early.
        library = _add_library(new, settings)
        entries = read_entries(settings.catalogue) if settings.catalogue else []
        network = _add_network_counts(new, settings.network_counts, vocabulary)
        counts = _add_counts(new, warehouse, settings)

    # From here on, no patient's row is within reach.
    encoder, why_no_encoder = look_for_encoder(settings.encoder)
    if why_no_encoder:
        log.info(why_no_encoder)
    new.stage("search", lambda to: build_search_index(new.vocabulary, to), vocabulary, lasting=True)
    pairs = _add_pairs(new, settings.seed, vocabulary, counts)
    evaluation = learn(new, encoder, entries, settings.seed, vocabulary, pairs, network, library)

    return Manifest(
        release=conceptset.__version__,
        created_at=datetime.now(UTC),
        vocabulary_version=new.vocabulary.version,
        settings=settings.without_secrets() | {"cdm": warehouse.name},
        sizes=measure(new),
        signs=take_signs(new),
        warnings=list(warnings_about(new.vocabulary)),
        missing_evidence=missing_evidence(new, why_no_encoder),
        evaluation=evaluation,
        stages=new.finish(),
    )


def learn(
    new: Building,
    encoder: Path | None,
    site_entries: list[Entry],
    seed: int,
    vocabulary: str,
    *inputs: str | None,
) -> dict[str, object]:
    """Index the names, the catalogue and the library, and train. Gives the model's evaluation."""

    def earlier(stage: str) -> Encoded | None:
        """Only quicker, so the earlier snapshot is not among the inputs."""
        return new.encoded_before(stage, encoder) if encoder else None

    def index_names(folder: Path) -> None:
        build_name_index(new.vocabulary, encoder, folder, earlier("names"))

    def map_catalogue(folder: Path) -> None:
        build_catalogue(new.vocabulary, new.names, site_entries, folder, earlier("catalogue"))

    def index_sets(folder: Path) -> None:
        index_library(new, folder, earlier("library_index"))

    def fit(folder: Path) -> None:
        # It lies in the folder so that a resumed refresh has it.
        (folder / EVALUATION_FILE).write_text(json.dumps(train(new, folder, seed)), "utf-8")

    model = [sha256(encoder / name) for name in encoder_files(encoder)] if encoder else None
    names = new.stage("names", index_names, vocabulary, model, lasting=True)
    catalogue = new.stage("catalogue", map_catalogue, names, site_entries, lasting=True)
    library = new.stage("library_index", index_sets, names, *inputs)
    new.stage("model", fit, catalogue, library, seed)
    return json.loads((new.folder / "model" / EVALUATION_FILE).read_bytes())


def _add_vocabulary(new: Building, warehouse: Warehouse) -> str:
    def read(folder: Path) -> None:
        warehouse.retrying(lambda: build_vocabulary(warehouse.read_table, folder))

    return new.stage("vocabulary", read, warehouse.vocabulary_fingerprint(), lasting=True)


def _add_library(new: Building, settings: RefreshSettings) -> str:
    """The sets of `--library`, and the saved sets that someone has approved."""
    sets = []
    if settings.library:
        location = settings.library.get_secret_value()
        sets += read_library(location, new.vocabulary, settings, new.last_library)
    if has_saved_work(settings.store, settings.database):
        with closing(open_saved_work(settings.store, settings.database)) as saved:
            sets += [
                ImportedSet(
                    found.name,
                    found.items,
                    source=f"{SAVED_SET}{found.set_id}",
                    description=found.description,
                )
                for found in approved_sets(saved)
            ]
    return new.stage("library", lambda to: save_library(sets, to), sets)


def _add_network_counts(new: Building, path: Path | None, vocabulary: str) -> str | None:
    if path is None:
        return None
    records = read_network_counts(path, new.vocabulary)
    return new.stage(
        "network", lambda to: save_arrays(to, records=records), vocabulary, sha256(path)
    )


def _add_counts(new: Building, warehouse: Warehouse, settings: RefreshSettings) -> str:
    threshold, aggregates = settings.threshold, settings.aggregates

    def count(folder: Path) -> None:
        if aggregates:
            import_counts(aggregates, new.vocabulary, folder, threshold=threshold)
        else:
            count_events(
                warehouse, new.vocabulary, folder, threshold=threshold, count_in=settings.count_in
            )

    return new.fresh_stage("counts", count)


def _add_pairs(new: Building, seed: int, *inputs: str) -> str:
    def embed(folder: Path) -> None:
        build_pair_evidence(new.vocabulary, new.counts, folder, seed)

    return new.stage("pairs", embed, *inputs, seed)
