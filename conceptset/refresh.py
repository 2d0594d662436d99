"""The nightly pipeline: from a CDM and a library of concept sets to a promoted snapshot."""

import json
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import conceptset
from conceptset.arrays import save_arrays
from conceptset.errors import ConceptsetError, GateError, StoreError
from conceptset.features.encoder import MODEL_FILE, EncoderUnavailableError, find_encoder
from conceptset.features.names import build_name_index
from conceptset.features.pairs import build_pair_evidence
from conceptset.formats.imported import ImportedSet
from conceptset.formats.library import read_library, save_library
from conceptset.formats.network_counts import read_network_counts
from conceptset.model.training import train
from conceptset.settings import RefreshSettings
from conceptset.store.building import Building
from conceptset.store.files import sha256
from conceptset.store.gate import objections
from conceptset.store.manifest import Manifest, NewerFormatError
from conceptset.store.saved.database import FILE_NAME, open_saved_work
from conceptset.store.saved.sets import approved_sets
from conceptset.store.snapshot import Parts, Snapshot
from conceptset.store.snapshots import Store
from conceptset.vocabulary.build import build_vocabulary
from conceptset.vocabulary.search import build_search_index
from conceptset.warehouse import Warehouse, count_events, import_counts, open_configured

log = logging.getLogger(__name__)

EVALUATION_FILE = "evaluation.json"


def refresh(settings: RefreshSettings) -> Snapshot:
    """Build a snapshot beside the current one, and promote it unless the gate objects."""
    store = Store(settings.store)
    store.path.mkdir(parents=True, exist_ok=True)
    with store.lock(), _recording_the_outcome(store), store.naming_a_full_disk():
        current = _current_manifest(store)
        snapshot = store.open(store.add(_build(Building(store), settings)))
        try:
            _pass_gate(current, snapshot, settings)
            store.promote(snapshot.id)
        finally:
            store.prune(settings.keep)
    return snapshot


def _build(new: Building, settings: RefreshSettings) -> Manifest:
    """Run the stages. Each is given what it depends on, which decides whether it can be reused."""
    with open_configured(settings) as warehouse:
        log.info("Reading %s", warehouse.name)
        vocabulary = new.stage(
            "vocabulary",
            lambda to: warehouse.retrying(lambda: build_vocabulary(warehouse.read_table, to)),
            warehouse.vocabulary_fingerprint(),
            lasting=True,
        )
        # Users' files come before the long stages, so that a mistake in one shows early.
        sets = _gather_library(new, settings)
        library = new.stage("library", lambda to: save_library(sets, to), sets)
        network = _add_network_counts(new, settings.network_counts, vocabulary)
        counts = _add_counts(new, warehouse, settings, vocabulary)

    new.stage("search", lambda to: build_search_index(new.vocabulary, to), vocabulary, lasting=True)
    encoder, why_no_encoder = _find_encoder(settings.encoder)
    names = new.stage(
        "names",
        lambda to: build_name_index(new.vocabulary, encoder, to),
        vocabulary,
        encoder and sha256(encoder / MODEL_FILE),
        lasting=True,
    )
    pairs = new.stage(
        "pairs",
        lambda to: build_pair_evidence(new.vocabulary, new.counts, to, settings.seed),
        counts,
        settings.seed,
    )
    new.stage("model", lambda to: _train(new, to, settings.seed), pairs, names, network, library)

    return Manifest(
        release=conceptset.__version__,
        created_at=datetime.now(UTC),
        vocabulary_version=new.vocabulary.version,
        settings=settings.without_secrets() | {"cdm": warehouse.name},
        sizes=_measure(new),
        missing_evidence=_missing_evidence(new, why_no_encoder),
        evaluation=json.loads((new.folder / "model" / EVALUATION_FILE).read_bytes()),
        stages=new.finish(),
    )


def _gather_library(new: Parts, settings: RefreshSettings) -> list[ImportedSet]:
    """The sets of `--library`, and the saved sets that someone has approved."""
    sets = []
    if settings.library:
        token = settings.library_token.get_secret_value() if settings.library_token else None
        sets += read_library(settings.library.get_secret_value(), new.vocabulary, token)
    if settings.database or (settings.store / FILE_NAME).exists():
        with closing(open_saved_work(settings.store, settings.database)) as saved:
            sets += [
                ImportedSet(found.name, found.items, source=f"saved set {found.set_id}")
                for found in approved_sets(saved)
            ]
    return sets


