"""A sentence encoder on ONNX Runtime: texts in, unit vectors out."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from conceptset.arrays import Floats
from conceptset.errors import ConceptsetError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
#: A model's main branch can move, and sites would then get different vectors.
_COMMITS = {DEFAULT_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9"}
MODEL_FILE, TOKENIZER_FILE = "onnx/model.onnx", "tokenizer.json"
#: Nearly three times as quick. The default encoder has it, and a folder may.
QUANTIZED_FILE = "onnx/model_quantized.onnx"
MAX_TOKENS = 64
BATCH = 16
#: So many texts are shared among the cores.
MANY = 500
HUB_TIMEOUT = 15


class EncoderUnavailableError(ConceptsetError):
    """The encoder is neither in a folder, nor in the hub's cache, nor to be downloaded."""


def find_encoder(source: str = DEFAULT_ENCODER) -> Path:
    """The folder of an encoder given as a folder or as a Hugging Face model name."""
    if Path(source).is_dir():
        for name in encoder_files(Path(source)):
            if not (Path(source) / name).is_file():
                raise EncoderUnavailableError(f"The encoder folder {source} lacks {name}.")
        return Path(source)
    import huggingface_hub as hub

    commit = _COMMITS.get(source)
    try:
        for name in (*[QUANTIZED_FILE] * (source == DEFAULT_ENCODER), MODEL_FILE, TOKENIZER_FILE):
            path = hub.try_to_load_from_cache(source, name, revision=commit)
            if not isinstance(path, str):
                # The download retries for minutes on a server that is offline; this does not.
                url = hub.hf_hub_url(source, name, revision=commit)
                hub.get_hf_file_metadata(url, timeout=HUB_TIMEOUT)
                path = hub.hf_hub_download(source, name, revision=commit)
    except Exception as error:  # The hub client raises its transport's errors unwrapped.
        raise EncoderUnavailableError(
            f"The sentence encoder {source!r} could not be fetched ({type(error).__name__}). "
            f"Give a folder that holds {MODEL_FILE} and {TOKENIZER_FILE}."
        ) from error
    return Path(str(path)).parent


def look_for_encoder(source: str) -> tuple[Path | None, str | None]:
    """The sentence encoder's folder, or why there is none."""
    if source.lower() == "none":
        return None, "The sentence encoder is turned off."
    try:
        return find_encoder(str(Path(source).expanduser())), None
    except EncoderUnavailableError as error:
        return None, str(error)


def encoder_files(folder: Path) -> list[str]:
    return [MODEL_FILE, TOKENIZER_FILE, *[QUANTIZED_FILE] * (folder / QUANTIZED_FILE).is_file()]


def copy_encoder(source: Path, target: Path) -> None:
    for name in encoder_files(source):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)


def is_same_encoder(one: Path, other: Path) -> bool:
    names = encoder_files(one)
    return len(filecmp.cmpfiles(one, other, names, shallow=False)[0]) == len(names)


class Encoder:
    """Mean-pooled token vectors. A `quick` one's vary a little with the texts of their batch."""

    def __init__(self, folder: Path, *, quick: bool = False) -> None:
        import onnxruntime  # A proposal from seeds alone can do without it.

        model_file = (
            QUANTIZED_FILE if quick and QUANTIZED_FILE in encoder_files(folder) else MODEL_FILE
        )
        tokenizer = Tokenizer.from_file(folder / TOKENIZER_FILE)
        tokenizer.truncation, tokenizer.padding = Truncation(MAX_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(folder / model_file), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.dimensions: int = self._session.get_outputs()[0].shape[-1]

    def encode(self, texts: Sequence[str]) -> Floats:
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(list(texts))]
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        # Texts with as many tokens share a batch, so that little of it is padding.
        order = np.argsort([len(ids) for ids in tokens], kind="stable")

        def fill(start: int) -> None:
            batch = order[start : start + BATCH]
            vectors[batch] = self._encode_batch([tokens[position] for position in batch])

        starts = range(0, len(texts), BATCH)
        if len(texts) < MANY:
            list(map(fill, starts))
        else:
            with ThreadPoolExecutor(os.cpu_count()) as threads:
                list(threads.map(fill, starts))
        return vectors

    def _encode_batch(self, tokens: list[list[int]]) -> Floats:
        lengths = np.array([len(ids) for ids in tokens])
        mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
        ids = np.zeros_like(mask)
        ids[mask == 1] = np.concatenate(tokens)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        outputs = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        pooled = np.einsum("btd,bt->bd", outputs, mask.astype(np.float32))
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
