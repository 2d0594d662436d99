"""Mapping from files on disk, as the commands and the Python API do it."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from conceptset.errors import InputError
from conceptset.search.encoder import Encoder, EncoderUnavailableError, find_encoder
from conceptset.variables.encodings import Encodings
from conceptset.variables.export import Export
from conceptset.variables.glossary import Glossary, abbreviations, read_glossary, synonyms
from conceptset.variables.methods import WITHOUT_ENCODER, build_mapper, simulate
from conceptset.variables.reading import File, Inputs, read_examples, read_inputs, with_unique_ids
from conceptset.variables.task import Task
from conceptset.variables.vectors import Encode

if TYPE_CHECKING:
    from conceptset.store.snapshot import Snapshot

log = logging.getLogger(__name__)


def map_files(
    dictionaries: Sequence[Path],
    labelled: Path | None,
    classes: Path | None,
    snapshot: "Snapshot | None" = None,
    *,
    glossary: str | None = None,
    encoder: str | None = None,
) -> Export:
    """A class, or none, for each variable. A snapshot adds the classes' concepts."""
    if not labelled and not classes:
        raise InputError("There is nothing to learn from. Give labelled variables or classes.")
    inputs = load_inputs(dictionaries, labelled, classes)
    for account in inputs.columns:
        log.info("%s", account)
    task = inputs.task
    terms, encode = load_glossary(glossary, task, snapshot), load_encoder(encoder, snapshot)
    encode = Encodings(encode) if encode else None
    return Export(task, build_mapper(task, terms, encode).map({}), {}, snapshot, encode)


def simulate_file(
    labelled: Path,
    classes: Path | None,
    budget: int,
    *,
    seed: int,
    glossary: str | None,
    encoder: str | None,
) -> Export:
    """The variables not asked about, after a review answered from the file's own classes."""
    task = load_inputs([labelled], None, classes).task
    examples = read_examples(File.at(labelled), task.classes, blank_is_none=True)
    truth = dict(zip(with_unique_ids([e.variable for e in examples]), examples, strict=True))
    terms, encode = load_glossary(glossary, task, None), load_encoder(encoder, None)
    mapper = build_mapper(task, terms, encode, seed)
    mapping, answers = simulate(mapper, lambda row: truth[task.variables[row]].label, budget)
    return Export(task, mapping, answers, None, encode, omitted=answers)


def load_inputs(
    dictionaries: Sequence[Path],
    labelled: Path | None,
    classes: Path | None,
    takes_classes: bool = False,
) -> Inputs:
    examples, names = (File.at(path) if path else None for path in (labelled, classes))
    return read_inputs(list(map(File.at, dictionaries)), examples, names, takes_classes)


def load_glossary(source: str | None, task: Task, snapshot: "Snapshot | None") -> Glossary:
    """`source` is "abbreviations", "vocabulary" or a path."""
    if source == "abbreviations":
        return abbreviations()
    if source != "vocabulary":
        return read_glossary(File.at(Path(source))) if source else {}
    if snapshot is None:
        raise InputError("--glossary vocabulary needs a refreshed store. Name one with --store.")
    return synonyms(snapshot.vocabulary, task)


def load_encoder(source: str | None, snapshot: "Snapshot | None") -> Encode | None:
    """An encoder that was named must be there. Without the default one, mapping goes on."""
    if source:
        return None if source.lower() == "none" else Encoder(find_encoder(source)).encode
    if snapshot and snapshot.names.meaning:
        return snapshot.names.meaning.exact_encoder.encode
    try:
        return Encoder(find_encoder()).encode
    except EncoderUnavailableError as error:
        log.warning("%s %s", WITHOUT_ENCODER, error)
        return None