def _add_network_counts(new: Building, path: Path | None, vocabulary: str) -> str | None:
    if path is None:
        return None
    records = read_network_counts(path, new.vocabulary)
    return new.stage(
        "network", lambda to: save_arrays(to, records=records), vocabulary, sha256(path)
    )


def _add_counts(
    new: Building, warehouse: Warehouse, settings: RefreshSettings, vocabulary: str
) -> str:
    threshold, aggregates = settings.threshold, settings.aggregates

    def count(folder: Path) -> None:
        if aggregates:
            import_counts(aggregates, new.vocabulary, folder, threshold=threshold)
        else:
            count_events(
                warehouse, new.vocabulary, folder, threshold=threshold, count_in=settings.count_in
            )

    if aggregates:
        events = str([sha256(path) for path in sorted(aggregates.glob("*")) if path.is_file()])
    else:
        events = warehouse.events_fingerprint()
    return new.stage("counts", count, vocabulary, events, threshold)


def _find_encoder(source: str) -> tuple[Path | None, str | None]:
    """The encoder's folder, or why there is none."""
    if source.lower() == "none":
        return None, "The sentence encoder is turned off."
    try:
        return find_encoder(str(Path(source).expanduser())), None
    except EncoderUnavailableError as error:
        log.warning("%s", error)
        return None, str(error)


def _train(new: Parts, folder: Path, seed: int) -> None:
    summary = train(new.evidence, list(new.library), folder, seed)
    (folder / EVALUATION_FILE).write_text(json.dumps(summary), "utf-8")


def _measure(new: Parts) -> dict[str, int]:
    vocabulary, counts = new.vocabulary, new.counts
    return {
        "concepts": len(vocabulary),
        "ancestor links": len(vocabulary.ancestors.targets) - len(vocabulary),
        "mappings": len(vocabulary.maps_to.targets),
        "synonyms": len(vocabulary.synonyms.targets),
        "persons": counts.total_persons,
        **{f"{table} records": records for table, records in counts.table_records.items()},
        "recorded concepts": int((counts.records > 0).sum()),
        "concept pairs": len(counts.partners.targets) // 2,
        "library sets": len(new.library),
    }


def _missing_evidence(new: Parts, why_no_encoder: str | None) -> dict[str, str]:
    missing = {}
    if not len(new.vocabulary.parents.targets):
        missing["hierarchy"] = "The vocabulary has no hierarchy: no concept has descendants."
    if not len(new.counts.partners.targets):
        missing["patients"] = (
            f"No two concepts share {new.counts.threshold} persons, "
            "so proposals have no co-occurrence and no embeddings to go on."
        )
    if why_no_encoder:
        missing["encoder"] = f"Names are compared by their words alone. {why_no_encoder}"
    if not new.library:
        missing["library"] = "With no --library, the model learnt from the vocabulary's groupings."
    return missing


def _current_manifest(store: Store) -> Manifest | None:
    """What the gate compares with. A snapshot too damaged to tell is no reason to stop."""
    for snapshot_id in filter(None, (store.current_id(), store.previous_id())):
        try:
            return Manifest.read(store.snapshots / snapshot_id)
        except NewerFormatError:
            raise
        except StoreError:
            log.warning("The manifest of snapshot %s cannot be read.", snapshot_id)
    return None


def _pass_gate(current: Manifest | None, new: Snapshot, settings: RefreshSettings) -> None:
    limits = settings.model_dump(include={"max_count_fall", "max_quality_fall"})
    if current and (found := objections(current, new.manifest, **limits)):
        raise GateError(
            f"Snapshot {new.id} was not promoted, and the current one stays: {'; '.join(found)}. "
            "If the CDM was still loading, refresh again when it is whole. "
            f"If the change is meant, run `conceptset snapshots promote {new.id}`."
        )


@contextmanager
def _recording_the_outcome(store: Store) -> Iterator[None]:
    store.record_refresh("running")
    try:
        yield
    except BaseException as error:
        # The server shows this. Other errors' messages are not ours, and might quote anything.
        message = str(error) if isinstance(error, ConceptsetError) else type(error).__name__
        store.record_refresh("held" if isinstance(error, GateError) else "failed", message)
        raise
    store.record_refresh("promoted")
